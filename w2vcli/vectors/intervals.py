"""Error bars on cosines, from runs that were each trained on a resample of the text.

An interval is the cosine, less and plus Student's t times its standard deviation among the runs.
"""

import functools
from collections.abc import Sequence

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import NO_LENGTH
from w2vcli.store.damage import damaged
from w2vcli.store.folder import Model
from w2vcli.vectors.lookup import Query

CONFIDENCE = 0.9
HOW_TO_RESAMPLE = "--runs 8 --resample"


def resampled_runs(model: Model) -> np.ndarray:
    if model.resampled is None:
        raise W2VError(f"an interval needs resampled runs: train with {HOW_TO_RESAMPLE}")
    return model.resampled


def interval_between(model: Model, first: Query, second: Query, cosine: float) -> list[float]:
    """The low and the high bound."""
    in_runs = np.vecdot(_directions(model, first), _directions(model, second))
    return _around(model, np.array(cosine), in_runs).tolist()


def intervals_of_neighbours(
    model: Model, queries: Sequence[Query], rows: np.ndarray, cosines: np.ndarray
) -> np.ndarray:
    """The low bounds and the high ones, as two tables with a line for each query."""
    in_runs = [
        np.matvec(_units(resampled_runs(model)[:, line]), _directions(model, query))
        for query, line in zip(queries, rows, strict=True)
    ]
    return _around(model, cosines, np.stack(in_runs, axis=1))


def _directions(model: Model, query: Query) -> np.ndarray:
    """The query's, in each run. Each run has a space of its own, but cosines need no other."""
    if query.signs is None:
        raise W2VError("an interval is for the model's own words, not for vectors or guesses")
    return _units(np.array(query.signs, np.float32) @ _units(resampled_runs(model)[:, query.rows]))


def _around(model: Model, cosines: np.ndarray, in_runs: np.ndarray) -> np.ndarray:
    if not np.isfinite(in_runs).all():
        raise damaged(model.path, "resampled.npy has a value that is not finite")
    margins = student_t(len(in_runs) - 1) * in_runs.std(axis=0, ddof=1)
    return np.clip([cosines - margins, cosines + margins], -1, 1)


@functools.cache
def student_t(freedom: int) -> float:
    """The bound within which t lies with CONFIDENCE. Its arctangent has the density cos^(f - 1)."""
    angles = (np.arange(10_000) + 0.5) * np.pi / 20_000
    mass = np.cumsum(np.cos(angles) ** (freedom - 1))
    return float(freedom**0.5 * np.tan(np.interp(CONFIDENCE * mass[-1], mass, angles)))


def _units(vectors: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # reported later, as damage
        return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), NO_LENGTH)
