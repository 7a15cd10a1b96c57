"""The leader makes an ordinary run. Whatever that asks of its backend, every rank does."""

import logging
import os
import signal
from dataclasses import replace
from typing import Any

import numpy as np

from w2vcli.config import Job, ReadingSettings, Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.distributed.replica import Replica
from w2vcli.distributed.shares import read_share
from w2vcli.distributed.world import World
from w2vcli.engine import Engine, Round
from w2vcli.errors import Interrupted
from w2vcli.progress import Progress
from w2vcli.sources import Source
from w2vcli.store.folder import Model, open_model
from w2vcli.system.machine import held_signals, usable_cores
from w2vcli.system.threads import single_threaded_blas
from w2vcli.training.defaults import useful_threads
from w2vcli.training.run import Backend, train
from w2vcli.word2vec.loss import Loss


def train_together(job: Job, progress: Progress, world: World) -> Model | None:
    """The trained model, which only the leader gets."""
    with world.ending_together():
        if world.rank:
            _follow(world, job)
            return None
        leader = _Leader(_Rank(world, job, progress))
        try:
            model = train(job, progress, Backend(leader.cores, leader.read_corpus, leader.engine))
        except Interrupted as stop:
            world.from_leader(stop)
            raise
        world.from_leader(None)
        return model


def _follow(world: World, job: Job) -> None:
    """Carry out the leader's orders, until it says that the run has ended or was interrupted."""
    logging.getLogger("w2vcli").setLevel(logging.CRITICAL)  # the leader speaks for all
    rank = _Rank(world, job, Progress())
    with held_signals() as rank.signals, single_threaded_blas():
        while isinstance(message := world.from_leader(None), tuple):
            step, *arguments = message
            step(rank, *arguments)
    if isinstance(message, Interrupted):
        raise message


class _Rank:
    """One rank's part of the work. All ranks take each of these steps together."""

    corpus: Corpus
    replica: Replica

    def __init__(self, world: World, job: Job, progress: Progress) -> None:
        self.world, self._job, self._progress = world, job, progress
        self.signals: list[int] = []
        share = (os.cpu_count() or 1) // world.ranks_on_this_machine
        self.cores = max(1, min(usable_cores(), share))

    # A rank works with the leader's settings, but on its own number of threads.
    def read(self, sources: list[Source], reading: ReadingSettings) -> None:
        own = replace(reading, threads=self._job.given.get("threads", self.cores))
        old_model = open_model(init) if (init := self._job.given.get("init")) else None
        self.corpus = read_share(sources, own, self._progress, old_model, self.world)

    def set_up(self, counts: np.ndarray, settings: Settings, loss: Loss) -> None:
        useful = useful_threads(self.cores, settings, self.corpus.counts)
        own = replace(settings, threads=self._job.given.get("threads", useful))
        self.replica = Replica(replace(self.corpus, counts=counts), own, loss, self.world)

    def begin(self) -> None:
        self.replica.begin()

    def run(self, work: Round) -> None:
        """Each rank trains on the same chunks of its own share, with randomness of its own."""
        with np.errstate(all="ignore"):  # an overflow shows in the loss
            self.replica.run(work._replace(key=work.key ^ np.uint64(self.world.rank << 32)))
        work.losses[:] = self.world.total(work.losses)
        work.predictions[:] = self.world.total(work.predictions)
        heard = self.world.total(np.bincount(self.signals, minlength=signal.NSIG))
        if heard.any() and self.world.rank == 0:  # whoever was told to stop, the leader must save
            signal.raise_signal(int(heard.argmax()))

    def flush(self) -> None:
        self.replica.flush()


class _Leader:
    """To the run, all the ranks are one backend, and then one engine."""

    flush_every = 1

    def __init__(self, rank: _Rank) -> None:
        self._rank = rank

    def _order(self, step: Any, *arguments: Any) -> None:
        self._rank.world.from_leader((step, *arguments))
        step(self._rank, *arguments)

    def cores(self) -> int:
        return self._rank.cores

    def read_corpus(self, sources: list[Source], reading: ReadingSettings, *_: Any) -> Corpus:
        self._order(_Rank.read, sources, reading)
        return self._rank.corpus

    def engine(self, corpus: Corpus, settings: Settings, loss: Loss) -> Engine:
        self._order(_Rank.set_up, corpus.counts, settings, loss)
        own = self._rank.replica.engine
        self.parameters, self.chunks = own.parameters, own.chunks
        self.untrained_loss = own.untrained_loss
        return self

    def begin(self) -> None:
        self._order(_Rank.begin)

    def run(self, work: Round) -> None:
        self._order(_Rank.run, work)

    def flush(self) -> None:
        self._order(_Rank.flush)
