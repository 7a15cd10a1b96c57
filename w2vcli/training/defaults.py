"""The automatic settings, fitted to the model, loss and corpus. docs/training.md has the rules."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from w2vcli.config import Settings
from w2vcli.config.settings import REFINEMENTS
from w2vcli.corpus.reader import Corpus
from w2vcli.engine.sampling import ContextSize
from w2vcli.training.warm_start import WarmStart
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.train import LOSSES

_QUICK_ON_ONE_THREAD = 1_000_000  # tokens
_SMALL_CORPUS = 2**21  # tokens; below it two short runs beat a long one, and below half of it four
_RUNS_FOR_ERROR_BARS = 8
_LEAST_WARM_RATE = 0.3  # of the usual; a higher one only shakes what the old text has settled
_TUNED_TOKENS = 17e6
_WHOLE_BASKET = 40  # as a window, where no item is nearer than another
_TOY_TEXT = 10_000  # tokens; the refinements would learn so few by heart
_WIDEST_JOINT = 1024  # dimensions; the time of joining v and v' grows with their cube
_USUAL_STEP = 1.0  # under softmax.LARGEST_STEP, so that few batches have to be split


class Recipe(NamedTuple):
    """What scored best on _TUNED_TOKENS tokens in long lines. Rules carry it to other corpora."""

    lr: float
    window: int = 5
    sample: float = 1e-4
    epochs: float = 5
    most_epochs: int = 40  # more only learn the text by heart
    decay: float = 0  # for each epoch after the first, as it is repeating a text that overfits it
    headroom: float = 1  # how many times the rate may rise where that is safe
    vectors: str = "input"  # the final vectors of a textbook recipe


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


def automatic_values(
    chosen: dict[str, Any], corpus: Corpus, warm_start: WarmStart | None = None
) -> dict[str, Any]:
    """The `chosen` values, and one that fits them for each automatic setting that they lack."""
    new_tokens = int(corpus.counts.sum())
    if warm_start:  # as for one run on both texts
        corpus = replace(corpus, counts=warm_start.counts)
    counts, tokens = corpus.counts, int(corpus.counts.sum())
    is_textbook, smallness = _suits_the_textbook(chosen, tokens), _TUNED_TOKENS / tokens
    runs = 1 if is_textbook else _runs(Settings(**chosen), new_tokens, warm_start)
    chosen = {"runs": _RUNS_FOR_ERROR_BARS if chosen.get("resample") else runs} | chosen
    if chosen.get("items"):  # it scores each item of a basket by itself, which predicts better
        chosen.setdefault("model", "skipgram")
    asked = Settings(**chosen)
    if is_textbook:
        recipe = TEXTBOOK[asked.model, asked.loss]
        values, sample = _textbook(recipe, smallness) | chosen, recipe.sample
    else:
        recipe = _refined_recipe(asked, corpus)
        values = _refined(chosen, recipe, smallness)
        # A small corpus cannot spare its frequent words.
        sample = recipe.sample * np.clip(smallness, 0.3, 10) * _shortness(values["window"], corpus)
    values.setdefault("sample", 0.0 if asked.items else _sample(sample, counts))
    contexts = ContextSize.of(corpus, Settings(**values))
    warmth = max(_LEAST_WARM_RATE, warm_start.new_share**0.5) if warm_start else 1
    values.setdefault("lr", _rounded(warmth * _rate(recipe, asked.model, contexts)))
    if LOSSES[asked.loss].scores_every_word:
        values |= _safe_batches(Settings(**values), chosen.get("batch_size"), counts, contexts)
    return values | chosen


def _suits_the_textbook(chosen: dict[str, Any], tokens: int) -> bool:
    asked = Settings(**chosen)
    if asked.is_refined:
        return False
    turned_off = all(name in chosen for name in REFINEMENTS)
    is_toy = tokens < _TOY_TEXT and not asked.items
    return turned_off or is_toy or LOSSES[asked.loss].scores_every_word


def _runs(asked: Settings, tokens: int, warm_start: WarmStart | None) -> int:
    """It never depends on the machine. Items scored no better with several."""
    if tokens >= _SMALL_CORPUS or asked.distributed:
        return 1
    if warm_start:
        return warm_start.runs
    return 1 if asked.items else _runs_for(tokens)


def _runs_for(tokens: int) -> int:
    return 1 if tokens >= _SMALL_CORPUS else 2 if tokens >= _SMALL_CORPUS / 2 else 4


def _refined_recipe(asked: Settings, corpus: Corpus) -> Recipe:
    recipe = (ITEMS if asked.items else TEXT)[asked.model, asked.loss]
    if corpus.is_shuffled:
        recipe = recipe._replace(window=_WHOLE_BASKET)
    runs = min(asked.runs, _runs_for(corpus.counts.sum()))
    if runs == 1 or asked.items:
        return recipe
    # The runs share the epochs of one, as their consensus does what more epochs would.
    return recipe._replace(
        epochs=1.1 * recipe.epochs / runs,
        most_epochs=20,
        headroom=1.4,
        decay=recipe.decay * runs / 2,
        window=min(recipe.window, 5) if runs > 2 else recipe.window,  # too little text to fill it
    )


def _textbook(recipe: Recipe, smallness: float) -> dict[str, Any]:
    epochs = int(np.clip(round(recipe.epochs * smallness**0.35), 3, 500))
    return {"window": recipe.window, "epochs": epochs, "vectors": recipe.vectors}


def _refined(chosen: dict[str, Any], recipe: Recipe, smallness: float) -> dict[str, Any]:
    asked = Settings(**chosen)
    is_text = not asked.items  # items have no order, and their counts say little of their worth
    epochs = round(np.clip(recipe.epochs * smallness**0.55, 2, recipe.most_epochs))
    # A run in such a hurry should not wait for smoothing.
    both_vectors = "joint" if chosen.get("epochs", epochs) < epochs / 2 else "smoothed"
    if not is_text or asked.dim > _WIDEST_JOINT:
        both_vectors = "sum"  # its cross term finds the items that go together
    values = {
        "window": recipe.window,
        "epochs": epochs,
        "positions": is_text,
        "rare_boost": 0.5 * is_text,
        "ns_exponent": 0.6 if is_text else 0.75,
        "vectors": both_vectors if LOSSES[asked.loss].rows_are_words else "input",
    } | chosen
    # Position weights do the job of a random radius, and better.
    values.setdefault("fixed_window", values["positions"])
    repeats = min(values["epochs"], recipe.most_epochs) - 1
    values.setdefault("weight_decay", _rounded(recipe.decay * repeats))
    return values


def _shortness(window: int, corpus: Corpus) -> float:
    """How many times the window exceeds what the lines hold, up to 10.

    In a long line, dropping a word lets the window reach another. In a short one it is only lost.
    """
    whole = Settings(window=window, sample=0, fixed_window=True)
    return min(10, round(2 * window / ContextSize.of(corpus, whole).mean))


def _sample(usual: float, counts: np.ndarray) -> float:
    """A word is frequent only against the others: 100 equally common words should lose nothing."""
    words = int(np.count_nonzero(counts))
    if words < 250:
        return 0.0
    return _rounded(max(usual, 5 / words * min(1, 5000 / words) ** 0.5))


def _rate(recipe: Recipe, model: str, contexts: ContextSize) -> float:
    if model == "skipgram":  # its step sums the updates of a whole context
        return recipe.lr * recipe.headroom * min(1, 8 / contexts.mean)
    # In CBOW a word takes 1/C of the step, and the mean of few vectors is longer than that of many.
    size = contexts.harmonic_mean
    return recipe.lr * min(size / 4, np.clip(size / 12, 1, recipe.headroom))


def _safe_batches(
    settings: Settings, batch_size: int | None, counts: np.ndarray, contexts: ContextSize
) -> dict[str, Any]:
    """A softmax batch sums its updates, and the commonest word gets the most of them."""
    seen = counts * keep_probabilities(counts, settings.sample)
    summed = contexts.mean if settings.model == "skipgram" else 1
    safe = _USUAL_STEP / (summed * seen.max() / seen.sum())  # rate * batch size
    largest = np.clip(min(safe / settings.lr, seen.sum() / 200), 1, 256)
    batch_size = batch_size or 2 ** int(np.log2(largest))
    return {"batch_size": batch_size, "lr": _rounded(min(settings.lr, safe / batch_size))}


def useful_threads(cores: int, settings: Settings, counts: np.ndarray) -> int:
    if settings.runs > 1:
        return min(cores, settings.runs)
    is_quick = counts.sum() < _QUICK_ON_ONE_THREAD and not LOSSES[settings.loss].scores_every_word
    return 1 if is_quick else cores


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")
