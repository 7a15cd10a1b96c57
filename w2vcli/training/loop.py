"""The one training loop. Its unit of work is a chunk of the text, and a round is some chunks."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from w2vcli.engine import Engine, Round
from w2vcli.progress import Progress
from w2vcli.word2vec.train import falling_rate

ROUND_SECONDS = 0.25
_EXPLODED = 1e3  # healthy parameters stay below 10


class Diverged(Exception):
    """The rate was too high."""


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
        rates = falling_rate(self.lr, epochs_done / self.epochs).astype(np.float32)
        shares_left = 1 - epochs_done / self.epochs
        results = np.zeros(stop - start), np.zeros(stop - start, np.int64)
        done = epoch * self.chunks + start
        return Round(key, done, order[start:stop], rates, shares_left, *results)


@lru_cache(maxsize=1)
def _shuffle(seed: int, epoch: int, chunks: int) -> tuple[np.uint64, np.ndarray]:
    # Raw bits, because they, unlike NumPy's shuffles, stay the same from release to release.
    bits = np.random.PCG64([seed, 0, epoch, 1]).random_raw(chunks + 1)
    return bits[0], np.argsort(bits[1:])


@dataclass
class Cursor:
    """How far a run has come. With the parameters, this is all that a checkpoint needs."""

    chunks: int  # in an epoch
    done: int = 0  # chunks of the current epoch, whose running totals follow
    loss: float = 0.0
    predictions: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)  # an entry for each whole epoch
    finished: bool = False  # the parameters are final, and only saving them is left

    @property
    def epochs_done(self) -> float:
        return len(self.history) + self.done / self.chunks


@dataclass
class Loop:
    engine: Engine
    schedule: Schedule
    cursor: Cursor
    tokens: int  # in an epoch
    progress: Progress
    scores: Callable[[], dict[str, Any]] | None = None  # more to record after each epoch

    def rounds(self) -> Iterator[None]:
        """Train to the end. It yields between rounds, when the caller may save or stop."""
        cursor, epochs = self.cursor, self.schedule.epochs
        self.engine.begin()
        self.engine.run(self.schedule.round(0, 0, 0))  # compiles, outside the first epoch's time
        self.progress.start("training", "words", self.tokens * epochs, self._words_done())
        size = 1
        while len(cursor.history) < epochs:
            beyond = (cursor.done + size) % self.engine.flush_every  # where a checkpoint can be
            count = min(size - beyond if beyond < size else size, cursor.chunks - cursor.done)
            pace = self._round(count) / count
            if cursor.done == cursor.chunks:
                self._end_epoch()
            # Rounds grow slowly, as the first steps change the most and must not be taken at once.
            size = min(size * 5 // 4 + 1, math.ceil(ROUND_SECONDS / pace))
            if len(cursor.history) < epochs:
                yield
        self.engine.flush()
        self.progress.stop()
        self._check_result()

    def _round(self, count: int) -> float:
        cursor, began, before = self.cursor, time.perf_counter(), self._words_done()
        work = self.schedule.round(len(cursor.history), cursor.done, cursor.done + count)
        with np.errstate(all="ignore"):  # an overflow shows in the loss
            self.engine.run(work)
        loss, predictions = float(work.losses.sum()), int(work.predictions.sum())
        # The margin lets a round of very few predictions be unlucky.
        if not loss <= 4 * self.engine.untrained_loss * (predictions + 100):
            raise Diverged
        seconds = time.perf_counter() - began
        cursor.done += count
        cursor.loss += loss
        cursor.predictions += predictions
        cursor.seconds += seconds
        self.progress.advance(self._words_done() - before, cursor.loss / max(1, cursor.predictions))
        return seconds

    def _end_epoch(self) -> None:
        cursor, epoch = self.cursor, len(self.cursor.history) + 1
        result = {
            "epoch": epoch,
            "loss": cursor.loss / max(1, cursor.predictions),
            "predictions": cursor.predictions,
            "rate": falling_rate(self.schedule.lr, epoch / self.schedule.epochs),
            "seconds": round(cursor.seconds, 4),
            "words_per_second": round(self.tokens / cursor.seconds),
        }
        if self.scores:
            self.engine.flush()
            result |= self.scores()
        cursor.history.append(result)
        cursor.done, cursor.loss, cursor.predictions, cursor.seconds = 0, 0.0, 0, 0.0
        self.progress.epoch(result, self.schedule.epochs)

    def _check_result(self) -> None:
        last, parameters = self.cursor.history[-1], self.engine.parameters.values()
        if last["predictions"] > 100 and last["loss"] > 1.5 * self.engine.untrained_loss:
            raise Diverged
        if not all(-_EXPLODED < p.min() <= p.max() < _EXPLODED for p in parameters):
            raise Diverged

    def _words_done(self) -> int:
        return math.floor(self.cursor.epochs_done * self.tokens)
