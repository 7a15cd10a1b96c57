"""A compact hash table that numbers the distinct strings between white space, at compiled speed."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy import uint64  # an unsigned index spares Numba its test for a negative one

from w2vcli.corpus.stream import BREAK
from w2vcli.jit import inline, kernel
from w2vcli.jit.simd import prefetch, rows
from w2vcli.system.machine import require_memory

BATCH_BYTES = 2**10  # the slots of a batch's strings are all asked for before any is used
PADDING = b" " * (64 + 8)  # ends the last string, and lets text be read 64 or 8 bytes at a time
_SHORT = 11  # bytes; a string that is no longer is its own key
_LF = 10

_KEY = [("head", np.uint64), ("tail", np.uint32)]
SLOT = np.dtype([*_KEY, ("id", np.int32)])  # a free one is zeros, which no key is
FOUND = np.dtype([*_KEY, ("slot", np.uint32), ("start", np.int64), ("length", np.int64)])


class _Arrays(NamedTuple):
    slots: np.ndarray  # (a power of two, 1), as `prefetch` takes rows
    arena: np.ndarray  # the entries end to end, each with a LF
    starts: np.ndarray  # where each entry begins in the arena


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


class InternTable:
    """Entry i is the i-th distinct string seen. Entries lie end to end, each with a LF.

    An entry never changes, so a thread may read old ones while another thread adds new ones.
    """

    def __init__(self) -> None:
        self.size = 0
        self.arena = np.zeros(0, np.uint8)  # the entries' bytes
        self.starts = np.zeros(1, np.int64)  # where each entry begins in the arena
        self._make_slots(4 * BATCH_BYTES)

    def intern(self, text: bytes) -> np.ndarray:
        """An id for each string of the text and a BREAK for each LF. New strings become entries."""
        data = np.frombuffer(text + PADDING, np.uint8)
        self.arena = grown(self.arena, self.starts[self.size] + len(data))
        ids, batch = np.empty(len(data), np.int32), np.empty(BATCH_BYTES + 2, FOUND)
        at = count = 0
        while True:
            table = _Arrays(self._slots, self.arena, self.starts)
            at, count, self.size = _intern(data, at, ids, count, batch, table, self.size)
            if at >= len(text):
                return ids[:count].copy()
            self._double()

    def _make_slots(self, count: int) -> None:
        self._slots = _allocate(count, SLOT).reshape(-1, 1)
        self.starts = grown(self.starts, count * 2 // 3 + 1)

    def _double(self) -> None:
        """The entries go in again in their order, so the commonest get the best slots."""
        entries, self.size = self.lines(), 0
        self._make_slots(2 * len(self._slots))
        self.intern(entries)

    def ids_of(self, lines: bytes) -> np.ndarray:
        """The id of each line, where a line is one string."""
        return self.intern(lines)[::2]

    def lines(self) -> bytes:
        """All the entries, one on each line."""
        return self.arena[: self.starts[self.size]].tobytes()

    def are_ascii(self, ids: range) -> np.ndarray:
        starts = self.starts[ids.start : ids.stop + 1]
        beyond_ascii = starts[0] + np.flatnonzero(self.arena[starts[0] : starts[-1]] >= 128)
        return np.diff(beyond_ascii.searchsorted(starts)) == 0

    def lines_of(self, ids: np.ndarray) -> bytes:
        """These entries, one on each line."""
        ids = ids.astype(np.int32)
        lines = np.empty((self.starts[ids + 1] - self.starts[ids]).sum(), np.uint8)
        _gather(ids, self.arena, self.starts, lines)
        return lines.tobytes()

    def entries(self, ids: np.ndarray) -> list[str]:
        return self.lines_of(ids).decode().split("\n")[:-1]

    def sort(self, ids: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The ids by falling count, and ties by their bytes.

        Each step orders those that are still tied by four more bytes.
        """
        ids, tied = ids.astype(np.int32), np.arange(len(ids))
        ranks = np.unique(-counts[ids], return_inverse=True)[1]
        for offset in range(0, np.max(self.starts[ids + 1] - self.starts[ids], initial=0), 4):
            keys = ranks.astype(np.uint64)
            _append_four_bytes(keys, ids[tied], offset, self.arena, self.starts)
            order = keys.argsort()
            ids[tied], keys = ids[tied[order]], keys[order]
            begins_a_group = np.concatenate([[True], keys[1:] != keys[:-1], [True]])
            is_alone = begins_a_group[:-1] & begins_a_group[1:]
            tied, ranks = tied[~is_alone], begins_a_group[:-1].cumsum()[~is_alone]
            if len(tied) == 0:
                break
        return ids


@kernel
def _append_four_bytes(
    keys: np.ndarray, ids: np.ndarray, offset: int, arena: np.ndarray, starts: np.ndarray
) -> None:
    """Those of each entry from `offset` on, with zeros past its end."""
    for k, i in enumerate(ids):
        for at in range(starts[i] + offset, starts[i] + offset + 4):
            keys[k] = keys[k] << uint64(8) | uint64(arena[at] if at < starts[i + 1] - 1 else 0)


@kernel
def _intern(
    text: np.ndarray,
    start: int,
    ids: np.ndarray,
    count: int,
    batch: np.ndarray,
    table: _Arrays,
    size: int,
) -> tuple[int, int, int]:
    """Add the ids of the strings from `start` on, until the table is two thirds full.

    Returns where the next string begins, the number of ids, and the table's size.
    """
    end = len(text) - len(PADDING) + 1
    for at in range(start, end, BATCH_BYTES):
        if size + BATCH_BYTES > len(table.slots) * 2 // 3:
            break
        start, found = _find_strings(
            text, at, min(at + BATCH_BYTES, end), start, batch, table.slots
        )
        size = _look_up(text, batch[:found], ids[count:], table, size)
        count += found
    return start, count, size


@inline
def _find_strings(
    text: np.ndarray, at: int, stop: int, start: int, batch: np.ndarray, slots: np.ndarray
) -> tuple[int, int]:
    """Find the strings that end between `at` and `stop`. The first begins at `start`.

    Returns where the next begins, and how many there are. A LF is a string of no length. Words have
    no regular length, so a branch on each byte would often be mispredicted.
    """
    count = 0
    for place in range(at, stop, 64):
        spaces = _spaces(text, place)
        while spaces:
            end = place + int(np.int64(trailing_zeros(spaces)))
            spaces &= spaces - uint64(1)
            string = batch[uint64(count)]
            head, tail = _key(text, start, end - start)
            slot = (_mixed(_mixed(head) ^ tail) >> uint64(32)) & uint64(len(slots) - 1)
            string.head, string.tail, string.slot = head, tail, slot
            string.start, string.length = start, end - start
            prefetch(rows(slots, (slot,)), 0)
            count += end > start
            batch[uint64(count)].length = 0
            count += text[uint64(end)] == _LF
            start = end + 1
    return start, count


@inline
def _look_up(
    text: np.ndarray, batch: np.ndarray, ids: np.ndarray, table: _Arrays, size: int
) -> int:
    """Fill in the strings' ids, and return the table's new size."""
    slots, arena, starts = table
    for i in range(len(batch)):
        string = batch[uint64(i)]
        if string.length == 0:
            ids[uint64(i)] = BREAK
            continue
        place = uint64(string.slot)
        while True:
            slot = slots[place, 0]
            if slot.head == string.head and slot.tail == string.tail:
                if string.length <= _SHORT or _same(text, string, arena, starts[slot.id]):
                    break
            elif slot.tail == 0:  # a free slot, so the string is new
                slot.head, slot.tail, slot.id = string.head, string.tail, size
                starts[size + 1] = _copy_line(
                    text, string.start, string.length, arena, starts[size]
                )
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
    """The head is the first eight bytes, or a long string's hash. The tail is the length, and the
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
def _same(text: np.ndarray, string: Any, arena: np.ndarray, j: int) -> bool:
    """Whether a string of more than eight bytes is the entry that begins at j."""
    i, length = string.start, string.length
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
def _gather(ids: np.ndarray, arena: np.ndarray, starts: np.ndarray, lines: np.ndarray) -> None:
    """Copy these entries, one on each line."""
    at = 0
    for i in ids:
        at = _copy_line(arena, starts[i], starts[i + 1] - starts[i] - 1, lines, at)
