"""A compact hash table that numbers the distinct runs in text, at compiled speed.

A run is the bytes between two ASCII spaces or line ends: `Hello,` is one, before any tokenizer.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy import uint64  # an unsigned index spares Numba its test for a negative one

from w2vcli.corpus.stream import BREAK
from w2vcli.system.jit import inline, kernel
from w2vcli.system.machine import require_memory
from w2vcli.system.simd import prefetch, rows

_LF = 10
_BATCH_BYTES = 2**10  # the slots of a batch's runs are all asked for before any is used
_PADDING = b" " * (64 + 8)  # ends the last run, and lets text be read 64 or 8 bytes at a time
_SHORT = 11  # bytes; a run that is no longer is its own key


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


# A key is a head and a tail. A free slot is zeros, which no key is.
_SLOT = np.dtype([("head", np.uint64), ("tail", np.uint32), ("id", np.int32)])
_RUN = np.dtype(
    [
        ("head", np.uint64),
        ("tail", np.uint32),
        ("slot", np.uint32),
        ("start", np.int64),
        ("length", np.int64),
    ]
)


class RunTable:
    """Entry i is the i-th distinct run seen. Entries lie end to end, each with a LF.

    An entry never changes, so a thread may read old ones while another thread adds new ones.
    """

    def __init__(self) -> None:
        self.size = 0
        self.arena = np.zeros(0, np.uint8)  # the entries' bytes
        self.starts = np.zeros(1, np.int64)  # where each entry begins in the arena
        self._make_slots(4 * _BATCH_BYTES)

    def intern(self, text: bytes) -> np.ndarray:
        """An id for each run of the text and a BREAK for each LF. New runs become entries."""
        data = np.frombuffer(text + _PADDING, np.uint8)
        self.arena = grown(self.arena, self.starts[self.size] + len(data))
        ids = np.empty(len(data), np.int32)
        at, count = self._intern(data, 0, ids, 0)
        while at < len(text):
            self._double()
            at, count = self._intern(data, at, ids, count)
        ids.resize(count, refcheck=False)
        return ids

    def _intern(self, data: np.ndarray, at: int, ids: np.ndarray, count: int) -> tuple[int, int]:
        batch = np.empty(_BATCH_BYTES + 2, _RUN)
        at, count, self.size = _intern(
            data, at, ids, count, batch, self._slots, self.arena, self.starts, self.size
        )
        return at, count

    def _make_slots(self, count: int) -> None:
        self._slots = _allocate(count, _SLOT).reshape(-1, 1)  # as rows, for `prefetch`
        self.starts = grown(self.starts, count * 2 // 3 + 1)

    def _double(self) -> None:
        """The entries go in again in their order, so the commonest get the best slots."""
        entries, self.size = self.lines(), 0
        self._make_slots(2 * len(self._slots))
        self.intern(entries)

    def ids_of(self, lines: bytes) -> np.ndarray:
        """The id of each line, where a line is one run."""
        return self.intern(lines)[::2]

    def lines(self) -> bytes:
        """All the entries, one on each line."""
        return self.arena[: self.starts[self.size]].tobytes()

    def are_ascii(self, ids: range) -> np.ndarray:
        starts = self.starts[ids.start : ids.stop + 1]
        return np.maximum.reduceat(self.arena[: starts[-1]], starts[:-1]) < 128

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

        Each round orders those that are still tied by four more bytes. Sorting Python strings would
        take five times the time and the memory.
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
def _intern(
    text: np.ndarray,
    start: int,
    ids: np.ndarray,
    count: int,
    batch: np.ndarray,
    slots: np.ndarray,
    arena: np.ndarray,
    starts: np.ndarray,
    size: int,
) -> tuple[int, int, int]:
    """Add the ids of the runs from `start` on, until the table is two thirds full.

    Returns where the next run begins, the number of ids, and the table's size.
    """
    end = len(text) - len(_PADDING) + 1
    for at in range(start, end, _BATCH_BYTES):
        if size + _BATCH_BYTES > len(slots) * 2 // 3:
            break
        start, found = _find_runs(text, at, min(at + _BATCH_BYTES, end), start, batch, slots)
        size = _look_up(text, batch[:found], ids[count:], slots, arena, starts, size)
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
def _look_up(
    text: np.ndarray,
    batch: np.ndarray,
    ids: np.ndarray,
    slots: np.ndarray,
    arena: np.ndarray,
    starts: np.ndarray,
    size: int,
) -> int:
    """Fill in the runs' ids, and return the table's new size."""
    for i in range(len(batch)):
        run = batch[uint64(i)]
        if run.length == 0:
            ids[uint64(i)] = BREAK
            continue
        place = uint64(run.slot)
        while True:
            slot = slots[place, 0]
            if slot.head == run.head and slot.tail == run.tail:
                if run.length <= _SHORT or _same(
                    text, run.start, arena, starts[slot.id], run.length
                ):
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
def _same(text: np.ndarray, i: int, arena: np.ndarray, j: int, length: int) -> bool:
    """Whether a run of more than eight bytes is the entry that begins at j."""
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
    at = 0
    for i in ids:
        at = _copy_line(arena, starts[i], starts[i + 1] - starts[i] - 1, lines, at)


@kernel
def _append_four_bytes(
    keys: np.ndarray, ids: np.ndarray, offset: int, arena: np.ndarray, starts: np.ndarray
) -> None:
    """Those of each entry from `offset` on, with zeros past its end."""
    for k, i in enumerate(ids):
        for at in range(starts[i] + offset, starts[i] + offset + 4):
            keys[k] = keys[k] << uint64(8) | uint64(arena[at] if at < starts[i + 1] - 1 else 0)
