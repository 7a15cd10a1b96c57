"""How hard training pulls each row, and in which directions. The merge rule needs to know.

In a score u = v'.h, the loss curves in v' as sigmoid'(u) h h^T, and in h as sigmoid'(u) v' v'^T.
So a row's curvature is the second moment of the other matrix's rows, and its pull is the sum of
sigmoid'(u) over the scores that it takes part in.
"""

import numpy as np

from w2vcli.engine.kernels.copies.merging import Stiffness
from w2vcli.engine.kernels.logistic import TILE
from w2vcli.engine.memory import aligned_zeros, padded
from w2vcli.word2vec.parameters import Parameters

# The mean sigmoid'(u) = s (1 - s) of a model that is under way.
NOISE_CONTEST_SLOPE = 0.5  # summed over a word and its noise: 5/6 at first, and 0 if all is sure
TREE_NODE_SLOPE = 0.2  # a Huffman tree's choices are about even, so near the greatest, 1/4
SAMPLED_ROWS = 1024  # those with the most pull, which in Zipfian text have most of it


class StiffnessMeter:
    def __init__(self, pulls: dict[str, np.ndarray], dim: int, averaged: float, tiles: int) -> None:
        """`averaged` is the mean number of words in a hidden vector."""
        self.stiffness = {
            name: Stiffness(
                np.asarray(pull, np.float32),
                aligned_zeros(tiles, TILE, padded(dim)),
                aligned_zeros(tiles, padded(TILE)),
                aligned_zeros(1, 1),
            )
            for name, pull in pulls.items()
        }
        self._dim, self._averaged = dim, averaged
        self._samples = {n: np.argsort(-p, kind="stable")[:SAMPLED_ROWS] for n, p in pulls.items()}
        self._axes = dict.fromkeys(pulls, np.eye(dim, min(dim, tiles * TILE), dtype=np.float32))

    def measure(self, matrices: Parameters, copies: int) -> None:
        # Averaging C words leaves alone the direction that all words share, which is the stiffest.
        # It shrinks the others to between 1/C, for unrelated words, and 1, for like ones.
        between = 2 / (1 + self._averaged)
        self._measure("input", self._sample(matrices, "output"), copies, shrunk=1)
        self._measure("output", self._sample(matrices, "input"), copies, shrunk=between)

    def _sample(self, matrices: Parameters, name: str) -> np.ndarray:
        """Rows, scaled so that their sum of squares is the matrix's second moment in training."""
        weights = self.stiffness[name].pulls[self._samples[name]]
        rows = matrices[name][self._samples[name], : self._dim]
        rows = rows.view(np.float16) if rows.dtype == np.uint16 else rows  # see halving.py
        return rows * np.sqrt(weights / weights.sum())[:, None]

    def _measure(self, name: str, vectors: np.ndarray, copies: int, shrunk: float) -> None:
        for _ in range(2):  # subspace iteration, from where the last measurement ended
            self._axes[name] = axes = np.linalg.qr(vectors.T @ (vectors @ self._axes[name]))[0]
        stiffness, found = self.stiffness[name], axes.shape[1]
        moments = np.zeros(len(stiffness.curvatures) * TILE)
        moments[:found] = np.square(vectors @ axes).sum(axis=0)
        mean_other = max(0, np.square(vectors).sum() - moments.sum()) / max(1, self._dim - found)
        # The stiffest of the others is at most the least that was measured. Assuming so much slows
        # learning, but assuming less can diverge, and the more so the more copies there are over 2.
        other = max(mean_other, moments.min() * (1 - 2 / copies))
        moments[1:] *= shrunk
        stiffness.directions.reshape(len(moments), -1)[:found, : self._dim] = axes.T
        stiffness.curvatures[:, :TILE] = moments.reshape(-1, TILE)
        stiffness.other_curvature[:] = other * shrunk
