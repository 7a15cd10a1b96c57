"""The team's steps, in MPI."""

import itertools
import os
import time
from collections.abc import Callable

import numpy as np
from mpi4py import MPI

from w2vcli.cluster.replica import Replica
from w2vcli.cluster.shares import share_of
from w2vcli.config import Settings
from w2vcli.corpus.scanner import Tally
from w2vcli.corpus.sources import Source
from w2vcli.errors import SettingsError
from w2vcli.store.arrays import row_slices
from w2vcli.team import Result, Team
from w2vcli.training.loop import Trainer
from w2vcli.training.threads import FastTrainer
from w2vcli.training.weights import Weights


class MpiTeam(Team):
    copies = 2  # a rank also keeps the matrices as they were last merged

    def __init__(self, world: MPI.Intracomm) -> None:
        self._world, self.rank, self.size = world, world.rank, world.size
        self.neighbours = world.allgather(name := MPI.Get_processor_name()).count(name)

    def decide(self, decision: Callable[[], Result]) -> Result:
        made = decision() if self.rank == 0 else None
        self._wait(self._world.Ibarrier())
        result: Result = self._world.bcast(made)
        return result

    def total(self, numbers: np.ndarray) -> np.ndarray:
        result = np.empty_like(numbers)
        self._wait(self._world.Iallreduce(numbers, result))
        return result

    def share(self, sources: list[Source], settings: Settings) -> list[Source]:
        if settings.loss == "softmax":
            raise SettingsError("--distributed needs --loss negative or --loss hierarchical")
        if settings.phrases and not settings.vocab:
            raise SettingsError(
                "ranks cannot learn phrases together: run build-vocab --phrases, and pass --vocab"
            )
        return share_of(sources, settings, self.rank, self.size)

    def pool(self, tally: Tally) -> Tally:
        """The leader takes the tallies one at a time, so it never holds more than two."""
        self._wait(self._world.Ibarrier())
        own = tally.tokens.lines(), tally.counts[: tally.tokens.size], tally.id_sample
        if self.rank:
            self._world.send(own, 0)
            return tally
        pooled = Tally()
        others = (self._world.recv(source=rank) for rank in range(1, self.size))
        for lines, counts, id_sample in itertools.chain([own], others):
            ids = pooled.intern(lines)[::2]
            pooled.counts[ids] += counts
            pooled.id_sample.update(id_sample)
        return pooled

    def align(self, weights: Weights) -> None:
        for matrix in weights.matrices[:, : len(weights.input)]:
            for rows in row_slices(matrix):
                self._wait(self._world.Ibcast(matrix[rows]))

    def join(self, trainer: Trainer, weights: Weights, chunks: int) -> Trainer:
        assert isinstance(trainer, FastTrainer)  # `share` has refused the softmax
        return Replica(trainer, weights, self, chunks)

    def _wait(self, request: MPI.Request) -> None:
        """MPI's own wait spins, which starves any rank that shares the core."""
        began = time.monotonic()
        while not request.Test():
            os.sched_yield()
            if time.monotonic() - began > 1:  # a long wait, as while the leader writes
                time.sleep(0.001)
