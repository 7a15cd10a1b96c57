# STUB
"""From the trained matrices to the one that is published."""

from collections.abc import Iterator

import numpy as np

from w2vcli.errors import SettingsError
from w2vcli.store.arrays import row_blocks, row_slices
from w2vcli.system.machine import require_memory
from w2vcli.word2vec.loss import Loss

_COUNT_POWER = 0.75  # a word's weight in the components: rare words are many, and mostly noise
_INPUT_SHARE = 0.7  # the spread of v against that of v', which gives better neighbours by itself
_LARGEST_SHARE = 0.03  # of the variance, so that a few components cannot decide every cosine


def check_kind(kind: str, loss: type[Loss]) -> None:
    if kind != "input" and not loss.rows_are_words:
        raise SettingsError(
            "hierarchical softmax has no output vector per word: use --vectors input"
        )


def published(
    trained: dict[str, np.ndarray], kind: str, counts: np.ndarray
) -> Iterator[np.ndarray]:
    """The embeddings, in blocks of rows."""
    inputs, outputs = trained["input"], trained["output"]
    if kind == "joint":
        return _joint(inputs, outputs, counts)
    if kind == "sum":  # v + v', less its mean over the vocabulary
        mean = (inputs.mean(0, np.float64) + outputs.mean(0, np.float64)).astype(np.float32)
        return (inputs[rows] + outputs[rows] - mean for rows in row_slices(inputs))
    return row_blocks(trained[kind])


def _joint(inputs: np.ndarray, outputs: np.ndarray, counts: np.ndarray) -> Iterator[np.ndarray]:
    """v and v' side by side, reduced to their first `dim` principal components.

    The product of two sums has a term v . v', which scores words that occur beside each other.
    Side by side there is none, so words are near only if they occur in like contexts.
    """
    dim = inputs.shape[1]
    require_memory(5 * 8 * (2 * dim) ** 2, "--vectors joint", "lower --dim, or pass --vectors sum")

    def side_by_side(rows: slice) -> np.ndarray:
        return np.hstack([inputs[rows], outputs[rows]])

    weights = np.maximum(counts, 1) ** _COUNT_POWER
    weights = (weights / weights.sum()).astype(np.float32)
    mean = np.concatenate([weights @ inputs, weights @ outputs])
    covariance = np.zeros((2 * dim, 2 * dim))
    for rows in row_slices(inputs):
        centred = (side_by_side(rows) - mean) * np.sqrt(weights[rows, None])
        covariance += centred.T @ centred
    spreads = np.sqrt(covariance.diagonal().reshape(2, dim).sum(axis=1) + 1e-30)
    scales = np.repeat([_INPUT_SHARE, 1] * spreads[1:] / spreads, dim)
    variances, components = np.linalg.eigh(covariance * np.outer(scales, scales))
    variances, components = variances[dim:], components[:, dim:]  # the largest come last
    largest = variances.sum() * max(_LARGEST_SHARE, 3 / dim)  # few components must each hold more
    components /= np.sqrt(np.maximum(1, variances / (largest + 1e-30)))
    # Their signs and order are accidents. Turning them back towards the trained axes changes no
    # cosine, and keeps a continued model's vectors comparable with the old ones.
    u, _, vt = np.linalg.svd(components[:dim] + components[dim:])
    projection = (scales[:, None] * components @ (u @ vt).T).astype(np.float32)
    return ((side_by_side(rows) - mean) @ projection for rows in row_slices(inputs))
