"""Hierarchical softmax: reach the true word by a series of two-way choices in a Huffman tree.

A tree is an array of V - 1 rows, the two children of each inner node. A child c >= 0 is an inner
node, always later than its parent, and c < 0 is the word ~c. Node 0 is the root.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from w2vcli.system.jit import inline, kernel
from w2vcli.training.logistic import TILE, Targets
from w2vcli.training.sampling import U


class Paths(NamedTuple):
    """Word w's path is turns[start[w] : start[w + 1]], each as 2 * node + the branch taken."""

    start: np.ndarray
    turns: np.ndarray

    def visits(self, counts: np.ndarray) -> np.ndarray:
        """How often each node is passed, if the words occur this often."""
        return np.bincount(self.turns >> 1, np.repeat(counts, np.diff(self.start)), len(counts))


def huffman_tree(counts: np.ndarray) -> np.ndarray:
    """Frequent words get short paths, and frequent nodes get low numbers."""
    rarest_first = np.argsort(-counts, kind="stable")[::-1].copy()
    tree = np.zeros((len(counts) - 1, 2), np.int32)
    _join_rarest(np.maximum(counts, 1), rarest_first, tree, np.zeros(len(tree), np.int64))
    return tree


@kernel
def _join_rarest(
    counts: np.ndarray, rarest_first: np.ndarray, tree: np.ndarray, totals: np.ndarray
) -> None:
    leaf, inner = 0, len(tree) - 1  # the two queues of what is not joined yet
    for node in range(len(tree) - 1, -1, -1):
        for branch in range(2):
            if leaf < len(counts) and (
                inner == node or counts[rarest_first[leaf]] <= totals[inner]
            ):
                tree[node, branch] = ~rarest_first[leaf]
                totals[node] += counts[rarest_first[leaf]]
                leaf += 1
            else:
                tree[node, branch] = inner
                totals[node] += totals[inner]
                inner -= 1


def graft(old: np.ndarray, old_rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A tree in which the old words keep their trained nodes, which come right after the root.

    The root chooses between the old tree and a Huffman tree of the new words.
    """

    def moved(tree: np.ndarray, first_node: int, words: np.ndarray) -> np.ndarray:
        leaves = ~words[np.maximum(~tree, 0)]
        return np.asarray(np.where(tree < 0, leaves, tree + first_node), np.int32)

    new_rows = np.setdiff1d(np.arange(len(counts)), old_rows)
    if len(new_rows) == 0:
        return moved(old, 0, old_rows)
    root = np.array([[1, len(old) + 1 if len(new_rows) > 1 else ~new_rows[0]]], np.int32)
    new = moved(huffman_tree(counts[new_rows]), len(old) + 1, new_rows)
    return np.concatenate([root, moved(old, 1, old_rows), new])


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
def add_path_targets(word: int, paths: Paths, targets: Targets, tile: int) -> int:
    """Write the word's path, labelled by branch, from `tile` on. Returns its length."""
    start, length = paths.start[U(word)], paths.start[U(word + 1)] - paths.start[U(word)]
    for k in range(length):
        turn = paths.turns[U(start + k)]
        targets.rows[U(tile * TILE + k)] = turn >> 1
        targets.signs[U(tile) + U(k) // U(TILE), U(k) % U(TILE)] = 2 * (turn & 1) - 1
    return int(length)
