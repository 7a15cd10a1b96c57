"""Exact nearest neighbours by cosine, without a copy of the matrix."""

import numpy as np

from w2vcli.store.arrays import reciprocals

_SCORES_AT_ONCE = 2**20


def nearest(
    matrix: np.ndarray, norms: np.ndarray, queries: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each unit-length query, its n best rows and their cosines. Ties go to the earlier row."""
    n, everyone = min(n, len(matrix)), np.arange(len(queries))
    step = max(n, min(2**16, _SCORES_AT_ONCE // len(queries)))
    room = np.empty(len(queries) * step, np.float32)
    best_rows = np.zeros((len(queries), n), int)
    best = np.full((len(queries), n), -np.inf, np.float32)
    for start in range(0, len(matrix), step):
        block = slice(start, start + step)
        scores = _cosines(queries, matrix[block], reciprocals(norms[block]), room)
        # Past the first block, few scores beat a query's n-th best, and only those are sorted.
        active = np.flatnonzero(scores.max(axis=1) > best[:, -1]) if start else everyone
        scores = scores[active]
        good = scores > best[active, -1:] if start else scores >= np.partition(scores, -n)[:, [-n]]
        query, column = np.divmod(np.flatnonzero(good), scores.shape[1])
        owners = np.concatenate([np.repeat(active, n), active[query]])
        rows = np.concatenate([best_rows[active].ravel(), start + column])
        cosines = np.concatenate([best[active].ravel(), scores[query, column]])
        order = np.lexsort((-cosines, owners))
        kept = order[np.searchsorted(owners[order], active)[:, None] + np.arange(n)]
        best_rows[active], best[active] = rows[kept], cosines[kept]
    return best_rows, best


def _cosines(
    queries: np.ndarray, block: np.ndarray, scales: np.ndarray, room: np.ndarray
) -> np.ndarray:
    """Divide by the lengths before or after the product, wherever there are fewer numbers."""
    scores = room[: len(queries) * len(block)].reshape(len(queries), -1)
    if len(queries) > block.shape[1]:
        return np.matmul(queries, (block * scales[:, None]).T, out=scores)
    return np.multiply(np.matmul(queries, block.T, out=scores), scales, out=scores)
