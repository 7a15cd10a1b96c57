"""A rank's copy of the model. It trains on its own share, and merges with the others in turns."""

import contextlib
from collections.abc import Iterator

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.distributed.world import World
from w2vcli.engine import Round
from w2vcli.engine.fast import FastEngine
from w2vcli.engine.memory import TO_SHRINK_A_MODEL
from w2vcli.engine.merging import Merger, turn_length
from w2vcli.system.machine import require_memory
from w2vcli.word2vec.loss import Loss

_TILES = 3  # of stiff directions; more than threads use, as ranks meet less often
_FLOATS_AT_ONCE = 2**18


class Replica:
    def __init__(self, corpus: Corpus, settings: Settings, loss: Loss, world: World) -> None:
        self._world, self._words = world, len(corpus.counts)
        # Every rank has the same number of chunks, so that uneven shares keep one schedule.
        lengths = world.total(np.bincount([world.rank], [len(corpus.ids)], world.size))
        engine = FastEngine(corpus, settings, loss, int(lengths.max()))
        self.engine = engine
        require_memory(
            sum(
                matrix.nbytes + matrix[: self._words].nbytes for matrix in engine.matrices.values()
            ),
            "a rank, which holds the model twice,",
            TO_SHRINK_A_MODEL,
        )
        # The ranks' chunks differ in size, and all must apply the same merge rule.
        self._update_mass = {
            name: world.total(mass) / world.size for name, mass in engine.update_mass.items()
        }
        planned = turn_length(engine.chunks, world.size)
        # The leader's, as machines may differ in their number of threads.
        self._chunks_per_turn = world.from_leader(max(settings.threads, planned))

    def begin(self) -> None:
        """Start from the leader's parameters."""
        self.engine.tidy()  # before they are copied
        self._own = {name: matrix[: self._words] for name, matrix in self.engine.matrices.items()}
        self._own["positions"] = self.engine.positions
        for array in self._own.values():
            self._world.copy_from_leader(array)
        self._merged = {name: array.copy() for name, array in self._own.items()}
        copies = {name: array[None] for name, array in self._own.items()}
        averaged, ranks = self.engine.averaged, self._world.size
        self._merger = Merger(self._merged, copies, self._update_mass, averaged, ranks, _TILES)
        self._turn = self._chunks = 0
        self.engine.begin()

    def run(self, work: Round) -> None:
        start = 0
        while start < len(work.chunks):
            # The first turns are short, like the first rounds, as the first steps change the most.
            length = min(self._chunks_per_turn, 1 + self._turn // 4)
            part = work.part(start, start + length - self._chunks)
            self.engine.run(part)
            start += len(part.chunks)
            self._chunks += len(part.chunks)
            self._merger.clock += part.rates.sum(dtype=np.float64)
            if self._chunks == length:
                self._turn, self._chunks = self._turn + 1, 0
                self._merge(self._turn)

    def flush(self) -> None:
        self.engine.flush()
        self._merge(0)

    def _merge(self, turn: int) -> None:
        if self._turn < 64 or self._turn % 8 == 0:  # it changes fast only at first
            self._merger.measure_curvature()
            for copied in self._merger.matrices.values():
                for array in copied.curvature:  # so that all ranks use identical values
                    self._world.copy_from_leader(array)
        with self._all_ranks_changes("positions", np.arange(len(self.engine.positions))):
            self._merger.merge_positions()
        for name, matrix in self.engine.matrices.items():
            due, step = self._merger.due(name, turn), _FLOATS_AT_ONCE // matrix.shape[1]
            for ids in np.split(due, range(step, len(due), step)):
                with self._all_ranks_changes(name, ids):
                    self._merger.merge(name, ids)

    @contextlib.contextmanager
    def _all_ranks_changes(self, name: str, ids: np.ndarray) -> Iterator[None]:
        """Put every rank's changes into this one's rows, for them to be merged from there."""
        own = self._own[name]
        before, merged = own[ids], self._merged[name][ids]
        own[ids] = merged + self._world.total(before - merged)
        yield
        self.engine.shift_copies(name, ids, own[ids] - before)
