"""Weighted CBOW. Neighbouring windows share most of their words, so they take one step together.

With a row of H for each window, a row of V for each word, and P[b, j] the weight of word j's
position in window b, the step is two matrix products in each dimension:

    H = P V        V += boost P^T E

P is a band, as each window sees the same weights one place further on. So four rows of V and
seven of weights give sixteen products, where a single window would get five.
"""

import numpy as np
from numpy import uint64

from w2vcli.engine.kernels.logistic import Group, Rows, descend_one
from w2vcli.engine.kernels.weighted.positions import Context, add_descent, context_of, learns_from
from w2vcli.engine.kernels.windows import edges
from w2vcli.engine.kernels.worker import Place, Worker, turn_at
from w2vcli.jit import inline
from w2vcli.jit.simd import (
    LANES,
    add,
    in_fours,
    in_pairs,
    load,
    load_band,
    rows,
    spread,
    steps,
    store,
    take,
    whole,
)
from w2vcli.word2vec.refinements import WINDOWS_IN_A_STEP

_ALL = tuple(range(WINDOWS_IN_A_STEP))


@inline
def step(worker: Worker, place: Place, most: int) -> int:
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
    _add_up(first, stop, worker, to_band, totals)
    for b in steps(count, 1):
        own = Place(place.window + b, place.slot + b, place.rate)
        context = context_of(worker, own.window)
        share = np.float32(1) / np.float32(context.size)
        descend_one(b, layer, turn_at(worker, own, centre + b, share))
        if learns_from(worker, own.window):
            _add_descent(0, context.size, worker, context, rows(layer.hidden_errors, (b,)))
    _share_out(first, stop, worker, to_band, errors)
    return count


@inline
def _neighbours(worker: Worker, window: int, most: int) -> int:
    """How many windows, from this one on, follow each other in a line."""
    centres, count = worker.windows.centre[window:], 1
    while count < most and centres[uint64(count)] == centres[0] + count:
        count += 1
    return count


@in_fours
def _add_up(places: Group, worker: Worker, to_band: int, totals: Rows) -> None:
    """H += P V, for these rows of V. The output layer applies each window's 1/C."""
    vectors = rows(worker.inputs, take(worker.input_rows, 0, places))
    for d in steps(worker.layer.width, LANES):
        weights = load_band(worker.refining.band, places[0] + to_band, d, _ALL, places)
        add(totals, d, weights @ load(vectors, d))


@in_fours
def _share_out(places: Group, worker: Worker, to_band: int, errors: Rows) -> None:
    """V += boost P^T E"""
    vectors = rows(worker.inputs, take(worker.input_rows, 0, places))
    boosts = spread(whole(worker.refining.chunk_boosts), 0, places).T
    for d in steps(worker.layer.width, LANES):
        weights = load_band(worker.refining.band, places[0] + to_band, d, _ALL, places)
        add(vectors, d, (weights.T @ load(errors, d)) * boosts)


@in_pairs
def _add_descent(js: Group, worker: Worker, context: Context, error: Rows) -> None:
    add_descent(js, worker, context, error)
