"""From the settings that were asked for to those that a run uses."""

from dataclasses import dataclass, replace
from typing import Any

from w2vcli.config import OPTIONS, ReadingSettings, Settings
from w2vcli.config.settings import REFINEMENTS
from w2vcli.corpus.reader import Corpus
from w2vcli.errors import SettingsError
from w2vcli.store.publishing import check_kind
from w2vcli.training.defaults import with_automatic_values
from w2vcli.training.saved_run import Fingerprints, SavedRun
from w2vcli.training.warm_start import WarmStart
from w2vcli.word2vec.train import LOSSES

_TURNING_OFF = {
    "positions": "--no-positions",
    "rare_boost": "--rare-boost 0",
    "weight_decay": "--weight-decay 0",
}


@dataclass(frozen=True)
class Circumstances:
    """All that the settings depend on, apart from what was asked for."""

    cores: int
    warm_start: WarmStart | None = None
    unfinished: SavedRun | None = None  # the one to resume, if it turns out to be the same run
    corpus: Corpus | None = None  # these two are known once the text has been read
    fingerprints: Fingerprints | None = None


def resolve(asked: Settings, known: Circumstances) -> Settings:
    """Each setting is as given, or else as in the --init model, or else as in the unfinished run,
    or else fitted to the corpus. Without a corpus, the result is good for reading it."""
    settings = asked.with_defaults(threads=known.cores)
    if known.warm_start:
        settings = settings.updated(_inherited(settings, known.warm_start))
    if settings.subwords and settings.items:
        raise SettingsError("the spelling of an item's id says nothing of it: pass --no-subwords")
    if "vectors" in settings.given:
        check_kind(settings.vectors, LOSSES[settings.loss])
    if settings.is_refined and LOSSES[settings.loss].scores_every_word:
        # "Leave it out" would be no help where a preset or a file turned it on.
        flags = " ".join(_TURNING_OFF[name] for name in REFINEMENTS if getattr(settings, name))
        raise SettingsError(f"the exact softmax takes only the textbook's step: pass {flags}")
    if known.unfinished and settings.resume and (same := _as_it_began(settings, known)):
        return same
    return with_automatic_values(settings, known.corpus) if known.corpus else settings


def _as_it_began(settings: Settings, known: Circumstances) -> Settings | None:
    """The unfinished run's settings, if it is this run. It keeps the values that we chose for it,
    automatically or in a preset, even if this release would choose better ones."""
    run = known.unfinished
    assert run
    same_preset = settings.preset == run.preset
    kept = run.our_choices(with_preset=same_preset)
    for name in settings.given - settings.from_preset if same_preset else settings.given:
        kept.pop(name, None)
    same = replace(settings, **kept, given=settings.given.union(kept))
    same = with_automatic_values(same, known.corpus) if known.corpus else same
    if run.differences(same, known.fingerprints):
        return None
    if not known.corpus:  # its text may yet differ, so take only what reading needs
        return replace(settings, **{k: v for k, v in kept.items() if hasattr(ReadingSettings, k)})
    return replace(same, given=settings.given)


def _inherited(settings: Settings, start: WarmStart) -> dict[str, Any]:
    """The --init model's settings that define a model. Epochs, rate and so on are chosen anew."""
    binding = {"dim": start.inputs.shape[1], "tokenizer": start.model.tokenizer}
    for name, value in binding.items():
        if value and name in settings.given and getattr(settings, name) != value:
            raise SettingsError(
                f"{start.model.path} has {name} {value}, and --init cannot change that to "
                f"{getattr(settings, name)}: pass --{name} {value}"
            )
    old = start.model.settings
    values = {n: old.get(n, o.if_absent) for n, o in OPTIONS.items() if o.inherited and old}
    # Without trained output vectors, a word that the new text lacks has only its input vector.
    # The refinements suit input vectors of their own making, so they are left out too.
    if not start.has_outputs(settings.loss if "loss" in settings.given else old.get("loss", "")):
        values |= {"vectors": "input"} | {name: OPTIONS[name].if_absent for name in REFINEMENTS}
    return {name: value for name, value in (values | binding).items() if name not in settings.given}
