"""The order of the work. A chunk of the token stream is its unit, whatever runs it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from w2vcli.engine.rounds import Round
from w2vcli.word2vec.train import falling_rate


@dataclass(frozen=True)
class Schedule:
    """Each epoch visits the chunks in a new random order, while the rate falls in a line."""

    chunks: int
    epochs: int
    lr: float
    seed: int

    def round(self, epoch: int, start: int, stop: int) -> Round:
        """The chunks at places start to stop in this epoch's order."""
        key, order = _shuffle(self.seed, epoch, self.chunks)
        epochs_done = epoch + np.arange(start, stop) / self.chunks
        rates, shares_left = (
            self.rate(epochs_done).astype(np.float32),
            1 - epochs_done / self.epochs,
        )
        results = np.zeros(stop - start), np.zeros(stop - start, np.int64)
        return Round(key, order[start:stop], rates, shares_left, *results, np.zeros(1, np.int64))

    def rate(self, epochs_done: np.ndarray) -> np.ndarray:
        return falling_rate(self.lr, epochs_done / self.epochs)


@lru_cache(maxsize=1)
def _shuffle(seed: int, epoch: int, chunks: int) -> tuple[np.uint64, np.ndarray]:
    # Raw bits, because they, unlike NumPy's shuffles, stay the same from release to release.
    bits = np.random.PCG64([seed, 0, epoch, 1]).random_raw(chunks + 1)
    return bits[0], np.argsort(bits[1:])
