"""Exact nearest neighbours by cosine, without a copy of the matrix."""

import numpy as np

from w2vcli.vectors.arrays import reciprocals

_SCORES_AT_ONCE = 2**22


def nearest(
    matrix: np.ndarray, norms: np.ndarray, queries: np.ndarray, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each unit-length query, its n best rows and their cosines. Ties go to the earlier row."""
    n = min(n, len(matrix))
    step = max(n, min(2**16, _SCORES_AT_ONCE // len(queries)))
    best_rows, best = np.zeros((len(queries), 0), int), np.zeros((len(queries), 0), np.float32)
    for start in range(0, len(matrix), step):
        scores = queries @ matrix[start : start + step].T
        scores *= reciprocals(norms[start : start + step])
        # Past the first block, few scores beat the n-th best so far, and only those are sorted.
        good = scores > best[:, -1:] if start else scores >= np.partition(scores, -n)[:, [-n]]
        query, column = np.divmod(np.flatnonzero(good), scores.shape[1])
        owners = np.concatenate([np.repeat(np.arange(len(queries)), best.shape[1]), query])
        rows = np.concatenate([best_rows.ravel(), start + column])
        cosines = np.concatenate([best.ravel(), scores[query, column]])
        order = np.lexsort((-cosines, owners))
        kept = order[
            np.searchsorted(owners[order], np.arange(len(queries)))[:, None] + np.arange(n)
        ]
        best_rows, best = rows[kept], cosines[kept]
    return best_rows, best
