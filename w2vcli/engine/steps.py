"""word2vec/cbow.py and skipgram.py, fast, and the working space of the thread that takes them."""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.engine.logistic import Hidden, Layer, Step, sgd_step, sgd_step_many
from w2vcli.engine.sampling import Windows, edges
from w2vcli.jit import inline
from w2vcli.jit.simd import add_to_rows, rows, sum_rows, take


class Refining(NamedTuple):
    """One thread's view of word2vec/refinements.py."""

    positions: np.ndarray  # (2 * window + 1, width); all ones if they are not learned
    band: np.ndarray  # a copy of those within reach, between rows of zeros
    position_update: np.ndarray  # like `positions`: -rate times this chunk's gradient of them
    weight_count: int  # the numbers in `positions` that are learned, and not padding
    around_centre: np.ndarray  # the rows of `positions`, but for the middle one
    together: int  # how many windows weighted CBOW may take in a step
    pools_far_words: bool
    far: np.ndarray  # (2, width): the sum of the far words on each side, and later their update
    input_boosts: np.ndarray  # for each word
    output_boosts: np.ndarray
    chunk_boosts: np.ndarray  # input_boosts of windows.words
    input_decay: np.float32
    output_decay: np.float32


class Worker(NamedTuple):
    """All that one thread writes to."""

    inputs: np.ndarray  # the input matrix, as the layer has the output matrix
    layer: Layer
    windows: Windows
    input_rows: np.ndarray  # the row that this thread trains for each of windows.words
    look_ahead: int  # from a centre to the input row that is worth fetching now
    refining: Refining
    copied: int  # this thread has copies of so many of the first rows,
    copy_offset: int  # which lie so much further down in the same matrix


class Place(NamedTuple):
    """Where a step begins."""

    window: Any  # among the chunk's windows; np.int64, so that Numba sees one type
    slot: Any  # among the batch's, whose targets the layer holds
    rate: np.float32


@inline
def private_row(row: int, worker: Worker) -> int:
    return row + worker.copy_offset * (row < worker.copied)


@inline
def step_at(worker: Worker, place: Place, centre: np.int64, share: np.float32) -> Step:
    next_input = rows(worker.inputs, take(worker.input_rows, centre, (worker.look_ahead,)))
    return Step(place.slot, place.rate, share, next_input)


@inline
def swap_centre_and_last(worker: Worker, centre: np.int64, stop: np.int64) -> None:
    """This makes a window's context one unbroken stretch of rows. Doing it again undoes it."""
    ids, a, b = worker.input_rows, uint64(centre), uint64(stop - 1)
    ids[a], ids[b] = ids[b], ids[a]


@inline
def cbow_step(worker: Worker, place: Place, most: int) -> int:
    first, centre, stop = edges(worker.windows, place.window)
    layer, context = worker.layer, worker.input_rows[uint64(first) : uint64(stop - 1)]
    share = np.float32(1) / np.float32(len(context))
    swap_centre_and_last(worker, centre, stop)
    sum_rows(worker.inputs, context, layer.width, rows(layer.hidden, (0,)))  # h is `share` of this
    sgd_step(0, layer, step_at(worker, place, centre, share))
    add_to_rows(worker.inputs, context, layer.width, rows(layer.hidden_errors, (0,)))
    swap_centre_and_last(worker, centre, stop)
    return 1


@inline
def skipgram_step(worker: Worker, place: Place, most: int) -> int:
    """The context's input rows are the hidden vectors, as they stand."""
    first, centre, stop = edges(worker.windows, place.window)
    swap_centre_and_last(worker, centre, stop)
    inputs, size = worker.inputs, stop - first - 1
    hidden = Hidden(inputs, inputs, worker.input_rows, first, size, True)
    sgd_step_many(hidden, worker.layer, step_at(worker, place, centre, np.float32(1)))
    swap_centre_and_last(worker, centre, stop)
    return 1
