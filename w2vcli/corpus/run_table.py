"""A compact hash table that numbers the distinct runs in text, at compiled speed.

A run is the bytes between two ASCII spaces or line ends: `Hello,` is one, before any tokenizer.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64  # an unsigned index spares Numba its test for a negative one

from w2vcli.corpus.stream import BREAK
from w2vcli.system.jit import inline, kernel
from w2vcli.system.machine import require_memory
from w2vcli.system.simd import prefetch, rows

_LF = 10
_BYTES_AT_ONCE = 2**17
_PADDING = b" " * 8  # ends the last run, and lets any run be read eight bytes at a time
_LOOK_AHEAD = 16  # runs between asking for a slot and using it


def grown(array: np.ndarray, size: int) -> np.ndarray:
    """The array with room for `size` items. The new ones are zero, and cost nothing until used."""
    if size <= len(array):
        return array
    larger = _allocate(size + size // 2, array.dtype)
    larger[: len(array)] = array
    return larger


def _allocate(size: int, dtype: np.dtype) -> np.ndarray:
    if (needed := size * dtype.itemsize) > 2**23:
        fix = "clean out ids and junk, or use a larger machine"
        require_memory(needed + 2**27, "counting this many distinct tokens", fix)
    return np.zeros(size, dtype)


class Runs(NamedTuple):
    """The runs of a text. A short run is its own key; one of over eight bytes has a hash."""

    keys: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray  # 0 for a LF


class RunTable:
    """Entry i is the i-th distinct run seen. Entries lie end to end, each with a LF."""

    def __init__(self) -> None:
        self.size = 0
        self.arena = np.zeros(0, np.uint8)  # the entries' bytes
        self.starts = np.zeros(1, np.int64)  # where each entry begins in the arena
        # A slot is a run's key, and its length << 32 | its id + 1. A free slot is zeros.
        self._slots = np.zeros((1, 2), np.uint64)

    def intern(self, text: bytes) -> np.ndarray:
        """An id for each run of the text and a BREAK for each LF. New runs become entries."""
        data = np.frombuffer(text + _PADDING, np.uint8)
        room = min(len(data), _BYTES_AT_ONCE) + 2
        runs = Runs(np.empty(room, np.uint64), *np.empty((2, room), np.int32))
        spaces = np.empty(room, np.int32)
        self.arena = grown(self.arena, self.starts[self.size] + len(data))
        run_start, parts = 0, []
        for at in range(0, len(text) + 1, _BYTES_AT_ONCE):
            stop = min(at + _BYTES_AT_ONCE, len(text) + 1)
            run_start, count = _find_runs(data, at, stop, run_start, spaces, runs)
            self._make_room(self.size + count)
            parts.append(ids := np.empty(count, np.int32))
            self.size = _look_up(data, runs, ids, self._slots, self.arena, self.starts, self.size)
        return np.concatenate(parts)

    def _make_room(self, entries: int) -> None:
        self.starts = grown(self.starts, entries + 1)
        if 3 * entries > 2 * len(self._slots):  # two thirds full at most
            slots = 2 ** (entries * 3 // 2).bit_length()
            larger = _allocate(2 * slots, self._slots.dtype).reshape(-1, 2)
            _rehash(self._slots, larger)
            self._slots = larger

    def ids_of(self, lines: bytes) -> np.ndarray:
        """The id of each line, where a line is one run."""
        return self.intern(lines)[::2]

    def lines(self, first: int = 0) -> bytes:
        """The entries from `first` on, one on each line."""
        return self.arena[self.starts[first] : self.starts[self.size]].tobytes()

    def entries(self, ids: np.ndarray) -> list[bytes]:
        arena = self.arena.data
        edges = zip(self.starts[ids].tolist(), self.starts[ids + 1].tolist(), strict=True)
        return [bytes(arena[start : stop - 1]) for start, stop in edges]

    def sort(self, ids: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The ids by falling count, and ties by their bytes."""
        ids, spare = ids.astype(np.int32), np.empty(len(ids), np.int32)
        for level in range(len(ids).bit_length()):
            _merge_sorted(ids, spare, 2**level, counts, self.arena, self.starts)
            ids, spare = spare, ids
        return ids


@inline
def _is_space(byte: int) -> bool:
    return (byte == 32) | ((byte >= 9) & (byte <= 13))


@inline
def _mixed(number: np.uint64) -> np.uint64:
    return (number ^ (number >> uint64(32))) * uint64(0x9E3779B97F4A7C15)


@inline
def _first_slot(key: np.uint64, slots: np.ndarray) -> int:
    return int(np.int64(_mixed(_mixed(key)) >> uint64(32))) & (len(slots) - 1)


@inline
def _eight_bytes(text: np.ndarray, at: int) -> np.uint64:
    """The compiler makes one load of this."""
    number = uint64(0)
    for k in range(8):
        number |= uint64(text[uint64(at) + uint64(k)]) << uint64(8 * k)
    return number


@inline
def _same(a: np.ndarray, i: int, b: np.ndarray, j: int, length: int) -> bool:
    """For runs of more than eight bytes."""
    different = _eight_bytes(a, i + length - 8) ^ _eight_bytes(b, j + length - 8)
    k = 0
    while different == 0 and k < length - 8:
        different, k = _eight_bytes(a, i + k) ^ _eight_bytes(b, j + k), k + 8
    return bool(different == 0)


@inline
def _key(text: np.ndarray, start: int, length: int) -> np.uint64:
    first = _eight_bytes(text, start) << uint64(64 - 8 * max(1, min(length, 8)))
    last = _eight_bytes(text, start + max(length - 8, 0))
    k = 8
    while k < length - 8:
        first, k = _mixed(first) ^ _eight_bytes(text, start + k), k + 8
    return first + (_mixed(last) if length > 8 else uint64(0))


@kernel
def _find_runs(
    text: np.ndarray, at: int, stop: int, start: int, spaces: np.ndarray, runs: Runs
) -> tuple[int, int]:
    """Find the runs that end between `at` and `stop`. The first may have begun earlier, at `start`.

    Returns where the next begins, and how many there are. Words have no regular length, so a
    branch on it would often be mispredicted: these loops count instead.
    """
    found = 0
    for place in range(at, stop):
        spaces[uint64(found)] = place
        found += _is_space(text[uint64(place)])
    count = 0
    for end in spaces[:found]:
        runs.keys[uint64(count)] = _key(text, start, end - start)
        runs.starts[uint64(count)], runs.lengths[uint64(count)] = start, end - start
        count += end > start
        runs.lengths[uint64(count)] = 0
        count += text[uint64(end)] == _LF
        start = end + 1
    return start, count


@kernel
def _look_up(
    text: np.ndarray,
    runs: Runs,
    ids: np.ndarray,
    slots: np.ndarray,
    arena: np.ndarray,
    starts: np.ndarray,
    size: int,
) -> int:
    """Fill in the runs' ids, and return the table's new size."""
    for i in range(len(ids)):
        soon = uint64(min(i + _LOOK_AHEAD, len(ids) - 1))
        prefetch(rows(slots, (_first_slot(runs.keys[soon], slots),)), 0)
        key, start = runs.keys[uint64(i)], runs.starts[uint64(i)]
        length = int(np.int64(runs.lengths[uint64(i)]))
        slot, found = _first_slot(key, slots), np.int64(BREAK)
        while length:
            entry = np.int64(slots[uint64(slot), 1])
            if entry == 0:  # a free slot, so the run is new
                found, end = np.int64(size), starts[size]
                for k in range(length):
                    arena[end + k] = text[start + k]
                arena[end + length] = _LF
                size += 1
                starts[size] = end + length + 1
                slots[slot, 0], slots[slot, 1] = key, (length << 32) | size
                break
            found = (entry & 0xFFFFFFFF) - 1
            alike = slots[uint64(slot), 0] == key and entry >> 32 == length
            if alike and (length <= 8 or _same(text, start, arena, starts[found], length)):
                break
            slot = (slot + 1) & (len(slots) - 1)
        ids[uint64(i)] = found
    return size


@kernel
def _rehash(old: np.ndarray, new: np.ndarray) -> None:
    for i in range(len(old)):
        if old[i, 1]:
            slot = _first_slot(old[i, 0], new)
            while new[slot, 1]:
                slot = (slot + 1) & (len(new) - 1)
            new[slot, 0], new[slot, 1] = old[i, 0], old[i, 1]


@inline
def _precedes(a: int, b: int, counts: np.ndarray, arena: np.ndarray, starts: np.ndarray) -> bool:
    if counts[a] != counts[b]:
        return bool(counts[a] > counts[b])
    i, j = starts[a], starts[b]
    while arena[i] == arena[j] and arena[i] != _LF:
        i, j = i + 1, j + 1
    return bool(arena[i] == _LF or (arena[j] != _LF and arena[i] < arena[j]))


@kernel
def _merge_sorted(
    ids: np.ndarray,
    merged: np.ndarray,
    run: int,
    counts: np.ndarray,
    arena: np.ndarray,
    starts: np.ndarray,
) -> None:
    """One pass of a merge sort. Sorting Python strings would take ten times the memory."""
    for left in range(0, len(ids), 2 * run):
        middle, end = min(left + run, len(ids)), min(left + 2 * run, len(ids))
        i, j = left, middle
        for k in range(left, end):
            if j == end or (i < middle and _precedes(ids[i], ids[j], counts, arena, starts)):
                merged[k], i = ids[i], i + 1
            else:
                merged[k], j = ids[j], j + 1
