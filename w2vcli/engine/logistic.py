"""word2vec/loss.py, fast: the output layer of both fast losses, a few logistic regressions.

With hidden vectors h, output rows v' and labels t, one step is three small matrix products:

    e = sigmoid(h v'^T) - t        EH = e v'        v' -= rate e^T h

They run on two hidden vectors and TILE output rows at a time, which fills the registers. All three
see the values from before the step.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.engine.memory import aligned_ones, aligned_zeros
from w2vcli.jit import inline, simd
from w2vcli.jit.simd import (
    LANES,
    add,
    broadcast,
    in_fours,
    in_pairs,
    load,
    rows,
    steps,
    store,
    take,
    whole,
)

TILE = 6
BATCH = 128  # windows whose output rows are chosen together
RECENT = 2048  # slots in Targets.recent
LOOK_AHEAD = 3  # windows between asking for a row and using it
WHOLE_TILE = tuple(range(TILE))
_FIRST_HALF, _SECOND_HALF = WHOLE_TILE[:3], WHOLE_TILE[3:]
Group = tuple[int, ...]  # indices that are handled together
Rows = Any  # simd's types exist only inside kernels
Block = Any


class Targets(NamedTuple):
    """Some windows' output rows, in tiles. Window i has first_tile[i] to first_tile[i + 1]."""

    rows: np.ndarray
    signs: np.ndarray  # 1 for label 1, -n for label 0 n times, and 0 for filler
    boosts: np.ndarray  # each row's rate, as a multiple of the rate
    first_tile: np.ndarray
    drawn: np.ndarray  # the windows' noise words
    recent: np.ndarray  # the last window with a row of each remainder, to find repeated draws

    @classmethod
    def room_for(cls, tiles: int) -> Targets:
        """With this many tiles in a window. Fetches and loads may reach past the last of them."""
        size = (BATCH + LOOK_AHEAD) * tiles * TILE
        return cls(
            rows=aligned_zeros(size, dtype=np.int32),
            signs=aligned_zeros(size),
            boosts=aligned_ones(size),
            first_tile=aligned_zeros(BATCH + 1, dtype=np.int64),
            drawn=aligned_zeros(size, dtype=np.int32),
            recent=aligned_zeros(RECENT, dtype=np.uint16),
        )


class Layer(NamedTuple):
    """The output matrix, and one thread's working space."""

    outputs: np.ndarray
    width: int  # the columns in use, a multiple of LANES
    targets: Targets
    hidden: np.ndarray  # (most hidden vectors, width): h as it was before the step
    hidden_errors: np.ndarray  # the same shape: -rate * EH
    in_order: np.ndarray  # 0, 1, 2...
    errors: np.ndarray  # (most hidden vectors, most tiles * LANES): the scores, then -rate * e
    boosted: np.ndarray  # the same shape: -rate * e * boost, for the update of v'
    loss: np.ndarray  # (1, LANES): a running sum

    @classmethod
    def of(cls, outputs: np.ndarray, width: int, most_hidden: int, most_targets: int) -> Layer:
        tiles = -(-most_targets // TILE)
        return cls(
            outputs,
            width,
            Targets.room_for(tiles),
            hidden=aligned_zeros(most_hidden, width),
            hidden_errors=aligned_zeros(most_hidden, width),
            in_order=np.arange(most_hidden, dtype=np.int32),
            errors=aligned_zeros(most_hidden, tiles * LANES),
            boosted=aligned_zeros(most_hidden, tiles * LANES),
            loss=aligned_zeros(1, LANES),
        )


class Hidden(NamedTuple):
    """Hidden vector j is source[ids[at + j]], and its -rate * EH goes to that row of sink."""

    source: np.ndarray
    sink: np.ndarray
    ids: np.ndarray
    at: Any  # np.int64, so that Numba sees one type
    size: Any
    in_place: bool  # the sink is the source, so the error is added to h itself


@inline
def own_rows(layer: Layer, first: int, size: int) -> Hidden:
    """Hidden vectors that are rows of layer.hidden. Their errors go to layer.hidden_errors."""
    at, count = np.int64(first), np.int64(size)
    return Hidden(layer.hidden, layer.hidden_errors, layer.in_order, at, count, False)


class Step(NamedTuple):
    """What one window's step needs, apart from its context."""

    slot: int  # its place among the layer's targets
    rate: np.float32
    share: np.float32  # h is this much of its source, and the sink gets this much of EH
    next_input: Rows  # an input row that is worth fetching meanwhile


@inline
def sgd_step(row: int, layer: Layer, step: Step) -> None:
    """CBOW's step, for h = layer.hidden[row]. A single h leaves enough registers for both updates,
    so the output rows are passed over once. For that, each must count only once in the window."""
    first, tiles = _find_all_errors(own_rows(layer, row, 1), layer, step)
    h, sink = rows(layer.hidden, (row,)), rows(layer.hidden_errors, (row,))
    for t in steps(tiles, 1):
        outputs, upcoming = _tile(layer, first + t), _upcoming(layer, first + t, tiles, step)
        errors = broadcast(rows(layer.errors, (0,)), t * LANES, WHOLE_TILE)
        boosted = broadcast(rows(layer.boosted, (0,)), t * LANES, WHOLE_TILE)
        for d in steps(layer.width, LANES):
            total = simd.weigh_and_add(outputs, d, load(sink, d), errors, boosted, load(h, d))
            store(sink, d, total)
            simd.prefetch_to_write(upcoming, d)


@inline
def sgd_step_many(hidden: Hidden, layer: Layer, step: Step) -> None:
    """Skip-gram's step: all of EH first, and then the update of v'."""
    first, tiles = _find_all_errors(hidden, layer, step)
    for t in steps(tiles, 1):
        outputs, upcoming = _tile(layer, first + t), _upcoming(layer, first + t, tiles, step)
        _update_hidden(0, hidden.size, hidden, layer, outputs, t * LANES, upcoming)
    for t in steps(tiles, 1):
        _update_outputs(0, hidden.size, layer, _tile(layer, first + t), t * LANES)


@inline
def _find_all_errors(hidden: Hidden, layer: Layer, step: Step) -> tuple[int, int]:
    """Returns the window's first tile, and how many it has."""
    first = layer.targets.first_tile[uint64(step.slot)]
    tiles = layer.targets.first_tile[uint64(step.slot + 1)] - first
    for t in steps(tiles, 1):
        _score(0, hidden.size, hidden, layer, _tile(layer, first + t), t * LANES)
        _find_errors(0, hidden.size, layer, first + t, t * LANES, step)
    return first, tiles


@inline
def _upcoming(layer: Layer, tile: int, tiles: int, step: Step) -> Rows:
    """Rows to fetch during this tile's arithmetic, which hides the wait for them."""
    return _tile(layer, tile + LOOK_AHEAD * tiles) + step.next_input


@inline
def _tile(layer: Layer, tile: int) -> Rows:
    return rows(layer.outputs, take(layer.targets.rows, tile * TILE, WHOLE_TILE))


@in_pairs
def _score(js: Group, hidden: Hidden, layer: Layer, outputs: Rows, column: int) -> None:
    """u = h v'^T. Meanwhile it saves an h that is about to change, or else clears its error."""
    ids = take(hidden.ids, hidden.at, js)
    source = rows(hidden.source, ids)
    sums = simd.zeros(outputs, source)
    for d in steps(layer.width, LANES):
        h = load(source, d)
        sums = sums + load(outputs, d) @ h.T
        if hidden.in_place:
            store(rows(layer.hidden, js), d, h)
        else:
            store(rows(hidden.sink, ids), d, 0.0)
    store(rows(layer.errors, js), column, simd.lane_sums(sums.T))


@in_pairs
def _find_errors(js: Group, layer: Layer, tile: int, column: int, step: Step) -> None:
    """Replace u by -rate * e, and add up the loss.

    With z = u for label 1 and -u for label 0, the loss is log(1 + exp(-z)), and |e| is sigmoid(-z).
    """
    errors, signs = rows(layer.errors, js), load(whole(layer.targets.signs), tile * TILE)
    z = load(errors, column) * simd.if_negative(signs, -step.share, step.share)
    small = exp_of_minus(simd.absolute(z))
    found = simd.if_negative(z, 1.0, small) * (signs * (step.rate * step.share)) / (small + 1.0)
    store(errors, column, found)
    store(rows(layer.boosted, js), column, found * load(whole(layer.targets.boosts), tile * TILE))
    losses = simd.column_sums(_log1p(small) - simd.if_negative(z, z, 0.0))
    add(rows(layer.loss, (0,)), 0, losses * simd.absolute(signs))


@in_pairs
def _update_hidden(
    js: Group, hidden: Hidden, layer: Layer, outputs: Rows, column: int, upcoming: Rows
) -> None:
    """sink -= rate e v'"""
    sink = rows(hidden.sink, take(hidden.ids, hidden.at, js))
    errors = broadcast(rows(layer.errors, js), column, WHOLE_TILE)
    if js[0] == 0:
        for d in steps(layer.width, LANES):
            add(sink, d, errors @ load(outputs, d))
            simd.prefetch_to_write(upcoming, d)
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
    errors, h = broadcast(rows(layer.boosted, js), column, part), rows(layer.hidden, js)
    for d in steps(layer.width, LANES):
        add(outputs, d, errors.T @ load(h, d))


@inline
def shrink(row: Rows, width: int, by: np.float32) -> None:
    for d in steps(width, LANES):
        add(row, d, load(row, d) * -by)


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
