"""The one training loop. It hands out rounds of chunks, and between rounds looks after the run."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.progress import Progress
from w2vcli.team import Team
from w2vcli.training.schedule import Round, Schedule

ROUND_SECONDS = 0.25
_DIVERGED = 4  # times the loss of a model that has learned nothing


class Trainer(Protocol):
    """Anything that runs chunks."""

    untrained_loss: float

    def run(self, work: Round) -> None:
        """Train on the round's chunks, and fill in their losses."""

    def flush(self) -> None:
        """Bring all that has been learned into the shared matrices."""


@dataclass
class Cursor:
    """How far a run has come. With the matrices, this is all that a checkpoint needs."""

    chunks: int  # in an epoch
    done: int = 0  # chunks of the current epoch, whose running totals follow
    loss: float = 0.0
    predictions: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)  # an entry for each whole epoch
    finished: bool = False  # the matrices are final, and only saving them is left

    @property
    def epochs_done(self) -> float:
        return len(self.history) + self.done / self.chunks


@dataclass
class Loop:
    trainer: Trainer
    schedule: Schedule
    cursor: Cursor
    tokens: int  # in an epoch
    team: Team
    progress: Progress
    checkpoint_due: Callable[[], bool]
    save_checkpoint: Callable[[], None]
    scores: Callable[[], dict[str, Any]] | None = None  # more to record after each epoch

    def run(self, signals: list[int]) -> int:
        """Train to the end and return 0, or until a signal arrives and return its number."""
        cursor, epochs = self.cursor, self.schedule.epochs
        self.trainer.run(self.schedule.round(0, 0, 0))  # compiles, outside the first epoch's time
        self.progress.start("training", "words", self.tokens * epochs, self._words_done())
        stop, size = 0, 1
        while len(cursor.history) < epochs and not stop:
            count = min(size, cursor.chunks - cursor.done)
            pace = self._round(count) / count
            if cursor.done == cursor.chunks:
                self._end_epoch()
            # Rounds grow slowly, as the first steps change the most and must not be taken at once.
            fitting = min(size * 5 // 4 + 1, math.ceil(ROUND_SECONDS / pace))
            heard = self.team.total(np.bincount(signals, minlength=signal.NSIG))
            stop = int(heard.argmax()) if len(cursor.history) < epochs else 0
            size, due = self.team.decide(lambda: (fitting, self.checkpoint_due()))  # noqa: B023
            if due and not stop and len(cursor.history) < epochs:
                self.trainer.flush()
                self.save_checkpoint()
        self.trainer.flush()
        self.progress.stop()
        return stop

    def _round(self, count: int) -> float:
        cursor, began, before = self.cursor, time.perf_counter(), self._words_done()
        work = self.schedule.round(len(cursor.history), cursor.done, cursor.done + count)
        with np.errstate(all="ignore"):  # an overflow shows in the loss
            self.trainer.run(work)
        loss, predictions = self.team.total(np.array([work.losses.sum(), work.predictions.sum()]))
        # The margin lets a round of very few predictions be unlucky.
        if not loss <= _DIVERGED * self.trainer.untrained_loss * (predictions + 100):
            raise diverged(len(cursor.history) + 1, self.schedule.lr)
        seconds = time.perf_counter() - began
        cursor.done += count
        cursor.loss += float(loss)
        cursor.predictions += int(predictions)
        cursor.seconds += seconds
        self.progress.advance(self._words_done() - before, cursor.loss / max(1, cursor.predictions))
        return seconds

    def _end_epoch(self) -> None:
        cursor, epoch = self.cursor, len(self.cursor.history) + 1
        result = {
            "epoch": epoch,
            "loss": cursor.loss / max(1, cursor.predictions),
            "predictions": cursor.predictions,
            "rate": float(self.schedule.rate(np.array(epoch))),
            "seconds": round(cursor.seconds, 4),
            "words_per_second": round(self.tokens / cursor.seconds),
        }
        if self.scores:
            self.trainer.flush()
            result |= self.team.decide(self.scores)
        cursor.history.append(result)
        cursor.done, cursor.loss, cursor.predictions, cursor.seconds = 0, 0.0, 0, 0.0
        self.progress.epoch(result, self.schedule.epochs)

    def _words_done(self) -> int:
        return math.floor(self.cursor.epochs_done * self.tokens)


def diverged(epoch: int, lr: float) -> W2VError:
    return W2VError(
        f"training diverged in epoch {epoch}, and nothing was saved: "
        f"try a lower rate, such as --lr {lr / 5:.2g}"
    )


@contextlib.contextmanager
def held_signals() -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM in a list instead of stopping, so that we can save first."""
    heard: list[int] = []
    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if (old := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    signal.signal(number, lambda number, _: heard.append(number))
                    restore.callback(signal.signal, number, old)
        yield heard
