"""word2vec/negative.py, fast: noise words come from an alias table, many windows' at once.

Every window draws afresh from all words. Drawing from a part of them for a while would suit the
caches, but the frequent input vectors soon learn which part that is, and the others suffer.
"""

import numpy as np
from numpy import uint64

from w2vcli.engine.kernels.draws import draw_many, random_bits
from w2vcli.engine.kernels.logistic import RECENT, TILE, Targets
from w2vcli.engine.kernels.windows import NOISE
from w2vcli.system.jit import inline
from w2vcli.system.simd import steps


@inline
def draw_noise(
    table: np.ndarray, draws: int, windows: int, key: np.uint64, targets: np.ndarray
) -> None:
    """Fill these windows' whole tiles. One plain loop is quicker than skipping a few places."""
    draw_many(table, key, targets[: windows * ((draws + TILE) // TILE * TILE)])


@inline
def noise_key(epoch_key: np.uint64, chunk: int, first_window: int) -> np.uint64:
    """The randomness behind the noise words of one batch."""
    return random_bits(random_bits(random_bits(epoch_key, NOISE), chunk), first_window)


@inline
def add_noise_targets(word: int, draws: int, targets: Targets, at: int) -> int:
    """Put the word (label 1) at `at`, before noise words (label 0). Returns how many in all."""
    targets.rows[uint64(at)], targets.signs[uint64(at)] = word, 1
    _note(word, targets, at)
    for k in steps(draws, 1):
        place = uint64(at + 1 + k)
        targets.signs[place] = -1
        if _note(targets.rows[place], targets, at):
            _count_once(targets, at, at + 1 + k)
    return draws + 1


@inline
def _note(word: int, targets: Targets, window: int) -> bool:
    """Note that the window has this word. True if it had it already, and now and then if not."""
    slot = uint64(word) % uint64(RECENT)
    last, targets.recent[slot] = targets.recent[slot], window
    return bool(last == np.uint16(window))


@inline
def _count_once(targets: Targets, first: int, place: int) -> None:
    """A noise word's second draw adds to its first. A draw of the true word contributes nothing."""
    for earlier in range(first, place):
        if targets.rows[earlier] == targets.rows[place]:
            targets.signs[earlier] -= earlier > first
            targets.signs[place] = 0
            break
