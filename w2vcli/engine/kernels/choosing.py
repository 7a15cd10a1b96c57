"""The output rows of a batch of windows. They are chosen ahead, to be fetched in good time."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.engine.kernels.copies.hot_rows import private_row
from w2vcli.engine.kernels.draws import draw_many
from w2vcli.engine.kernels.hierarchical import Paths, add_path_targets
from w2vcli.engine.kernels.logistic import TILE
from w2vcli.engine.kernels.negative import add_noise_targets
from w2vcli.engine.kernels.worker import Worker
from w2vcli.jit import inline


class Objective(NamedTuple):
    """The loss."""

    is_tree: bool  # hierarchical softmax, with `paths`; else negative sampling, with `noise`
    paths: Paths
    noise: np.ndarray  # an alias table
    draws: int  # noise words for each window


@inline
def choose_targets(
    objective: Objective, worker: Worker, start: int, size: int, key: np.uint64, once: bool
) -> None:
    """Fill in the output rows of a batch of windows, each padded to whole tiles."""
    windows, targets, tile = worker.windows, worker.layer.targets, 0
    draws = objective.draws
    if not objective.is_tree:
        draw_many(objective.noise, key, targets.drawn[: size * draws])
    for slot in range(size):
        word = windows.words[uint64(windows.centre[uint64(start + slot)])]
        if objective.is_tree:
            count = add_path_targets(word, objective.paths, targets, tile * TILE)
        else:
            noise = targets.drawn[uint64(slot * draws) : uint64(slot * draws + draws)]
            count = add_noise_targets(word, noise, targets, tile * TILE, once)
        end = tile * TILE + count
        tile += (count + TILE - 1) // TILE
        for filler in range(end, tile * TILE):
            targets.rows[uint64(filler)] = targets.rows[uint64(end - 1)]
            targets.signs[uint64(filler)] = 0
        targets.first_tile[uint64(slot + 1)] = tile


@inline
def find_output_rows(worker: Worker, size: int, boosted: bool) -> None:
    """Look up the targets' boosts, and then point them at this thread's copies."""
    targets = worker.layer.targets
    count = targets.first_tile[size] * TILE
    for at in range(count if boosted else 0):
        targets.boosts[at] = worker.refining.output_boosts[uint64(targets.rows[at])]
    for at in range(count):
        targets.rows[at] = private_row(targets.rows[at], worker.hot)
