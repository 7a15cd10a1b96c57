"""The loop of word2vec/train.py, fast: either model, with either of the two fast losses."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.engine.kernels import cbow, skipgram
from w2vcli.engine.kernels.draws import random_bits
from w2vcli.engine.kernels.hierarchical import Paths, add_path_targets
from w2vcli.engine.kernels.hot_rows import HotRows, before_chunk, private_row
from w2vcli.engine.kernels.logistic import TILE, Hidden, Layer, Turn, descend
from w2vcli.engine.kernels.negative import add_noise_targets, prepare_draws
from w2vcli.engine.kernels.refinements import (
    POSITION_SAMPLE,
    Refining,
    Weighted,
    move_positions,
    shrink,
)
from w2vcli.engine.kernels.windows import NOISE, IdStream, Windows, find_windows
from w2vcli.engine.rounds import Round
from w2vcli.system.jit import inline, kernel
from w2vcli.system.simd import rows, take, take_ticket

BATCH = 128  # windows whose output rows are chosen together, so that they can be fetched early


class Objective(NamedTuple):
    """The model and the loss."""

    is_cbow: bool
    is_tree: bool  # hierarchical softmax, with `paths`; else negative sampling, with `noise`
    paths: Paths
    noise: np.ndarray  # an alias table
    draws: int  # noise words for each window


class Worker(NamedTuple):
    """All that one thread writes to."""

    inputs: np.ndarray  # the input matrix, as the layer has the output matrix
    layer: Layer
    windows: Windows
    input_rows: np.ndarray  # the row that this thread trains for each of windows.words
    look_ahead: int  # from a centre to the input row that is worth fetching now
    noise_bits: np.ndarray  # random bits for each noise word of a batch
    room: Hidden  # for hidden vectors that are not input rows
    refining: Refining
    hot: HotRows


@kernel
def run_chunks(stream: IdStream, objective: Objective, worker: Worker, work: Round) -> None:
    """Train on chunks of the round until none is left. Every thread runs this."""
    how = worker.refining
    for _ in range(len(work.chunks)):
        k = take_ticket(work.chunks_taken)
        if k >= len(work.chunks):
            break
        before_chunk(worker.hot, work.rates[k])
        count = find_windows(stream, work.chunks[k], work.key, worker.windows)
        for i in range(len(worker.windows.words)):
            word = max(worker.windows.words[i], 0)
            worker.input_rows[i] = private_row(word, worker.hot)
            if how.is_on:
                how.chunk_boosts[i, 0] = how.input_boosts[uint64(word)]
        rate, loss, predictions = work.rates[k], 0.0, 0
        for start in range(0, count, BATCH):
            size = min(BATCH, count - start)
            _choose_targets(
                objective, worker, start, size, noise_key(work.key, work.chunks[k], start)
            )
            for slot in range(size):
                predictions += _step(objective, worker, start + slot, slot, rate)
            for lane in range(TILE):  # after each batch, so that the float32 sums stay accurate
                loss += worker.layer.loss[0, lane]
                worker.layer.loss[0, lane] = 0
        if how.weight_count:
            move_positions(how, work.shares_left[k])
        work.losses[k], work.predictions[k] = loss, predictions


@inline
def noise_key(epoch_key: np.uint64, chunk: int, first_window: int) -> np.uint64:
    """The randomness behind the noise words of one batch."""
    return random_bits(random_bits(random_bits(epoch_key, NOISE), chunk), first_window)


@inline
def _choose_targets(
    objective: Objective, worker: Worker, start: int, size: int, key: np.uint64
) -> None:
    """Fill in the output rows of a batch of windows, each padded to whole tiles."""
    windows, targets, draws = worker.windows, worker.layer.targets, objective.draws
    prepare_draws(objective.noise, key, worker.noise_bits[: size * draws])
    tile = 0
    for slot in range(size):
        word = windows.words[uint64(windows.centre[uint64(start + slot)])]
        if objective.is_tree:
            count = add_path_targets(word, objective.paths, targets, tile)
        else:
            bits = worker.noise_bits[slot * draws :][:draws]
            count = add_noise_targets(word, objective.noise, bits, targets, tile)
        end = tile * TILE + count
        tile += (count + TILE - 1) // TILE
        for filler in range(end, tile * TILE):
            targets.rows[uint64(filler)] = targets.rows[uint64(end - 1)]
            targets.signs[uint64(tile - 1), uint64(filler - (tile - 1) * TILE)] = 0
        targets.first_tile[uint64(slot + 1)] = tile
    if worker.refining.is_on:
        for t in range(tile):
            for lane in range(TILE):
                row = uint64(targets.rows[t * TILE + lane])
                targets.boosts[t, lane] = worker.refining.output_boosts[row]
    for at in range(tile * TILE):
        targets.rows[at] = private_row(targets.rows[at], worker.hot)


@inline
def _step(objective: Objective, worker: Worker, window: int, slot: int, rate: np.float32) -> int:
    """Train on one window, whose targets are in this slot. Returns how many predictions it made."""
    windows, layer, how, room = worker.windows, worker.layer, worker.refining, worker.room
    inputs, ids = worker.inputs, worker.input_rows
    first, stop = np.int64(windows.first[uint64(window)]), np.int64(windows.stop[uint64(window)])
    centre, last = np.int64(windows.centre[uint64(window)]), stop - 1
    turn = Turn(slot, rate, rows(inputs, take(ids, centre, (worker.look_ahead,))))
    # The context is the window less its centre. For this one step the last word fills that gap.
    _swap(ids, centre, last)
    middle = len(how.offset_rows) // 2
    if how.is_on:
        _swap(how.chunk_boosts[:, 0], centre, last)
        how.offset_rows[uint64(middle)] = how.offset_rows[uint64(middle + last - centre)]
    words = Hidden(inputs, inputs, ids, first, last - first)
    context = Weighted(words, how, middle + first - centre, layer.width)

    hidden = cbow.prepare(context, room) if objective.is_cbow else skipgram.prepare(context, room)
    descend(hidden, layer, turn)
    learns_positions = how.weight_count > 0 and window % POSITION_SAMPLE == 0
    if objective.is_cbow:
        cbow.finish(context, room, learns_positions)
    else:
        skipgram.finish(context, room, learns_positions)

    _swap(ids, centre, last)
    if how.is_on:
        _swap(how.chunk_boosts[:, 0], centre, last)
        _decay(worker, centre, slot, rate)
    return int(hidden.size)


@inline
def _swap(array: np.ndarray, a: np.int64, b: np.int64) -> None:
    array[uint64(a)], array[uint64(b)] = array[uint64(b)], array[uint64(a)]


@inline
def _decay(worker: Worker, centre: np.int64, slot: int, rate: np.float32) -> None:
    """Shrink the centre word's two rows. Its output row is the first of its targets."""
    layer, how = worker.layer, worker.refining
    row = rows(worker.inputs, take(worker.input_rows, centre, (0,)))
    shrink(row, layer.width, rate * how.chunk_boosts[uint64(centre), 0] * how.input_decay)
    if how.output_decay:
        tile = layer.targets.first_tile[uint64(slot)]
        row = rows(layer.outputs, take(layer.targets.rows, tile * TILE, (0,)))
        shrink(row, layer.width, rate * layer.targets.boosts[uint64(tile), 0] * how.output_decay)
