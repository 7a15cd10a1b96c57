"""Merging copies of a row that were trained apart, by several threads or several machines.

Summing the copies' changes is right while each change is a small step. But training pulls a row
towards a resting place, and once each copy has arrived there, the sum overshoots as many times as
there are copies: then the mean is right. How far a copy has got is

    x = rate * (update mass since the last merge) * (curvature of the loss),

and the curvature differs a hundredfold between directions, because all word vectors share a few.
So the rule blends from the sum to the mean in each of those stiff directions separately, and once
more for all the others together.

In a score u = v'.h, the loss curves in v' as sigmoid'(u) h h^T, and in h as sigmoid'(u) v' v'^T.
So a row's curvature is the second moment of the other matrix's rows, and its update mass is the sum
of sigmoid'(u) over the scores that it takes part in.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.engine.logistic import TILE, WHOLE_TILE, Block, Rows, exp_of_minus
from w2vcli.engine.memory import aligned_zeros, for_kernels, padded
from w2vcli.jit import inline, kernel, simd
from w2vcli.jit.simd import LANES, add, broadcast, load, rows, steps, store
from w2vcli.word2vec.parameters import Parameters

HOTTEST = 1024  # rows that are merged after every turn
_TURNS_PER_EPOCH_AND_COPY = 12
_SAMPLED_ROWS = 1024  # those with the most mass, which in Zipfian text have most of it


def turn_length(chunks: int, copies: int) -> int:
    """How many of its chunks of an epoch a copy trains on between merges.

    R copies overshoot R times as far as one, so they must meet R times as often.
    """
    return max(1, chunks // (_TURNS_PER_EPOCH_AND_COPY * copies))


class Curvature(NamedTuple):
    """Of the loss, in the rows of one matrix. Machines exchange it, so no size follows LANES."""

    directions: np.ndarray  # (tiles, TILE, width): the stiffest ones, orthonormal
    along_directions: np.ndarray  # (tiles, TILE and padding)
    elsewhere: np.ndarray  # (1, 1)


class CopiedMatrix(NamedTuple):
    merged: np.ndarray  # each row as its last merge left it
    copies: np.ndarray  # (copies, rows, width): of its first rows, or of all
    update_mass: np.ndarray  # what each row can expect in one chunk
    merged_at: np.ndarray  # the clock at each row's last merge
    curvature: Curvature


class Merger:
    """The copies of both matrices, and of the position weights."""

    def __init__(
        self,
        merged: Parameters,
        copies: Parameters,
        update_mass: dict[str, np.ndarray],
        averaged: float,
        count: int,
        tiles: int = 1,
    ) -> None:
        """There are `count` copies in all, some of them perhaps on other machines.

        A hidden vector is the mean of `averaged` words. `tiles` * TILE directions count as stiff.
        """
        self._positions, self._position_copies = merged["positions"], copies["positions"]
        self._averaged, self._count = averaged, count
        self.clock = 0.0  # the sum of the rates of one copy's chunks
        self.matrices, self._hottest_first = {}, {}
        for name, mass in update_mass.items():
            _, size, width = copies[name].shape
            shapes = (tiles, TILE, width), (tiles, padded(TILE)), (1, 1)
            curvature = Curvature(*(aligned_zeros(*shape) for shape in shapes))
            own = for_kernels(copies[name])
            self.matrices[name] = CopiedMatrix(merged[name], own, mass, np.zeros(size), curvature)
            self._hottest_first[name] = np.argsort(-mass[:size], kind="stable")

    def due(self, name: str, turn: int) -> np.ndarray:
        """The rows to merge: the hottest after every turn, twice as many after every second turn,
        and so on. By Zipf's law all then go equally stale. Turn 0 stands for all rows."""
        return self._hottest_first[name][: HOTTEST * (turn & -turn) or None]

    def merge(self, name: str, ids: np.ndarray) -> None:
        scratch = aligned_zeros(2, self.matrices[name].merged.shape[1])
        _merge_rows(self.matrices[name], ids, self._count, self.clock, scratch)

    def merge_positions(self) -> None:
        """Their steps have a fixed size. The mean of R would learn R times too slowly, and the sum
        would overshoot, whereas this is as far as R unrelated steps go."""
        change = (self._position_copies - self._positions).sum(axis=0)
        self._positions += change / np.float32(self._count**0.5)
        self._position_copies[:] = self._positions

    def measure_curvature(self) -> None:
        # Averaging C words leaves alone the direction that all words share, which is the stiffest.
        # It shrinks the others to between 1/C, for unrelated words, and 1, for like ones.
        self._measure("input", self._sample("output"), shrunk=1)
        self._measure("output", self._sample("input"), shrunk=2 / (1 + self._averaged))

    def _sample(self, name: str) -> np.ndarray:
        """Rows, scaled so that their sum of squares is the matrix's second moment in training."""
        ids, matrix = self._hottest_first[name][:_SAMPLED_ROWS], self.matrices[name]
        weights = matrix.update_mass[ids]
        return matrix.merged[ids] * np.sqrt(weights / weights.sum())[:, None]

    def _measure(self, name: str, vectors: np.ndarray, shrunk: float) -> None:
        curvature, width = self.matrices[name].curvature, vectors.shape[1]
        wanted = len(curvature.directions) * TILE
        axes = np.resize(vectors[:wanted], (min(width, wanted), width)).T
        for _ in range(2):  # subspace iteration, from the hottest rows
            axes = np.linalg.qr(vectors.T @ (vectors @ axes))[0]
        moments, found = np.zeros(wanted), axes.shape[1]
        moments[:found] = np.square(vectors @ axes).sum(axis=0)
        others = max(1, int(vectors[:wanted].any(axis=0).sum()) - found)  # padding is no direction
        mean_other = max(0, float(np.vdot(vectors, vectors)) - moments.sum()) / others
        # The stiffest of the others is at most the least that was measured. Assuming so much slows
        # learning, but assuming less can diverge, and the more so the more copies there are over 2.
        other = max(mean_other, moments.min() * (1 - 2 / self._count))
        moments[1:] *= shrunk
        curvature.directions.reshape(wanted, -1)[:found] = axes.T
        curvature.along_directions[:, :TILE] = moments.reshape(-1, TILE)
        curvature.elsewhere[:] = other * shrunk


@kernel
def _merge_rows(
    matrix: CopiedMatrix, ids: np.ndarray, count: int, clock: float, scratch: np.ndarray
) -> None:
    """Add the right share of the copies' changes to these rows, and start the copies from that."""
    width, change = matrix.merged.shape[1], rows(scratch, (0,))
    for i, row in enumerate(ids):
        merged, upcoming = rows(matrix.merged, (row,)), ids[min(i + 3, len(ids) - 1)]
        for d in steps(width, LANES):
            store(change, d, 0.0)
            simd.prefetch_to_write(rows(matrix.merged, (upcoming,)), d)
        for copy in matrix.copies:
            for d in steps(width, LANES):
                add(change, d, load(rows(copy, (row,)), d) - load(merged, d))
                simd.prefetch_to_write(rows(copy, (upcoming,)), d)
        mass = matrix.update_mass[row] * (clock - matrix.merged_at[row])
        _add_share(merged, change, matrix.curvature, mass, count, rows(scratch, (1,)))
        for copy in matrix.copies:
            for d in steps(width, LANES):
                store(rows(copy, (row,)), d, load(merged, d))
                store(merged, d, load(rows(copy, (row,)), d))  # so that rounding is no change
        matrix.merged_at[row] = clock


@inline
def _add_share(
    into: Rows, change: Rows, curvature: Curvature, mass: float, count: int, scratch: Rows
) -> None:
    """All of the change gets `other_share`, then corrected along each stiff direction."""
    width = curvature.directions.shape[2]
    other_share = _share(broadcast(rows(curvature.elsewhere, (0,)), 0, (0,)) * mass, count)
    for tile in steps(len(curvature.directions), 1):
        shares = _share(load(rows(curvature.along_directions, (tile,)), 0) * mass, count)
        directions = rows(curvature.directions[tile], WHOLE_TILE)
        along = simd.zeros(directions, change)
        for d in steps(width, LANES):
            along = along + load(directions, d) @ load(change, d).T
        store(scratch, 0, simd.lane_sums(along.T) * (shares - other_share))
        corrections, whole = broadcast(scratch, 0, WHOLE_TILE), other_share * np.float32(tile == 0)
        for d in steps(width, LANES):
            add(into, d, corrections @ load(directions, d) + load(change, d) * whole)


@inline
def _share(x: Block, copies: int) -> Block:
    """On a quadratic loss, one process with all R copies' data moves (1 - exp(-R x)) of the way,
    and each copy (1 - exp(-x)). This has the limits of their ratio, and its slope at 0."""
    return exp_of_minus(x * (copies / 2)) * (1 - 1 / copies) + 1 / copies
