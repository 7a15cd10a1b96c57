"""The automatic settings, fitted to the model, loss and corpus. docs/training.md lists them."""

from typing import NamedTuple

import numpy as np

from w2vcli.config import Settings
from w2vcli.engine.fast import nominal_context_size
from w2vcli.word2vec.sampling import keep_probabilities

SMALL_CORPUS = 1_000_000  # tokens; below it, one thread is quick, and the seed repeats the run


class _Recipe(NamedTuple):
    """What scored best on a corpus of _TUNED_TOKENS tokens."""

    lr: float
    window: int = 5
    sample: float = 1e-4
    epochs: int = 5


_TUNED_TOKENS = 17e6
_RECIPES = {
    ("cbow", "negative"): _Recipe(lr=0.25, window=10, sample=3e-5, epochs=13),
    ("cbow", "hierarchical"): _Recipe(lr=0.1, window=12, sample=3e-4, epochs=10),
    ("cbow", "softmax"): _Recipe(lr=0.1, epochs=3),
    ("skipgram", "negative"): _Recipe(lr=0.03, epochs=16),
    ("skipgram", "hierarchical"): _Recipe(lr=0.025, window=8),
    ("skipgram", "softmax"): _Recipe(lr=0.025, epochs=3),
}
_USUAL_STEP = 1.0  # under softmax.LARGEST_STEP, so that few batches have to be split


def with_automatic_values(settings: Settings, counts: np.ndarray) -> Settings:
    tokens, words = int(counts.sum()), int(np.count_nonzero(counts))
    recipe = _RECIPES[settings.model, settings.loss]
    # A word is frequent only against the others: 100 equally common items should lose nothing.
    sample = max(recipe.sample, 5 / words * min(1, 5000 / words) ** 0.5) if words >= 250 else 0
    settings = settings.with_defaults(
        window=recipe.window,
        sample=_rounded(sample),
        epochs=int(np.clip(round(recipe.epochs * (_TUNED_TOKENS / tokens) ** 0.35), 3, 500)),
        vectors="sum" if settings.loss == "negative" else "input",
    )
    # A skip-gram step sums the updates of a whole window.
    summed = nominal_context_size(settings) if settings.model == "skipgram" else 1
    settings = settings.with_defaults(lr=_rounded(recipe.lr * min(1, 8 / summed)))
    if settings.loss != "softmax":
        return settings.with_defaults(threads=useful_threads(settings, counts))

    seen = counts * keep_probabilities(counts, settings.sample)
    safe = _USUAL_STEP / (summed * seen.max() / seen.sum())  # rate * batch size
    batch = np.clip(min(safe / settings.lr, seen.sum() / 200), 1, 256)
    settings = settings.with_defaults(batch_size=2 ** int(np.log2(batch)))
    return settings.with_defaults(lr=_rounded(min(settings.lr, safe / settings.batch_size)))


def useful_threads(settings: Settings, counts: np.ndarray) -> int:
    is_small = counts.sum() < SMALL_CORPUS
    return 1 if is_small and "threads" not in settings.given else settings.threads


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")
