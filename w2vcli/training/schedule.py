"""The order of the work. A chunk of the token stream is its unit, whatever runs it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

FINAL_RATE = 1e-4  # of the starting rate


class Round(NamedTuple):
    """Some chunks of one epoch, and room for their results."""

    key: np.uint64  # the epoch's randomness
    chunks: np.ndarray
    rates: np.ndarray
    losses: np.ndarray  # each chunk's summed loss, in float64
    predictions: np.ndarray
    tickets: np.ndarray  # tickets[0] is how many chunks threads have taken

    def part(self, start: int, stop: int) -> "Round":
        """Some of these chunks, whose results go to this round's arrays."""
        arrays = (
            array[start:stop] for array in (self.chunks, self.rates, self.losses, self.predictions)
        )
        return Round._make([self.key, *arrays, np.zeros(1, np.int64)])


@dataclass(frozen=True)
class Schedule:
    """Each epoch visits the chunks in a new random order, while the rate falls in a line."""

    chunks: int
    epochs: int
    lr: float
    seed: int
    rank: int = 0

    def round(self, epoch: int, start: int, stop: int) -> Round:
        """The chunks at places start to stop in this epoch's order."""
        key, order = _shuffle(self.seed, self.rank, epoch, self.chunks)
        rates = self.rate(epoch + np.arange(start, stop) / self.chunks).astype(np.float32)
        results = np.zeros(stop - start), np.zeros(stop - start, np.int64)
        return Round(key, order[start:stop], rates, *results, np.zeros(1, np.int64))

    def rate(self, epochs_done: np.ndarray) -> np.ndarray:
        return self.lr * (1 - (1 - FINAL_RATE) * epochs_done / self.epochs)


@lru_cache(maxsize=1)
def _shuffle(seed: int, rank: int, epoch: int, chunks: int) -> tuple[np.uint64, np.ndarray]:
    # Raw bits, because they, unlike NumPy's shuffles, stay the same from release to release.
    bits = np.random.PCG64([seed, rank, epoch, 1]).random_raw(chunks + 1)
    return bits[0], np.argsort(bits[1:])
