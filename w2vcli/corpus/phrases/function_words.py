"""Finding the function words (the, of, has) of any language, with no list.

They are frequent, and they are spread evenly. A word of content comes in bursts, where its topic is
discussed (Church and Gale, 1995, "Poisson mixtures").
"""

from typing import NamedTuple

import numpy as np

from w2vcli.corpus.stream import BREAK

_FUNCTION_WORDS, _CLEAR_ONES = 120, 40
_FREQUENT_WORDS = 1000  # only these are looked at
_LEAST_SHARE = 3e-4  # of the text, for a function word
_EVEN, _TOPICAL = 0.5, 6.0  # in burstiness: `the` has 0.1, `new` 1.6, and `city` 10
_PASSAGE = 500  # tokens
_SAMPLED_PASSAGES = 4000
_NONE = np.zeros(0, np.int64)


class CommonWords(NamedTuple):
    """Token ids. Each kind includes those above it."""

    certain: np.ndarray = _NONE  # function words beyond doubt: the, which
    clear: np.ndarray = _NONE  # his, were; but in a nation's speeches, `united` too
    likely: np.ndarray = _NONE  # into, would; but `new` and `mr` too. The clearest come first
    general: np.ndarray = _NONE  # of no topic: least, rather


def common_words(ids: np.ndarray, counts: np.ndarray, min_count: int) -> CommonWords:
    kept = np.flatnonzero(counts >= min_count)
    usual = np.median(counts[kept]) if len(kept) else np.inf
    if counts.max() < 8 * usual:  # no language has words of such equal frequency
        return CommonWords()
    words = kept[counts[kept] >= 3 * usual]
    words = words[np.argsort(-counts[words], kind="stable")[:_FREQUENT_WORDS]]
    burstiness = _burstiness(ids, words, len(counts))
    ranked = words[np.argsort(-counts[words] / (1 + burstiness) ** 2, kind="stable")]
    likely = ranked[counts[ranked] >= _LEAST_SHARE * counts.sum()][:_FUNCTION_WORDS]
    clear = likely[:_CLEAR_ONES]
    has_topics = np.count_nonzero(burstiness > 1) > len(words) / 4  # shuffled lines have none
    general = np.union1d(likely, words[burstiness < _TOPICAL]) if has_topics else likely
    return CommonWords(np.intersect1d(clear, words[burstiness < _EVEN]), clear, likely, general)


def _burstiness(ids: np.ndarray, words: np.ndarray, tokens: int) -> np.ndarray:
    """How much each word's rate varies between passages, beyond chance: 0 for an even spread."""
    passages = ids[: len(ids) // _PASSAGE * _PASSAGE].reshape(-1, _PASSAGE)
    if len(passages) < 2:
        return np.zeros(len(words))
    passages = passages[:: len(passages) // _SAMPLED_PASSAGES + 1]
    column = np.full(tokens + 1, len(words))  # the last column is for all the other tokens
    column[words], column[BREAK] = np.arange(len(words)), len(words)
    seen = np.array([np.bincount(column[p], minlength=len(words) + 1)[:-1] for p in passages])
    mean = np.maximum(seen.mean(axis=0), 1e-9)
    return np.maximum(seen.var(axis=0) - mean, 0) / mean**2
