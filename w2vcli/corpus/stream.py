"""The corpus as ids, in a scratch file, so that memory follows the vocabulary and not the text."""

import itertools
import mmap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.jit import kernel
from w2vcli.system.writing import scratch_file

BREAK = -1  # among ids, a boundary that no window crosses
DROPPED = -2  # in a renumbering, a token outside the vocabulary
LONG_LINE = 2**16  # words; to a window, a line this long is endless
_SHUFFLED_AT_ONCE = 2**20
_LEAST_PAIRS, _MOST_PAIRS = 1000, 10_000  # of neighbours, to tell whether lines are sorted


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


def are_sorted(ids: np.ndarray, word: Callable[[int], str]) -> bool:
    """Whether each line's words are in order, as an export may leave the items of a basket."""
    first, second = ids[:_SHUFFLED_AT_ONCE][:-1], ids[1:_SHUFFLED_AT_ONCE]
    steps = np.flatnonzero((first != BREAK) & (second != BREAK) & (first != second))[:_MOST_PAIRS]
    pairs = [(word(first[at]), word(second[at])) for at in steps]
    orders: list[Callable[[str], Any]] = [str, str.casefold, lambda number: (len(number), number)]
    rising = (sum(key(a) < key(b) for a, b in pairs) for key in orders)
    return len(pairs) >= _LEAST_PAIRS and max(rising) >= 0.98 * len(pairs)


def shuffle_lines(ids: np.ndarray) -> None:
    """Shuffle the words within each line, in place, and always in the same way."""
    random = np.random.default_rng(0)
    for start in range(0, len(ids), _SHUFFLED_AT_ONCE):
        is_break = (block := ids[start : start + _SHUFFLED_AT_ONCE]) == BREAK
        block[:] = block[np.argsort(is_break.cumsum() + ~is_break * random.random(len(block)))]
