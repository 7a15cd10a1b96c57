"""Exact nearest neighbours by cosine, without a copy of the matrix."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2vcli.store.arrays import (
    NO_LENGTH,
    is_among,
    norms_and_products,
    refuse_damaged,
    row_norms,
    unit_rows,
)
from w2vcli.store.folder import Model
from w2vcli.vectors.ranking import highest, nearest


class Query(NamedTuple):
    """A direction to search in, and the rows that made it, which are no answer."""

    direction: np.ndarray
    rows: list[int]


class Answers(NamedTuple):
    """The neighbours of several queries, end to end, and how many each query has."""

    rows: np.ndarray
    cosines: np.ndarray
    sizes: np.ndarray


class Searcher:
    """Searches a model's first `limit` rows. It keeps their lengths, unless they may change."""

    def __init__(self, model: Model, matrix_may_change: bool = False) -> None:
        self._model, self.matrix_may_change = model, matrix_may_change
        self._norms = np.empty(0, np.float32)  # of the first rows

    def norms(self, limit: int | None = None) -> np.ndarray:
        if self._knows_norms(rows := self._model.matrix[:limit]):
            return self._norms[: len(rows)]
        return self._keep(row_norms(rows))

    def _knows_norms(self, rows: np.ndarray) -> bool:
        return len(rows) <= len(self._norms) and not self.matrix_may_change

    def _keep(self, norms: np.ndarray) -> np.ndarray:
        refuse_damaged(norms, self._model.vocabulary.word)
        self._norms = norms
        return norms

    def answer(self, queries: Sequence[Query], n: int, limit: int | None = None) -> Answers:
        """Each query's n nearest rows, other than its own."""
        if not queries:
            return Answers(np.empty(0, int), np.empty(0, np.float32), np.empty(0, int))
        if len(queries) == 1:
            return self._answer_one(queries[0], n, limit)
        return self._answer_many(queries, n, limit)

    def _answer_one(self, query: Query, n: int, limit: int | None) -> Answers:
        cosines = self._cosines(query.direction, self._model.matrix[:limit])
        own = list({row for row in query.rows if row < len(cosines)})
        cosines[own] = -np.inf
        rows = highest(cosines, min(n, len(cosines) - len(own)))
        return Answers(rows, cosines[rows], np.array([len(rows)]))

    def _cosines(self, direction: np.ndarray, rows: np.ndarray) -> np.ndarray:
        if self._knows_norms(rows):
            norms, products = self._norms[: len(rows)], rows @ direction
        else:
            norms, products = norms_and_products(rows, direction)
            self._keep(norms)
        return products / np.maximum(norms, NO_LENGTH)

    def _answer_many(self, queries: Sequence[Query], n: int, limit: int | None) -> Answers:
        matrix, directions = self._model.matrix[:limit], np.array([q.direction for q in queries])
        spare = max(len(set(query.rows)) for query in queries)
        rows, cosines = nearest(matrix, self.norms(limit), directions, n + spare)
        # Each pair of a query and a row is one number, so that all are looked up at once.
        size = len(self._model.matrix)
        own = [place * size + row for place, query in enumerate(queries) for row in query.rows]
        found = np.arange(len(queries))[:, None] * size + rows
        kept = ~is_among(found, np.array(own, int))
        kept &= kept.cumsum(axis=1) <= n
        return Answers(rows[kept], cosines[kept], kept.sum(axis=1))

    def neighbours_of(self, rows: np.ndarray, n: int) -> np.ndarray:
        """For each of some rows, the n others that are nearest to it."""
        return self.answer(self._row_queries(rows), n).rows.reshape(len(rows), -1)

    def own_queries(self, n: int, limit: int | None) -> Iterator[tuple[list[str], list[Query]]]:
        """The first `limit` words as queries, in blocks. A vector of zeros has no neighbours."""
        usable = np.flatnonzero(self.norms(limit))
        for start in range(0, len(usable), step := queries_at_once(n)):
            rows = usable[start : start + step]
            yield self._model.vocabulary.words_at(rows), self._row_queries(rows)

    def word_queries(self, texts: Iterable[str]) -> dict[str, Query]:
        """The query for each text that is just a word with a direction, all made at once."""
        find = self._model.vocabulary.row
        words = {row: text for text in texts if (row := find(text)) is not None}
        rows = np.array(list(words), int)
        norms = row_norms(self._model.matrix[rows])
        usable = rows[(norms > 0) & (norms < np.inf)]
        return {words[query.rows[0]]: query for query in self._row_queries(usable)}

    def _row_queries(self, rows: np.ndarray) -> list[Query]:
        return list(
            map(Query, unit_rows(self._model.matrix[rows]), rows[:, None].tolist(), strict=False)
        )


def queries_at_once(n: int) -> int:
    """Enough to keep the cores busy, and few enough that their answers take little memory."""
    return max(1, min(2**13, 2**19 // max(n, 1)))
