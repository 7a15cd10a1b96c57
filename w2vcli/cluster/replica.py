"""A rank's copy of the model. It trains on its own share, and merges with the others in turns."""

from typing import NamedTuple

import numpy as np

from w2vcli.system.jit import kernel
from w2vcli.system.simd import LANES, load, rows, steps, store
from w2vcli.team import Team
from w2vcli.training.merging import Stiffness, add_merged, rows_due
from w2vcli.training.schedule import Round
from w2vcli.training.threads import FastTrainer
from w2vcli.training.weights import Weights, aligned_zeros

TURNS_PER_EPOCH_AND_RANK = 12
HOTTEST = 1024  # rows that are merged every turn
_TILES = 3  # of stiff directions; more than threads use, as here even rare rows are copies
_FLOATS_AT_ONCE = 2**18


class Copies(NamedTuple):
    own: np.ndarray  # the two matrices that this rank trains
    merged: np.ndarray  # each row as the last merge left it, the same on every rank
    merged_at: np.ndarray  # the clock at that time
    spare: np.ndarray


class Replica:
    def __init__(self, trainer: FastTrainer, weights: Weights, team: Team, chunks: int) -> None:
        self.untrained_loss = trainer.untrained_loss
        self._trainer, self._team, words = trainer, team, len(weights.input)
        merged = weights.matrices[:, :words].copy()
        self._copies = Copies(
            weights.matrices, merged, np.zeros((2, words)), aligned_zeros(1, LANES)
        )
        # The ranks' chunks differ in size, and all must apply the same rule.
        updates = team.total(trainer.meter.stiffness.updates) / np.float32(team.size)
        self._meter = trainer.meter.like(updates, _TILES)
        self._hottest_first = np.argsort(-updates, kind="stable")
        planned = chunks // (TURNS_PER_EPOCH_AND_RANK * team.size)
        # The leader's, as machines may differ in their number of threads.
        self._chunks_per_turn = team.decide(lambda: max(len(trainer.workers), planned))
        self._turn = self._chunks = 0
        self._clock = 0.0  # the sum of the rates of all chunks so far

    def run(self, work: Round) -> None:
        start = 0
        while start < len(work.chunks):
            # The first turns are short, like the first rounds, as the first steps change the most.
            turn_length = min(self._chunks_per_turn, 1 + self._turn // 4)
            part = work.part(start, start + turn_length - self._chunks)
            self._trainer.run(part)
            start += len(part.chunks)
            self._chunks += len(part.chunks)
            self._clock += float(part.rates.sum())
            if self._chunks == turn_length:
                self._turn, self._chunks = self._turn + 1, 0
                self._merge(rows_due(self._turn, HOTTEST))

    def flush(self) -> None:
        self._trainer.flush()
        self._merge(self._hottest_first.shape[1])

    def _merge(self, count: int) -> None:
        copies, step = self._copies, max(1, _FLOATS_AT_ONCE // self._copies.own.shape[2])
        if self._turn < 64 or self._turn % 8 == 0:  # it changes fast only at first
            self._meter.measure(copies.merged, self._team.size)
            for array in self._meter.stiffness[:2]:  # the leader's, so that rounding cannot part us
                array[:] = self._team.total(array * (self._team.rank == 0))
        for side, order in enumerate(self._hottest_first[:, :count]):
            for start in range(0, len(order), step):
                ids = order[start : start + step]
                changes = np.empty((len(ids), copies.own.shape[2]), np.float32)
                _find_changes(copies, side, ids, changes)
                changes = self._team.total(changes)
                merge_rows(
                    copies, side, ids, changes, self._meter.stiffness, self._clock, self._team.size
                )


@kernel
def _find_changes(copies: Copies, side: int, ids: np.ndarray, changes: np.ndarray) -> None:
    for i in range(len(ids)):
        own, merged = rows(copies.own[side], (ids[i],)), rows(copies.merged[side], (ids[i],))
        for d in steps(changes.shape[1], LANES):
            store(rows(changes, (i,)), d, load(own, d) - load(merged, d))


@kernel
def merge_rows(
    copies: Copies,
    side: int,
    ids: np.ndarray,
    changes: np.ndarray,
    stiffness: Stiffness,
    clock: float,
    ranks: int,
) -> None:
    """Apply the merge rule to the sum of all ranks' changes to these rows."""
    for i in range(len(ids)):
        own, merged = rows(copies.own[side], (ids[i],)), rows(copies.merged[side], (ids[i],))
        pull = stiffness.updates[side, ids[i]] * (clock - copies.merged_at[side, ids[i]])
        add_merged(
            merged, rows(changes, (i,)), stiffness, side, pull, ranks, rows(copies.spare, (0,))
        )
        copies.merged_at[side, ids[i]] = clock
        for d in steps(changes.shape[1], LANES):
            store(own, d, load(merged, d))
