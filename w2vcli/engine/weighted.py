"""word2vec/refinements.py, fast: both models' steps with position weights and the rare boost."""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.engine.logistic import Group, Rows, own_rows, sgd_step, sgd_step_many, shrink
from w2vcli.engine.sampling import IdStream, edges
from w2vcli.engine.steps import Place, Refining, Worker, step_at
from w2vcli.jit import inline
from w2vcli.jit.simd import (
    LANES,
    add,
    broadcast,
    in_fours,
    in_pairs,
    load,
    load_band,
    rows,
    steps,
    store,
    take,
    whole,
)
from w2vcli.word2vec.refinements import LARGEST_POSITIONS, POSITION_RATE, WINDOWS_IN_A_STEP

# One window in this many adds to the gradient of the positions. More gain nothing, and fewer lose.
POSITION_SAMPLE = 4
_ALL = tuple(range(WINDOWS_IN_A_STEP))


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
def fill_band(refining: Refining, stream: IdStream) -> None:
    middle, band_middle = len(refining.positions) // 2, len(refining.band) // 2
    for offset in range(-stream.left, stream.right + 1):
        weights = rows(refining.positions, (middle + offset,))
        for d in steps(refining.band.shape[1], LANES):
            kept = load(weights, d) * np.float32(offset != 0)
            store(rows(refining.band, (band_middle + offset,)), d, kept)


@inline
def learns_from(worker: Worker, window: int) -> bool:
    return worker.refining.weight_count > 0 and window % POSITION_SAMPLE == 0


@inline
def add_position_update(js: Group, worker: Worker, context: Context, errors: Rows) -> None:
    """position_update += v * error, where an error is -rate times the loss's slope in p * v."""
    vectors, offsets = words_of(js, worker, context)
    position_update = rows(worker.refining.position_update, offsets)
    for d in steps(worker.layer.width, LANES):
        add(position_update, d, load(vectors, d) * load(errors, d))


@inline
def move_positions(refining: Refining, share_left: float) -> None:
    """Take the chunk's one step."""
    step = (
        POSITION_RATE
        * share_left
        / _root_mean_square(refining.position_update, refining.weight_count)
    )
    for k in range(len(refining.positions)):
        weights, position_update = (
            rows(refining.positions, (k,)),
            rows(refining.position_update, (k,)),
        )
        for d in steps(refining.positions.shape[1], LANES):
            add(weights, d, load(position_update, d) * step)
            store(position_update, d, 0.0)
    excess = _root_mean_square(refining.positions, refining.weight_count) / LARGEST_POSITIONS
    for k in range(len(refining.positions) if excess > 1 else 0):
        shrink(
            rows(refining.positions, (k,)), refining.positions.shape[1], np.float32(1 - 1 / excess)
        )


@inline
def _root_mean_square(matrix: np.ndarray, count: int) -> float:
    squares = 0.0
    for k in range(matrix.shape[0]):
        for d in range(matrix.shape[1]):
            squares += matrix[k, d] ** 2
    return np.sqrt(squares / count + 1e-30)


@inline
def weighted_cbow_step(worker: Worker, place: Place, most: int) -> int:
    """Neighbouring windows share most of their words, so they take one step together.

    With a row of H for each window, a row of V for each word, and P[b, j] the weight of word j's
    position in window b, the step is two matrix products in each dimension:

        H = P V        V += boost P^T E

    P is a band, as each window sees the same weights one place further on. So four rows of V and
    seven of weights give sixteen products, where a single window would get five.
    """
    windows, layer = worker.windows, worker.layer
    first, centre, _ = edges(windows, place.window)
    count = _neighbours(worker, place.window, min(most, worker.refining.together))
    _, _, stop = edges(windows, place.window + count - 1)
    totals, errors = rows(layer.hidden, _ALL), rows(layer.hidden_errors, _ALL)
    for d in steps(worker.layer.width, LANES):
        store(totals, d, 0.0)
        if count < WINDOWS_IN_A_STEP:  # a window that is missing has no error
            store(errors, d, 0.0)
    to_band = len(worker.refining.band) // 2 - centre  # from a place, for the first window
    _sum_context(first, stop, worker, to_band, totals)
    for b in steps(count, 1):
        own = Place(place.window + b, place.slot + b, place.rate)
        context = context_of(worker, own.window)
        share = np.float32(1) / np.float32(context.size)
        sgd_step(b, layer, step_at(worker, own, centre + b, share))
        if learns_from(worker, own.window):
            _learn_cbow_positions(0, context.size, worker, context, rows(layer.hidden_errors, (b,)))
    _scatter_gradient(first, stop, worker, to_band, errors)
    return count


@inline
def _neighbours(worker: Worker, window: int, most: int) -> int:
    """How many windows, from this one on, follow each other in a line."""
    centres, count = worker.windows.centre[window:], 1
    while count < most and centres[uint64(count)] == centres[0] + count:
        count += 1
    return count


@in_fours
def _sum_context(places: Group, worker: Worker, to_band: int, totals: Rows) -> None:
    """H += P V, for these rows of V. The output layer applies each window's 1/C."""
    vectors = rows(worker.inputs, take(worker.input_rows, 0, places))
    for d in steps(worker.layer.width, LANES):
        weights = load_band(worker.refining.band, places[0] + to_band, d, _ALL, places)
        add(totals, d, weights @ load(vectors, d))


@in_fours
def _scatter_gradient(places: Group, worker: Worker, to_band: int, errors: Rows) -> None:
    """V += boost P^T E"""
    vectors = rows(worker.inputs, take(worker.input_rows, 0, places))
    boosts = broadcast(whole(worker.refining.chunk_boosts), 0, places).T
    for d in steps(worker.layer.width, LANES):
        weights = load_band(worker.refining.band, places[0] + to_band, d, _ALL, places)
        add(vectors, d, (weights.T @ load(errors, d)) * boosts)


@in_pairs
def _learn_cbow_positions(js: Group, worker: Worker, context: Context, error: Rows) -> None:
    add_position_update(js, worker, context, error)


@inline
def weighted_skipgram_step(worker: Worker, place: Place, most: int) -> int:
    """Each context word gives a hidden vector p * v, and takes its own error."""
    layer, context = worker.layer, context_of(worker, place.window)
    _, centre, _ = edges(worker.windows, place.window)
    _weigh(0, context.size, worker, context)
    sgd_step_many(
        own_rows(layer, 0, context.size), layer, step_at(worker, place, centre, np.float32(1))
    )
    if learns_from(worker, place.window):
        _learn_skipgram_positions(0, context.size, worker, context)
    _pass_back(0, context.size, worker, context)
    return 1


@in_pairs
def _weigh(js: Group, worker: Worker, context: Context) -> None:
    vectors, offsets = words_of(js, worker, context)
    weights, hidden = rows(worker.refining.positions, offsets), rows(worker.layer.hidden, js)
    for d in steps(worker.layer.width, LANES):
        store(hidden, d, load(vectors, d) * load(weights, d))


@in_pairs
def _pass_back(js: Group, worker: Worker, context: Context) -> None:
    """v += boost * p * error"""
    vectors, offsets = words_of(js, worker, context)
    weights, errors = rows(worker.refining.positions, offsets), rows(worker.layer.hidden_errors, js)
    boosts = broadcast(whole(worker.refining.chunk_boosts), context.corner, offsets).T
    for d in steps(worker.layer.width, LANES):
        add(vectors, d, load(weights, d) * load(errors, d) * boosts)


@in_pairs
def _learn_skipgram_positions(js: Group, worker: Worker, context: Context) -> None:
    add_position_update(js, worker, context, rows(worker.layer.hidden_errors, js))
