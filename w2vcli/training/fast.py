"""The kernel of the two fast losses: either model, with either choice of output rows."""

from typing import NamedTuple

import numpy as np

from w2vcli.system.jit import inline, kernel
from w2vcli.system.simd import rows, take, take_ticket
from w2vcli.training.hierarchical import Paths, add_path_targets
from w2vcli.training.hot_rows import HotRows, before_chunk, private_row
from w2vcli.training.logistic import TILE, Hidden, Layer, descend
from w2vcli.training.models import cbow_average, cbow_share_error
from w2vcli.training.negative import add_noise_targets, prepare_draws
from w2vcli.training.sampling import U, random_bits
from w2vcli.training.schedule import Round
from w2vcli.training.windows import NOISE, Text, Windows, find_windows

BATCH = 128  # windows whose output rows are chosen together, so that they can be fetched early


class Objective(NamedTuple):
    """The model and the loss."""

    cbow: bool
    negative: int  # noise words for each window, or 0 for hierarchical softmax
    noise: np.ndarray  # an alias table
    paths: Paths


class Worker(NamedTuple):
    """All that one thread writes to, apart from the matrices."""

    windows: Windows
    inputs: np.ndarray  # the input row of each of windows.words
    reach: int  # from a centre to the input row that is worth fetching now
    draws: np.ndarray  # random bits for each noise word of a batch
    layer: Layer
    mean: np.ndarray  # (1, width): CBOW's hidden vector
    error: np.ndarray  # (1, width): its -rate * EH
    row_zero: np.ndarray  # [0], the ids of those two
    hot: HotRows


@kernel
def run_chunks(
    matrices: np.ndarray, text: Text, objective: Objective, worker: Worker, work: Round
) -> None:
    """Train on chunks of the round until none is left. Every thread runs this."""
    for _ in range(len(work.chunks)):
        k = take_ticket(work.tickets)
        if k >= len(work.chunks):
            break
        before_chunk(matrices, worker.hot, work.rates[k])
        count = find_windows(text, work.chunks[k], work.key, worker.windows)
        for i in range(len(worker.windows.words)):
            worker.inputs[i] = private_row(max(worker.windows.words[i], 0), worker.hot)
        noise_key = random_bits(random_bits(work.key, NOISE), work.chunks[k])
        rate, loss, predictions = work.rates[k], 0.0, 0
        for start in range(0, count, BATCH):
            size = min(BATCH, count - start)
            _choose_targets(objective, worker, start, size, random_bits(noise_key, start))
            for slot in range(size):
                predictions += step(matrices[0], objective.cbow, worker, start + slot, slot, rate)
            for lane in range(TILE):  # after each batch, so that the float32 sums stay accurate
                loss += worker.layer.loss[0, lane]
                worker.layer.loss[0, lane] = 0
        work.losses[k], work.predictions[k] = loss, predictions


@inline
def _choose_targets(
    objective: Objective, worker: Worker, start: int, size: int, key: np.uint64
) -> None:
    windows, targets, negative = worker.windows, worker.layer.targets, objective.negative
    prepare_draws(objective.noise, key, worker.draws[: size * negative])
    tile = 0
    for slot in range(size):
        word = windows.words[U(windows.centre[U(start + slot)])]
        if negative:
            draws = worker.draws[slot * negative :][:negative]
            count = add_noise_targets(word, objective.noise, draws, targets, tile)
        else:
            count = add_path_targets(word, objective.paths, targets, tile)
        end = tile * TILE + count
        tile += (count + TILE - 1) // TILE
        for filler in range(end, tile * TILE):
            targets.rows[U(filler)] = targets.rows[U(end - 1)]
            targets.signs[U(tile - 1), U(filler - (tile - 1) * TILE)] = 0
        targets.first_tile[U(slot + 1)] = tile
    for at in range(tile * TILE):
        targets.rows[at] = private_row(targets.rows[at], worker.hot)


@inline
def step(
    inputs: np.ndarray, cbow: bool, worker: Worker, window: int, slot: int, rate: np.float32
) -> int:
    """Train on one window, whose targets are in this slot. Returns how many predictions it made."""
    windows, ids, width = worker.windows, worker.inputs, worker.layer.width
    first, stop = np.int64(windows.first[U(window)]), np.int64(windows.stop[U(window)])
    centre = windows.centre[U(window)]
    # For this step the last word stands in the centre's place, which makes the context one run.
    own, ids[U(centre)] = ids[U(centre)], ids[U(stop - 1)]
    context = Hidden(inputs, inputs, ids, first, stop - first - 1)
    next_input = rows(inputs, take(ids, centre, (worker.reach,)))
    if cbow:
        cbow_average(context, width, worker.mean, worker.error)
        mean = Hidden(worker.mean, worker.error, worker.row_zero, np.int64(0), np.int64(1))
        descend(mean, worker.layer, slot, rate, next_input)
        cbow_share_error(context, width, worker.error)
    else:
        descend(context, worker.layer, slot, rate, next_input)
    ids[U(centre)] = own
    return 1 if cbow else int(context.size)
