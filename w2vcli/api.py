"""The public functions."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.folder import open_model
from w2vcli.vectors.embeddings import Vectors

__all__ = ["Vectors", "load", "train"]
StrPath = str | os.PathLike[str]


def load(path: StrPath) -> Vectors:
    """Open a model folder (memory-mapped), or a word2vec, GloVe or fastText .vec file."""
    return Vectors.of(open_model(Path(path)))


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
    from w2vcli.config import Job
    from w2vcli.config.gensim import refuse_gensim_keywords
    from w2vcli.distributed.launch import launch, on_every_rank
    from w2vcli.progress import ShownProgress

    refuse_gensim_keywords(settings)
    if hasattr(corpus, "columns"):
        raise SettingsError('corpus takes paths: pass a table\'s column as sentences=table["text"]')
    job = Job.create(corpus, output, config, sentences, **settings)
    for path in job.corpus:
        if str(path) != "-" and not os.path.lexists(path):
            raise W2VError(
                f"the corpus {str(path)!r:.200} does not exist. If it is a text and not a path, "
                "pass your texts as sentences="
            )
    eval_files = [Path(eval)] if isinstance(eval, str | os.PathLike) else list(map(Path, eval))
    with ShownProgress(bar=_is_watched() if progress is None else progress) as shown:
        return Vectors.of(on_every_rank(launch(job, shown, eval_files), job))


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
