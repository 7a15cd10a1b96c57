"""A rank's copy of the model. It trains on its own share, and merges with the others in turns."""

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.distributed.world import World
from w2vcli.engine import Round
from w2vcli.engine.fast import FastEngine
from w2vcli.engine.memory import TO_SHRINK_A_MODEL
from w2vcli.engine.merging import Copy, merge_sums, rows_due
from w2vcli.system.machine import require_memory
from w2vcli.word2vec.loss import Loss

# R copies overshoot R times as far as one, so they must meet R times as often.
TURNS_PER_EPOCH_AND_RANK = 12
HOTTEST = 1024  # rows that are merged every turn; fewer would leave a turn's time to its latency
_TILES = 3  # of stiff directions; more than threads use, as here even rare rows are copies
_FLOATS_AT_ONCE = 2**18


class Replica:
    def __init__(self, corpus: Corpus, settings: Settings, loss: Loss, world: World) -> None:
        self._world, self._words = world, len(corpus.counts)
        # Every rank has the same number of chunks, so that uneven shares keep one schedule.
        lengths = world.total(np.bincount([world.rank], [len(corpus.ids)], world.size))
        engine = FastEngine(corpus, settings, loss, int(lengths.max()))
        self.engine = engine
        require_memory(
            2 * sum(matrix.nbytes for matrix in engine.matrices.values()),
            "a rank, which holds the model twice,",
            TO_SHRINK_A_MODEL,
        )
        # The ranks' chunks differ in size, and all must apply the same merge rule.
        self._update_mass = {
            name: world.total(mass) / world.size for name, mass in engine.update_mass.items()
        }
        self._hottest_first = {
            n: np.argsort(-p, kind="stable") for n, p in self._update_mass.items()
        }
        planned = engine.chunks // (TURNS_PER_EPOCH_AND_RANK * world.size)
        # The leader's, as machines may differ in their number of threads.
        self._chunks_per_turn = world.from_leader(max(settings.threads, planned))

    def begin(self) -> None:
        """Start from the leader's parameters."""
        self.engine.clear_padding()  # before whole rows are copied
        self._meter = self.engine.curvature_meter(self._update_mass, _TILES)
        self._copies: dict[str, Copy] = {}
        for name, curvature in self._meter.curvature.items():
            own = self.engine.matrices[name][: self._words]
            self._world.copy_from_leader(own)
            self._copies[name] = Copy.of(own, curvature, self._world.size)
        self._world.copy_from_leader(self.engine.positions)
        self._merged_positions = self.engine.positions.copy()
        self._turn = self._chunks = 0
        self._clock = 0.0  # the sum of the rates of all chunks so far
        self.engine.begin()

    def run(self, work: Round) -> None:
        start = 0
        while start < len(work.chunks):
            # The first turns are short, like the first rounds, as the first steps change the most.
            turn_length = min(self._chunks_per_turn, 1 + self._turn // 4)
            part = work.part(start, start + turn_length - self._chunks)
            self.engine.run(part)
            start += len(part.chunks)
            self._chunks += len(part.chunks)
            self._clock += float(part.rates.sum())
            if self._chunks == turn_length:
                self._turn, self._chunks = self._turn + 1, 0
                self._merge(rows_due(self._turn, HOTTEST))

    def flush(self) -> None:
        self.engine.flush()
        self._merge(self._words)

    def _merge(self, count: int) -> None:
        if self._turn < 64 or self._turn % 8 == 0:  # it changes fast only at first
            self._measure_curvature()
        self._merge_positions()
        for name, copy in self._copies.items():
            due, step = self._hottest_first[name][:count], _FLOATS_AT_ONCE // copy.own.shape[1]
            for start in range(0, len(due), step):
                ids = due[start : start + step]
                changes = self._world.total(copy.own[ids] - copy.merged[ids])
                merge_sums(copy, ids, changes, self._clock)

    def _merge_positions(self) -> None:
        """Their steps have a fixed size. The mean of R would learn R times too slowly, and the sum
        would overshoot, whereas this is as far as R unrelated steps go."""
        change = self._world.total(self.engine.positions - self._merged_positions)
        self._merged_positions += change / np.float32(self._world.size**0.5)
        self.engine.positions[:] = self._merged_positions

    def _measure_curvature(self) -> None:
        merged = {name: copy.merged for name, copy in self._copies.items()}
        self._meter.measure(merged, self._world.size)
        for each in self._meter.curvature.values():  # so that all ranks use identical values
            for array in (each.directions, each.along_directions, each.elsewhere):
                self._world.copy_from_leader(array)
