"""word2vec/hierarchical.py, fast: every word's path is worked out once, before training."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.engine.kernels.logistic import Targets
from w2vcli.jit import inline


class Paths(NamedTuple):
    """Word w's path is turns[start[w] : start[w + 1]], each as 2 * node + the branch taken."""

    start: np.ndarray
    turns: np.ndarray

    def visits(self, counts: np.ndarray) -> np.ndarray:
        """How often each node is passed, if the words occur this often."""
        return np.bincount(self.turns >> 1, np.repeat(counts, np.diff(self.start)), len(counts))


def find_paths(tree: np.ndarray) -> Paths:
    """Walk up from every word at once."""
    size = len(tree) + 1
    turn_to = np.full(2 * size - 1, -1, np.int32)  # nodes first; word w is at the index ~w
    turn_to[tree.ravel()] = np.arange(tree.size)

    def climb() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        words = np.arange(size)
        turns = turn_to[~words]
        while len(words):
            yield words, turns
            turns = turn_to[turns // 2]
            words, turns = words[turns >= 0], turns[turns >= 0]

    start = np.zeros(size + 1, np.int64)
    for words, _ in climb():
        start[words + 1] += 1
    start = np.cumsum(start)
    paths = Paths(start, np.zeros(start[-1], np.int32))
    for height, (words, turns) in enumerate(climb()):
        paths.turns[start[words + 1] - 1 - height] = turns
    return paths


@inline
def add_path_targets(word: int, paths: Paths, targets: Targets, at: int) -> int:
    """Write the word's path, labelled by branch, from `at` on. Returns its length."""
    turns = paths.turns[paths.start[uint64(word)] : paths.start[uint64(word + 1)]]
    for k, turn in enumerate(turns):
        targets.rows[uint64(at + k)] = turn >> 1
        targets.signs[uint64(at + k)] = 2 * (turn & 1) - 1
    return len(turns)
