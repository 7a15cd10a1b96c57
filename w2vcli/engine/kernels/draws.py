"""Random draws inside kernels.

A draw is a hash of a key and a counter, so nothing is shared between threads, and a result does not
depend on which thread makes it or on what was drawn before a checkpoint.
"""

import numpy as np
from numpy import uint64

from w2vcli.jit import inline, kernel
from w2vcli.jit.simd import opaque

_LOW_HALF = uint64(0xFFFFFFFF)


@inline
def random_bits(key: np.uint64, counter: int) -> np.uint64:
    """64 random bits, by SplitMix64."""
    z = uint64(key) + uint64(counter) * uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> uint64(27))) * uint64(0x94D049BB133111EB)
    return z ^ (z >> uint64(31))


@inline
def random_below(bits: np.uint64, limit: int) -> int:
    """Uniform in 0 .. limit - 1, from the high half of the bits."""
    return int(np.int64(((bits >> uint64(32)) * uint64(limit)) >> uint64(32)))


@inline
def happens(bits: np.uint64, threshold: np.uint32) -> bool:
    """True with the probability that `thresholds` encoded, from the low half of the bits."""
    return bool(bits & _LOW_HALF <= threshold)


def thresholds(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(np.clip(probabilities, 0, 1) * (2**32 - 1), np.uint32)


def alias_table(probabilities: np.ndarray) -> np.ndarray:
    """Walker's table of (threshold, alias) rows, from which a draw takes one look-up."""
    shares = probabilities * len(probabilities)
    aliases = np.arange(len(shares))
    _fill_columns(shares, aliases, np.argsort(shares >= 1, kind="stable"))
    return np.stack([thresholds(shares), aliases.astype(np.uint32)], axis=1)


@kernel
def _fill_columns(shares: np.ndarray, aliases: np.ndarray, short_first: np.ndarray) -> None:
    """Top up each column that is short of 1 from one that is over."""
    short, tall = 0, len(shares) - 1
    while short < tall:
        taker, giver = short_first[short], short_first[tall]
        if shares[giver] < 1:  # it has given too much, so its neighbour tops it up
            tall -= 1
            taker, giver = giver, short_first[tall]
        else:
            short += 1
        aliases[taker] = giver
        shares[giver] -= 1 - shares[taker]


@inline
def draw_many(table: np.ndarray, key: np.uint64, outcomes: np.ndarray) -> None:
    """Outcome i follows from the key and i."""
    for i in range(len(outcomes)):
        bits = random_bits(key, i)
        column = random_below(bits, len(table))
        threshold, alias = table[uint64(column), 0], table[uint64(column), 1]
        # LLVM would make this a branch, which the processor would often mispredict.
        outcomes[i] = alias + (column - alias) * opaque(np.int64(happens(bits, threshold)))
