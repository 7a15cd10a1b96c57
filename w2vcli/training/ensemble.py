"""`--runs`: independent runs, which go through the schedule side by side as if they were one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from w2vcli.config import Settings
from w2vcli.engine import Engine, Round
from w2vcli.vectors.final import merge_runs


class Ensemble:
    """Each engine has one thread and shares nothing, so no result depends on the machine."""

    flush_every = 1

    def __init__(self, engines: list[Engine], settings: Settings) -> None:
        self._engines, self._pool = engines, ThreadPoolExecutor(settings.threads)
        self.parameters = merge_runs([engine.parameters for engine in engines])
        self.chunks, self.untrained_loss = engines[0].chunks, engines[0].untrained_loss
        # The chunk that each run takes in place of the schedule's. So each has its own order, or
        # with --resample its own draw of the text, with replacement: a block bootstrap.
        bits = np.random.PCG64([settings.seed, 0, 0, 2]).random_raw((len(engines), self.chunks))
        self._own_chunks = (bits % self.chunks).astype(int) if settings.resample else bits.argsort()

    def begin(self) -> None:
        for engine in self._engines:
            engine.begin()

    def run(self, work: Round) -> None:
        def run(number: int) -> Round:
            own = work._replace(
                key=work.key ^ np.uint64(number << 32),
                chunks=self._own_chunks[number][work.chunks],
                losses=np.zeros_like(work.losses),
                predictions=np.zeros_like(work.predictions),
            )
            with np.errstate(all="ignore"):  # an overflow shows in the loss
                self._engines[number].run(own)
            return own

        for own in self._pool.map(run, range(len(self._engines))):
            work.losses[:] += own.losses
            work.predictions[:] += own.predictions

    def flush(self) -> None:
        for engine in self._engines:
            engine.flush()
