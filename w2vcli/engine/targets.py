"""word2vec/negative.py and hierarchical.py, fast: the output rows that each window scores.

They are chosen for a batch of windows at once, so that they can be fetched in good time.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.engine.logistic import RECENT, TILE, Targets
from w2vcli.engine.sampling import NOISE, alias_table, draw_many, random_bits
from w2vcli.engine.steps import Worker, private_row
from w2vcli.jit import inline
from w2vcli.jit.simd import steps
from w2vcli.word2vec.hierarchical import HierarchicalSoftmax
from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.negative import NegativeSampling

# The mean sigmoid'(u) = s (1 - s) of a model that is under way.
NOISE_CONTEST_SLOPE = 0.5  # summed over a word and its noise: 5/6 at first, and 0 if all is sure
TREE_NODE_SLOPE = 0.2  # a Huffman tree's choices are about even, so near the greatest, 1/4


class Paths(NamedTuple):
    """Word w's path is branches[start[w] : start[w + 1]], each as 2 * node + the side taken."""

    start: np.ndarray
    branches: np.ndarray

    def visits(self, counts: np.ndarray) -> np.ndarray:
        """How often each node is passed, if the words occur this often."""
        return np.bincount(self.branches >> 1, np.repeat(counts, np.diff(self.start)), len(counts))


def find_paths(tree: np.ndarray) -> Paths:
    """Walk up from every word at once."""
    size = len(tree) + 1
    branch_to = np.full(2 * size - 1, -1, np.int32)  # nodes first; word w is at the index ~w
    branch_to[tree.ravel()] = np.arange(tree.size)

    def climb() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        words = np.arange(size)
        branches = branch_to[~words]
        while len(words):
            yield words, branches
            branches = branch_to[branches // 2]
            words, branches = words[branches >= 0], branches[branches >= 0]

    start = np.zeros(size + 1, np.int64)
    for words, _ in climb():
        start[words + 1] += 1
    start = np.cumsum(start)
    paths = Paths(start, np.zeros(start[-1], np.int32))
    for height, (words, branches) in enumerate(climb()):
        paths.branches[start[words + 1] - 1 - height] = branches
    return paths


class Objective(NamedTuple):
    """The loss, in the form that a kernel takes."""

    is_tree: bool  # hierarchical softmax, with `paths`; else negative sampling, with `noise`
    paths: Paths
    noise: np.ndarray  # an alias table
    draws: int  # noise words for each window


@inline
def choose_targets(
    objective: Objective, worker: Worker, start: int, size: int, key: np.uint64, once: bool
) -> None:
    """Fill in the output rows of a batch of windows, each padded to whole tiles."""
    windows, targets, tile = worker.windows, worker.layer.targets, 0
    draws = objective.draws
    if not objective.is_tree:
        draw_many(objective.noise, key, targets.drawn[: size * draws])
    for slot in range(size):
        word = windows.words[uint64(windows.centre[uint64(start + slot)])]
        if objective.is_tree:
            count = add_path_targets(word, objective.paths, targets, tile * TILE)
        else:
            noise = targets.drawn[uint64(slot * draws) : uint64(slot * draws + draws)]
            count = add_noise_targets(word, noise, targets, tile * TILE, once)
        end = tile * TILE + count
        tile += (count + TILE - 1) // TILE
        for filler in range(end, tile * TILE):
            targets.rows[uint64(filler)] = targets.rows[uint64(end - 1)]
            targets.signs[uint64(filler)] = 0
        targets.first_tile[uint64(slot + 1)] = tile


@inline
def find_output_rows(worker: Worker, size: int, boosted: bool) -> None:
    """Look up the targets' boosts, and then point them at this thread's copies."""
    targets = worker.layer.targets
    count = targets.first_tile[size] * TILE
    for at in range(count if boosted else 0):
        targets.boosts[at] = worker.refining.output_boosts[uint64(targets.rows[at])]
    for at in range(count):
        targets.rows[at] = private_row(targets.rows[at], worker)


@inline
def noise_key(epoch_key: np.uint64, chunk: int, first_window: int) -> np.uint64:
    """The randomness behind the noise words of one batch.

    Every window draws afresh from all words. Giving each chunk or thread a part of them would suit
    the caches, but makes far worse vectors, even though every word keeps its probability.
    """
    return random_bits(random_bits(random_bits(epoch_key, NOISE), chunk), first_window)


@inline
def add_noise_targets(word: int, noise: np.ndarray, targets: Targets, at: int, once: bool) -> int:
    """Write the word (label 1) and its noise words (label 0) from `at` on. Returns how many.

    A draw of the true word contributes nothing. With `once`, a repeated draw adds to the first.
    """
    targets.rows[uint64(at)], targets.signs[uint64(at)] = word, 1
    for k in steps(len(noise), 1):
        place = uint64(at + 1 + k)
        drawn = noise[uint64(k)]
        targets.rows[place], targets.signs[place] = drawn, -1
        if drawn == word:
            targets.signs[place] = 0
        elif once and _note(drawn, targets, at):
            _count_once(targets, at + 1, at + 1 + k)
    return len(noise) + 1


@inline
def _note(word: int, targets: Targets, window: int) -> bool:
    """Note that the window has this word. True if it had it already, and now and then if not."""
    slot = uint64(word) % uint64(RECENT)
    last, targets.recent[slot] = targets.recent[slot], window
    return bool(last == np.uint16(window))


@inline
def _count_once(targets: Targets, first: int, place: int) -> None:
    for earlier in range(first, place):
        if targets.rows[earlier] == targets.rows[place]:
            targets.signs[earlier] -= 1
            targets.signs[place] = 0
            break


@inline
def add_path_targets(word: int, paths: Paths, targets: Targets, at: int) -> int:
    """Write the word's path, labelled by branch, from `at` on. Returns its length."""
    branches = paths.branches[paths.start[uint64(word)] : paths.start[uint64(word + 1)]]
    for k, branch in enumerate(branches):
        targets.rows[uint64(at + k)] = branch >> 1
        targets.signs[uint64(at + k)] = 2 * (branch & 1) - 1
    return len(branches)


class TargetPlan(NamedTuple):
    """A fast loss, and what its output rows can expect."""

    objective: Objective
    # Output rows in one prediction:
    mean_targets: float
    most_targets: int
    nominal_targets: float  # whatever the counts are
    slopes: np.ndarray  # each row's sum of sigmoid'(u), when the words are predicted `seen` times

    @classmethod
    def of(cls, loss: Loss, seen: np.ndarray) -> TargetPlan:
        if isinstance(loss, NegativeSampling):
            no_paths, rows = Paths(np.zeros(0, np.int64), np.zeros(0, np.int32)), loss.draws + 1
            objective = Objective(False, no_paths, alias_table(loss.noise), loss.draws)
            return cls(objective, rows, rows, rows, NOISE_CONTEST_SLOPE * seen)
        assert isinstance(loss, HierarchicalSoftmax)
        paths = find_paths(loss.tree)
        depths = np.diff(paths.start)
        return cls(
            Objective(True, paths, np.zeros((0, 2), np.uint32), 0),
            float(np.average(depths, weights=seen)),
            int(depths.max()),
            np.log2(len(seen)),
            TREE_NODE_SLOPE * paths.visits(seen),
        )
