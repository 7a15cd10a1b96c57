"""word2vec/refinements.py, fast: position weights, the rare boost and weight decay."""

from typing import Any, NamedTuple

import numpy as np

from w2vcli.engine.kernels.logistic import Group, Hidden, Rows
from w2vcli.system.jit import inline
from w2vcli.system.simd import LANES, add, load, rows, spread, steps, store, take
from w2vcli.word2vec.refinements import LARGEST_POSITIONS, POSITION_RATE

# Only one window in this many adds to the gradient of the positions. More gain nothing.
POSITION_SAMPLE = 4


class Refining(NamedTuple):
    """One thread's view of the refinements. With `is_on` false, steps are the textbook's."""

    is_on: bool
    positions: np.ndarray  # (offsets, width); a single row of ones if there are none to learn
    descent: np.ndarray  # the same shape: minus this chunk's gradient of `positions`
    weight_count: int  # the numbers in `positions` that are learned, and not padding
    offset_rows: np.ndarray  # the row of `positions` for each place in a whole window
    input_boosts: np.ndarray  # for each word
    output_boosts: np.ndarray
    chunk_boosts: np.ndarray  # (words in a chunk, 1): input_boosts of windows.words
    input_decay: np.float32
    output_decay: np.float32


class Weighted(NamedTuple):
    """A context whose word j is weighted by positions[offset_rows[at + j]]."""

    words: Hidden
    how: Refining
    at: Any
    width: int


@inline
def weighted_vectors(js: Group, context: Weighted) -> tuple[Rows, Rows]:
    """The input rows of these words of the context, and the weights of their positions."""
    words, how = context.words, context.how
    offsets = take(how.offset_rows, context.at, js)
    return rows(words.source, take(words.ids, words.at, js)), rows(how.positions, offsets)


@inline
def add_descent(js: Group, context: Weighted, changes: Rows, share: np.float32) -> None:
    """descent += v * change, where a change is -rate times the slope in p * v."""
    vectors, _ = weighted_vectors(js, context)
    descent = rows(context.how.descent, take(context.how.offset_rows, context.at, js))
    for d in steps(context.width, LANES):
        add(descent, d, load(vectors, d) * (load(changes, d) * share))


@inline
def pass_back(js: Group, context: Weighted, changes: Rows, share: np.float32) -> None:
    """v += boost * p * change"""
    vectors, weights = weighted_vectors(js, context)
    boosts = spread(rows(context.how.chunk_boosts[context.words.at :], js), 0, (0,)) * share
    for d in steps(context.width, LANES):
        add(vectors, d, load(weights, d) * load(changes, d) * boosts)


@inline
def shrink(row: Rows, width: int, by: np.float32) -> None:
    for d in steps(width, LANES):
        store(row, d, load(row, d) * (np.float32(1) - by))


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
