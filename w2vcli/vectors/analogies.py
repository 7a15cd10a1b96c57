"""Answering "a is to b as c is to x" for thousands of questions, by 3CosAdd and by 3CosMul.

Both need only each question word's cosine with x, and the questions share few words. 3CosAdd takes
the x with the highest cos(x, b) - cos(x, a) + cos(x, c). 3CosMul moves the cosines to 0..1, and
multiplies and divides them.
"""

from collections import defaultdict

import numpy as np

from w2vcli.store.arrays import unit_rows
from w2vcli.system.threads import in_threads

# For each method: how to take in a cosine, how to take one out, the worst one, and epsilon.
_METHODS = [(np.add, np.subtract, -np.inf, 0.0), (np.multiply, np.divide, 0.0, 1e-6)]


def solve(
    matrix: np.ndarray,
    names: np.ndarray,
    asked: np.ndarray,
    directions: np.ndarray,
    asked_names: np.ndarray,
) -> np.ndarray:
    """For each method, the best row of the matrix for each question.

    Each row of `asked` is an (a, b, c), as places in `directions` and `asked_names`. A row of the
    matrix is no answer if its number in `names` is that of one of the three.
    """
    groups = defaultdict(list)
    for index, (a, b, _) in enumerate(asked.tolist()):
        groups[a, b].append(index)
    work = [(a, b, np.array(group), asked[group, 2]) for (a, b), group in groups.items()]
    step = max(64, min(2**13, 2**23 // len(directions)))

    def best_in_block(start: int) -> tuple[np.ndarray, np.ndarray]:
        cosines = directions @ unit_rows(matrix[start : start + step]).T
        own_words, own_columns = _matches(asked_names, names[start : start + step])
        best, found = np.empty((2, len(asked))), np.empty((2, len(asked)), int)
        for method, (combine, remove, worst, epsilon) in enumerate(_METHODS):
            if combine is np.multiply:
                np.add(np.multiply(cosines, 0.5, out=cosines), 0.5, out=cosines)
            cosines[own_words, own_columns] = worst
            for a, b, group, cs in work:
                against = cosines[a] + epsilon
                against[own_columns[own_words == a]] = np.inf
                scores = cosines.take(cs, axis=0)
                combine(scores, remove(cosines[b], against), out=scores)
                found[method, group] = column = scores.argmax(axis=1)
                best[method, group] = scores[np.arange(len(cs)), column]
        return best, start + found

    results = in_threads(best_in_block, range(0, len(matrix), step))
    best, found = map(np.array, zip(*results, strict=True))
    return np.take_along_axis(found, best.argmax(axis=0, keepdims=True), axis=0)[0]


def _matches(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every i and j for which first[i] is second[j]."""
    candidates = np.flatnonzero(np.isin(second, first))
    in_first, in_candidates = np.nonzero(first[:, None] == second[candidates])
    return in_first, candidates[in_candidates]
