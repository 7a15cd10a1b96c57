"""Negative sampling: tell the true word from a few words drawn as noise."""

import numpy as np

from w2vcli.system.jit import inline
from w2vcli.system.simd import prefetch, rows
from w2vcli.training.logistic import TILE, Targets
from w2vcli.training.sampling import U, draw, random_below, random_bits


@inline
def prepare_draws(noise: np.ndarray, key: np.uint64, draws: np.ndarray) -> None:
    """Make the random bits of many draws, and start fetching their entries in the alias table."""
    for i in range(len(draws)):
        draws[i] = random_bits(key, i)
        prefetch(rows(noise, (random_below(draws[i], len(noise)),)), 0)


@inline
def add_noise_targets(
    word: int, noise: np.ndarray, draws: np.ndarray, targets: Targets, tile: int
) -> int:
    """Write the word (label 1) and its noise words (label 0) from `tile` on. Returns how many."""
    targets.rows[U(tile * TILE)] = word
    targets.signs[U(tile), 0] = 1
    for k in range(1, len(draws) + 1):
        drawn = draw(noise, draws[U(k - 1)])
        targets.rows[U(tile * TILE + k)] = drawn
        # A draw of the true word itself contributes nothing.
        targets.signs[U(tile) + U(k) // U(TILE), U(k) % U(TILE)] = -(drawn != word)
    return len(draws) + 1
