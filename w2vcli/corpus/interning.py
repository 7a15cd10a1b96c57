"""The compiled half of run_table.py: it finds a text's runs, and looks them up in the table."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy import uint64  # an unsigned index spares Numba its test for a negative one

from w2vcli.corpus.stream import BREAK
from w2vcli.jit import inline, kernel
from w2vcli.jit.simd import prefetch, rows

BATCH_BYTES = 2**10  # the slots of a batch's runs are all asked for before any is used
PADDING = b" " * (64 + 8)  # ends the last run, and lets text be read 64 or 8 bytes at a time
_SHORT = 11  # bytes; a run that is no longer is its own key
_LF = 10

_KEY = [("head", np.uint64), ("tail", np.uint32)]
SLOT = np.dtype([*_KEY, ("id", np.int32)])  # a free one is zeros, which no key is
RUN = np.dtype([*_KEY, ("slot", np.uint32), ("start", np.int64), ("length", np.int64)])


class Table(NamedTuple):
    slots: np.ndarray  # (a power of two, 1), as `prefetch` takes rows
    arena: np.ndarray  # the entries end to end, each with a LF
    starts: np.ndarray  # where each entry begins in the arena


@kernel
def intern(
    text: np.ndarray,
    start: int,
    ids: np.ndarray,
    count: int,
    batch: np.ndarray,
    table: Table,
    size: int,
) -> tuple[int, int, int]:
    """Add the ids of the runs from `start` on, until the table is two thirds full.

    Returns where the next run begins, the number of ids, and the table's size.
    """
    end = len(text) - len(PADDING) + 1
    for at in range(start, end, BATCH_BYTES):
        if size + BATCH_BYTES > len(table.slots) * 2 // 3:
            break
        start, found = _find_runs(text, at, min(at + BATCH_BYTES, end), start, batch, table.slots)
        size = _look_up(text, batch[:found], ids[count:], table, size)
        count += found
    return start, count, size


@inline
def _find_runs(
    text: np.ndarray, at: int, stop: int, start: int, batch: np.ndarray, slots: np.ndarray
) -> tuple[int, int]:
    """Find the runs that end between `at` and `stop`. The first may have begun earlier, at `start`.

    Returns where the next begins, and how many there are. A LF is a run of no length. Words have no
    regular length, so a branch on each byte would often be mispredicted.
    """
    count = 0
    for place in range(at, stop, 64):
        spaces = _spaces(text, place)
        while spaces:
            end = place + int(np.int64(trailing_zeros(spaces)))
            spaces &= spaces - uint64(1)
            run = batch[uint64(count)]
            head, tail = _key(text, start, end - start)
            slot = (_mixed(_mixed(head) ^ tail) >> uint64(32)) & uint64(len(slots) - 1)
            run.head, run.tail, run.slot = head, tail, slot
            run.start, run.length = start, end - start
            prefetch(rows(slots, (slot,)), 0)
            count += end > start
            batch[uint64(count)].length = 0
            count += text[uint64(end)] == _LF
            start = end + 1
    return start, count


@inline
def _look_up(text: np.ndarray, batch: np.ndarray, ids: np.ndarray, table: Table, size: int) -> int:
    """Fill in the runs' ids, and return the table's new size."""
    slots, arena, starts = table
    for i in range(len(batch)):
        run = batch[uint64(i)]
        if run.length == 0:
            ids[uint64(i)] = BREAK
            continue
        place = uint64(run.slot)
        while True:
            slot = slots[place, 0]
            if slot.head == run.head and slot.tail == run.tail:
                if run.length <= _SHORT or _same(text, run, arena, starts[slot.id]):
                    break
            elif slot.tail == 0:  # a free slot, so the run is new
                slot.head, slot.tail, slot.id = run.head, run.tail, size
                starts[size + 1] = _copy_line(text, run.start, run.length, arena, starts[size])
                size += 1
                break
            place = (place + uint64(1)) & uint64(len(slots) - 1)
        ids[uint64(i)] = slot.id
    return size


@inline
def _spaces(text: np.ndarray, at: int) -> np.uint64:
    """A bit for each of 64 bytes, which is set for white space."""
    bits = uint64(0)
    for k in range(64):
        byte = text[uint64(at) + uint64(k)]
        bits |= uint64((byte == 32) | ((byte >= 9) & (byte <= 13))) << uint64(k)
    return bits


@inline
def _key(text: np.ndarray, start: int, length: int) -> tuple[np.uint64, np.uint64]:
    """The head is the first eight bytes, or a long run's hash. The tail is the length, and the
    last three bytes if the head leaves any out."""
    head = _eight_bytes(text, start) << uint64(64 - 8 * max(1, min(length, 8)))
    last = _eight_bytes(text, start + max(length - 8, 0)) >> uint64(40)
    k = 8
    while k < length - 3:
        head, k = _mixed(head) ^ _eight_bytes(text, start + min(k, length - 8)), k + 8
    return head, (last << uint64(8)) * uint64(length > 8) | uint64(min(length, 255))


@inline
def _mixed(number: np.uint64) -> np.uint64:
    return (number ^ (number >> uint64(32))) * uint64(0x9E3779B97F4A7C15)


@inline
def _eight_bytes(text: np.ndarray, at: int) -> np.uint64:
    """The compiler makes one load of this."""
    number = uint64(0)
    for k in range(8):
        number |= uint64(text[uint64(at) + uint64(k)]) << uint64(8 * k)
    return number


@inline
def _same(text: np.ndarray, run: Any, arena: np.ndarray, j: int) -> bool:
    """Whether a run of more than eight bytes is the entry that begins at j."""
    i, length = run.start, run.length
    different = _eight_bytes(text, i + length - 8) ^ _eight_bytes(arena, j + length - 8)
    k = 0
    while different == 0 and k < length - 8:
        different, k = _eight_bytes(text, i + k) ^ _eight_bytes(arena, j + k), k + 8
    return bool(different == 0 and arena[j + length] == _LF)


@inline
def _copy_line(text: np.ndarray, start: int, length: int, lines: np.ndarray, at: int) -> int:
    """Returns where the next line goes."""
    for k in range(length):
        lines[uint64(at + k)] = text[uint64(start + k)]
    lines[at + length] = _LF
    return at + length + 1


@kernel
def gather(ids: np.ndarray, arena: np.ndarray, starts: np.ndarray, lines: np.ndarray) -> None:
    """Copy these entries, one on each line."""
    at = 0
    for i in ids:
        at = _copy_line(arena, starts[i], starts[i + 1] - starts[i] - 1, lines, at)
