"""The loop of word2vec/train.py, fast: either model, with either of the two fast losses."""

import functools
from collections.abc import Callable

import numpy as np
from numpy import uint64

from w2vcli.engine.kernels import cbow, skipgram
from w2vcli.engine.kernels.choosing import Objective, choose_targets, find_output_rows
from w2vcli.engine.kernels.copies.hot_rows import before_chunk, private_row
from w2vcli.engine.kernels.logistic import BATCH, TILE, shrink
from w2vcli.engine.kernels.negative import noise_key
from w2vcli.engine.kernels.weighted import cbow as weighted_cbow
from w2vcli.engine.kernels.weighted import skipgram as weighted_skipgram
from w2vcli.engine.kernels.weighted.positions import fill_band, move_positions
from w2vcli.engine.kernels.windows import IdStream, Windows, edges, find_windows
from w2vcli.engine.kernels.worker import Place, Worker
from w2vcli.engine.rounds import Round
from w2vcli.jit import inline, kernel
from w2vcli.jit.simd import rows, steps, take, take_ticket

# step(worker, place, most) trains on 1 to `most` windows, and returns how many.
_STEPS = {"cbow": cbow.step, "skipgram": skipgram.step}
_WEIGHTED_STEPS = {"cbow": weighted_cbow.step, "skipgram": weighted_skipgram.step}


@functools.cache
def chunk_runner(model: str, weighted: bool) -> Callable[..., None]:
    """The loop, compiled around one kind of step, so that a run pays for no other."""
    step, is_cbow = (_WEIGHTED_STEPS if weighted else _STEPS)[model], model == "cbow"

    def run_chunks(stream: IdStream, objective: Objective, worker: Worker, work: Round) -> None:
        """Train on chunks of the round until none is left. Every thread runs this."""
        for _ in range(len(work.chunks)):
            k = take_ticket(work.chunks_taken)
            if k >= len(work.chunks):
                break
            chunk, rate, loss = work.chunks[k], work.rates[k], 0.0
            before_chunk(worker.hot, rate)
            count = find_windows(stream, chunk, work.key, worker.windows)
            _find_input_rows(worker, weighted)
            if weighted and is_cbow:
                fill_band(worker.refining, stream)
            for start in range(0, count, BATCH):
                size, slot = min(BATCH, count - start), np.int64(0)
                key = noise_key(work.key, chunk, start)
                choose_targets(objective, worker, start, size, key, is_cbow)
                find_output_rows(worker, size, weighted)
                while slot < size:
                    taken = step(worker, Place(start + slot, slot, rate), int(size - slot))
                    if worker.refining.input_decay:
                        for done in steps(taken, 1):
                            _decay(worker, Place(start + slot + done, slot + done, rate))
                    slot += taken
                loss += _take_loss(worker)
            if weighted and worker.refining.weight_count:
                move_positions(worker.refining, work.shares_left[k])
            work.losses[k] = loss
            work.predictions[k] = count if is_cbow else _context_words(worker.windows, count)

    run_chunks.__qualname__ = f"run_chunks_{model}_{weighted}"  # its name in the compile cache
    return kernel(run_chunks)


@inline
def _find_input_rows(worker: Worker, boosted: bool) -> None:
    words, how = worker.windows.words, worker.refining
    for i in range(len(words)):
        worker.input_rows[i] = private_row(max(words[i], 0), worker.hot)
    for i in range(len(words) if boosted else 0):
        how.chunk_boosts[i] = how.input_boosts[uint64(max(words[i], 0))]


@inline
def _decay(worker: Worker, place: Place) -> None:
    """Shrink the centre word's two rows. Its output row is the first of its targets."""
    layer, how = worker.layer, worker.refining
    _, centre, _ = edges(worker.windows, place.window)
    row = rows(worker.inputs, take(worker.input_rows, centre, (0,)))
    shrink(row, layer.width, place.rate * how.chunk_boosts[uint64(centre)] * how.input_decay)
    if how.output_decay:
        tile = layer.targets.first_tile[uint64(place.slot)]
        row = rows(layer.outputs, take(layer.targets.rows, tile * TILE, (0,)))
        rate = place.rate * layer.targets.boosts[uint64(tile * TILE)]
        shrink(row, layer.width, rate * how.output_decay)


@inline
def _take_loss(worker: Worker) -> float:
    """Empty the layer's running sum. It is float32, and would not stay accurate for long."""
    loss = 0.0
    for lane in range(TILE):
        loss += worker.layer.loss[0, lane]
    worker.layer.loss[:] = 0
    return loss


@inline
def _context_words(windows: Windows, count: int) -> int:
    total = 0
    for window in range(count):
        total += windows.stop[window] - windows.first[window] - 1
    return total
