"""`--subwords`: each known word moves towards what its relatives predict, and a rare one moves far.

A relative predicts its own vector plus its rule's offset: walked ≈ walking + (-ed less -ing).
The constants were fitted on several corpora, for good neighbours and few lookalikes.
"""

import re
from collections.abc import Sequence

import numpy as np

from w2vcli.store.arrays import reciprocals, row_norms, unit_rows
from w2vcli.vectors.stems import (
    LONGEST_AFFIX,
    SHORTEST_STEM,
    AffixRules,
    StemIndex,
    WordPairs,
    cosines,
    cuts_of,
    plain_spellings,
    weighted_sums,
)

_CUTS_AT_ONCE = 2**17
_LEAST_CLOSENESS = 0.02
_LEAST_WEIGHT = 1e-3
_OFFSET_SCALE = 1.7  # offsets measured on noisy vectors, and then averaged, come out too short
_PASSES = 2  # in the second, a word also learns from its relatives' relatives


def blended(matrix: np.ndarray, words: Sequence[str], counts: np.ndarray) -> np.ndarray:
    """New vectors, of the same lengths. A token with a digit is an id or a number, and is left."""
    has_digit = re.compile(r"\d").search
    spellings = ["" if has_digit(word) else word for word in plain_spellings(words)]
    units, counts = unit_rows(matrix), np.maximum(counts, 1)
    rules = AffixRules(spellings, matrix)
    pairs = _likely_relatives(spellings, rules)
    weights = _weights(pairs, rules, cosines(unit_rows(units - rules.centre), pairs), counts)
    heavy = np.flatnonzero(weights > _LEAST_WEIGHT)
    pairs, weights, size = pairs.at(heavy), weights[heavy].astype(np.float32), len(units)

    places = rules.places(pairs)
    offsets = _OFFSET_SCALE * _offsets(units, pairs, places, weights, len(rules.closeness))
    fixed = weighted_sums(offsets, places, weights, pairs.word, size)
    own = _own_weights(counts)
    fixed += own[:, None] * units
    totals = own + np.bincount(pairs.word, weights, size)
    for _ in range(_PASSES):
        units = weighted_sums(units, pairs.relative, weights, pairs.word, size)
        units += fixed
        units /= totals[:, None]
    units *= (row_norms(matrix) * reciprocals(row_norms(units)))[:, None]
    return units


def _likely_relatives(spellings: list[str], rules: AffixRules) -> WordPairs:
    """The pairs whose rule says something of meaning, in the order of the words."""
    cuts = cuts_of(spellings, LONGEST_AFFIX)
    index, parts = StemIndex(cuts), []
    for start in range(0, len(cuts.word) + 1, _CUTS_AT_ONCE):
        pairs = index.relatives(
            cuts.at(np.arange(start, min(start + _CUTS_AT_ONCE, len(cuts.word))))
        )
        parts.append(
            pairs.at(np.flatnonzero(rules.closeness[rules.places(pairs)] > _LEAST_CLOSENESS))
        )
    pairs = WordPairs(*map(np.concatenate, zip(*parts, strict=True)))
    return pairs.at(np.argsort(pairs.word, kind="stable"))


def _own_weights(counts: np.ndarray) -> np.ndarray:
    """How far a word trusts its own vector. In a small corpus, even frequent words are noisy."""
    return (np.sqrt(counts / 500) * (counts.sum() / 2e7) ** 0.25).astype(np.float32)


def _weights(
    pairs: WordPairs, rules: AffixRules, agreement: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """How far a word trusts each relative."""
    own, theirs = counts[pairs.word], counts[pairs.relative]
    best = max(0.2, rules.closeness.max())  # all cosines are lower where vectors are noisier
    rule = (rules.closeness[rules.places(pairs)] / best) ** 2  # keeps balked from walked
    pair = (np.maximum(agreement, 0) + 0.1) / 0.4  # the two vectors should agree already
    evidence = theirs / (theirs + 20)
    # Without this, a common word's rare forms would all crowd in among its neighbours.
    distance = np.maximum(theirs / (own + 100), 1) ** -0.7
    shape = pairs.share * np.where(pairs.is_prefix, 0.5, 1)  # a prefix changes more of the meaning
    shape[pairs.stem_length == SHORTEST_STEM] *= 0.4  # short stems meet by chance: new and news
    return rule * pair * shape * evidence * distance


def _offsets(
    units: np.ndarray, pairs: WordPairs, places: np.ndarray, weights: np.ndarray, size: int
) -> np.ndarray:
    """For each rule, the mean step from a relative to its word. Few examples shorten it."""
    order = np.argsort(places, kind="stable")
    words, relatives = (
        weighted_sums(units, rows[order], weights[order], places[order], size)
        for rows in (pairs.word, pairs.relative)
    )
    totals = np.bincount(places, weights, size).astype(np.float32)
    return (words - relatives) / (totals[:, None] + 1)
