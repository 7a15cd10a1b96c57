"""What a thread works on, and what both models' steps take from it."""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.engine.kernels.copies.hot_rows import HotRows
from w2vcli.engine.kernels.logistic import Layer, Turn
from w2vcli.engine.kernels.windows import Windows
from w2vcli.jit import inline
from w2vcli.jit.simd import rows, take


class Refining(NamedTuple):
    """One thread's view of word2vec/refinements.py."""

    positions: np.ndarray  # (2 * window + 1, width); all ones if they are not learned
    band: np.ndarray  # a copy of those within reach, between rows of zeros
    descent: np.ndarray  # like `positions`: minus this chunk's gradient of them
    weight_count: int  # the numbers in `positions` that are learned, and not padding
    around_centre: np.ndarray  # the rows of `positions`, but for the middle one
    together: int  # how many windows weighted CBOW may take in a step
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
    hot: HotRows


class Place(NamedTuple):
    """Where a step begins."""

    window: Any  # among the chunk's windows; np.int64, so that Numba sees one type
    slot: Any  # among the batch's, whose targets the layer holds
    rate: np.float32


@inline
def turn_at(worker: Worker, place: Place, centre: np.int64, share: np.float32) -> Turn:
    next_input = rows(worker.inputs, take(worker.input_rows, centre, (worker.look_ahead,)))
    return Turn(place.slot, place.rate, share, next_input)


@inline
def swap_centre_and_last(worker: Worker, centre: np.int64, stop: np.int64) -> None:
    """This makes a window's context one unbroken stretch of rows. Doing it again undoes it."""
    ids, a, b = worker.input_rows, uint64(centre), uint64(stop - 1)
    ids[a], ids[b] = ids[b], ids[a]
