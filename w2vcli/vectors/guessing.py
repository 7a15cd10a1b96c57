"""A vector for an unseen word: a weighted mean of the known words that are spelt like it."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import OSA  # edits: a letter added, dropped or changed, or two swapped

from w2vcli.store.arrays import reciprocals, row_norms
from w2vcli.vectors.stems import (
    FIRST_IDEOGRAPH,
    SHORTEST_STEM,
    AffixRules,
    StemIndex,
    cuts_of,
    plain_spellings,
    weighted_sums,
)

_FEW_WORDS = 20
_WORDS_AT_ONCE = 2**12
_NAMED_SOURCES = 5
_LEAST_SHARE = 0.3  # of its letters that a word must have in common with one, to be guessed
_COMMON_WORDS = 10_000
_SHORTEST_TYPO = 4  # nearly any shorter string is one edit from some word, and is inside many
_MISSPELT_WORDS = 2**16  # only this many of the most frequent words are looked for in typos


class Guess(NamedTuple):
    vector: np.ndarray
    sources: list[str]  # the known words that weigh most in it, heaviest first


class _Clues(NamedTuple):
    """Each entry is an asked word, a known one, and how much the second says of the first."""

    word: np.ndarray
    row: np.ndarray
    weight: np.ndarray
    is_enough: np.ndarray  # whether it would justify a guess alone, as no mere ending does


class _Indexes:
    """The indexes of all the known words, or only of those that may bear on a few asked ones.

    The weights' constants were fitted on several corpora, and the scores change little around them.
    """

    def __init__(self, known: list[str], matrix: np.ndarray, only: list[str] | None = None) -> None:
        rows = _rows_that_may_matter(known, only) if only else list(range(len(known)))
        spellings = [known[row] for row in rows]
        self._rows = np.array(rows, int)
        self._stems = StemIndex(cuts_of(spellings))
        self._words = WordIndex(zip(rows, spellings, strict=True))
        self._rules = AffixRules(known, matrix, cuts_of(only) if only else None)

    def clues(self, asked: list[str]) -> _Clues:
        """By asked word, and then heaviest first."""
        relatives, best_rule = self._relatives(asked)
        kinds = relatives, self._typos(asked, best_rule), self._middles(asked), self._same(asked)
        word, row, weight, is_enough = map(np.concatenate, zip(*kinds, strict=True))
        order = np.lexsort((row, -weight, word))
        return _Clues(word[order], row[order], weight[order].astype(np.float32), is_enough[order])

    def _relatives(self, asked: list[str]) -> tuple[_Clues, np.ndarray]:
        """The words with a stem in common, and the closeness of each asked word's best rule."""
        pairs = self._stems.relatives(cuts_of(asked))
        closeness = self._rules.closeness[self._rules.places(pairs)]
        # A rule with no examples still counts for something: a compound has one of its own.
        weight = (closeness + 0.1) ** 0.7 * pairs.share**2 * pairs.relative_share**0.5
        weight[pairs.is_prefix] *= 0.3  # a shared end is often only grammar
        weight[is_short := pairs.stem_length == SHORTEST_STEM] *= 0.7
        rows = self._rows[pairs.relative]
        is_common_word = (pairs.relative_share == 1) & (rows < _COMMON_WORDS) & (pairs.share >= 0.5)
        is_enough = (pairs.share >= _LEAST_SHARE) & (~is_short | (closeness > 0.1) | is_common_word)
        best_rule = np.zeros(len(asked), np.float32)
        np.maximum.at(best_rule, pairs.word, closeness)
        return _Clues(pairs.word, rows, weight, is_enough), best_rule

    def _typos(self, asked: list[str], best_rule: np.ndarray) -> _Clues:
        """A slip is likelier in a frequent word, and less so if a good rule explains the word."""
        near = self._words.one_edit_away
        found = [(n, row, len(word)) for n, word in enumerate(asked) for row in near(word)]
        word, row, length = np.array(found, int).reshape(-1, 3).T
        weight = np.where(length > 4, 8, 1) / (1 + row / 1500)  # short words have many neighbours
        weight /= (1 + 9 * best_rule[word]) ** 2
        weight *= weight / np.bincount(word, weight)[word]  # at most one of them was meant
        return _Clues(word, row, weight, np.ones(len(word), bool))

    def _middles(self, asked: list[str]) -> _Clues:
        inside = self._words.inside
        found = [(n, *part, len(word)) for n, word in enumerate(asked) for part in inside(word)]
        word, row, length, whole = np.array(found, int).reshape(-1, 4).T
        return _Clues(word, row, 0.15 * (length / whole) ** 2, length >= _LEAST_SHARE * whole)

    def _same(self, asked: list[str]) -> _Clues:
        """A word that differs only in case or accents outweighs all others."""
        found = [(n, row) for n, word in enumerate(asked) for row in self._words.same(word)]
        word, row = np.array(found, int).reshape(-1, 2).T
        return _Clues(word, row, np.full(len(word), 100.0), np.ones(len(word), bool))


def _rows_that_may_matter(known: list[str], asked: list[str]) -> list[int]:
    """A stem or one edit leaves a word its first letters or its last, or else it is a middle."""
    starts, ends, joined = [], [], "\n".join(asked)
    for word in filter(None, asked):
        is_alphabetic = max(word) < FIRST_IDEOGRAPH
        starts.append(word[: 2 if is_alphabetic and len(word) > 4 else 1])
        ends.append(word[-1:] if not is_alphabetic else word[-3 if len(word) > 5 else -2 :])
    heads, tails = tuple(starts), tuple(ends)
    return [
        row
        for row, word in enumerate(known)
        if word.startswith(heads) or word.endswith(tails) or word in joined
    ]


class Guesser:
    def __init__(self, words: list[str]) -> None:
        self._words, self._known = words, plain_spellings(words)
        self._indexes: _Indexes | None = None
        self._was_asked = False

    def guess(self, words: list[str], matrix: np.ndarray) -> Iterator[tuple[str, Guess]]:
        """The guess for each word that is like some known ones."""
        asked = plain_spellings(["_".join(word.split()) for word in words])
        if self._was_asked or len(asked) > _FEW_WORDS:
            indexes = self._indexes = self._indexes or _Indexes(self._known, matrix)
        else:  # the first question is often the last, so it gets no more than it needs
            indexes = _Indexes(self._known, matrix, asked)
        self._was_asked = True
        for start in range(0, len(asked), _WORDS_AT_ONCE):
            clues = indexes.clues(asked[start : start + _WORDS_AT_ONCE])
            for at, vector, rows in _weighted_means(clues, matrix):
                yield words[start + at], Guess(vector, [self._words[row] for row in rows])


def _weighted_means(clues: _Clues, matrix: np.ndarray) -> Iterator[tuple[int, Any, list[int]]]:
    """Each word with enough clues, its vector, and the rows that weigh most in that.

    Each known word counts by its direction, and a guess is as long as they are on average.
    """
    rows, places = np.unique(clues.row, return_inverse=True)
    known, size = matrix[rows], int(clues.word.max(initial=0)) + 1
    norms = row_norms(known)[places]
    vectors = weighted_sums(known, places, clues.weight * reciprocals(norms), clues.word, size)
    lengths = np.bincount(clues.word, clues.weight * norms, size)
    divisors = np.bincount(clues.word, clues.weight, size) * row_norms(vectors)
    vectors *= (lengths * reciprocals(divisors))[:, None]
    is_guessed = np.bincount(clues.word, clues.is_enough, size) * divisors > 0

    edges = np.searchsorted(clues.word, np.arange(size + 1)).tolist()
    for place, (start, end) in enumerate(itertools.pairwise(edges)):
        if is_guessed[place]:
            heavy = clues.row[start:end][clues.weight[start:end] >= clues.weight[start] / 10]
            yield place, vectors[place], list(dict.fromkeys(heavy.tolist()))[:_NAMED_SOURCES]


class WordIndex:
    """Two spellings one edit apart are the same once each has lost at most one letter."""

    def __init__(self, spellings: Iterable[tuple[int, str]]) -> None:
        self._rows: dict[str, int] = {}
        self._longer: dict[str, list[str]] = defaultdict(list)
        for row, spelling in spellings:
            is_first = spelling and self._rows.setdefault(spelling, row) == row
            if is_first and row < _MISSPELT_WORDS:
                for key in _shortenings(spelling):
                    self._longer[key].append(spelling)

    def same(self, spelling: str) -> list[int]:
        return [self._rows[spelling]] if spelling in self._rows else []

    def one_edit_away(self, spelling: str) -> list[int]:
        keys = _shortenings(spelling) if len(spelling) >= _SHORTEST_TYPO else []
        met = {other for key in keys for other in self._longer.get(key, ())}
        return [self._rows[other] for other in met if OSA.distance(spelling, other) == 1]

    def inside(self, spelling: str) -> list[tuple[int, int]]:
        """The row and length of each word that has letters on both sides: down in unputdownable."""
        end = len(spelling)
        parts = {spelling[a:b] for a in range(1, end) for b in range(a + _SHORTEST_TYPO, end)}
        return [(self._rows[part], len(part)) for part in parts if part in self._rows]


def _shortenings(word: str) -> list[str]:
    return [word[:at] + word[at + 1 :] for at in range(len(word) + 1)]
