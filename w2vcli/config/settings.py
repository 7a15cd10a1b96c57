"""The settings of a training run."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from w2vcli.config.option import Option, choice, refuse_unknown, setting
from w2vcli.config.reading_settings import ReadingSettings

REFINEMENTS = ("positions", "rare_boost", "weight_decay")


@dataclass(frozen=True)
class Settings(ReadingSettings):
    """Everything that shapes a run. training/defaults.py fills in the automatic values."""

    model: str = choice(
        "cbow predicts a word from its context; skipgram, the context from a word.",
        *("cbow", "skipgram"),
        inherited=True,
        everyday=True,
    )
    loss: str = choice(
        "Negative sampling, hierarchical softmax, or the exact softmax (slow).",
        *("negative", "hierarchical", "softmax"),
        inherited=True,
    )
    dim: int = setting(100, int, "Numbers in a vector.", 1, 10_000, inherited=True, everyday=True)
    window: int = setting(
        *(5, int, "Most context words on each side.", 1, 1000),
        automatic=True,
        inherited=True,
        everyday=True,
    )
    fixed_window: bool = setting(
        *(False, bool, "Use the whole window, not a random part of it."),
        automatic=True,
        inherited=True,
    )
    context: str = choice(
        "Which side of a word is its context.", "both", "left", "right", inherited=True
    )
    negative: int = setting(5, int, "Noise words for each window.", 1, 1000, inherited=True)
    ns_exponent: float = setting(
        *(0.75, float, "Noise words are drawn by count to this power.", -2, 2),
        automatic=True,
        inherited=True,
    )
    positions: bool = setting(
        *(False, bool, "Learn how much each place in the window counts."),
        automatic=True,
        inherited=True,
        if_absent=False,
    )
    rare_boost: float = setting(
        *(0.0, float, "Rare words learn faster, by their rarity to this power; 0 is off.", 0, 1),
        automatic=True,
        inherited=True,
        if_absent=0.0,
    )
    weight_decay: float = setting(
        *(0.0, float, "Shrink a word's vectors by this times the rate at each use.", 0, 1),
        automatic=True,
        inherited=True,
        if_absent=0.0,
    )
    vectors: str = choice(
        "What to publish: both vectors of a word, joined or summed, or one of them.",
        *("joint", "sum", "input", "output"),
        automatic=True,
        inherited=True,
        in_checkpoint=False,
    )
    subwords: bool = setting(
        *(False, bool, "Rare words also learn from words spelt like them. Not for items."),
        inherited=True,
        in_checkpoint=False,
        if_absent=False,
        everyday=True,
    )

    vocab: Path | None = setting(
        None, Path, "Use the words of this vocabulary file.", in_checkpoint=False
    )
    epochs: int = setting(1, int, "Passes over the corpus.", 1, 1e6, automatic=True, everyday=True)
    lr: float = setting(0.025, float, "Starting learning rate.", 1e-9, 1e6, automatic=True)
    sample: float = setting(
        0.0, float, "Subsample words above this frequency; 0 keeps all.", 0, 1, automatic=True
    )
    batch_size: int = setting(
        1, int, "Most windows in a step of the exact softmax.", 1, 8192, automatic=True
    )
    seed: int = setting(1, int, "Seed of all randomness.", 0, 2**32 - 1)
    init: Path | None = setting(
        None, Path, "Start from this model or vector file.", in_checkpoint=False
    )
    resume: bool = setting(
        *(False, bool, "Go on from the last checkpoint, if there is one."),
        in_checkpoint=False,
        everyday=True,
    )
    checkpoint_every: float = setting(
        *(60.0, float, "Seconds between checkpoints; 0 saves at every chance.", 0, 1e9),
        automatic=True,
        in_checkpoint=False,
    )
    distributed: bool = setting(
        False, bool, "Train with all the ranks of this MPI job.", in_checkpoint=False
    )

    preset: str = ""  # the name of a preset, and those of the given settings that came from it
    from_preset: frozenset[str] = frozenset()

    @property
    def is_refined(self) -> bool:
        """Whether any of REFINEMENTS is on. If none is, training is exactly the textbook's."""
        return any(getattr(self, name) for name in REFINEMENTS)

    def updated(self, values: Mapping[str, Any]) -> Settings:
        """A copy with these choices, checked. None means no choice."""
        refuse_unknown(values, OPTIONS)
        chosen = {k: OPTIONS[k].convert(k, v) for k, v in values.items() if v is not None}
        settings = replace(self, **chosen, given=self.given.union(chosen))
        settings.check()
        return settings

    def with_defaults(self, **values: Any) -> Settings:
        """A copy with these values wherever no choice was made."""
        return replace(self, **{k: v for k, v in values.items() if k not in self.given})

    def as_json(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in OPTIONS}
        return {k: str(v) if isinstance(v, Path) else v for k, v in values.items()}


OPTIONS: dict[str, Option] = {f.name: f.metadata["option"] for f in fields(Settings) if f.metadata}
