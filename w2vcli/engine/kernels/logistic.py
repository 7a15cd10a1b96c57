"""word2vec/loss.py, fast: the output layer of both fast losses, a few logistic regressions.

With hidden vectors h, output rows v' and labels t, one step is three small matrix products:

    e = sigmoid(h v'^T) - t        EH = e v'        v' -= rate e^T h

They run on two hidden vectors and TILE output rows at a time, which fills the registers. Each
product is finished before the next begins, so all see the values from before the step, and the
updates to a row that occurs twice add up.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.system import simd
from w2vcli.system.jit import inline
from w2vcli.system.simd import (
    LANES,
    add,
    in_fours,
    in_pairs,
    load,
    rows,
    spread,
    steps,
    store,
    take,
)

TILE = 6
LOOK_AHEAD = 2  # windows between asking for a row and using it
WHOLE_TILE = tuple(range(TILE))
_FIRST_HALF, _SECOND_HALF = WHOLE_TILE[:3], WHOLE_TILE[3:]
Group = tuple[int, ...]  # indices that are handled together
Rows = Any  # simd's types exist only inside kernels
Block = Any


class Targets(NamedTuple):
    """Some windows' output rows, in tiles. Window i has first_tile[i] to first_tile[i + 1]."""

    rows: np.ndarray  # (tiles * TILE,)
    signs: np.ndarray  # (tiles, LANES): +1 for label 1, -1 for label 0, 0 for a row that is filler
    boosts: np.ndarray  # the same shape: each row's rate, as a multiple of the rate
    first_tile: np.ndarray


class Layer(NamedTuple):
    """The output matrix, and one thread's working space."""

    outputs: np.ndarray
    width: int  # the columns in use, a multiple of LANES
    targets: Targets
    rows_repeat: bool  # whether a window can have the same output row twice
    hidden: np.ndarray  # (most hidden vectors, width): h as it was before the step
    errors: np.ndarray  # (most hidden vectors, most tiles * LANES): the scores, then -rate * e
    boosted: np.ndarray  # the same shape: -rate * e * boost, for the update of v'
    loss: np.ndarray  # (1, LANES): a running sum


class Hidden(NamedTuple):
    """Hidden vector j is source[ids[at + j]], and its -rate * EH goes to that row of sink."""

    source: np.ndarray
    sink: np.ndarray
    ids: np.ndarray
    at: Any  # np.int64, so that Numba sees one type
    size: Any


class Turn(NamedTuple):
    """What one window's step needs, apart from its context."""

    window: int  # its place among the layer's targets
    rate: np.float32
    next_input: Rows  # an input row that is worth fetching meanwhile


@inline
def descend(hidden: Hidden, layer: Layer, turn: Turn) -> None:
    """One step of gradient descent for one window."""
    window, rate, next_input = turn
    first = layer.targets.first_tile[uint64(window)]
    tiles = layer.targets.first_tile[uint64(window + 1)] - first
    # Forward: the scores and their errors.
    for t in steps(tiles, 1):
        _score(0, hidden.size, hidden, layer, _tile(layer, first + t), t * LANES)
        _find_errors(0, hidden.size, layer, first + t, t * LANES, rate)
    # Backward. One pass over a tile can find EH and update v', but only for a single h, and only
    # if no later tile needs the old value of one of its rows. The other tiles take two passes.
    two_pass_tiles = tiles if hidden.size > 1 else (tiles - 1) * layer.rows_repeat
    for t in steps(tiles, 1):
        outputs, column = _tile(layer, first + t), t * LANES
        upcoming = _tile(layer, first + t + LOOK_AHEAD * tiles) + next_input
        if t < two_pass_tiles:
            _update_hidden(0, hidden.size, hidden, layer, outputs, column, upcoming)
        else:
            _update_both(hidden, layer, outputs, column, upcoming)
    for t in range(two_pass_tiles):
        _update_outputs(0, hidden.size, layer, _tile(layer, first + t), t * LANES)


@inline
def _tile(layer: Layer, tile: int) -> Rows:
    return rows(layer.outputs, take(layer.targets.rows, tile * TILE, WHOLE_TILE))


@in_pairs
def _score(js: Group, hidden: Hidden, layer: Layer, outputs: Rows, column: int) -> None:
    """u = h v'^T. It also saves h, as the update of v' needs its value from before the step."""
    source, saved = rows(hidden.source, take(hidden.ids, hidden.at, js)), rows(layer.hidden, js)
    sums = simd.zeros(outputs, source)
    for d in steps(layer.width, LANES):
        h = load(source, d)
        sums = sums + load(outputs, d) @ h.T
        store(saved, d, h)
    store(rows(layer.errors, js), column, simd.lane_sums(sums.T))


@in_pairs
def _find_errors(js: Group, layer: Layer, tile: int, column: int, rate: np.float32) -> None:
    """Replace u by -rate * e, and add up the loss.

    With z = sign * u, the loss is log(1 + exp(-z)) and -e is sign * sigmoid(-z).
    """
    errors, signs = rows(layer.errors, js), load(rows(layer.targets.signs, (tile,)), 0)
    z = load(errors, column) * signs
    small = exp_of_minus(simd.absolute(z))
    found = simd.if_negative(z, 1.0, small) * (signs * rate) / (small + 1.0)
    store(errors, column, found)
    store(rows(layer.boosted, js), column, found * load(rows(layer.targets.boosts, (tile,)), 0))
    losses = simd.column_sums(_log1p(small) - simd.if_negative(z, z, 0.0))
    add(rows(layer.loss, (0,)), 0, losses * simd.absolute(signs))


@in_pairs
def _update_hidden(
    js: Group, hidden: Hidden, layer: Layer, outputs: Rows, column: int, upcoming: Rows
) -> None:
    """sink -= rate e v'. Fetching upcoming rows in here hides the wait behind arithmetic."""
    sink = rows(hidden.sink, take(hidden.ids, hidden.at, js))
    errors = spread(rows(layer.errors, js), column, WHOLE_TILE)
    if js[0] == 0:
        for d in steps(layer.width, LANES):
            add(sink, d, errors @ load(outputs, d))
            simd.prefetch(upcoming, d)
    else:
        for d in steps(layer.width, LANES):
            add(sink, d, errors @ load(outputs, d))


@in_fours
def _update_outputs(js: Group, layer: Layer, outputs: Rows, column: int) -> None:
    """v' -= rate e^T h. The time goes on storing v', so each store carries as many h as it can.

    The errors of four h and a whole tile would not fit in the registers, so they take it in halves.
    """
    if len(js) == 4:
        _add_outer(js, layer, outputs[:3], column, _FIRST_HALF)
        _add_outer(js, layer, outputs[3:], column, _SECOND_HALF)
    else:
        _add_outer(js, layer, outputs, column, WHOLE_TILE)


@inline
def _add_outer(js: Group, layer: Layer, outputs: Rows, column: int, part: Group) -> None:
    errors, saved = spread(rows(layer.boosted, js), column, part), rows(layer.hidden, js)
    for d in steps(layer.width, LANES):
        add(outputs, d, errors.T @ load(saved, d))


@inline
def _update_both(hidden: Hidden, layer: Layer, outputs: Rows, column: int, upcoming: Rows) -> None:
    """A single h leaves enough registers for both updates, so its rows are passed over once."""
    sink, saved = rows(hidden.sink, take(hidden.ids, hidden.at, (0,))), rows(layer.hidden, (0,))
    errors = spread(rows(layer.errors, (0,)), column, WHOLE_TILE)
    boosted = spread(rows(layer.boosted, (0,)), column, WHOLE_TILE)
    for d in steps(layer.width, LANES):
        add(sink, d, errors @ load(outputs, d))
        add(outputs, d, boosted.T @ load(saved, d))
        simd.prefetch(upcoming, d)


@inline
def exp_of_minus(x: Block) -> Block:
    """exp(-x) for x >= 0 to within 1e-5: Taylor's series for exp(-x / 16), squared 4 times."""
    t = simd.maximum(x * (-1 / 16), -1.25)
    y = (t + 1.0) + (t * t) * ((t * (1 / 6) + 0.5) + (t * t) * (1 / 24))
    y = y * y
    y = y * y
    y = y * y
    return y * y


@inline
def _log1p(x: Block) -> Block:
    """log(1 + x) for 0 <= x <= 1 to within 2e-5, by a fitted polynomial."""
    return x * (0.9994943 + x * (-0.4918997 + x * (0.2894512 + x * (-0.1360380 + x * 0.0321495))))
