"""Exact nearest neighbours by cosine, without a copy of the matrix. Ties go to the earlier row."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2vcli.store.arrays import NO_LENGTH, checked_norms, reciprocals, unit_rows
from w2vcli.store.folder import Model

_QUERIES_AT_ONCE = 512
_SCORES_AT_ONCE = 2**20  # few enough to stay in the cache
_ROWS_IN_A_GROUP = 32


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
        rows = self._model.matrix[:limit]
        if len(rows) > len(self._norms) or self.matrix_may_change:
            self._norms = checked_norms(rows, self._model.vocabulary.word)
        return self._norms[: len(rows)]

    def answer(self, queries: Sequence[Query], n: int, limit: int | None = None) -> Answers:
        """Each query's n nearest rows, other than its own."""
        if not queries:
            return Answers(np.empty(0, int), np.empty(0, np.float32), np.empty(0, int))
        if len(queries) == 1:
            return self._answer_one(queries[0], n, limit)
        return self._answer_many(queries, n, limit)

    def _answer_one(self, query: Query, n: int, limit: int | None) -> Answers:
        """A third faster than a batch of one, which shows in a Python loop."""
        norms = np.maximum(self.norms(limit), NO_LENGTH)
        cosines = self._model.matrix[:limit] @ query.direction / norms
        own = list({row for row in query.rows if row < len(cosines)})
        cosines[own] = -np.inf
        rows = highest(cosines, min(n, len(cosines) - len(own)))
        return Answers(rows, cosines[rows], np.array([len(rows)]))

    def _answer_many(self, queries: Sequence[Query], n: int, limit: int | None) -> Answers:
        matrix, directions = self._model.matrix[:limit], np.array([q.direction for q in queries])
        spare = max(len(set(query.rows)) for query in queries)
        rows, cosines = nearest(matrix, self.norms(limit), directions, n + spare)
        # Each pair of a query and a row is one number, so that all are looked up at once.
        size = len(self._model.matrix)
        own = [place * size + row for place, query in enumerate(queries) for row in query.rows]
        found = np.arange(len(queries))[:, None] * size + rows
        kept = ~np.isin(found, np.array(own, int))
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

    def _row_queries(self, rows: np.ndarray) -> list[Query]:
        return list(
            map(Query, unit_rows(self._model.matrix[rows]), rows[:, None].tolist(), strict=False)
        )


def queries_at_once(n: int) -> int:
    """Enough to keep the cores busy, and few enough that their answers take little memory."""
    return max(1, min(2**13, 2**19 // max(n, 1)))


def highest(scores: np.ndarray, n: int) -> np.ndarray:
    """The places of the n highest scores, the best first."""
    floor = np.partition(scores, -n)[-n] if 0 < n < len(scores) else -np.inf
    places = np.flatnonzero(scores >= floor)
    return places[np.argsort(-scores[places], kind="stable")[:n]]


def nearest(
    matrix: np.ndarray, norms: np.ndarray, queries: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each unit-length query, its n best rows and their cosines."""
    n, scales = min(n, len(matrix)), reciprocals(norms)
    if len(queries) <= _QUERIES_AT_ONCE:
        return _best_rows(matrix, scales, queries, n)
    from w2vcli.system.threads import in_threads  # late, as one query should not wait for it

    parts = np.array_split(queries, -(-len(queries) // _QUERIES_AT_ONCE))
    rows, cosines = zip(*in_threads(lambda p: _best_rows(matrix, scales, p, n), parts), strict=True)
    return np.concatenate(rows), np.concatenate(cosines)


def _best_rows(
    matrix: np.ndarray, scales: np.ndarray, queries: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """Choosing among all the scores would cost more than computing them.

    So the rows are put in groups, and only each group's peak is looked at. The n-th highest peak
    so far is a floor under the n-th best score, and few groups reach it.
    """
    step = max(n, min(2**16, _SCORES_AT_ONCE // len(queries)))
    group_size = max(1, min(_ROWS_IN_A_GROUP, step // (2 * n)))
    groups = -(-min(step, len(matrix)) // group_size)
    scores = np.empty((group_size * groups, len(queries)), np.float32)
    grouped = scores.reshape(group_size, groups, -1)  # group g has rows g, g + groups, ...
    tops = np.full((len(queries), n), -np.inf, np.float32)  # the floor is column 0
    found = []
    for start in range(0, len(matrix), len(scores)):
        block = slice(start, start + len(scores))
        used = scores[: len(scales[block])]
        if len(queries) > matrix.shape[1]:  # divide by the lengths where there are fewer numbers
            np.matmul(matrix[block] * scales[block, None], queries.T, out=used)
        else:
            np.multiply(matrix[block] @ queries.T, scales[block, None], out=used)
        scores[len(used) :] = -np.inf
        peaks = grouped.max(axis=0)
        above_earlier_rows = np.nextafter(tops[:, 0], np.inf)
        rising = np.flatnonzero(peaks.max(axis=0) >= above_earlier_rows)
        tops[rising] = np.sort(np.hstack([tops[rising], peaks.T[rising]]))[:, -n:]
        floor = np.maximum(tops[:, 0], above_earlier_rows)
        group, query = _where(peaks >= floor)
        members = grouped[:, group, query]
        place, hit = _where(members >= floor[query])
        found.append((query[hit], start + place * groups + group[hit], members[place, hit]))
    query, rows, cosines = map(np.concatenate, zip(*found, strict=True))
    good = np.flatnonzero(cosines >= tops[query, 0])
    order = good[np.lexsort((rows[good], -cosines[good], query[good]))]
    best = order[np.searchsorted(query[order], np.arange(len(queries)))[:, None] + np.arange(n)]
    return rows[best], cosines[best]


def _where(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """np.nonzero, but several times as fast."""
    return np.divmod(np.flatnonzero(table), table.shape[1])
