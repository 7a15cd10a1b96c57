"""Threads' private copies of the most frequent rows.

Threads update the matrices without locks. For a rare row that is harmless, as two seldom meet
there. A frequent row would bounce between the cores' caches and make two threads slower than one.
So every thread but the first trains its own copy, and merges it back the more often the more
frequent it is.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.system.jit import inline, kernel
from w2vcli.system.simd import LANES, load, prefetch_to_write, rows, steps, store
from w2vcli.training.merging import Stiffness, add_merged, rows_due
from w2vcli.training.weights import aligned_zeros

_HOTTEST = 128  # rows that are merged before every chunk


def hot_row_count(words: int, threads: int) -> int:
    """Many copies of a row go stale sooner than few, so many threads copy fewer rows."""
    return min(words, max(1024, 2**15 // threads))


class HotRows(NamedTuple):
    """The thread's copy of row r < size is row r + offset of the same matrix."""

    size: int
    offset: int
    threads: int
    stiffness: Stiffness
    merged: np.ndarray  # (2, size, width): the copies as the last merge left them
    merged_at: np.ndarray  # (size,): clock[1] at that time
    clock: np.ndarray  # the thread's chunks so far, and the sum of their rates
    spare: np.ndarray

    @classmethod
    def copy(
        cls, matrices: np.ndarray, stiffness: Stiffness, thread: int, threads: int
    ) -> "HotRows":
        words = stiffness.updates.shape[1]
        size = hot_row_count(words, threads) if thread else 0
        offset, merged = words + (thread - 1) * size, aligned_zeros(2, size, matrices.shape[2])
        for side, matrix in enumerate(matrices):
            merged[side] = matrix[offset : offset + size] = matrix[:size]
        state = merged, np.zeros(size), np.zeros(2), aligned_zeros(1, LANES)
        return cls(size, offset, threads, stiffness, *state)


@inline
def private_row(row: int, hot: HotRows) -> int:
    return row + hot.offset * (row < hot.size)


@inline
def before_chunk(matrices: np.ndarray, hot: HotRows, rate: float) -> None:
    turn = int(hot.clock[0])
    due = rows_due(turn, _HOTTEST) if turn else hot.size  # the others may be well under way
    merge_hot_rows(matrices, hot, min(due, hot.size))
    hot.clock[0] += 1
    hot.clock[1] += rate


@kernel
def merge_hot_rows(matrices: np.ndarray, hot: HotRows, count: int) -> None:
    """Add this thread's changes to the first `count` shared rows, and copy those afresh."""
    width, spare = hot.stiffness.directions.shape[3], rows(hot.spare, (0,))
    for side in range(2):
        for row in range(count):
            shared, own = rows(matrices[side], (row,)), rows(matrices[side], (row + hot.offset,))
            old = rows(hot.merged[side], (row,))
            for d in steps(width, LANES):
                store(own, d, load(own, d) - load(old, d))
                prefetch_to_write(rows(matrices[side], (row + 3,)), d)  # from another core
            pull = hot.stiffness.updates[side, row] * (hot.clock[1] - hot.merged_at[row])
            add_merged(shared, own, hot.stiffness, side, pull, hot.threads, spare)
            for d in steps(width, LANES):
                store(own + old, d, load(shared, d))
    for row in range(count):
        hot.merged_at[row] = hot.clock[1]
