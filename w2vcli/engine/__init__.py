"""The steps of word2vec/, fast. Start with fast.py, which calls the others.

Work reaches an engine in rounds of chunks, where a chunk is a stretch of the text.
In kernels, indices are cast to uint64, which spares Numba its test for a negative one.
"""

from typing import NamedTuple, Protocol

import numpy as np

from w2vcli.word2vec.parameters import Parameters


class Round(NamedTuple):
    """Some chunks of one epoch, and room for their results."""

    key: np.uint64  # the epoch's randomness
    done: int  # chunks of the whole run that come before these
    chunks: np.ndarray
    rates: np.ndarray
    shares_left: np.ndarray  # of the run, when each chunk begins
    losses: np.ndarray  # each chunk's summed loss, in float64
    predictions: np.ndarray

    def part(self, start: int, stop: int) -> Round:
        """Some of these chunks, whose results go to this round's arrays."""
        key, done, *per_chunk = self
        return Round(key, done + start, *(array[start:stop] for array in per_chunk))


class Engine(Protocol):
    """Anything that owns a model's parameters, and trains them on chunks."""

    parameters: Parameters  # to be filled in before `begin`, and up to date after `flush`
    chunks: int  # in an epoch
    flush_every: int  # chunks of an epoch; to flush there, or at its end, changes no result
    untrained_loss: float

    def begin(self) -> None:
        """Get ready to train the parameters as they are now."""

    def run(self, work: Round) -> None:
        """Train on the round's chunks, and fill in their losses."""

    def flush(self) -> None:
        """Bring all that has been learned into the parameters."""


def usual_chunk_size(tokens: int) -> int:
    """Enough chunks for the shuffle and the schedule. Where windows are slow an engine takes
    smaller ones, so that Ctrl-C never has to wait."""
    return min(10_000, max(500, tokens // 100))
