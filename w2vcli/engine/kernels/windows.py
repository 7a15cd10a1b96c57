"""From a chunk of the token stream to its windows: subsample, then take each word's neighbours."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from w2vcli.corpus.stream import BREAK
from w2vcli.engine.kernels.draws import happens, random_below, random_bits, thresholds
from w2vcli.jit import inline, kernel
from w2vcli.word2vec.windows import Reach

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
