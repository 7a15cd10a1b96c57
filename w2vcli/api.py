"""The public functions."""

import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from w2vcli.errors import SettingsError, W2VError
from w2vcli.progress import Progress, ShownProgress
from w2vcli.store.folder import Model, open_model
from w2vcli.vectors.embeddings import Vectors

if TYPE_CHECKING:
    from w2vcli.config import Job

__all__ = ["Vectors", "load", "train"]
StrPath = str | os.PathLike[str]

# What to pass for each keyword of gensim's Word2Vec and FastText. {} stands for its value.
_FOR_GENSIMS_KEYWORD = {
    "corpus_file": "pass corpus=",
    "corpus_iterable": "pass sentences=",
    "iter": "pass epochs={}",
    "max_final_vocab": "pass max_vocab={}",
    "max_vocab_size": "pass max_vocab={}",
    "size": "pass dim={}",
    "vector_size": "pass dim={}",
    "workers": "pass threads={}",
    "sg": "pass model='skipgram' for 1, and nothing for 0",
    "hs": "pass loss='hierarchical' for 1, and nothing for 0",
    "shrink_windows": "pass its opposite as fixed_window=",
    "alpha": "pass lr=, or better nothing, as our rate is chosen to fit and is on another scale",
    **dict.fromkeys(["min_n", "max_n", "bucket"], "pass subwords=True, which has no settings"),
    **dict.fromkeys(
        [
            *("batch_words", "callbacks", "cbow_mean", "comment", "compute_loss", "hashfxn"),
            *("min_alpha", "null_word", "sorted_vocab", "total_examples", "total_words"),
            "trim_rule",
        ],
        "pass nothing",
    ),
}


def load(path: StrPath) -> Vectors:
    """Open a model folder (memory-mapped), or a word2vec, GloVe or fastText .vec file."""
    return Vectors.of(open_model(Path(os.path.expanduser(path))))


def train(
    corpus: StrPath | Iterable[StrPath] = (),
    output: StrPath | None = None,
    *,
    sentences: Iterable[str] | Iterable[Iterable[str | int]] | None = None,
    config: StrPath | None = None,
    eval: StrPath | Iterable[StrPath] = (),
    progress: bool | None = None,
    **settings: Any,
) -> Vectors:
    """Train on files, folders or `sentences`, and write a model folder if `output` is given.

    `sentences` is any iterable of strings or of token lists, and is gone through once. `config` is
    a YAML file or a preset. The settings are the command's flags with underscores, as in
    `train("text.txt", model="skipgram", min_count=2)`. `eval` names files to score on after each
    epoch. `progress` shows a bar; by default there is one on a terminal and in a notebook.
    """
    from w2vcli.config import Job  # late, as `load` needs no settings

    _refuse_gensims_keywords(settings)
    if hasattr(corpus, "columns"):
        raise SettingsError('corpus takes paths: pass a table\'s column as sentences=table["text"]')
    job = Job.create(corpus, output, config, sentences, eval, **settings)
    for path in job.corpus:
        if str(path) != "-" and not os.path.lexists(path):
            raise W2VError(
                f"the corpus {str(path)!r:.200} does not exist. If it is a text and not a path, "
                "pass your texts as sentences="
            )
    is_watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    with ShownProgress(bar=is_watched if progress is None else progress) as shown:
        model = run_job(job, shown, for_every_rank=True)
    assert model
    return Vectors.of(model)


def run_job(job: Job, progress: Progress, for_every_rank: bool = False) -> Model | None:
    """Train alone, or as one rank of an MPI job, where the first rank gets the model."""
    from w2vcli.training import run  # late, as it imports Numba

    if is_distributed := job.given.get("distributed", False):
        from w2vcli.distributed.ranks import train_together
        from w2vcli.distributed.world import World

        if (world := World()).size > 1:
            model = train_together(job, progress, world)
            if not for_every_rank:
                return model
            vectors_only = world.from_leader(model and replace(model, record={}, unchecked={}))
            return model or vectors_only
    _refuse_unnoticed_ranks(is_distributed)
    return run.train(job, progress, run.Backend())


def _refuse_unnoticed_ranks(is_distributed: bool) -> None:
    """mpiexec or srun may have started copies of this run, which know nothing of each other."""
    variables = ["SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"]
    if "SLURM_PTY_PORT" in os.environ:  # `srun --pty` gives a shell to one task, and idles the rest
        variables.remove("SLURM_STEP_NUM_TASKS")
    for variable in variables:
        if not (ranks := os.environ.get(variable, "")).isdecimal() or int(ranks) < 2:
            continue
        if is_distributed:
            raise W2VError(
                f"{variable} says that {ranks} ranks were started, but MPI sees 1: "
                "use the launcher of the MPI library that mpi4py loads, or srun's --mpi option"
            )
        raise SettingsError(
            f"{variable} says that this is one of {ranks} ranks, which would all train the same "
            f"model: pass --distributed, or for a run of its own unset {variable}"
        )


def _refuse_gensims_keywords(keywords: dict[str, Any]) -> None:
    """One error names them all, so that one edit mends the call."""
    fixes = [
        f"for {name}, {_FOR_GENSIMS_KEYWORD[name].format(value)}"
        for name, value in keywords.items()
        if name in _FOR_GENSIMS_KEYWORD
    ]
    if fixes:
        raise SettingsError(f"these keywords are gensim's: {'; '.join(fixes)}")
