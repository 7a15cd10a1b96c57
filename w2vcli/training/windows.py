"""From a chunk of the token stream to its windows: subsample, then take each word's neighbours."""

from typing import NamedTuple

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.table import BREAK
from w2vcli.system.jit import inline, kernel
from w2vcli.training.sampling import U, happens, random_below, random_bits, thresholds
from w2vcli.word2vec.sampling import keep_probabilities

SUBSAMPLING, RADII, NOISE = range(3)  # each use of an epoch's randomness has its own key


class Text(NamedTuple):
    """The corpus, and how to cut windows from it."""

    ids: np.ndarray  # vocabulary rows, with a BREAK after each line
    keep: np.ndarray  # a subsampling threshold for each word, and a last one for BREAK
    chunk_size: int
    left: int  # how far a window reaches on each side of its centre
    right: int
    fixed: bool

    @classmethod
    def of(cls, ids: np.ndarray, counts: np.ndarray, chunk_size: int, settings: Settings) -> "Text":
        left, right = (settings.window * (settings.context != side) for side in ("right", "left"))
        if settings.model == "skipgram" and settings.loss != "softmax":
            left, right = right, left  # these losses predict the centre from each context word
        keep = thresholds(np.append(keep_probabilities(counts, settings.sample), 1))
        return cls(ids, keep, chunk_size, left, right, settings.fixed_window)


def mean_context_size(settings: Settings) -> float:
    radius = settings.window if settings.fixed_window else (settings.window + 1) / 2
    return radius * (2 if settings.context == "both" else 1)


class Windows(NamedTuple):
    """Window i is words[first[i] : stop[i]]: the word at centre[i], and its context."""

    words: np.ndarray
    first: np.ndarray
    centre: np.ndarray
    stop: np.ndarray

    @classmethod
    def room_for(cls, text: Text) -> "Windows":
        return cls(*np.zeros((4, text.chunk_size + text.left + text.right + 1), np.int32))


@inline
def _is_kept(text: Text, at: int, key: np.uint64) -> bool:
    # The draw depends on the position alone, so two chunks agree about the words they share.
    return happens(random_bits(key, at), text.keep[text.ids[U(at)]])


@inline
def _margin(text: Text, at: int, direction: int, reach: int, key: np.uint64) -> int:
    """The last position, going from `at`, that a window of this reach can take a word from."""
    while reach and 0 <= at + direction < len(text.ids) and text.ids[at + direction] != BREAK:
        at += direction
        reach -= _is_kept(text, at, key)
    return at


@inline
def _subsample(text: Text, start: int, stop: int, key: np.uint64, words: np.ndarray, n: int) -> int:
    for at in range(start, stop):
        words[U(n)] = text.ids[U(at)]
        n += _is_kept(text, at, key)
    return n


@kernel
def find_windows(text: Text, chunk: int, epoch_key: np.uint64, windows: Windows) -> int:
    """Fill in the windows centred in this chunk, and return their number."""
    start = min(chunk * text.chunk_size, len(text.ids))
    stop = min(start + text.chunk_size, len(text.ids))
    key, words = random_bits(epoch_key, SUBSAMPLING), windows.words
    own_start = _subsample(text, _margin(text, start, -1, text.left, key), start, key, words, 0)
    own_stop = _subsample(text, start, stop, key, words, own_start)
    end = _margin(text, stop - 1, 1, text.right, key) + 1
    words[_subsample(text, stop, end, key, words, own_stop)] = BREAK

    key, widest = random_bits(epoch_key, RADII), max(text.left, text.right)
    count, line_start, line_stop = 0, 0, own_start
    while line_stop < own_stop:
        line_centres = line_stop
        while words[U(line_stop)] != BREAK:
            line_stop += 1
        for centre in range(line_centres, min(line_stop, own_stop)):
            bits = random_bits(key, start + centre - own_start)
            radius = widest if text.fixed else 1 + random_below(bits, widest)
            first = max(line_start, centre - min(radius, text.left))
            last = min(line_stop - 1, centre + min(radius, text.right))
            windows.first[U(count)], windows.stop[U(count)] = first, last + 1
            windows.centre[U(count)] = centre
            count += last > first
        line_start = line_stop = line_stop + 1
    return count
