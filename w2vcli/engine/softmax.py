"""word2vec/softmax.py, fast: many windows at once, in a few large matrix products.

A batch is two matrices of word counts, with a row for each window:

                x: the input                  t: the words to predict
    CBOW        each context word, 1/C each   the centre word
    skip-gram   the centre word               each context word

    h = x W        y = softmax(h W'^T)        e = (sum of t's row) y - t
    EH = e W'      W' -= rate e^T h           W -= rate x^T EH
"""

import functools
import logging
import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.engine import Round, usual_chunk_size
from w2vcli.engine.memory import allocate
from w2vcli.engine.sampling import IdStream, Windows, find_windows
from w2vcli.system.machine import require_memory
from w2vcli.word2vec.parameters import Parameters
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.windows import Reach

# A batch sums a word's updates. Their number times the rate may reach this; at 3 it diverged.
LARGEST_STEP = 1.5
SCORES_IN_A_BLOCK = 2**20  # which stay in a core's cache
_SCORES_WORTH_A_THREAD = 2**17
_SAFE_SCORE = 30  # exp of this, or of minus this, is well within float32's range
_PRODUCTS_PER_SECOND = 8e9  # of a word's number and a window's, on a usual core

log = logging.getLogger(__name__)


class Batch(NamedTuple):
    """x and t have a column for each of `words`, as all their other columns are zero."""

    words: np.ndarray
    x: np.ndarray
    t: np.ndarray
    predictions: int


class SoftmaxEngine:
    """Threads share out each batch, by blocks of the vocabulary, so there are no races."""

    flush_every = 1

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        words, self._settings = len(corpus.counts), settings
        self.parameters = allocate(words, settings.dim, width=settings.dim)
        self.untrained_loss = math.log(words)
        self._products_per_window = words * settings.dim * (1 + 32 / settings.batch_size)
        size = min(usual_chunk_size(len(corpus.ids)), int(1e10 / self._products_per_window))
        self.chunks = -(-len(corpus.ids) // max(settings.batch_size, size))
        keep = keep_probabilities(corpus.counts, settings.sample)
        reach = Reach.of(settings.window, settings.context, settings.fixed_window)
        self._stream = IdStream.of(corpus.ids, keep, self.chunks, reach)
        self._windows = Windows.room_for(self._stream)
        self._windows_in_run = corpus.counts @ keep * settings.epochs

        scores = words * settings.batch_size
        require_memory(4 * scores, "a batch's scores", "lower --batch-size")
        self._threads = max(1, min(settings.threads, scores // _SCORES_WORTH_A_THREAD))
        blocks = min(words, self._threads * math.ceil(scores / self._threads / SCORES_IN_A_BLOCK))
        self._scores = np.array_split(np.empty((words, settings.batch_size), np.float32), blocks)
        # An overflow shows in the loss, so NumPy need not warn of it.
        self._pool = ThreadPoolExecutor(self._threads, initializer=np.seterr, initargs=("ignore",))

    def begin(self) -> None:
        products = self._windows_in_run * self._products_per_window
        if (seconds := products / _PRODUCTS_PER_SECOND / self._threads) > 120:
            log.warning(
                "the exact softmax over %s words will take about %s in all; "
                "--loss negative and --loss hierarchical are far faster",
                *(f"{len(self.parameters['output']):,}", _duration(seconds)),
            )

    def run(self, work: Round) -> None:
        size = self._settings.batch_size
        for k, (chunk, rate) in enumerate(zip(work.chunks, work.rates.tolist(), strict=True)):
            count, loss = find_windows(self._stream, chunk, work.key, self._windows), 0.0
            for start in range(0, count, size):
                for batch in self._batches(start, min(start + size, count), rate):
                    loss += softmax_step(self.parameters, batch, rate, self._scores, self._map)
                    work.predictions[k] += batch.predictions
            work.losses[k] = loss

    def _batches(self, start: int, stop: int, rate: float) -> Iterator[Batch]:
        """These windows as one batch, or in parts if a passage keeps repeating a word."""
        text, size = self._windows.words, stop - start
        first, centre, end = (edge[start:stop, None] for edge in self._windows[1:])
        places = first + np.arange((end - first).max())
        window, k = np.nonzero(places < end)
        places = places[window, k]
        words, column = np.unique(text[places], return_inverse=True)
        is_cbow = self._settings.model == "cbow"
        is_predicted = (places == centre[window, 0]) == is_cbow
        if size > 1 and rate * np.bincount(column[is_predicted]).max() > LARGEST_STEP:
            yield from self._batches(start, start + size // 2, rate)
            yield from self._batches(start + size // 2, stop, rate)
            return
        x, t = counts = np.zeros((2, size, len(words)), np.float32)
        cells = np.ravel_multi_index((is_predicted, window, column), counts.shape)
        np.add.at(counts.ravel(), cells, np.float32(1))
        x /= x.sum(axis=1, keepdims=True)
        yield Batch(words, x, t, int(is_predicted.sum()))

    def flush(self) -> None:
        """Every step writes to the parameters themselves."""

    def _map(self, work: Callable[..., Any], *columns: Any) -> list[Any]:
        """`map`, with this thread taking its share, as waking another one is slow."""
        jobs = list(zip(*columns, strict=True))
        own = len(jobs) // self._threads
        others = [self._pool.submit(work, *job) for job in jobs[own:]]
        return [work(*job) for job in jobs[:own]] + [other.result() for other in others]


def softmax_step(
    parameters: Parameters,
    batch: Batch,
    rate: float,
    room: list[np.ndarray],
    each: Callable[..., Any] = map,
) -> Any:
    """Update W and W' for one batch, and return its summed loss.

    The vocabulary is cut into blocks. `room` has space for each one's scores, and `each` maps
    over them.
    """
    inputs, outputs, (words, x, t, _) = parameters["input"], parameters["output"], batch
    h = x @ inputs[words]
    predictions = t.sum(axis=1, keepdims=True)
    blocks = np.array_split(outputs, len(room))
    scores = [part.ravel()[: len(h) * len(part)].reshape(len(h), -1) for part in room]

    def exponentiate(block: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Leave exp(u - peak) in u. Returns the peak, and the log of the sum of exp(u)."""
        np.matmul(h, block.T, out=u)
        peak = u.max(axis=1, keepdims=True)
        peak *= np.abs(peak) > _SAFE_SCORE
        if peak.any():  # seldom, so a pass over the scores is saved
            u -= peak
        np.exp(u, out=u)
        return peak, peak + np.log(u @ np.ones_like(block[:, :1]), dtype=np.float64)

    peaks, log_sums = zip(*each(exponentiate, blocks, scores), strict=True)
    log_total = functools.reduce(np.logaddexp, log_sums)

    def update(block: np.ndarray, exp_u: np.ndarray, peak: np.ndarray) -> np.ndarray:
        # y = exp_u * scale. Scaling the small factor of each product saves a pass over the scores.
        scale = predictions * np.exp(peak - log_total).astype(np.float32)
        hidden_error = scale * (exp_u @ block)
        block -= exp_u.T @ (rate * scale * h)
        return hidden_error

    # e has two terms. The one from y touches every word, and the one from t only the batch's.
    true_outputs = t @ outputs[words]
    hidden_error = sum(each(update, blocks, scores, peaks)) - true_outputs
    outputs[words] += t.T @ (rate * h)
    inputs[words] -= x.T @ (rate * hidden_error)
    return (predictions * log_total).sum() - (true_outputs * h).sum(dtype=np.float64)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds / 60:.0f} minutes"
