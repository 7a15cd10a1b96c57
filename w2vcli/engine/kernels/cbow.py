"""word2vec/cbow.py, fast."""

from typing import NamedTuple

import numpy as np

from w2vcli.engine.kernels.logistic import Group, Hidden, Layer, Rows, Turn, descend
from w2vcli.system.jit import inline
from w2vcli.system.simd import LANES, add, column_sums, in_fours, load, rows, steps, store, take


class Mean(NamedTuple):
    """Room for the one hidden vector."""

    vector: np.ndarray  # (1, width)
    error: np.ndarray  # (1, width): -rate * EH
    ids: np.ndarray  # [0], the row of those two


@inline
def step(context: Hidden, mean: Mean, layer: Layer, turn: Turn) -> int:
    """Train on one window. Returns how many predictions it made."""
    vector, error = rows(mean.vector, (0,)), rows(mean.error, (0,))
    for d in steps(layer.width, LANES):
        store(vector + error, d, 0.0)
    _add_context(0, context.size, context, layer.width, vector)
    descend(Hidden(mean.vector, mean.error, mean.ids, np.int64(0), np.int64(1)), layer, turn)
    _add_to_context(0, context.size, context, layer.width, error)
    return 1


@in_fours
def _add_context(js: Group, context: Hidden, width: int, mean: Rows) -> None:
    """h = (1/C) sum of v[context]"""
    words = rows(context.source, take(context.ids, context.at, js))
    for d in steps(width, LANES):
        add(mean, d, column_sums(load(words, d)) * _share(context))


@in_fours
def _add_to_context(js: Group, context: Hidden, width: int, error: Rows) -> None:
    """v[context] -= (rate / C) EH"""
    words = rows(context.sink, take(context.ids, context.at, js))
    for d in steps(width, LANES):
        add(words, d, load(error, d) * _share(context))


@inline
def _share(context: Hidden) -> np.float32:
    return np.float32(1) / np.float32(context.size)
