"""Many windows as two matrices of word counts, x and t, with a row for each window:

            x: the input                  t: the words to predict
CBOW        each context word, 1/C each   the centre word
skip-gram   the centre word               each context word
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from w2vcli.engine.kernels.windows import Windows, edges
from w2vcli.jit import kernel

# A batch sums a word's updates. Their number times the rate may reach this; at 3 it diverged.
LARGEST_STEP = 1.5


class Batch(NamedTuple):
    """x and t have a column for each of `words`, as all their other columns are zero."""

    words: np.ndarray
    x: np.ndarray
    t: np.ndarray


def safe_batches(
    windows: Windows, start: int, stop: int, cbow: bool, rate: float
) -> Iterator[Batch]:
    """These windows as one batch, or in parts if a passage keeps repeating a word."""
    batch = _batch(windows, start, stop, cbow)
    if stop - start == 1 or rate * batch.t.sum(axis=0).max() <= LARGEST_STEP:
        yield batch
    else:
        yield from safe_batches(windows, start, (start + stop) // 2, cbow, rate)
        yield from safe_batches(windows, (start + stop) // 2, stop, cbow, rate)


def _batch(windows: Windows, start: int, stop: int, cbow: bool) -> Batch:
    first, end = windows.first[start:stop].min(), windows.stop[start:stop].max()
    words = np.unique(np.maximum(windows.words[first:end], 0))
    x, t = np.zeros((2, stop - start, len(words)), np.float32)
    _count_words(windows, start, words, cbow, x, t)
    return Batch(words, x, t)


@kernel
def _count_words(
    windows: Windows, start: int, words: np.ndarray, cbow: bool, x: np.ndarray, t: np.ndarray
) -> None:
    centres, contexts = (t, x) if cbow else (x, t)
    for row in range(len(x)):
        first, centre, stop = edges(windows, start + row)
        for place in range(first, stop):
            column = np.searchsorted(words, windows.words[place])
            if place == centre:
                centres[row, column] = 1
            else:
                contexts[row, column] += 1 / (stop - first - 1) if cbow else 1
