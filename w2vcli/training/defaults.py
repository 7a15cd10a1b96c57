"""The automatic settings, fitted to the model, loss and corpus. docs/training.md has the rules."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from w2vcli.config import Settings
from w2vcli.config.settings import REFINEMENTS
from w2vcli.corpus.reader import Corpus
from w2vcli.engine.contexts import ContextSize
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.train import LOSSES

SMALL_CORPUS = 1_000_000  # tokens; below it, one thread is quick, and the seed repeats the run
_TUNED_TOKENS = 17e6
_MOST_EPOCHS = 40  # more only learn the text by heart
_TOY_TEXT = 10_000  # tokens; the refinements would learn so few by heart
_WIDEST_JOINT = 1024  # dimensions; the time of --vectors joint grows with their cube
_USUAL_STEP = 1.0  # under batches.LARGEST_STEP, so that few batches have to be split


class Recipe(NamedTuple):
    """What scored best on _TUNED_TOKENS tokens in long lines. Rules carry it to other corpora."""

    lr: float
    window: int = 5
    sample: float = 1e-4
    epochs: float = 5
    decay: float = 0  # for each epoch after the first, as it is repeating a text that overfits it
    vectors: str = "input"  # what a textbook recipe publishes


TEXT = {
    ("cbow", "negative"): Recipe(lr=0.35, window=12, sample=7e-5, epochs=5, decay=0.00125),
    ("cbow", "hierarchical"): Recipe(lr=0.1, window=10, epochs=4, decay=0.003),
    ("skipgram", "negative"): Recipe(lr=0.015, window=4, sample=3e-4, epochs=7, decay=0.0025),
    ("skipgram", "hierarchical"): Recipe(lr=0.025, window=5, epochs=3, decay=0.005),
}
ITEMS = {
    ("cbow", "negative"): Recipe(lr=0.1, sample=0, epochs=2.5, decay=0.003),
    ("cbow", "hierarchical"): Recipe(lr=0.05, sample=0, epochs=2.5, decay=0.01),
    ("skipgram", "negative"): Recipe(lr=0.03, sample=0, epochs=2, decay=0.005),
    ("skipgram", "hierarchical"): Recipe(lr=0.025, sample=0, epochs=2, decay=0.01),
}
TEXTBOOK = {
    ("cbow", "negative"): Recipe(lr=0.25, window=10, sample=3e-5, epochs=13, vectors="sum"),
    ("cbow", "hierarchical"): Recipe(lr=0.1, window=12, sample=3e-4, epochs=10),
    ("cbow", "softmax"): Recipe(lr=0.1, epochs=3),
    ("skipgram", "negative"): Recipe(lr=0.03, epochs=16, vectors="sum"),
    ("skipgram", "hierarchical"): Recipe(lr=0.025, window=8),
    ("skipgram", "softmax"): Recipe(lr=0.025, epochs=3),
}


def with_automatic_values(settings: Settings, corpus: Corpus) -> Settings:
    counts, key = corpus.counts, (settings.model, settings.loss)
    smallness = _TUNED_TOKENS / counts.sum()
    if _suits_the_textbook(settings, int(counts.sum())):
        recipe = TEXTBOOK[key]
        settings = _textbook(settings, recipe, smallness)
    else:
        recipe = (ITEMS if settings.items else TEXT)[key]
        settings = _refined(settings, recipe, smallness)
        settings = settings.with_defaults(sample=settings.sample * _shortness(settings, corpus))
    settings = settings.with_defaults(sample=_sample(settings, int(np.count_nonzero(counts))))
    contexts = ContextSize.of(corpus, settings)
    settings = settings.with_defaults(lr=_rounded(recipe.lr * _rate_factor(settings, contexts)))
    if LOSSES[settings.loss].scores_every_word:
        return _with_safe_batches(settings, counts, contexts)
    return settings.with_defaults(threads=useful_threads(settings, counts))


def _suits_the_textbook(settings: Settings, tokens: int) -> bool:
    if settings.is_refined:  # by the user's choice
        return False
    turned_off = settings.given.issuperset(REFINEMENTS)
    is_toy = tokens < _TOY_TEXT and not settings.items
    return turned_off or is_toy or LOSSES[settings.loss].scores_every_word


def _textbook(settings: Settings, recipe: Recipe, smallness: float) -> Settings:
    return settings.with_defaults(
        window=recipe.window,
        sample=recipe.sample,
        epochs=int(np.clip(round(recipe.epochs * smallness**0.35), 3, 500)),
        vectors=recipe.vectors,
    )


def _refined(settings: Settings, recipe: Recipe, smallness: float) -> Settings:
    is_text = not settings.items  # items have no order, and their counts say little of their worth
    # For items, a sum's cross term is welcome: it finds those that go together.
    both_vectors = "joint" if is_text and settings.dim <= _WIDEST_JOINT else "sum"
    epochs = np.clip(recipe.epochs * smallness**0.55, 2, _MOST_EPOCHS)
    settings = settings.with_defaults(
        window=recipe.window,
        # A small corpus cannot spare its frequent words, and must be read more often.
        sample=recipe.sample * np.clip(smallness, 0.3, 10),
        epochs=round(epochs),
        positions=is_text,
        rare_boost=0.5 * is_text,
        ns_exponent=0.6 if is_text else 0.75,
        vectors=both_vectors if LOSSES[settings.loss].rows_are_words else "input",
    )
    return settings.with_defaults(
        fixed_window=settings.positions,  # which do the job of a random radius, and better
        weight_decay=_rounded(recipe.decay * (min(settings.epochs, _MOST_EPOCHS) - 1)),
    )


def _shortness(settings: Settings, corpus: Corpus) -> float:
    """How many times the window exceeds what the lines hold, up to 10.

    In a long line, dropping a word lets the window reach another. In a short one it is only lost.
    """
    whole = replace(settings, sample=0, fixed_window=True, context="both")
    return min(10, round(2 * settings.window / ContextSize.of(corpus, whole).mean))


def _sample(settings: Settings, words: int) -> float:
    """A word is frequent only against the others: 100 equally common items should lose nothing."""
    if words < 250 or settings.items:
        return 0.0
    return _rounded(max(settings.sample, 5 / words * min(1, 5000 / words) ** 0.5))


def _rate_factor(settings: Settings, contexts: ContextSize) -> float:
    if settings.model == "skipgram":  # its step sums the updates of a whole context
        return min(1, 8 / contexts.mean)
    # In CBOW a word takes 1/C of the step, and the mean of few vectors is longer than that of many.
    return min(1, contexts.harmonic_mean / 4)


def _with_safe_batches(settings: Settings, counts: np.ndarray, contexts: ContextSize) -> Settings:
    """A softmax batch sums its updates, and the commonest word gets the most of them."""
    seen = counts * keep_probabilities(counts, settings.sample)
    summed = contexts.mean if settings.model == "skipgram" else 1
    safe = _USUAL_STEP / (summed * seen.max() / seen.sum())  # rate * batch size
    batch = np.clip(min(safe / settings.lr, seen.sum() / 200), 1, 256)
    settings = settings.with_defaults(batch_size=2 ** int(np.log2(batch)))
    return settings.with_defaults(lr=_rounded(min(settings.lr, safe / settings.batch_size)))


def useful_threads(settings: Settings, counts: np.ndarray) -> int:
    is_small = counts.sum() < SMALL_CORPUS
    return 1 if is_small and "threads" not in settings.given else settings.threads


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")
