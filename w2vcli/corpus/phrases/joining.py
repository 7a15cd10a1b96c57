"""Replacing each phrase in a stream of token ids with one token."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2vcli.corpus.scanner import Tally
from w2vcli.corpus.stream import BREAK
from w2vcli.jit import inline, kernel
from w2vcli.store.tokenization import Phrase


class Joiner:
    """Replaces phrases with single tokens: from the left, the longest at each place.

    The phrases form a tree, in which each word leads from one node to the next.
    """

    def __init__(self, tally: Tally, phrases: Sequence[Phrase]) -> None:
        self._tally = tally
        words = iter(tally.ids_of(itertools.chain.from_iterable(phrases)).tolist())
        tokens = tally.ids_of(map("_".join, phrases))
        roots = tally.tokens.size  # node t, below this, is where token t leads at first
        edges: dict[tuple[int, int], int] = {}
        ends = []
        for phrase in phrases:
            node = next(words)
            for word in itertools.islice(words, len(phrase) - 1):
                node = edges.setdefault((node, word), roots + len(edges))
            ends.append(node)
        table = np.array([(*edge, node) for edge, node in edges.items()], np.int32).reshape(-1, 3)
        origins, labels, targets = table[np.lexsort((table[:, 1], table[:, 0]))].T.copy()
        nodes = roots + len(edges)
        joined = np.full(nodes, BREAK, np.int32)
        joined[ends] = tokens
        first_edge = np.searchsorted(origins, np.arange(nodes + 1)).astype(np.int32)
        self._tree = _Tree(roots, first_edge, labels, targets, joined)

    def join(self, ids: np.ndarray) -> np.ndarray:
        """Join in place, and mend the tally's counts."""
        return ids[: _join(ids, self._tree, self._tally.counts)]


class _Tree(NamedTuple):
    roots: int
    first_edge: np.ndarray  # node n has the edges from first_edge[n] to first_edge[n + 1]
    labels: np.ndarray  # each edge's word, in rising order within a node
    targets: np.ndarray  # the node that it leads to
    joined: np.ndarray  # the token for the phrase that ends at a node, or BREAK


@inline
def _next_node(tree: _Tree, node: np.int64, word: int) -> int:
    """Where the word leads from the node, or -1. A binary search, with no branch to mispredict."""
    low = np.int64(tree.first_edge[node])
    size = tree.first_edge[node + 1] - low
    while size > 1:
        half = size // 2
        low, size = low + half * (tree.labels[low + half] <= word), size - half
    return int(tree.targets[low]) if size and tree.labels[low] == word else -1


@kernel
def _join(ids: np.ndarray, tree: _Tree, counts: np.ndarray) -> int:
    start = written = 0
    while start < len(ids):
        token, stop = ids[start], start + 1
        node, at = np.int64(token if token < tree.roots else -1), stop
        while node >= 0 and at < len(ids):
            node, at = np.int64(_next_node(tree, node, ids[at])), at + 1
            if node >= 0 and tree.joined[node] != BREAK:
                token, stop = tree.joined[node], at
        if stop > start + 1:
            counts[token] += 1
            for at in range(start, stop):
                counts[ids[at]] -= 1
        ids[written] = token
        start, written = stop, written + 1
    return written
