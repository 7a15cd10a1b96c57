"""Where every setting gets its value: first for reading the corpus, and then for training on it.

The first of these that has a value decides: the user, a stored vocabulary, the checkpoint that is
being resumed, the --init model, what the other choices imply, the corpus (defaults.py), and the
declaration in config/.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from w2vcli.config import OPTIONS, Job, ReadingSettings, Settings
from w2vcli.config.reading import RULES
from w2vcli.config.settings import REFINEMENTS
from w2vcli.corpus.reader import Corpus
from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.folder import open_model
from w2vcli.store.tokenization import Tokenization
from w2vcli.system.machine import usable_cores
from w2vcli.training.checkpoint import SavedRun, Unfit, set_aside
from w2vcli.training.defaults import automatic_values, useful_threads
from w2vcli.training.warm_start import OldModel, WarmStart, tell_of_dropped_words
from w2vcli.vectors.final import check_kind
from w2vcli.word2vec.train import LOSSES

_TURNING_OFF = {
    "positions": "--no-positions",
    "rare_boost": "--rare-boost 0",
    "weight_decay": "--weight-decay 0",
}


@dataclass(frozen=True)
class Stored:
    """What a run builds on, from earlier ones."""

    old_model: OldModel | None = None
    resumed: SavedRun | None = None
    unfit: str = ""  # if there is a checkpoint that is not resumed, why not
    warm_start: WarmStart | None = None  # the old model, once there is a corpus to fit it to

    @classmethod
    def open(cls, job: Job, checkpoint: Path | None) -> Stored:
        init = job.given.get("init")
        old_model = OldModel(open_model(init)) if init else None
        if not (checkpoint and checkpoint.exists()):
            return cls(old_model)
        try:
            return cls(old_model, SavedRun.read(checkpoint, job, old_model))
        except Unfit as reason:
            return cls(old_model, unfit=str(reason))

    def fitting(self, job: Job, reading: ReadingSettings, corpus: Corpus) -> Stored:
        """With a warm start, and without the checkpoint if that turns out to be of another text."""
        fitted = self
        if self.resumed and not self.resumed.is_of(corpus):
            fitted = replace(self, resumed=None, unfit="it has another corpus or vocabulary")
            if reading_settings(job, fitted) != reading_settings(job, self):
                set_aside(self.resumed.path, fitted.unfit)
                raise W2VError("the text was read with that checkpoint's settings: run this again")
        if not self.old_model:
            return fitted
        tell_of_dropped_words(corpus, reading)
        loss = _chosen(job, fitted).get("loss", Settings.loss)
        return replace(fitted, warm_start=WarmStart(self.old_model, corpus, loss))


def reading_settings(job: Job, stored: Stored = Stored(), cores: int = 0) -> ReadingSettings:
    """The first step. It also refuses any choices that are at odds, before a long read."""
    chosen = _chosen(job, stored)
    _refuse_conflicts(chosen)
    values = _implied(chosen) | chosen
    values.setdefault("threads", cores or usable_cores())
    return ReadingSettings(
        **{name: value for name, value in values.items() if name in ReadingSettings.options()},
        given=frozenset(job.given).union(stored.resumed.given if stored.resumed else ()),
        tokenizer_is_default="tokenizer" not in chosen,
    )


def training_settings(
    job: Job, stored: Stored, reading: ReadingSettings, corpus: Corpus
) -> Settings:
    """The second step. With the result as flags, another run would be the same."""
    as_read = {"tokenizer": corpus.tokenization.tokenizer, "boundary": corpus.boundary}
    chosen = _chosen(job, stored)
    automatic = automatic_values(chosen, corpus, stored.warm_start)
    values: dict[str, Any] = vars(reading) | automatic | as_read
    if "threads" not in chosen:
        values["threads"] = useful_threads(reading.threads, Settings(**automatic), corpus.counts)
    return Settings(**values)


def _chosen(job: Job, stored: Stored) -> dict[str, Any]:
    """The values that the user chose, now or for an earlier run that this one builds on."""
    given = job.given
    chosen: dict[str, Any] = {}
    if stored.resumed:
        given = stored.resumed.insisted_on(job)
        chosen = job.given | stored.resumed.values
    if stored.old_model:
        chosen = _inherited(chosen | given, stored.old_model) | chosen
    if given.get("format") == "lists" or given.get("group_by"):
        chosen["items"] = True
    return chosen | given | _stored_tokenization(given, stored.old_model)


def _implied(chosen: dict[str, Any]) -> dict[str, Any]:
    if chosen.get("tokenizer") == "words":  # then it is meant for token lists too
        return {"rules": ", ".join(rule for rule in sorted(RULES) if rule != "lists")}
    return {"tokenizer": "whitespace"} if chosen.get("items") else {}


def _inherited(given: dict[str, Any], start: OldModel) -> dict[str, Any]:
    """The --init model's settings that define a model. Epochs, rate and so on are chosen anew."""
    fixed = {"dim": start.model.matrix.shape[1], "tokenizer": start.model.tokenizer}
    for name, value in fixed.items():
        if value and given.get(name, value) != value:
            raise SettingsError(
                f"{start.model.path} has {name} {value}, and --init cannot change that to "
                f"{given[name]}: pass --{name} {value}"
            )
    old = start.model.settings
    values = {n: old.get(n, o.if_absent) for n, o in OPTIONS.items() if o.inherited and old}
    # Without trained output vectors, a word that the new text lacks has only its input vector.
    # The refinements suit input vectors of their own making, so they are left out too.
    if not start.has_outputs(given.get("loss", old.get("loss", ""))):
        values |= {"vectors": "input"} | {name: OPTIONS[name].if_absent for name in REFINEMENTS}
    return {name: value for name, value in (values | fixed).items() if value is not None}


def _stored_tokenization(given: dict[str, Any], start: OldModel | None) -> dict[str, Any]:
    """A model or a vocabulary keeps the tokenizer that it was made with."""
    stored = {start.model.path: start.model.tokenization()} if start else {}
    if vocab := given.get("vocab"):
        stored[vocab] = Tokenization.beside(vocab)
    values: dict[str, Any] = {}
    for path, tokenization in stored.items():
        for name, value in tokenization.as_settings().items() if tokenization else ():
            if (ours := (given | values).get(name, value)) != value:
                made = f"the {value} tokenizer" if name == "tokenizer" else f"{name} {value!r}"
                raise W2VError(
                    f"{path} was made with {made}, not with {ours!r}: "
                    f"leave out --{name.replace('_', '-')}, or make it again"
                )
            values[name] = value
    return values


def _refuse_conflicts(chosen: dict[str, Any]) -> None:
    asked = Settings(**chosen)
    if asked.subwords and asked.items:
        raise SettingsError("the spelling of an item's id says nothing of it: pass --no-subwords")
    if "vectors" in chosen:
        check_kind(asked.vectors, asked.loss)
    if asked.distributed and LOSSES[asked.loss].scores_every_word:
        raise SettingsError("--distributed needs --loss negative or --loss hierarchical")
    if asked.distributed and (asked.runs > 1 or asked.resample):
        raise SettingsError(
            "all ranks work on one run: pass --runs 1 --no-resample, or use one machine"
        )
    if asked.resample and chosen.get("runs") == 1:
        raise SettingsError("--resample needs several runs to compare: pass --runs 8")
    if asked.is_refined and LOSSES[asked.loss].scores_every_word:
        # "Leave it out" would be no help where a preset or a file turned it on.
        flags = " ".join(_TURNING_OFF[name] for name in REFINEMENTS if getattr(asked, name))
        raise SettingsError(f"the exact softmax takes only the textbook's step: pass {flags}")
