"""Word classes, by k-means with the cosine for a distance, as in word2vec.c's `-classes`."""

import numpy as np

from w2vcli.errors import SettingsError
from w2vcli.store.arrays import unit_rows
from w2vcli.system.threads import in_threads, single_threaded_blas

_MOST_ITERATIONS = 30
_SETTLED = 0.005  # the share of the words that may still move in the last iteration
_SEEDING_WORDS, _CANDIDATES_IN_ALL = 10_000, 10_000
_SCORES_AT_ONCE = 2**19
# The centres are fitted to a sample, of the larger of these two sizes.
_SAMPLED_WORDS, _SAMPLED_PER_CLUSTER = 100_000, 40


def cluster(matrix: np.ndarray, k: int, seed: int) -> np.ndarray:
    """Each row's cluster. They are numbered from 0, in the order of their first rows."""
    if not 1 <= k <= len(matrix):
        raise SettingsError(f"k must be from 1 to the number of words, {len(matrix):,}, not {k:,}")
    if seed < 0:
        raise SettingsError(f"the seed must be 0 or more, not {seed}")
    random = np.random.default_rng(seed)
    size = max(_SAMPLED_WORDS, _SAMPLED_PER_CLUSTER * k)
    points = unit_rows(matrix[np.sort(random.permutation(len(matrix))[:size])])
    with single_threaded_blas():  # these products are too small to share
        centres = _initial_centres(points, k, random)
    centres = _lloyd(points, centres)
    labels, _ = _nearest_centres(matrix, centres)
    _, first_rows, labels = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[labels]


def _initial_centres(points: np.ndarray, k: int, random: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: draw candidates that are far from the centres so far, and keep the best.

    With one candidate, it would often put two centres in one clear group and none in another.
    """
    points = points[random.permutation(len(points))[: max(_SEEDING_WORDS, 10 * k)]]
    candidates = np.clip(_CANDIDATES_IN_ALL // k, 2, 100)
    distances = np.where(points.any(axis=1), 2, 0).astype(np.float32)  # zeros make no centre
    chosen = []
    for _ in range(k):
        chances = np.maximum(distances, 1e-12, dtype=np.float64)
        drawn = random.choice(len(points), candidates, p=chances / chances.sum())
        outcomes = np.minimum(distances, 1 - points[drawn] @ points.T)
        best = outcomes.sum(axis=1).argmin()
        chosen.append(drawn[best])
        distances = outcomes[best]
    return points[chosen]


def _lloyd(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Give each point to its nearest centre, and move each centre to its points, in turn."""
    labels = np.full(len(points), -1)
    for _ in range(_MOST_ITERATIONS):
        earlier, (labels, cosines) = labels, _nearest_centres(points, centres)
        sums = np.zeros_like(centres)
        order = np.argsort(labels, kind="stable")
        used, starts = np.unique(labels[order], return_index=True)
        sums[used] = [points[rows].sum(axis=0) for rows in np.split(order, starts[1:])]
        if len(empty := np.setdiff1d(np.arange(len(centres)), used)):
            misfits = np.argsort(np.where(points.any(axis=1), cosines, 2))
            sums[empty] = points[misfits[: len(empty)]]
        centres = unit_rows(sums)
        if np.mean(labels != earlier) <= _SETTLED:
            break
    return centres


def _nearest_centres(rows: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest centre, and its product with it. A row's length changes no choice."""

    def best(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = block @ centres.T
        labels = scores.argmax(axis=1)
        return labels, scores[np.arange(len(block)), labels]

    blocks = np.array_split(rows, len(rows) * len(centres) // _SCORES_AT_ONCE + 1)
    labels, products = zip(*in_threads(best, blocks), strict=True)
    return np.concatenate(labels), np.concatenate(products)
