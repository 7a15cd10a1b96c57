"""The settings of a training run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from click import BOOL, FloatRange, IntRange

from w2vcli.config.option import PATH, choice, setting
from w2vcli.config.reading import ReadingSettings

REFINEMENTS = ("positions", "rare_boost", "weight_decay")
_PART_OF_THE_RECIPE = {"automatic": True, "inherited": True}


@dataclass(frozen=True)
class Settings(ReadingSettings):
    """Everything that shapes a run."""

    model: str = choice(
        ["cbow", "skipgram"],
        "cbow predicts a word from its context; skipgram, the default for items, the reverse.",
        inherited=True,
        everyday=True,
    )
    loss: str = choice(
        ["negative", "hierarchical", "softmax"],
        "Negative sampling, hierarchical softmax, or the exact softmax (slow).",
        inherited=True,
    )
    dim: int = setting(
        100, IntRange(1, 10_000), "Numbers in a vector.", inherited=True, everyday=True
    )
    window: int = setting(
        5,
        IntRange(1, 1000),
        "Most context words on each side.",
        everyday=True,
        **_PART_OF_THE_RECIPE,
    )
    fixed_window: bool = setting(
        False, BOOL, "Use the whole window, not a random part of it.", **_PART_OF_THE_RECIPE
    )
    context: str = choice(
        ["both", "left", "right"], "Which side of a word is its context.", inherited=True
    )
    negative: int = setting(5, IntRange(1, 1000), "Noise words for each window.", inherited=True)
    ns_exponent: float = setting(
        0.75,
        FloatRange(-2, 2),
        "Noise words are drawn by count to this power.",
        **_PART_OF_THE_RECIPE,
    )
    positions: bool = setting(
        False,
        BOOL,
        "Learn how much each place in the window counts.",
        if_absent=False,
        **_PART_OF_THE_RECIPE,
    )
    rare_boost: float = setting(
        0.0,
        FloatRange(0, 1),
        "Rare words learn faster, by their rarity to this power; 0 is off.",
        if_absent=0.0,
        **_PART_OF_THE_RECIPE,
    )
    weight_decay: float = setting(
        0.0,
        FloatRange(0, 1),
        "Shrink a word's vectors by this times the rate at each use.",
        if_absent=0.0,
        **_PART_OF_THE_RECIPE,
    )
    vectors: str = choice(
        ["smoothed", "joint", "sum", "input", "output"],
        "The final vectors: a word's two joined and smoothed, joined, summed, or one of them.",
        binds_checkpoint=False,
        **_PART_OF_THE_RECIPE,
    )
    subwords: bool = setting(
        False,
        BOOL,
        "Rare words also learn from words spelt like them. Not for items.",
        inherited=True,
        binds_checkpoint=False,
        if_absent=False,
        everyday=True,
    )

    epochs: int = setting(
        1, IntRange(1, 10**6), "Passes over the corpus.", automatic=True, everyday=True
    )
    lr: float = setting(0.025, FloatRange(1e-9, 1e6), "Starting learning rate.", automatic=True)
    sample: float = setting(
        0.0, FloatRange(0, 1), "Subsample words above this frequency; 0 keeps all.", automatic=True
    )
    batch_size: int = setting(
        1, IntRange(1, 8192), "Most windows in a step of the exact softmax.", automatic=True
    )
    runs: int = setting(
        1,
        IntRange(1, 100),
        "Independent runs, each on one thread, whose consensus is the model.",
        automatic=True,
        if_absent=1,
    )
    resample: bool = setting(
        False, BOOL, "Each run draws its own sample of the text, for error bars.", if_absent=False
    )
    seed: int = setting(1, IntRange(0, 2**32 - 1), "Seed of all randomness.")
    init: Path | None = setting(
        None, PATH, "Start from this model or vector file.", binds_checkpoint=False
    )
    resume: bool = setting(
        False,
        BOOL,
        "Go on from the last checkpoint, if there is one.",
        binds_checkpoint=False,
        everyday=True,
    )
    checkpoint_every: float = setting(
        60.0,
        FloatRange(0, 1e9),
        "Seconds between checkpoints; 0 saves at every chance.",
        automatic=True,
        binds_checkpoint=False,
    )
    distributed: bool = setting(
        False, BOOL, "Train with all the ranks of this MPI job.", binds_checkpoint=False
    )

    @property
    def is_refined(self) -> bool:
        """Whether any of REFINEMENTS is on. If none is, training is exactly the textbook's."""
        return any(getattr(self, name) for name in REFINEMENTS)

    def as_json(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in OPTIONS}
        return {k: str(v) if isinstance(v, Path) else v for k, v in values.items()}


OPTIONS = Settings.options()
