"""Merging copies of a row that were trained apart, by several threads or several machines.

Summing the copies' changes is right while each change is a small step. But training pulls a row
towards a resting place, and once each copy has arrived there, the sum overshoots as many times as
there are copies: then the mean is right. How far a copy has got is

    x = rate * (update mass since the last merge) * (curvature of the loss),

and the curvature differs a hundredfold between directions, because all word vectors share a few.
So the rule blends from the sum to the mean in each of those stiff directions separately, and once
more for all the others together.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.engine.logistic import TILE, WHOLE_TILE, Block, Rows, exp_of_minus
from w2vcli.engine.memory import aligned_zeros, padded
from w2vcli.jit import inline, kernel, simd
from w2vcli.jit.simd import LANES, add, broadcast, load, prefetch_to_write, rows, steps, store
from w2vcli.word2vec.parameters import Parameters


class Curvature(NamedTuple):
    """Of the loss, in the rows of one matrix. Machines exchange it, so no size follows LANES."""

    update_mass: np.ndarray  # (rows,): what each row can expect in one chunk
    directions: np.ndarray  # (tiles, TILE, width): the stiffest ones, orthonormal
    along_directions: np.ndarray  # (tiles, TILE and padding): along each of them
    elsewhere: np.ndarray  # (1, 1): along any other


class Copy(NamedTuple):
    """Rows of one matrix that a thread or a machine trains by itself, between merges."""

    own: np.ndarray
    merged: np.ndarray  # each row as its last merge left it
    merged_at: np.ndarray  # the clock at that merge: the sum of the rates of all chunks before it
    curvature: Curvature
    copies: int  # how many there are of these rows, this one included
    scratch: np.ndarray  # (1, LANES)

    @classmethod
    def of(cls, own: np.ndarray, curvature: Curvature, copies: int) -> Copy:
        merged = aligned_zeros(*own.shape)
        merged[:] = own
        return cls(own, merged, np.zeros(len(own)), curvature, copies, aligned_zeros(1, LANES))


@kernel
def rows_due(turn: int, hottest: int) -> int:
    """The hottest rows are merged every turn, twice as many every second turn, and so on.

    By Zipf's law a row twice as far down the list is updated half as often, so all go as stale.
    """
    return hottest * (turn & -turn)


@kernel
def merge_sums(copy: Copy, ids: np.ndarray, changes: np.ndarray, clock: float) -> None:
    """Merge these rows, given the sum of all copies' changes to each since its last merge."""
    for i, row in enumerate(ids):
        merge_row(copy, row, rows(changes, (i,)), rows(copy.merged, (row,)), clock)


@inline
def merge_row(copy: Copy, row: int, change: Rows, into: Rows, clock: float) -> None:
    """Add the right share of a change to the row `into`, and start the copy afresh from that."""
    curvature, scratch, width = copy.curvature, rows(copy.scratch, (0,)), copy.own.shape[1]
    mass = curvature.update_mass[row] * (clock - copy.merged_at[row])
    other_share = _share(broadcast(rows(curvature.elsewhere, (0,)), 0, (0,)) * mass, copy.copies)
    # All of the change gets `other_share`, and its part along each stiff direction is corrected.
    for tile in steps(len(curvature.directions), 1):
        shares = _share(load(rows(curvature.along_directions, (tile,)), 0) * mass, copy.copies)
        directions = rows(curvature.directions[tile], WHOLE_TILE)
        along = simd.zeros(directions, change)
        for d in steps(width, LANES):
            along = along + load(directions, d) @ load(change, d).T
        store(scratch, 0, simd.lane_sums(along.T) * (shares - other_share))
        corrections, whole = broadcast(scratch, 0, WHOLE_TILE), other_share * np.float32(tile == 0)
        for d in steps(width, LANES):
            add(into, d, corrections @ load(directions, d) + load(change, d) * whole)
    for d in steps(width, LANES):
        store(rows(copy.own, (row,)) + rows(copy.merged, (row,)), d, load(into, d))
    copy.merged_at[row] = clock


@inline
def _share(x: Block, copies: int) -> Block:
    """On a quadratic loss, one process with all R copies' data moves (1 - exp(-R x)) of the way,
    and each copy (1 - exp(-x)). This has the limits of their ratio, and its slope at 0."""
    return exp_of_minus(x * (copies / 2)) * (1 - 1 / copies) + 1 / copies


# The mean sigmoid'(u) = s (1 - s) of a model that is under way.
NOISE_CONTEST_SLOPE = 0.5  # summed over a word and its noise: 5/6 at first, and 0 if all is sure
TREE_NODE_SLOPE = 0.2  # a Huffman tree's choices are about even, so near the greatest, 1/4
SAMPLED_ROWS = 1024  # those with the most mass, which in Zipfian text have most of it


class CurvatureMeter:
    """In a score u = v'.h, the loss curves in v' as s h h^T, and in h as s v' v'^T, for
    s = sigmoid'(u).

    So a row's curvature is the second moment of the other matrix's rows, and its update mass is the
    sum of sigmoid'(u) over the scores that it takes part in.
    """

    def __init__(
        self, update_mass: dict[str, np.ndarray], dim: int, averaged: float, tiles: int
    ) -> None:
        """`averaged` is the mean number of words in a hidden vector."""
        self.curvature = {
            name: Curvature(
                np.asarray(mass, np.float32),
                aligned_zeros(tiles, TILE, padded(dim)),
                aligned_zeros(tiles, padded(TILE)),
                aligned_zeros(1, 1),
            )
            for name, mass in update_mass.items()
        }
        self._dim, self._averaged = dim, averaged
        self._samples = {
            n: np.argsort(-p, kind="stable")[:SAMPLED_ROWS] for n, p in update_mass.items()
        }
        self._axes = dict.fromkeys(
            update_mass, np.eye(dim, min(dim, tiles * TILE), dtype=np.float32)
        )

    def measure(self, matrices: Parameters, copies: int) -> None:
        # Averaging C words leaves alone the direction that all words share, which is the stiffest.
        # It shrinks the others to between 1/C, for unrelated words, and 1, for like ones.
        between = 2 / (1 + self._averaged)
        self._measure("input", self._sample(matrices, "output"), copies, shrunk=1)
        self._measure("output", self._sample(matrices, "input"), copies, shrunk=between)

    def _sample(self, matrices: Parameters, name: str) -> np.ndarray:
        """Rows, scaled so that their sum of squares is the matrix's second moment in training."""
        weights = self.curvature[name].update_mass[self._samples[name]]
        rows = matrices[name][self._samples[name], : self._dim]
        return rows * np.sqrt(weights / weights.sum())[:, None]

    def _measure(self, name: str, vectors: np.ndarray, copies: int, shrunk: float) -> None:
        for _ in range(2):  # subspace iteration, from where the last measurement ended
            self._axes[name] = axes = np.linalg.qr(vectors.T @ (vectors @ self._axes[name]))[0]
        curvature, found = self.curvature[name], axes.shape[1]
        moments = np.zeros(len(curvature.along_directions) * TILE)
        moments[:found] = np.square(vectors @ axes).sum(axis=0)
        mean_other = max(0, np.square(vectors).sum() - moments.sum()) / max(1, self._dim - found)
        # The stiffest of the others is at most the least that was measured. Assuming so much slows
        # learning, but assuming less can diverge, and the more so the more copies there are over 2.
        other = max(mean_other, moments.min() * (1 - 2 / copies))
        moments[1:] *= shrunk
        curvature.directions.reshape(len(moments), -1)[:found, : self._dim] = axes.T
        curvature.along_directions[:, :TILE] = moments.reshape(-1, TILE)
        curvature.elsewhere[:] = other * shrunk


def hot_row_count(words: int, threads: int) -> int:
    """Many copies of a row go stale sooner than few, so many threads copy fewer rows."""
    return min(words, max(1024, 2**16 // threads**2))


def _hottest(threads: int) -> int:
    """The rows to merge before every chunk. More would take over a tenth of the chunk's time."""
    return min(512, max(128, 32 * threads))


class HotMatrix(NamedTuple):
    shared: np.ndarray
    copy: Copy


class HotRows(NamedTuple):
    """A thread's private copies of the most frequent rows, which would else bounce between caches.

    Threads share all other rows without locks. The copy of row r < size is row r + offset.
    """

    size: int
    offset: int
    hottest: int
    inputs: HotMatrix
    outputs: HotMatrix
    chunks_done: np.ndarray  # by this thread; one number, like the next
    clock: np.ndarray  # the sum of their rates

    @classmethod
    def of(
        cls, matrices: Parameters, curvature: dict[str, Curvature], thread: int, threads: int
    ) -> HotRows:
        words = len(curvature["input"].update_mass)
        size = hot_row_count(words, threads) if thread else 0
        offset, hot = words + (thread - 1) * size, {}
        for name in curvature:
            own = matrices[name][offset : offset + size]
            own[:] = matrices[name][:size]
            hot[name] = HotMatrix(matrices[name], Copy.of(own, curvature[name], threads))
        counters = np.zeros(1, np.int64), np.zeros(1)
        return cls(size, offset, _hottest(threads), hot["input"], hot["output"], *counters)


@inline
def private_row(row: int, hot: HotRows) -> int:
    return row + hot.offset * (row < hot.size)


@inline
def before_chunk(hot: HotRows, rate: float) -> None:
    # Before its first chunk a thread refreshes every row, as the others may be well under way.
    due = rows_due(hot.chunks_done[0], hot.hottest) if hot.chunks_done[0] else hot.size
    merge_hot_rows(hot, min(due, hot.size))
    hot.chunks_done[0] += 1
    hot.clock[0] += rate


@kernel
def merge_hot_rows(hot: HotRows, count: int) -> None:
    """Add this thread's changes to the first `count` shared rows, and copy those afresh."""
    _merge(hot.inputs, count, hot.clock[0])
    _merge(hot.outputs, count, hot.clock[0])


@inline
def _merge(matrix: HotMatrix, count: int, clock: float) -> None:
    shared, copy = matrix
    for row in range(count):
        own, merged = rows(copy.own, (row,)), rows(copy.merged, (row,))
        for d in steps(shared.shape[1], LANES):
            store(own, d, load(own, d) - load(merged, d))  # now it holds the change
            prefetch_to_write(rows(shared, (row + 3,)), d)  # another core has it
        merge_row(copy, row, own, rows(shared, (row,)), clock)
