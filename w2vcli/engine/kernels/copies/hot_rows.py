"""Threads' private copies of the most frequent rows.

Threads update the matrices without locks. For a rare row that is harmless, as two seldom meet
there. A frequent row would bounce between the cores' caches and make two threads slower than one.
So every thread but the first trains its own copy, and merges it back the more often the more
frequent it is.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.engine.kernels.copies.merging import Copy, Stiffness, merge_row, rows_due
from w2vcli.jit import inline, kernel
from w2vcli.jit.simd import LANES, load, prefetch_to_write, rows, steps, store
from w2vcli.word2vec.parameters import Parameters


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
    """The thread's copy of row r < size is row r + offset of the same matrix."""

    size: int
    offset: int
    hottest: int
    inputs: HotMatrix
    outputs: HotMatrix
    chunks_done: np.ndarray  # by this thread; one number, like the next
    clock: np.ndarray  # the sum of their rates

    @classmethod
    def of(
        cls, matrices: Parameters, stiffness: dict[str, Stiffness], thread: int, threads: int
    ) -> HotRows:
        words = len(stiffness["input"].pulls)
        size = hot_row_count(words, threads) if thread else 0
        offset, hot = words + (thread - 1) * size, {}
        for name in stiffness:
            own = matrices[name][offset : offset + size]
            own[:] = matrices[name][:size]
            hot[name] = HotMatrix(matrices[name], Copy.of(own, stiffness[name], threads))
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
