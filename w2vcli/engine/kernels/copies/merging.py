"""Merging copies of a row that were trained apart, by several threads or several machines.

Summing the copies' changes is right while each change is a small step. But training pulls a row
towards a resting place, and once each copy has arrived there, the sum overshoots as many times as
there are copies: then the mean is right. How far a copy has got is

    x = rate * (pull since the last merge) * (curvature of the loss),

and the curvature differs a hundredfold between directions, because all word vectors share a few.
So the rule blends from the sum to the mean in each of those stiff directions separately, and once
more for all the others together. docs/distributed.md has the measurements.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.engine.kernels.logistic import WHOLE_TILE, Block, Rows, exp_of_minus
from w2vcli.engine.memory import aligned_zeros
from w2vcli.jit import inline, kernel, simd
from w2vcli.jit.simd import LANES, add, load, rows, spread, steps, store


class Stiffness(NamedTuple):
    """Of one matrix, from stiffness.py. Machines exchange it, so no size follows LANES."""

    pulls: np.ndarray  # (rows,): what each row can expect in one chunk
    directions: np.ndarray  # (tiles, TILE, width): the stiffest ones, orthonormal
    curvatures: np.ndarray  # (tiles, TILE and padding): along each of them
    other_curvature: np.ndarray  # (1, 1): along any other


class Copy(NamedTuple):
    """Rows of one matrix that a thread or a machine trains by itself, between merges."""

    own: np.ndarray
    merged: np.ndarray  # each row as its last merge left it
    merged_at: np.ndarray  # the clock at that merge: the sum of the rates of all chunks before it
    stiffness: Stiffness
    copies: int  # how many there are of these rows, this one included
    scratch: np.ndarray  # (1, LANES)

    @classmethod
    def of(cls, own: np.ndarray, stiffness: Stiffness, copies: int) -> Copy:
        merged = aligned_zeros(*own.shape, dtype=own.dtype.type)
        merged[:] = own
        return cls(own, merged, np.zeros(len(own)), stiffness, copies, aligned_zeros(1, LANES))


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
    stiffness, scratch, width = copy.stiffness, rows(copy.scratch, (0,)), copy.own.shape[1]
    pull = stiffness.pulls[row] * (clock - copy.merged_at[row])
    other_share = _share(spread(rows(stiffness.other_curvature, (0,)), 0, (0,)) * pull, copy.copies)
    # All of the change gets `other_share`, and its part along each stiff direction is corrected.
    for tile in steps(len(stiffness.directions), 1):
        shares = _share(load(rows(stiffness.curvatures, (tile,)), 0) * pull, copy.copies)
        directions = rows(stiffness.directions[tile], WHOLE_TILE)
        along = simd.zeros(directions, change)
        for d in steps(width, LANES):
            along = along + load(directions, d) @ load(change, d).T
        store(scratch, 0, simd.lane_sums(along.T) * (shares - other_share))
        corrections, whole = spread(scratch, 0, WHOLE_TILE), other_share * np.float32(tile == 0)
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
