"""The two models: how a window's context words become hidden vectors, and take their error back.

In skip-gram each context word's input vector is a hidden vector as it stands, so there is nothing
to do. CBOW has one hidden vector, the mean of them all.
"""

import numpy as np

from w2vcli.system.jit import inline
from w2vcli.system.simd import LANES, add, column_sums, in_fours, load, rows, steps, store, take
from w2vcli.training.logistic import Group, Hidden, Rows


@inline
def cbow_average(context: Hidden, width: int, mean: np.ndarray, error: np.ndarray) -> None:
    """h = (1/C) sum of v[context]. Also clears the row that collects h's error."""
    for d in steps(width, LANES):
        store(rows(mean, (0,)) + rows(error, (0,)), d, 0.0)
    _add_context(0, context.size, context, width, rows(mean, (0,)))


@inline
def cbow_share_error(context: Hidden, width: int, error: np.ndarray) -> None:
    """v[context] -= (rate / C) EH, for each context word."""
    _add_to_context(0, context.size, context, width, rows(error, (0,)))


@in_fours
def _add_context(js: Group, context: Hidden, width: int, mean: Rows) -> None:
    words = rows(context.source, take(context.ids, context.at, js))
    for d in steps(width, LANES):
        add(mean, d, column_sums(load(words, d)) * _share(context))


@in_fours
def _add_to_context(js: Group, context: Hidden, width: int, error: Rows) -> None:
    words = rows(context.sink, take(context.ids, context.at, js))
    for d in steps(width, LANES):
        add(words, d, load(error, d) * _share(context))


@inline
def _share(context: Hidden) -> np.float32:
    return np.float32(1) / np.float32(context.size)
