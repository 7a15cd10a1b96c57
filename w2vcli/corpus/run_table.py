"""A compact hash table that numbers the distinct runs in text, at compiled speed.

A run is the bytes between two ASCII spaces or line ends: `Hello,` is one, before any tokenizer.
"""

import numpy as np
from numpy import uint64

from w2vcli.corpus import interning
from w2vcli.jit import kernel
from w2vcli.system.machine import require_memory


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


class RunTable:
    """Entry i is the i-th distinct run seen. Entries lie end to end, each with a LF.

    An entry never changes, so a thread may read old ones while another thread adds new ones.
    """

    def __init__(self) -> None:
        self.size = 0
        self.arena = np.zeros(0, np.uint8)  # the entries' bytes
        self.starts = np.zeros(1, np.int64)  # where each entry begins in the arena
        self._make_slots(4 * interning.BATCH_BYTES)

    def intern(self, text: bytes) -> np.ndarray:
        """An id for each run of the text and a BREAK for each LF. New runs become entries."""
        data = np.frombuffer(text + interning.PADDING, np.uint8)
        self.arena = grown(self.arena, self.starts[self.size] + len(data))
        ids, batch = (
            np.empty(len(data), np.int32),
            np.empty(interning.BATCH_BYTES + 2, interning.RUN),
        )
        at = count = 0
        while True:
            table = interning.Table(self._slots, self.arena, self.starts)
            at, count, self.size = interning.intern(data, at, ids, count, batch, table, self.size)
            if at >= len(text):
                return ids[:count].copy()
            self._double()

    def _make_slots(self, count: int) -> None:
        self._slots = _allocate(count, interning.SLOT).reshape(-1, 1)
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
        interning.gather(ids, self.arena, self.starts, lines)
        return lines.tobytes()

    def entries(self, ids: np.ndarray) -> list[str]:
        return self.lines_of(ids).decode().split("\n")[:-1]

    def sort(self, ids: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The ids by falling count, and ties by their bytes.

        Each round orders those that are still tied by four more bytes.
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
