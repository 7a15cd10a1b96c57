"""How much a rule of spelling says about meaning, as the vectors themselves show.

In English the words that differ by -ed and -ing have close vectors, and those that differ by w- and
b- do not. So no list of affixes is needed, for any language.
"""

from collections.abc import Sequence

import numpy as np

from w2vcli.store.arrays import is_among, unit_rows
from w2vcli.vectors.spelling.stems import Cuts, Kin, StemIndex, cuts_of

EXAMPLE_WORDS = 2**15  # rules are learnt from the most frequent words, whose vectors are good
LONGEST_AFFIX = 8
_DOUBTED_EXAMPLES = 5  # each rule starts with this many made-up examples whose cosine is 0
_LAST_HASH = np.uint64(2**64 - 1)
_NUMBERS_AT_ONCE = 2**17


class Rules:
    """The rules that have several examples. With `only`, just those that these cuts can follow."""

    def __init__(self, spellings: Sequence[str], matrix: np.ndarray, only: Cuts | None = None):
        cuts = cuts_of(spellings[:EXAMPLE_WORDS], LONGEST_AFFIX)
        asked = cuts.at(np.flatnonzero(is_among(cuts.affix, only.affix))) if only else cuts
        pairs = StemIndex(cuts).relatives(asked)
        names, counts = np.unique(pairs.rule, return_counts=True)
        self._names = np.append(names[counts > 2], _LAST_HASH)  # the last is any other
        places = self.places(pairs)
        known = np.flatnonzero(places < len(self._names) - 1)
        examples, places = pairs.at(known), places[known]

        units = unit_rows(matrix[:EXAMPLE_WORDS])
        self.centre = units.mean(axis=0)  # what all words share is no sign of kinship
        found = cosines(unit_rows(units - self.centre), examples)
        sums = np.bincount(places, found, len(self._names))
        counts = np.bincount(places, minlength=len(self._names))
        self.closeness = np.maximum(sums / (counts + _DOUBTED_EXAMPLES), 0).astype(np.float32)

    def places(self, pairs: Kin) -> np.ndarray:
        """Where each pair's rule is in `closeness`, which is the mean cosine of its examples."""
        places = np.searchsorted(self._names, pairs.rule)
        return np.where(self._names[places] == pairs.rule, places, len(self._names) - 1)


def cosines(units: np.ndarray, pairs: Kin) -> np.ndarray:
    found = np.empty(len(pairs.word), np.float32)
    for start in range(0, len(found), step := _NUMBERS_AT_ONCE // units.shape[1] + 1):
        part = slice(start, start + step)
        found[part] = np.vecdot(units[pairs.word[part]], units[pairs.relative[part]])
    return found


def weighted_sums(
    matrix: np.ndarray, rows: np.ndarray, weights: np.ndarray, owners: np.ndarray, size: int
) -> np.ndarray:
    """For each of `size` owners, the sum of its weighted rows. `owners` is in rising order."""
    sums = np.zeros((size, matrix.shape[1]), np.float32)
    counts = np.bincount(owners, minlength=size)
    starts = counts.cumsum() - counts
    # Owners with equally many rows make one stack of products, which is far faster than reduceat.
    for count in set(counts.tolist()) - {0}:
        alike = np.flatnonzero(counts == count)
        step = _NUMBERS_AT_ONCE // (count * matrix.shape[1]) + 1
        for start in range(0, len(alike), step):
            some = alike[start : start + step]
            places = starts[some, None] + np.arange(count)
            sums[some] = (weights[places][:, None] @ matrix[rows[places]])[:, 0]
    return sums
