"""word2vec/negative.py, fast: noise words come from an alias table, many windows' at once."""

import numpy as np
from numpy import uint64

from w2vcli.engine.kernels.draws import draw, random_below, random_bits
from w2vcli.engine.kernels.logistic import TILE, Targets
from w2vcli.system.jit import inline
from w2vcli.system.simd import prefetch, rows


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
    targets.rows[uint64(tile * TILE)] = word
    targets.signs[uint64(tile), 0] = 1
    first, lane = tile * TILE, 0
    for k in range(len(draws)):
        drawn = draw(noise, draws[k])
        tile, lane = (tile + 1, 0) if lane == TILE - 1 else (tile, lane + 1)
        targets.rows[uint64(first + 1 + k)] = drawn
        # A draw of the true word itself contributes nothing.
        targets.signs[uint64(tile), uint64(lane)] = np.float32(-1 if drawn != word else 0)
    return len(draws) + 1
