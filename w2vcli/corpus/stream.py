"""The corpus as ids, in a scratch file, so that memory follows the vocabulary and not the text."""

import mmap
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from w2vcli import files
from w2vcli.corpus.table import BREAK
from w2vcli.jit import kernel

DROPPED = -2  # in a renumbering, a token outside the vocabulary


def spill(blocks: Iterable[np.ndarray], near: Path | None) -> np.ndarray:
    """The int32 blocks end to end, mapped from a nameless file that cannot outlive the process.

    The file lies in TMPDIR if that is set, else near the output, as /tmp is often memory.
    """
    folder = Path(os.environ.get("TMPDIR") or near or tempfile.gettempdir())
    what = f"a scratch file in {folder} (set TMPDIR to put it elsewhere)"
    with files.write_errors(what), tempfile.TemporaryFile(dir=folder) as file:
        for block in blocks:
            file.write(block.data)
        file.write(np.int32(BREAK).tobytes())
        file.flush()
        return np.frombuffer(mmap.mmap(file.fileno(), 0), np.int32)


@kernel
def renumber(ids: np.ndarray, rows: np.ndarray) -> tuple[int, int]:
    """Turn token ids into vocabulary rows, in place.

    Dropped tokens and empty lines vanish. Returns the new length and the number of lines.
    """
    length = lines = 0
    previous = BREAK
    for token in ids:
        row = BREAK if token == BREAK else rows[token]
        if row >= 0 or (row == BREAK and previous != BREAK):
            ids[length] = previous = row
            length += 1
            lines += row == BREAK
    return length, lines
