"""Collocations such as new_york: pairs of words that are neighbours far more often than chance.

A pair is a phrase when it is frequent enough and its normalised pointwise mutual information,
log(p(ab) / (p(a) p(b))) / -log p(ab), reaches a threshold. NPMI lies between -1 and 1 whatever the
size of the corpus, so one threshold serves all.
"""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vcli.config import ReadingSettings
from w2vcli.corpus.scanner import Tally
from w2vcli.corpus.stream import spill
from w2vcli.corpus.table import BREAK
from w2vcli.store.tokenization import Phrase
from w2vcli.system.jit import inline, kernel

NPMI_THRESHOLD = 0.5
MIN_PAIR_COUNT = 5  # below it, chance alone gives two rare words a high score


def learn_phrases(
    tally: Tally, ids: np.ndarray, settings: ReadingSettings, scratch_folder: Path | None
) -> tuple[np.ndarray, list[list[Phrase]]]:
    phrases = _learn_pairs(tally, ids, settings.min_count, scratch_folder)
    return Joiner(tally, phrases).join(ids), [phrases]


def _learn_pairs(
    tally: Tally, ids: np.ndarray, min_count: int, scratch_folder: Path | None
) -> list[Phrase]:
    """Group the text by first word, then count each word's followers: exact, with no pair table."""
    min_count = max(min_count, MIN_PAIR_COUNT)
    counts = tally.counts[: tally.tokens.size].copy()
    total = int(counts.sum())
    counts[0] = 0
    counts[counts < min_count] = 0
    starts, room = np.cumsum(counts) - counts, int(counts.sum())
    block = np.zeros(2**20, np.int32)
    followers = spill((block[: room - at] for at in range(0, room, len(block))), scratch_folder)
    ends = starts.copy()
    _group_followers(ids, counts, ends, followers)
    _keep_phrases(followers, starts, ends, counts, np.zeros_like(counts), total, min_count)
    found = ends - starts
    firsts = np.repeat(np.arange(len(counts)), found)
    seconds = followers[np.repeat(ends - np.cumsum(found), found) + np.arange(len(firsts))]
    pairs = zip(tally.tokens.entries(firsts), tally.tokens.entries(seconds), strict=True)
    return [(first.decode(), second.decode()) for first, second in sorted(pairs)]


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


@kernel
def _group_followers(
    ids: np.ndarray, counts: np.ndarray, ends: np.ndarray, followers: np.ndarray
) -> None:
    for i in range(len(ids) - 1):
        first, second = ids[i], ids[i + 1]
        if first != BREAK and second != BREAK and counts[first]:
            followers[ends[first]] = second
            ends[first] += 1


@kernel
def _keep_phrases(
    followers: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    counts: np.ndarray,
    together: np.ndarray,
    total: int,
    min_count: int,
) -> None:
    """Cut each word's followers down to those that make a phrase with it, once each."""
    for first in range(len(counts)):
        for at in range(starts[first], ends[first]):
            together[followers[at]] += 1
        kept = starts[first]
        for at in range(starts[first], ends[first]):
            second = followers[at]
            if together[second] >= min_count and counts[second]:
                joint = together[second] / total
                chance = (counts[first] / total) * (counts[second] / total)
                if math.log(joint / chance) >= -NPMI_THRESHOLD * math.log(joint):
                    followers[kept] = second
                    kept += 1
            together[second] = 0
        ends[first] = kept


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
