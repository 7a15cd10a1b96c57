"""word2vec/sampling.py and windows.py, fast: random draws, and the windows of a chunk of text.

A draw is a hash of a key and a counter, so nothing is shared between threads, and a result does not
depend on which thread makes it or on what was drawn before a checkpoint.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.corpus.stream import BREAK
from w2vcli.jit import inline, kernel
from w2vcli.jit.simd import optimizer_barrier
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.windows import Reach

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
        outcomes[i] = alias + (column - alias) * optimizer_barrier(
            np.int64(happens(bits, threshold))
        )


SUBSAMPLING, RADII, NOISE = range(3)  # each use of an epoch's randomness has its own key


class IdStream(NamedTuple):
    """The corpus, and how to cut windows from it."""

    ids: np.ndarray  # vocabulary rows, with a BREAK after each line
    keep: np.ndarray  # a subsampling threshold for each word, and a last one for BREAK
    chunk_size: int
    left: int  # how far a window reaches on each side of its centre
    right: int
    fixed: bool

    @classmethod
    def of(cls, ids: np.ndarray, keep: np.ndarray, chunks: int, reach: Reach) -> IdStream:
        chunk_size = max(1, -(-len(ids) // chunks))
        return cls(ids, thresholds(np.append(keep, 1)), chunk_size, *reach)


class Windows(NamedTuple):
    """Window i is words[first[i] : stop[i]]: the word at centre[i], and its context."""

    words: np.ndarray
    first: np.ndarray
    centre: np.ndarray
    stop: np.ndarray

    @classmethod
    def room_for(cls, stream: IdStream) -> Windows:
        return cls(*np.zeros((4, stream.chunk_size + stream.left + stream.right + 1), np.int32))


@inline
def edges(windows: Windows, window: int) -> tuple[np.int64, np.int64, np.int64]:
    """The places of a window's first word and centre, and the place after its last word."""
    at = uint64(window)
    return np.int64(windows.first[at]), np.int64(windows.centre[at]), np.int64(windows.stop[at])


@inline
def _is_kept(stream: IdStream, at: int, key: np.uint64) -> bool:
    # The draw depends on the position alone, so two chunks agree about the words they share.
    return happens(random_bits(key, at), stream.keep[stream.ids[uint64(at)]])


@inline
def _margin(stream: IdStream, at: int, direction: int, reach: int, key: np.uint64) -> int:
    """The last position, going from `at`, that a window of this reach can take a word from."""
    while reach and 0 <= at + direction < len(stream.ids) and stream.ids[at + direction] != BREAK:
        at += direction
        reach -= _is_kept(stream, at, key)
    return at


@inline
def _subsample(
    stream: IdStream, start: int, stop: int, key: np.uint64, words: np.ndarray, n: int
) -> int:
    for at in range(start, stop):
        words[uint64(n)] = stream.ids[uint64(at)]
        n += _is_kept(stream, at, key)
    return n


@kernel
def find_windows(stream: IdStream, chunk: int, epoch_key: np.uint64, windows: Windows) -> int:
    """Fill in the windows centred in this chunk, and return their number."""
    start = min(chunk * stream.chunk_size, len(stream.ids))
    stop = min(start + stream.chunk_size, len(stream.ids))
    return windows_between(stream, start, stop, epoch_key, windows)


@inline
def windows_between(
    stream: IdStream, start: int, stop: int, epoch_key: np.uint64, windows: Windows
) -> int:
    """Subsample, and then give each word that is left from `start` to `stop` its neighbours."""
    key, words = random_bits(epoch_key, SUBSAMPLING), windows.words
    own_start = _subsample(
        stream, _margin(stream, start, -1, stream.left, key), start, key, words, 0
    )
    own_stop = _subsample(stream, start, stop, key, words, own_start)
    end = _margin(stream, stop - 1, 1, stream.right, key) + 1
    words[_subsample(stream, stop, end, key, words, own_stop)] = BREAK

    key, widest = random_bits(epoch_key, RADII), max(stream.left, stream.right)
    count, line_start, line_stop = 0, 0, own_start
    while line_stop < own_stop:
        line_centres = line_stop
        while words[uint64(line_stop)] != BREAK:
            line_stop += 1
        for centre in range(line_centres, min(line_stop, own_stop)):
            bits = random_bits(key, start + centre - own_start)
            radius = widest if stream.fixed else 1 + random_below(bits, widest)
            first = max(line_start, centre - min(radius, stream.left))
            last = min(line_stop - 1, centre + min(radius, stream.right))
            windows.first[uint64(count)], windows.stop[uint64(count)] = first, last + 1
            windows.centre[uint64(count)] = centre
            count += last > first
        line_start = line_stop = line_stop + 1
    return count


class ContextSize(NamedTuple):
    """Means of the number of context words. Short lines leave far fewer than the window allows."""

    mean: float
    harmonic_mean: float  # the smallest contexts weigh most in it

    @classmethod
    def of(cls, corpus: Corpus, settings: Settings) -> ContextSize:
        kept = np.average(keep_probabilities(corpus.counts, settings.sample), weights=corpus.counts)
        lengths = np.flatnonzero(corpus.line_lengths[2:]) + 2
        others = (lengths - 1) * kept  # words that are left in a line, beside one that is
        radius = settings.window if settings.fixed_window else (settings.window + 1) / 2
        # A side has `radius` words, less what the first few words of the line lack.
        reach = np.minimum(radius, others)
        one_side = reach - reach * (reach + 1) / (2 * (others + 1))
        sizes = np.maximum(1, one_side * (2 if settings.context == "both" else 1))
        windows = lengths * corpus.line_lengths[lengths]
        mean, of_reciprocals = np.average([sizes, 1 / sizes], axis=1, weights=windows)
        return cls(float(mean), 1 / float(of_reciprocals))
