"""How the position weights are looked up and learned."""

from typing import Any, NamedTuple

import numpy as np

from w2vcli.engine.kernels.logistic import Group, Rows, shrink
from w2vcli.engine.kernels.windows import IdStream, edges
from w2vcli.engine.kernels.worker import Refining, Worker
from w2vcli.jit import inline
from w2vcli.jit.simd import LANES, add, load, rows, steps, store, take
from w2vcli.word2vec.refinements import LARGEST_POSITIONS, POSITION_RATE

# One window in this many adds to the gradient of the positions. More gain nothing, and fewer lose.
POSITION_SAMPLE = 4


class Context(NamedTuple):
    """Word j has the weights of row k = around_centre[start + j], and the place corner + k."""

    corner: Any
    start: Any
    size: Any


@inline
def context_of(worker: Worker, window: int) -> Context:
    first, centre, stop = edges(worker.windows, window)
    corner = centre - len(worker.refining.positions) // 2
    return Context(corner, first - corner, stop - first - 1)


@inline
def words_of(js: Group, worker: Worker, context: Context) -> tuple[Rows, Group]:
    """The input rows of these words of the context, and their rows among the positions."""
    offsets = take(worker.refining.around_centre, context.start, js)
    return rows(worker.inputs, take(worker.input_rows, context.corner, offsets)), offsets


@inline
def fill_band(how: Refining, stream: IdStream) -> None:
    middle, band_middle = len(how.positions) // 2, len(how.band) // 2
    for offset in range(-stream.left, stream.right + 1):
        weights = rows(how.positions, (middle + offset,))
        for d in steps(how.band.shape[1], LANES):
            kept = load(weights, d) * np.float32(offset != 0)
            store(rows(how.band, (band_middle + offset,)), d, kept)


@inline
def learns_from(worker: Worker, window: int) -> bool:
    return worker.refining.weight_count > 0 and window % POSITION_SAMPLE == 0


@inline
def add_descent(js: Group, worker: Worker, context: Context, errors: Rows) -> None:
    """descent += v * error, where an error is -rate times the loss's slope in p * v."""
    vectors, offsets = words_of(js, worker, context)
    descent = rows(worker.refining.descent, offsets)
    for d in steps(worker.layer.width, LANES):
        add(descent, d, load(vectors, d) * load(errors, d))


@inline
def move_positions(how: Refining, share_left: float) -> None:
    """Take the chunk's one step. Threads race here, which at worst loses a part of a step."""
    step = POSITION_RATE * share_left / _root_mean_square(how.descent, how.weight_count)
    for k in range(len(how.positions)):
        weights, descent = rows(how.positions, (k,)), rows(how.descent, (k,))
        for d in steps(how.positions.shape[1], LANES):
            add(weights, d, load(descent, d) * step)
            store(descent, d, 0.0)
    excess = _root_mean_square(how.positions, how.weight_count) / LARGEST_POSITIONS
    for k in range(len(how.positions) if excess > 1 else 0):
        shrink(rows(how.positions, (k,)), how.positions.shape[1], np.float32(1 - 1 / excess))


@inline
def _root_mean_square(matrix: np.ndarray, count: int) -> float:
    squares = 0.0
    for k in range(matrix.shape[0]):
        for d in range(matrix.shape[1]):
            squares += matrix[k, d] ** 2
    return np.sqrt(squares / count + 1e-30)
