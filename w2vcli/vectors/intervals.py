"""Error bars on cosines, from runs that were each trained on a resample of the text."""

from collections.abc import Sequence

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import NO_LENGTH
from w2vcli.store.damage import damaged
from w2vcli.store.folder import Model
from w2vcli.vectors.search import Answers, Query

CONFIDENCE = 0.9
HOW_TO_RESAMPLE = "--runs 8 --resample"


class Intervals:
    """A cosine, less and plus Student's t times its standard deviation among the runs."""

    def __init__(self, model: Model) -> None:
        if model.resampled is None or len(model.resampled) < 2:
            raise W2VError(f"an interval needs resampled runs: train with {HOW_TO_RESAMPLE}")
        self._path, self._runs = model.path, model.resampled
        self._t = student_t(len(model.resampled) - 1)

    def between(self, first: Query, second: Query, cosine: float) -> list[float]:
        """The low and the high bound."""
        in_runs = np.vecdot(self._directions(first), self._directions(second))
        return self._around(np.array([cosine]), in_runs[:, None])[0].tolist()

    def of_answers(self, queries: Sequence[Query], found: Answers) -> list[list[float]]:
        """All the low bounds, and all the high ones."""
        in_runs = [np.empty((len(self._runs), 0))]
        for query, rows in zip(queries, found.split(found.rows), strict=True):
            in_runs.append(np.matvec(_units(self._runs[:, rows]), self._directions(query)))
        return self._around(found.scores, np.hstack(in_runs)).T.tolist()

    def _directions(self, query: Query) -> np.ndarray:
        """The query's, in each run. Each run has a space of its own, but cosines need no other."""
        if query.signs is None:
            raise W2VError("an interval is for the model's own words, not for vectors or guesses")
        return _units(np.array(query.signs, np.float32) @ _units(self._runs[:, query.rows]))

    def _around(self, cosines: np.ndarray, in_runs: np.ndarray) -> np.ndarray:
        if not np.isfinite(in_runs).all():
            raise damaged(self._path, "resampled.npy has a value that is not finite")
        margins = self._t * in_runs.std(axis=0, ddof=1)
        return np.clip(cosines[:, None] + margins[:, None] * [-1, 1], -1, 1)


def student_t(freedom: int) -> float:
    """The bound within which t lies with CONFIDENCE. Its arctangent has the density cos^(f - 1)."""
    angles = (np.arange(10_000) + 0.5) * np.pi / 20_000
    mass = np.cumsum(np.cos(angles) ** (freedom - 1))
    return float(freedom**0.5 * np.tan(np.interp(CONFIDENCE * mass[-1], mass, angles)))


def _units(vectors: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # reported later, as damage
        return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), NO_LENGTH)
