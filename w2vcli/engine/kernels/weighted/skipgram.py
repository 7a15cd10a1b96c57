"""Weighted skip-gram. Each context word gives a hidden vector p * v, and takes its own error."""

import numpy as np

from w2vcli.engine.kernels.logistic import Group, descend_many, own_rows
from w2vcli.engine.kernels.weighted.positions import (
    Context,
    add_descent,
    context_of,
    learns_from,
    words_of,
)
from w2vcli.engine.kernels.windows import edges
from w2vcli.engine.kernels.worker import Place, Worker, turn_at
from w2vcli.jit import inline
from w2vcli.jit.simd import LANES, add, in_pairs, load, rows, spread, steps, store, whole


@inline
def step(worker: Worker, place: Place, most: int) -> int:
    layer, context = worker.layer, context_of(worker, place.window)
    _, centre, _ = edges(worker.windows, place.window)
    _weigh(0, context.size, worker, context)
    descend_many(
        own_rows(layer, 0, context.size), layer, turn_at(worker, place, centre, np.float32(1))
    )
    if learns_from(worker, place.window):
        _add_descent(0, context.size, worker, context)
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
    boosts = spread(whole(worker.refining.chunk_boosts), context.corner, offsets).T
    for d in steps(worker.layer.width, LANES):
        add(vectors, d, load(weights, d) * load(errors, d) * boosts)


@in_pairs
def _add_descent(js: Group, worker: Worker, context: Context) -> None:
    add_descent(js, worker, context, rows(worker.layer.hidden_errors, js))
