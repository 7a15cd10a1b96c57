"""word2vec/negative.py, fast: noise words come from an alias table, many windows' at once.

Every window draws afresh from all words. Giving each chunk or each thread a part of them would suit
the caches, but makes far worse vectors, even though every word keeps its probability.
"""

import numpy as np
from numpy import uint64

from w2vcli.engine.kernels.draws import random_bits
from w2vcli.engine.kernels.logistic import RECENT, Targets
from w2vcli.engine.kernels.windows import NOISE
from w2vcli.jit import inline
from w2vcli.jit.simd import steps


@inline
def noise_key(epoch_key: np.uint64, chunk: int, first_window: int) -> np.uint64:
    """The randomness behind the noise words of one batch."""
    return random_bits(random_bits(random_bits(epoch_key, NOISE), chunk), first_window)


@inline
def add_noise_targets(word: int, noise: np.ndarray, targets: Targets, at: int, once: bool) -> int:
    """Write the word (label 1) and its noise words (label 0) from `at` on. Returns how many.

    A draw of the true word contributes nothing. With `once`, a repeated draw adds to the first.
    """
    targets.rows[uint64(at)], targets.signs[uint64(at)] = word, 1
    for k in steps(len(noise), 1):
        place = uint64(at + 1 + k)
        drawn = noise[uint64(k)]
        targets.rows[place], targets.signs[place] = drawn, -1
        if drawn == word:
            targets.signs[place] = 0
        elif once and _note(drawn, targets, at):
            _count_once(targets, at + 1, at + 1 + k)
    return len(noise) + 1


@inline
def _note(word: int, targets: Targets, window: int) -> bool:
    """Note that the window has this word. True if it had it already, and now and then if not."""
    slot = uint64(word) % uint64(RECENT)
    last, targets.recent[slot] = targets.recent[slot], window
    return bool(last == np.uint16(window))


@inline
def _count_once(targets: Targets, first: int, place: int) -> None:
    for earlier in range(first, place):
        if targets.rows[earlier] == targets.rows[place]:
            targets.signs[earlier] -= 1
            targets.signs[place] = 0
            break
