"""A word's relatives, the known words that share its start or its end, and what each is worth.

The shared part is a stem, and the rest is an affix. `walked` is related to `walking` by the rule
-ed to -ing, and to `balked` by the rule w- to b-. Pairs that follow the first rule have close
vectors, and those that follow the second do not. So no list of affixes is needed, for any language.

Stems, affixes and rules are held as hashes, so that NumPy can sort and match millions of them.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2vcli.store.arrays import unit_rows

MOST_LETTERS = 60  # a longer token is no word, and has no relatives
SHORTEST_STEM = 3
FIRST_IDEOGRAPH = "\u2e80"  # from here on, one character says enough to be a stem
_IDEOGRAPH_LENGTH = 4  # in letters
_MOST_WORDS_OF_A_STEM = 12
_BASE, _OTHER_BASE = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F  # any large odd numbers will do
_POWERS = np.cumprod(np.full(MOST_LETTERS + 1, _BASE, np.uint64))
_INVERSE_POWERS = np.cumprod(np.full(MOST_LETTERS + 1, pow(_BASE, -1, 2**64), np.uint64))
EXAMPLE_WORDS = 2**15  # rules are learnt from the most frequent words, whose vectors are good
LONGEST_AFFIX = 8
_DOUBTED_EXAMPLES = 5  # each rule starts with this many made-up examples whose cosine is 0
_LAST_HASH = np.uint64(2**64 - 1)
_NUMBERS_AT_ONCE = 2**17


def plain_spellings(words: Sequence[str]) -> list[str]:
    """In lower case and with no accents, so that Häuser is related to haus."""
    text = "\n".join(w if len(w) <= MOST_LETTERS and "\n" not in w else "" for w in words).lower()
    if text.isascii():
        return text.split("\n")
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return [word if len(word) <= MOST_LETTERS else "" for word in text.split("\n")]


class Cuts(NamedTuple):
    """The ways to cut some words into a stem and an affix. Each field has an entry for each."""

    word: np.ndarray
    stem: np.ndarray
    affix: np.ndarray
    stem_length: np.ndarray
    affix_length: np.ndarray
    border: np.ndarray  # the affix's letter next to the stem, or a line end if it is empty
    is_prefix: np.ndarray  # whether the affix comes before the stem

    def at(self, places: np.ndarray) -> Cuts:
        return Cuts(*(field[places] for field in self))


def cuts_of(spellings: Sequence[str], longest_affix: int = MOST_LETTERS) -> Cuts:
    """Cut each word before each of its letters, and after its last."""
    text = "\n".join(spellings) + "\n"
    letters = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")
    ends = np.flatnonzero(letters == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    sizes = ends + 1 - starts
    word = np.repeat(np.arange(len(ends), dtype=np.int32), sizes)
    place = np.arange(len(letters)) - np.repeat(starts, sizes)

    def before_and_after(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = np.cumsum(values, dtype=values.dtype) - values
        return sums - np.repeat(sums[starts], sizes), np.repeat(sums[ends], sizes) - sums

    # A string's hash is the sum of its letters, each times _BASE to the power of its place.
    head, tail = before_and_after(letters * _POWERS[place])
    tail *= _INVERSE_POWERS[place]
    widths = np.where(letters < ord(FIRST_IDEOGRAPH), 1, _IDEOGRAPH_LENGTH).astype(np.uint8)
    head_length, tail_length = before_and_after(widths)
    no, yes = np.zeros(len(letters), bool), np.ones(len(letters), bool)
    both = (
        Cuts(word, head, tail, head_length, tail_length, letters, no),
        Cuts(word, ~tail * _OTHER_BASE, ~head, tail_length, head_length, np.roll(letters, 1), yes),
    )
    usable = []
    for cuts in both:
        fits = (cuts.stem_length >= SHORTEST_STEM) & (cuts.affix_length <= longest_affix)
        usable.append(cuts.at(np.flatnonzero(fits)))
    return Cuts(*map(np.concatenate, zip(*usable, strict=True)))


class WordPairs(NamedTuple):
    """Pairs of a word and one of its relatives. Each field has an entry for each pair."""

    word: np.ndarray
    relative: np.ndarray
    rule: np.ndarray  # which affix the word has, and which the relative
    stem_length: np.ndarray
    share: np.ndarray  # how much of the word is the stem
    relative_share: np.ndarray
    is_prefix: np.ndarray

    def at(self, places: np.ndarray) -> WordPairs:
        return WordPairs(*(field[places] for field in self))


class StemIndex:
    """Known words by their stems. Of the many with one stem, only the shortest are relatives."""

    def __init__(self, cuts: Cuts) -> None:
        self._order = np.lexsort((cuts.word, cuts.affix_length, cuts.stem))
        self._cuts, self._stems = cuts, cuts.stem[self._order]

    def relatives(self, asked: Cuts) -> WordPairs:
        """Each pair is found once from each end, at its longest stem."""
        known = self._cuts
        order = np.argsort(asked.stem)  # searching in order is several times as fast
        first, last = (self._stems.searchsorted(asked.stem[order], s) for s in ("left", "right"))
        sizes = np.minimum(last - first, _MOST_WORDS_OF_A_STEM)
        own = np.repeat(order, sizes)
        other = self._order[np.arange(len(own)) + np.repeat(first + sizes - sizes.cumsum(), sizes)]
        # Words whose next letters agree too will meet at a longer stem.
        parting = np.flatnonzero(asked.border[own] != known.border[other])
        own, other = own[parting], other[parting]
        length = asked.stem_length[own].astype(np.float32)
        return WordPairs(
            asked.word[own],
            known.word[other],
            asked.affix[own] * _OTHER_BASE + known.affix[other],
            length,
            length / (length + asked.affix_length[own]),
            length / (length + known.affix_length[other]),
            asked.is_prefix[own],
        )


class AffixRules:
    """The rules that have several examples. With `only`, just those that these cuts can follow."""

    def __init__(
        self, spellings: Sequence[str], matrix: np.ndarray, only: Cuts | None = None
    ) -> None:
        cuts = cuts_of(spellings[:EXAMPLE_WORDS], LONGEST_AFFIX)
        asked = cuts.at(np.flatnonzero(np.isin(cuts.affix, only.affix))) if only else cuts
        pairs = StemIndex(cuts).relatives(asked)
        names, counts = np.unique(pairs.rule, return_counts=True)
        self._names = np.append(names[counts > 2], _LAST_HASH)  # the last stands for all others
        places = self.places(pairs)
        known = np.flatnonzero(places < len(self._names) - 1)
        examples, places = pairs.at(known), places[known]

        units = unit_rows(matrix[:EXAMPLE_WORDS])
        self.centre = units.mean(axis=0)  # what all words share is no sign of kinship
        found = cosines(unit_rows(units - self.centre), examples)
        sums = np.bincount(places, found, len(self._names))
        counts = np.bincount(places, minlength=len(self._names))
        self.closeness = np.maximum(sums / (counts + _DOUBTED_EXAMPLES), 0).astype(np.float32)

    def places(self, pairs: WordPairs) -> np.ndarray:
        """Where each pair's rule is in `closeness`, which is the mean cosine of its examples."""
        places = np.searchsorted(self._names, pairs.rule)
        return np.where(self._names[places] == pairs.rule, places, len(self._names) - 1)


def cosines(units: np.ndarray, pairs: WordPairs) -> np.ndarray:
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
