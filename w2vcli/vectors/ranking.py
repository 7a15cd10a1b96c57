"""Choosing the best rows without sorting them all. Ties go to the earlier row."""

import numpy as np

from w2vcli.store.arrays import reciprocals

_QUERIES_AT_ONCE = 512
_SCORES_AT_ONCE = 2**20  # few enough to stay in the cache
_ROWS_IN_A_GROUP = 32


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
        _fill_with_cosines(scores, matrix[block], scales[block], queries)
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


def _fill_with_cosines(
    scores: np.ndarray, block: np.ndarray, scales: np.ndarray, queries: np.ndarray
) -> None:
    """Divide by the lengths before or after the product, wherever there are fewer numbers."""
    used = scores[: len(block)]
    if len(queries) > block.shape[1]:
        np.matmul(block * scales[:, None], queries.T, out=used)
    else:
        np.multiply(np.matmul(block, queries.T, out=used), scales[:, None], out=used)
    scores[len(block) :] = -np.inf


def _where(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """np.nonzero, but several times as fast."""
    return np.divmod(np.flatnonzero(table), table.shape[1])
