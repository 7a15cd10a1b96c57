"""Turning one model's vectors into another's space, by orthogonal Procrustes.

Training fixes only the angles between vectors, so two runs differ by a rotation at least.
"""

import logging
from dataclasses import replace

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import unit_rows
from w2vcli.store.folder import Model

_MOST_ANCHORS = 10_000
_STEADY_SHARE = 0.9  # of the anchors, which decide the second fit

log = logging.getLogger(__name__)


def aligned(model: Model, target: Model) -> Model:
    """The model, rotated to lie as close as it can to the target. Its own cosines do not change."""
    dim, target_dim = model.matrix.shape[1], target.matrix.shape[1]
    if dim > target_dim:
        raise W2VError(
            f"vectors of {dim} dimensions cannot be turned into {target_dim} without loss: "
            "align the other model to this one"
        )
    rows, target_rows = shared_rows(model, target)
    return replace(model, matrix=model.matrix @ rotation(model, rows, target, target_rows))


def shared_rows(first: Model, second: Model) -> tuple[np.ndarray, np.ndarray]:
    """The rows in each model of the words that both have, commonest first.

    A word is as rare as it is where it is rarer. A vector of zeros counts as none.
    """
    places = {word: row for row, word in enumerate(second.vocabulary.words)}
    partners = np.array([places.get(word, -1) for word in first.vocabulary.words])
    rows = np.flatnonzero((partners >= 0) & (first.norms > 0) & (second.norms > 0)[partners])
    dim = min(first.matrix.shape[1], second.matrix.shape[1])
    if len(rows) < 2:
        raise W2VError(
            f"the two models share {len(rows)} of their words, too few to align them: "
            f"one begins with {first.vocabulary.word(0)!r}, "
            f"and the other with {second.vocabulary.word(0)!r}"
        )
    if len(rows) < dim:
        log.warning(
            "the models share only %s words, fewer than their %s dimensions: "
            "the alignment fits those too well, and any others badly",
            *(len(rows), dim),
        )
    rank = np.maximum(first.vocabulary.ranks[rows], second.vocabulary.ranks[partners[rows]])
    rows = rows[np.argsort(rank, kind="stable")]
    return rows, partners[rows]


def rotation(model: Model, rows: np.ndarray, target: Model, target_rows: np.ndarray) -> np.ndarray:
    """The matrix that turns the model's `rows` towards the target's.

    The commonest words are the anchors, as their vectors are the surest. A second fit leaves out
    those that moved most, so that a word which changed does not drag the others with it.
    """
    moved = unit_rows(model.matrix[rows[:_MOST_ANCHORS]]).astype(np.float64)
    fixed = unit_rows(target.matrix[target_rows[:_MOST_ANCHORS]]).astype(np.float64)
    cosines = np.vecdot(moved @ _procrustes(moved, fixed), fixed)
    kept = max(round(_STEADY_SHARE * len(moved)), 2 * moved.shape[1])  # too few would fit anything
    steady = np.argsort(-cosines)[:kept]
    return _procrustes(moved[steady], fixed[steady]).astype(np.float32)


def _procrustes(moved: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    """The R with orthonormal rows that brings `moved @ R` nearest to `fixed`."""
    left, _, right = np.linalg.svd(moved.T @ fixed, full_matrices=False)
    return left @ right
