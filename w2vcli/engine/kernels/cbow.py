"""word2vec/cbow.py, fast."""

import numpy as np

from w2vcli.engine.kernels.logistic import Group, Hidden, Rows
from w2vcli.engine.kernels.refinements import Weighted, add_descent, pass_back, weighted_vectors
from w2vcli.system.jit import inline
from w2vcli.system.simd import LANES, add, column_sums, in_fours, in_pairs, load, rows, steps, store


@inline
def prepare(context: Weighted, room: Hidden) -> Hidden:
    """Put the one hidden vector in `room`, with no error yet."""
    mean, error = rows(room.source, (0,)), rows(room.sink, (0,))
    for d in steps(context.width, LANES):
        store(mean + error, d, 0.0)
    _add_context(0, context.words.size, context, mean)
    return Hidden(room.source, room.sink, room.ids, np.int64(0), np.int64(1))


@inline
def finish(context: Weighted, room: Hidden, learns_positions: bool) -> None:
    """Share out the error that the output layer has left in `room`."""
    error = rows(room.sink, (0,))
    if learns_positions:
        _add_descent(0, context.words.size, context, error)
    _add_to_context(0, context.words.size, context, error)


@in_fours
def _add_context(js: Group, context: Weighted, mean: Rows) -> None:
    """h = (1/C) sum of v[context]"""
    vectors, weights = weighted_vectors(js, context)
    if context.how.is_on:
        for d in steps(context.width, LANES):
            add(mean, d, load(vectors, d).T @ load(weights, d) * _share(context))
    else:
        for d in steps(context.width, LANES):
            add(mean, d, column_sums(load(vectors, d)) * _share(context))


@in_fours
def _add_to_context(js: Group, context: Weighted, error: Rows) -> None:
    """v[context] -= (rate / C) EH"""
    if context.how.is_on:
        pass_back(js, context, error, _share(context))
    else:
        vectors, _ = weighted_vectors(js, context)
        for d in steps(context.width, LANES):
            add(vectors, d, load(error, d) * _share(context))


@in_pairs
def _add_descent(js: Group, context: Weighted, error: Rows) -> None:
    add_descent(js, context, error, _share(context))


@inline
def _share(context: Weighted) -> np.float32:
    return np.float32(1) / np.float32(context.words.size)
