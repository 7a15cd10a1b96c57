"""The corpus as ids, in a scratch file, so that memory follows the vocabulary and not the text."""

import itertools
import mmap
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from w2vcli.jit import kernel
from w2vcli.system.writing import scratch_file

BREAK = -1  # among ids, a boundary that no window crosses
DROPPED = -2  # in a renumbering, a token outside the vocabulary
LONG_LINE = 2**16  # words; to a window, a line this long is endless


def spill(
    blocks: Iterable[np.ndarray], scratch_folder: Path | None, dtype: type = np.int32
) -> np.ndarray:
    """The blocks end to end, and a last BREAK, mapped from a scratch file."""
    chunks = itertools.chain((block.data for block in blocks), [np.array([BREAK], dtype).data])
    with scratch_file(scratch_folder, chunks) as file:
        return np.frombuffer(mmap.mmap(file.fileno(), 0), dtype)


@kernel
def renumber(ids: np.ndarray, rows: np.ndarray, line_lengths: np.ndarray) -> int:
    """Turn token ids into vocabulary rows, in place, and count the lines of each length.

    Dropped tokens and empty lines vanish. Returns the new length.
    """
    length = line_start = 0
    for token in ids:
        if token != BREAK:
            ids[length] = rows[token]
            length += rows[token] != DROPPED
        elif length > line_start:
            line_lengths[min(length - line_start, LONG_LINE)] += 1
            ids[length] = BREAK
            length = line_start = length + 1
    return length
