"""Merging copies of a row that were trained apart, by several threads or several machines.

Summing the copies' changes is right while each change is a small step. But training pulls a row
towards a resting place, and once each copy has arrived there, the sum overshoots as many times as
there are copies: then the mean is right. How far a copy has got is

    x = rate * (updates since the last merge) * (curvature of the loss),

and the curvature differs a hundredfold between directions, because all word vectors share a few.
So the rule blends from the sum to the mean in each of those stiff directions separately, and once
more for all the others together. docs/distributed.md has the measurements.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.system import simd
from w2vcli.system.jit import inline, kernel
from w2vcli.system.simd import LANES, add, load, rows, spread, steps, store
from w2vcli.training.logistic import TILE, WHOLE_TILE, Rows, exp_of_minus
from w2vcli.training.weights import aligned_zeros, padded

_SLOPE = 0.5  # about the sum of sigmoid'(u) over one prediction's output rows
_NEXT_CURVATURE = 0.7  # about the largest unmeasured curvature, against the smallest measured
_SAMPLED_ROWS = 1024


class Stiffness(NamedTuple):
    """For each of the two matrices, how hard training pulls its rows, and in which directions."""

    directions: np.ndarray  # (2, tiles, TILE, width), orthonormal
    curvatures: np.ndarray  # (2, tiles, LANES): along each, then in lane TILE along any other
    updates: np.ndarray  # (2, rows): the expected updates to each row in one chunk


@kernel
def rows_due(turn: int, hottest: int) -> int:
    """The hottest rows are merged every turn, twice as many every second turn, and so on."""
    return hottest * (turn & -turn)


@inline
def add_merged(
    to: Rows, change: Rows, stiffness: Stiffness, side: int, pull: float, copies: int, spare: Rows
) -> None:
    """Add the right share of a change to a row. `pull` is rate * updates since the last merge."""
    _, tiles, _, width = stiffness.directions.shape
    for tile in steps(tiles, 1):
        x = load(rows(stiffness.curvatures[side], (tile,)), 0) * pull
        share = exp_of_minus(x * (copies / 2)) * (1 - 1 / copies) + 1 / copies
        store(spare, 0, share)
        other_share = spread(spare, 0, (TILE,))
        directions = rows(stiffness.directions[side, tile], WHOLE_TILE)
        along = simd.zeros(directions, change)
        for d in steps(width, LANES):
            along = along + load(directions, d) @ load(change, d).T
        store(spare, 0, simd.lane_sums(along.T) * (share - other_share))
        corrections, whole = spread(spare, 0, WHOLE_TILE), other_share * np.float32(tile == 0)
        for d in steps(width, LANES):
            add(to, d, corrections @ load(directions, d) + load(change, d) * whole)


class StiffnessMeter:
    """A row's curvature is the second moment of the rows that it is multiplied by."""

    def __init__(self, updates: np.ndarray, dim: int, averaged: float, tiles: int = 1) -> None:
        """`averaged` is the mean number of words in a hidden vector."""
        directions = aligned_zeros(2, tiles, TILE, padded(dim, LANES))
        self.stiffness = Stiffness(directions, aligned_zeros(2, tiles, LANES), updates)
        self._dim, self._averaged = dim, averaged
        self._samples = np.argsort(-updates, kind="stable")[:, :_SAMPLED_ROWS]
        self._axes = [np.eye(dim, min(dim, tiles * TILE), dtype=np.float32)] * 2

    def like(self, updates: np.ndarray, tiles: int) -> "StiffnessMeter":
        return StiffnessMeter(updates, self._dim, self._averaged, tiles)

    def measure(self, matrices: np.ndarray, copies: int) -> None:
        directions, curvatures, updates = self.stiffness
        for side, other in ((0, 1), (1, 0)):
            weights = updates[other, self._samples[other]]
            weights *= _SLOPE * updates[other].sum() / updates[0].sum() / weights.sum()
            vectors = matrices[other, self._samples[other], : self._dim] * np.sqrt(weights)[:, None]
            for _ in range(2):  # subspace iteration, from where the last measurement ended
                self._axes[side] = axes = np.linalg.qr(vectors.T @ (vectors @ self._axes[side]))[0]
            found = axes.shape[1]
            moments = np.zeros(directions[side, ..., 0].size + 1)
            moments[:found] = np.square(vectors @ axes).sum(axis=0)
            mean_rest = max(0, np.square(vectors).sum() - moments.sum()) / max(1, self._dim - found)
            # Too high a curvature slows learning. Too low a one diverges, given over two copies.
            moments[-1] = max(mean_rest, _NEXT_CURVATURE * moments[:-1].min() * (1 - 2 / copies))
            if side == 1:  # averaging a context shrinks all but the direction that its words share
                moments[1:] *= 2 / (1 + self._averaged)
            directions[side].reshape(len(moments) - 1, -1)[:found, : self._dim] = axes.T
            curvatures[side, :, :TILE] = moments[:-1].reshape(-1, TILE)
            curvatures[side, :, TILE] = moments[-1]
