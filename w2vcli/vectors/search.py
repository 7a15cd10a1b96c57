"""Exact nearest neighbours by cosine, without a copy of the matrix. Ties go to the earlier row."""

import itertools
import math
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from w2vcli.store.arrays import NO_LENGTH, checked_norms, reciprocals, unit_rows
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import ALL_ROWS, Selection
from w2vcli.vectors.intervals import intervals_of_neighbours
from w2vcli.vectors.lookup import Query, at_least_one

NO_ROW = -1  # in a table of answers, a place that holds none
_QUERIES_AT_ONCE = 512
_SCORES_AT_ONCE = 2**20  # few enough to stay in the cache
_ROWS_IN_A_GROUP = 32

Ranking = tuple[np.ndarray, np.ndarray]  # rows and their scores: a line for each query, best first
Neighbours = list[Any]  # of Neighbour, or with an interval, of BoundedNeighbour


class Neighbour(NamedTuple):
    word: str
    score: float


class BoundedNeighbour(NamedTuple):
    word: str
    score: float
    low: float
    high: float


class Searcher:
    """Searches some of a model's rows, which must not change meanwhile."""

    def __init__(self, model: Model, among: Selection = ALL_ROWS) -> None:
        self.model, self.among, self.matrix = model, among, model.matrix[among]
        self.norms = checked_norms(self.matrix, lambda at: model.vocabulary.word(self.row_at(at)))

    def row_at[Places: (int, np.ndarray)](self, places: Places) -> Places:
        """From places in `matrix` to rows of the model."""
        return places if isinstance(self.among, slice) else self.among[places]

    def search(self, queries: Sequence[Query], n: int, interval: bool = False) -> list[Neighbours]:
        """Each query's n nearest words, other than its own."""
        if not queries:
            return []
        spare = at_least_one(n, "n") + max(len(set(query.rows)) for query in queries)
        directions = np.array([query.direction for query in queries])
        places, cosines = nearest(self.matrix, self.norms, directions, spare)
        return self.neighbours(queries, (places, cosines), n, interval)

    def neighbours(
        self, queries: Sequence[Query], found: Ranking, n: int, interval: bool
    ) -> list[Neighbours]:
        """From the places that were found in `matrix`, the first n that are not the query's own."""
        if not queries:
            return []
        places, cosines = found
        # Each pair of a query and a row is one number, so that all are looked up at once.
        rows, size = self.row_at(places), len(self.model.matrix)
        own = [at * size + row for at, query in enumerate(queries) for row in query.rows]
        kept = ~np.isin(np.arange(len(rows))[:, None] * size + rows, own) & (places != NO_ROW)
        rows = np.where(kept & (kept.cumsum(axis=1) <= n), rows, NO_ROW)
        if not interval:
            return as_lists(Neighbour, self.model, rows, cosines)
        bounds = intervals_of_neighbours(self.model, queries, rows, cosines)
        return as_lists(BoundedNeighbour, self.model, rows, cosines, *bounds)


def as_lists[Entry](
    entry: Callable[..., Entry], model: Model, rows: np.ndarray, *numbers: np.ndarray
) -> list[list[Entry]]:
    """For each line of some tables, a list with the word and the numbers of each place."""
    kept = rows != NO_ROW
    words = model.vocabulary.words_at(rows[kept])
    entries = map(entry, words, *(table[kept].tolist() for table in numbers), strict=True)
    return [list(itertools.islice(entries, size)) for size in kept.sum(axis=1).tolist()]


def word_queries(model: Model, rows: np.ndarray) -> list[Query]:
    units = unit_rows(model.matrix[rows])
    return [Query(unit, [row], [1]) for unit, row in zip(units, rows.tolist(), strict=True)]


def nearest_words(model: Model, rows: np.ndarray, n: int) -> list[list[str]]:
    """For each of some rows, the n other words that are nearest to it."""
    found = Searcher(model).search(word_queries(model, rows), n)
    return [[word for word, _ in neighbours] for neighbours in found]


def queries_at_once(n: int) -> int:
    """Enough to keep the cores busy, and few enough that their answers take little memory."""
    return max(1, min(2**13, 2**19 // max(n, 1)))


def nearest(matrix: np.ndarray, norms: np.ndarray, queries: np.ndarray, n: int) -> Ranking:
    """For each unit-length query, its n best rows and their cosines."""
    n = min(n, len(matrix))
    if len(queries) == 1:  # a third faster than the way below, which shows in a Python loop
        cosines = matrix @ queries[0] / np.maximum(norms, NO_LENGTH)
        rows = np.flatnonzero(cosines >= np.partition(cosines, -n)[-n])
        rows = rows[np.argsort(-cosines[rows], kind="stable")[:n]]
        return rows[None], cosines[rows][None]
    from w2vcli.system.threads import in_threads  # late, as one query should not wait for it

    def search(part: np.ndarray) -> Ranking:
        best, step = BestRows(len(part), n), max(n, min(2**16, _SCORES_AT_ONCE // len(part)))
        for start in range(0, len(matrix), step):
            block, scale = matrix[start : start + step], scales[start : start + step, None]
            is_wide = len(part) > matrix.shape[1]  # then the block has fewer numbers to scale
            best.offer(block * scale @ part.T if is_wide else block @ part.T * scale, start)
        return best.result()

    scales = reciprocals(norms)
    parts = np.array_split(queries, math.ceil(len(queries) / _QUERIES_AT_ONCE))
    found_rows, found_cosines = zip(*in_threads(search, parts), strict=True)
    return np.concatenate(found_rows), np.concatenate(found_cosines)


class BestRows:
    """The n best rows for each of several queries, from blocks of scores.

    Choosing among all the scores would cost more than computing them. So the rows are put in
    groups, and only each group's peak is looked at. The n-th highest peak so far is a floor under
    the n-th best score, and few groups reach it.
    """

    def __init__(self, queries: int, n: int) -> None:
        self._tops = np.full((queries, n), -np.inf, np.float32)  # column 0 is the floor
        self._found: list[tuple[np.ndarray, ...]] = []  # queries, rows and scores
        self._last_start, self._lock = 0, threading.Lock()

    def offer(self, scores: np.ndarray, start: int = 0) -> None:
        """`scores` has a column for each query, and its first row is row `start`."""
        tops, n = self._tops, self._tops.shape[1]
        size = max(1, min(_ROWS_IN_A_GROUP, len(scores) // (2 * n)))
        groups = len(scores) // size
        grouped = scores[: size * groups].reshape(size, groups, -1)  # group g: g, g + groups, ...
        peaks = grouped.max(axis=0)
        with self._lock:
            # A later row wins only with a higher score. Threads may bring an earlier one.
            to_beat = np.nextafter(tops[:, 0], np.inf if start >= self._last_start else -np.inf)
            self._last_start = max(self._last_start, start)
            rising = np.flatnonzero(peaks.max(axis=0) >= to_beat)
            tops[rising] = np.sort(np.hstack([tops[rising], peaks.T[rising]]))[:, -n:]
            floor = np.maximum(tops[:, 0], to_beat)
            group, query = _where(peaks >= floor)
            members = grouped[:, group, query]
            place, hit = _where(members >= floor[query])
            self._found.append(
                (query[hit], start + place * groups + group[hit], members[place, hit])
            )
            if len(self._found) > 8:
                self._found = [self._still_in_the_running()]
        if size * groups < len(scores):
            self.offer(scores[size * groups :], start + size * groups)

    def _still_in_the_running(self) -> tuple[np.ndarray, ...]:
        query, rows, scores = map(np.concatenate, zip(*self._found, strict=True))
        good = np.flatnonzero(scores >= self._tops[query, 0])
        return query[good], rows[good], scores[good]

    def result(self) -> Ranking:
        query, rows, scores = self._still_in_the_running()
        order, (queries, n) = np.lexsort((rows, -scores, query)), self._tops.shape
        best = order[np.searchsorted(query[order], np.arange(queries))[:, None] + np.arange(n)]
        return rows[best], scores[best]


def _where(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """np.nonzero, but several times as fast."""
    return np.divmod(np.flatnonzero(table), table.shape[1])
