"""The engine that suits a run. With `--runs`, several go through the schedule as if one."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.engine import Engine, Round
from w2vcli.engine.fast import FastEngine
from w2vcli.engine.softmax import SoftmaxEngine
from w2vcli.system.machine import require_memory
from w2vcli.vectors.final import merge_runs
from w2vcli.word2vec.loss import Loss


def choose_engine(corpus: Corpus, settings: Settings, loss: Loss) -> Engine:
    if settings.runs > 1:
        return Ensemble(corpus, settings, loss)
    if loss.scores_every_word:
        return SoftmaxEngine(corpus, settings)
    return FastEngine(corpus, settings, loss)


class Ensemble:
    """Each engine has one thread and shares nothing, so no result depends on the machine."""

    flush_every = 1

    def __init__(self, corpus: Corpus, settings: Settings, loss: Loss) -> None:
        needed = settings.runs * 2 * 4 * len(corpus.counts) * settings.dim
        fix = "lower --runs or --dim, or shrink the vocabulary with --min-count or --max-vocab"
        require_memory(needed, f"a model of {settings.runs} runs", fix)
        alone = replace(settings, runs=1, threads=1)
        engines = [choose_engine(corpus, alone, loss) for _ in range(settings.runs)]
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
