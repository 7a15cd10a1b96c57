"""A word's relatives: the known words that share its start or its end.

The shared part is a stem, and the rest is an affix. `walked` is related to `walking` by the rule
-ed to -ing, and to `balked` by the rule w- to b-. Stems, affixes and rules are held as hashes, so
that NumPy can sort and match millions of them.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MOST_LETTERS = 60  # a longer token is no word, and has no relatives
SHORTEST_STEM = 3
FIRST_IDEOGRAPH = "\u2e80"  # from here on, one character says enough to be a stem
_IDEOGRAPH_LENGTH = 4  # in letters
_MOST_WORDS_OF_A_STEM = 12
_BASE, _OTHER_BASE = 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F  # any large odd numbers will do
_POWERS = np.cumprod(np.full(MOST_LETTERS + 1, _BASE, np.uint64))
_INVERSE_POWERS = np.cumprod(np.full(MOST_LETTERS + 1, pow(_BASE, -1, 2**64), np.uint64))
_WORD_BITS, _LENGTH_BITS = 24, 5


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


class Kin(NamedTuple):
    """Pairs of a word and one of its relatives. Each field has an entry for each pair."""

    word: np.ndarray
    relative: np.ndarray
    rule: np.ndarray  # which affix the word has, and which the relative
    stem_length: np.ndarray
    share: np.ndarray  # how much of the word is the stem
    relative_share: np.ndarray
    is_prefix: np.ndarray

    def at(self, places: np.ndarray) -> Kin:
        return Kin(*(field[places] for field in self))


class StemIndex:
    """Known words by their stems. Of the many with one stem, only the shortest are relatives."""

    def __init__(self, cuts: Cuts) -> None:
        # To sort by stem, length and word at once, they are packed into one number.
        low_bits = _WORD_BITS + _LENGTH_BITS
        length = np.minimum(cuts.affix_length, 2**_LENGTH_BITS - 1).astype(np.uint64)
        word = cuts.word.astype(np.uint64) % 2**_WORD_BITS
        self._order = np.argsort(cuts.stem >> low_bits << low_bits | length << _WORD_BITS | word)
        self._cuts, self._buckets = cuts, cuts.stem[self._order] >> low_bits

    def relatives(self, asked: Cuts) -> Kin:
        """Each pair is found once from each end, at its longest stem."""
        known, buckets = self._cuts, asked.stem >> (_WORD_BITS + _LENGTH_BITS)
        order = np.argsort(buckets)  # searching in order is several times as fast
        first, last = (np.searchsorted(self._buckets, buckets[order], s) for s in ("left", "right"))
        sizes = np.minimum(last - first, _MOST_WORDS_OF_A_STEM)
        own = np.repeat(order, sizes)
        other = self._order[np.arange(len(own)) + np.repeat(first + sizes - sizes.cumsum(), sizes)]
        # Words whose next letters agree too will meet at a longer stem.
        parting = np.flatnonzero(asked.border[own] != known.border[other])
        own, other = own[parting], other[parting]
        same = np.flatnonzero(asked.stem[own] == known.stem[other])
        own, other = own[same], other[same]
        length = asked.stem_length[own].astype(np.float32)
        return Kin(
            asked.word[own],
            known.word[other],
            asked.affix[own] * _OTHER_BASE + known.affix[other],
            length,
            length / (length + asked.affix_length[own]),
            length / (length + known.affix_length[other]),
            asked.is_prefix[own],
        )
