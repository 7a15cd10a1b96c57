"""Float16 for a large output matrix, while it is being trained.

Most rows that a step fetches are noise words'. Once they outgrow the cache, training waits for
memory, and rows of half the size halve the wait. All arithmetic stays float32.
"""

import numpy as np

from w2vcli.config import Settings
from w2vcli.jit import kernel
from w2vcli.jit.simd import CONVERTS_FLOAT16, LANES, load, rows, steps, store
from w2vcli.store.arrays import row_slices

WORTH_HALVING = 2**25  # bytes, about the size of a processor's last cache


def is_worth_halving(outputs: np.ndarray, settings: Settings) -> bool:
    """Skip-gram does too much with each row to be kept waiting, and a tree's paths stay cached."""
    waits = (settings.model, settings.loss) == ("cbow", "negative")
    return CONVERTS_FLOAT16 and waits and outputs.nbytes > WORTH_HALVING


class HalvedMatrix:
    """The float16 rows lie in the first half of the matrix's own memory. So only one form holds
    at a time: `bits` after `pack`, and the matrix itself after `unpack`."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._matrix, self._parts = matrix, list(row_slices(matrix))
        self.bits = matrix.ravel().view(np.uint16)[: matrix.size].reshape(matrix.shape)

    def pack(self) -> None:
        for part in self._parts:
            _convert(self._matrix[part].copy(), self.bits[part])

    def unpack(self) -> None:
        for part in reversed(self._parts):  # so that none overwrites a part that is yet to be read
            _convert(self.bits[part].copy(), self._matrix[part])


@kernel
def _convert(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(len(source)):
        for d in steps(source.shape[1], LANES):
            store(rows(target, (row,)), d, load(rows(source, (row,)), d))
