"""word2vec/skipgram.py, fast. Each context word gives a hidden vector, and takes its own error."""

import numpy as np

from w2vcli.engine.kernels.logistic import Group, Hidden
from w2vcli.engine.kernels.refinements import Weighted, add_descent, pass_back, weighted_vectors
from w2vcli.system.jit import inline
from w2vcli.system.simd import LANES, in_pairs, load, rows, steps, store


@inline
def prepare(context: Weighted, room: Hidden) -> Hidden:
    """The hidden vectors: the input rows as they stand, or else weighted copies in `room`."""
    if not context.how.is_on:
        return context.words
    _weigh(0, context.words.size, context, room)
    return Hidden(room.source, room.sink, room.ids, np.int64(0), context.words.size)


@inline
def finish(context: Weighted, room: Hidden, learns_positions: bool) -> None:
    """Pass on the errors, unless the output layer has put them straight into the input rows."""
    if learns_positions:
        _add_descent(0, context.words.size, context, room)
    if context.how.is_on:
        _pass_back(0, context.words.size, context, room)


@in_pairs
def _weigh(js: Group, context: Weighted, room: Hidden) -> None:
    vectors, weights = weighted_vectors(js, context)
    for d in steps(context.width, LANES):
        store(rows(room.source, js), d, load(vectors, d) * load(weights, d))
        store(rows(room.sink, js), d, 0.0)


@in_pairs
def _add_descent(js: Group, context: Weighted, room: Hidden) -> None:
    add_descent(js, context, rows(room.sink, js), np.float32(1))


@in_pairs
def _pass_back(js: Group, context: Weighted, room: Hidden) -> None:
    pass_back(js, context, rows(room.sink, js), np.float32(1))
