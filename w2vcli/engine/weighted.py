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
    add_to_rows,
    broadcast,
    column_sums,
    in_fours,
    in_pairs,
    load,
    load_band,
    rows,
    steps,
    store,
    sum_rows,
    take,
    whole,
)
from w2vcli.word2vec.refinements import LARGEST_POSITIONS, NEAR, POSITION_RATE, WINDOWS_IN_A_STEP

# One window in this many adds to the gradient of the positions. More gain nothing, and fewer lose.
POSITION_SAMPLE = 4
_ALL = tuple(range(WINDOWS_IN_A_STEP))


class Context(NamedTuple):
    """Word j has the weights of row k = around_centre[start + j], and the place corner + k."""

    corner: Any
    start: Any
    size: Any


class Span(NamedTuple):
    """The places of the words in a step of CBOW. Those outside the band are pooled."""

    first: Any
    band_first: Any
    band_stop: Any
    stop: Any


@inline
def context_of(worker: Worker, first: Any, centre: Any, stop: Any) -> Context:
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
    positions, update = refining.positions, refining.position_update
    if refining.pools_far_words:
        _tie_far_places(update)
    step = POSITION_RATE * share_left / _root_mean_square(update, refining.weight_count)
    for k in range(len(positions)):
        for d in steps(positions.shape[1], LANES):
            add(rows(positions, (k,)), d, load(rows(update, (k,)), d) * step)
            store(rows(update, (k,)), d, 0.0)
    excess = _root_mean_square(positions, refining.weight_count) / LARGEST_POSITIONS
    for k in range(len(positions) if excess > 1 else 0):
        shrink(rows(positions, (k,)), positions.shape[1], np.float32(1 - 1 / excess))


@inline
def _tie_far_places(positions: np.ndarray) -> None:
    far = len(positions) // 2 - NEAR
    for start in (0, len(positions) - far):
        for d in range(positions.shape[1]):
            total = 0.0
            for k in range(start, start + far):
                total += positions[k, d]
            positions[start : start + far, d] = total / far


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
    seven of weights give sixteen products, where a single window would get five. Pooled far words
    are left out of the band: they are only added up, and weighed once for all the windows.
    """
    windows, layer, refining = worker.windows, worker.layer, worker.refining
    count = _neighbours(worker, place.window, min(most, refining.together))
    first, centre, first_stop = edges(windows, place.window)
    last_first, _, stop = edges(windows, place.window + count - 1)
    span = Span(first, first, stop, stop)
    if refining.pools_far_words:
        near = max(last_first, centre - NEAR), min(first_stop, centre + count + NEAR)
        span = Span(last_first, near[0], near[1], first_stop)
    has_far_words = span.first < span.band_first or span.band_stop < span.stop

    totals, errors = rows(layer.hidden, _ALL), rows(layer.hidden_errors, _ALL)
    if count < WINDOWS_IN_A_STEP:  # a window that is missing has no error
        _clear(errors, layer.width)
    if has_far_words:
        _sum_far_words(span, worker, totals)
    else:
        _clear(totals, layer.width)
    to_band = len(refining.band) // 2 - centre  # from a place, for the first window
    _sum_context(span.band_first, span.band_stop, worker, to_band, totals)

    for b in steps(count, 1):
        own = Place(place.window + b, place.slot + b, place.rate)
        own_first, _, own_stop = edges(windows, own.window)
        size = min(own_stop, span.stop) - max(own_first, span.first) - 1
        sgd_step(b, layer, step_at(worker, own, centre + b, np.float32(1) / np.float32(size)))
        if learns_from(worker, own.window):
            error = rows(layer.hidden_errors, (b,))
            in_band = max(own_first, span.band_first), min(own_stop, span.band_stop)
            context = context_of(worker, in_band[0], centre + b, in_band[1])
            _learn_cbow_positions(0, context.size, worker, context, error)
            if has_far_words:
                _learn_far_positions(worker, error)

    _scatter_gradient(span.band_first, span.band_stop, worker, to_band, errors)
    if has_far_words:
        _update_far_words(span, worker, errors)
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
def _sum_far_words(span: Span, worker: Worker, totals: Rows) -> None:
    """Leave each side's sum in refining.far, and set H to the weighted sum of the two."""
    sides, width = rows(worker.refining.far, (0, 1)), worker.layer.width
    for side in steps(2, 1):
        first, stop = _far_places(span, side)
        total = rows(worker.refining.far, (side,))
        if first < stop:
            sum_rows(worker.inputs, worker.input_rows[first:stop], width, total)
        else:
            _clear(total, width)
    for d in steps(width, LANES):
        store(totals, d, load(_outermost(worker.refining.positions), d).T @ load(sides, d))


@inline
def _learn_far_positions(worker: Worker, error: Rows) -> None:
    """All of a side's update goes to its outermost place, until `_tie_far_places` shares it out."""
    sides, update = rows(worker.refining.far, (0, 1)), _outermost(worker.refining.position_update)
    for d in steps(worker.layer.width, LANES):
        add(update, d, load(sides, d) * load(error, d))


@inline
def _update_far_words(span: Span, worker: Worker, errors: Rows) -> None:
    refining, width = worker.refining, worker.layer.width
    for d in steps(width, LANES):
        updates = load(_outermost(refining.positions), d) * column_sums(load(errors, d))
        store(rows(refining.far, (0, 1)), d, updates)
    for side in steps(2, 1):
        first, stop = _far_places(span, side)
        if first < stop:
            words, boosts = worker.input_rows[first:stop], refining.chunk_boosts[first:stop]
            add_to_rows(worker.inputs, words, width, rows(refining.far, (side,)), boosts)


@inline
def _far_places(span: Span, side: int) -> tuple[np.uint64, np.uint64]:
    if side:
        return uint64(span.band_stop), uint64(span.stop)
    return uint64(span.first), uint64(span.band_first)


@inline
def _outermost(positions: np.ndarray) -> Rows:
    return rows(positions, (np.int64(0), len(positions) - 1))


@inline
def _clear(some: Rows, width: int) -> None:
    for d in steps(width, LANES):
        store(some, d, 0.0)


@inline
def weighted_skipgram_step(worker: Worker, place: Place, most: int) -> int:
    """Each context word gives a hidden vector p * v, and takes its own error."""
    first, centre, stop = edges(worker.windows, place.window)
    layer, context = worker.layer, context_of(worker, first, centre, stop)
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
