"""word2vec/softmax.py, fast: many windows at once, in a few large matrix products.

With a batch's inputs x and words to predict t (see batches.py), a step is:

    h = x W        y = softmax(h W'^T)        e = (sum of t's row) y - t
    EH = e W'      W' -= rate e^T h           W -= rate x^T EH
"""

import functools
import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.engine.batches import Batch, safe_batches
from w2vcli.engine.kernels.windows import IdStream, Windows, find_windows
from w2vcli.engine.memory import allocate
from w2vcli.engine.rounds import Round, usual_chunk_size
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.windows import Reach

SAFE_SCORE = 30  # exp of this, or of minus this, is well within float32's range
SCORES_WORTH_A_THREAD = 2**17
SCORES_IN_A_BLOCK = 2**20
MOST_SCORES_KEPT = 2**26  # past this, blocks are scored twice, so that memory stays bounded

log = logging.getLogger(__name__)


class Plan(NamedTuple):
    """How a step is carried out. The vocabulary is cut into blocks, which `each` maps over."""

    blocks: int
    threads: int
    room: np.ndarray | None  # for a batch's scores; without it they are worked out twice
    each: Callable[..., list[Any]]

    @classmethod
    def fitting(cls, words: int, settings: Settings, pool: Executor) -> Plan:
        scores = words * settings.batch_size
        threads = max(1, min(settings.threads, scores // SCORES_WORTH_A_THREAD))
        blocks = min(words, threads * math.ceil(scores / threads / SCORES_IN_A_BLOCK))
        fits = scores <= MOST_SCORES_KEPT
        room = np.empty((words, settings.batch_size), np.float32) if fits else None
        return cls(blocks, threads, room, functools.partial(_map_beside, pool, threads))


def _map_beside(pool: Executor, threads: int, work: Callable[..., Any], *columns: Any) -> list[Any]:
    """`map`, with this thread taking its share: waking another is slow beside so short a job."""
    jobs = list(zip(*columns, strict=True))
    own = len(jobs) // threads
    others = [pool.submit(work, *job) for job in jobs[own:]]
    return [work(*job) for job in jobs[:own]] + [other.result() for other in others]


def softmax_step(
    inputs: np.ndarray, outputs: np.ndarray, batch: Batch, rate: float, plan: Plan
) -> float:
    """Update W and W' for one batch, and return its summed loss."""
    words, x, t = batch
    h = x @ inputs[words]
    predictions = t.sum(axis=1, keepdims=True)
    blocks = np.array_split(outputs, plan.blocks)
    kept: list[Any] = [None] * len(blocks)
    if plan.room is not None:
        parts = np.array_split(plan.room, len(blocks))
        kept = [part.ravel()[: len(h) * len(part)].reshape(len(h), -1) for part in parts]

    def exponentiate(block: np.ndarray, out: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        u = np.matmul(h, block.T, out=out)
        peak = u.max(axis=1, keepdims=True)
        peak[np.abs(peak) < SAFE_SCORE] = 0
        if peak.any():  # seldom, so a pass over the scores is saved
            u -= peak
        return np.exp(u, out=u), peak

    def measure(block: np.ndarray, out: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        exp_u, peak = exponentiate(block, out)
        return peak, np.einsum("ij->i", exp_u)[:, None]

    peaks, sums = zip(*plan.each(measure, blocks, kept), strict=True)
    log_total = np.logaddexp.reduce(np.log(sums, dtype=np.float64) + peaks)  # log of sum of exp(u)

    def descend(block: np.ndarray, exp_u: np.ndarray | None, peak: np.ndarray) -> np.ndarray:
        exp_u = exponentiate(block, None)[0] if exp_u is None else exp_u
        # y = exp_u * scale. Scaling the small factor of each product saves a pass over the scores.
        scale = predictions * np.exp(peak - log_total).astype(np.float32)
        hidden_error = scale * (exp_u @ block)
        block -= exp_u.T @ (rate * scale * h)
        return hidden_error

    # e has two terms. The one from y touches every word, and the one from t only the batch's.
    true_outputs = t @ outputs[words]
    hidden_error = sum(plan.each(descend, blocks, kept, peaks)) - true_outputs
    outputs[words] += t.T @ (rate * h)
    inputs[words] -= x.T @ (rate * hidden_error)
    return float(np.sum(predictions * log_total) - np.sum(true_outputs * h, dtype=np.float64))


class SoftmaxEngine:
    """Threads share out each batch, so unlike the fast losses it has no races."""

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        words, self._settings = len(corpus.counts), settings
        self.parameters = allocate(words, settings.dim, width=settings.dim)
        self.chunks = -(-len(corpus.ids) // _chunk_size(len(corpus.ids), words, settings))
        self.untrained_loss = math.log(words)
        keep = keep_probabilities(corpus.counts, settings.sample)
        reach = Reach.of(settings.window, settings.context, settings.fixed_window)
        self._stream = IdStream.of(corpus.ids, keep, self.chunks, reach)
        self._windows = Windows.room_for(self._stream)
        self._windows_in_run = corpus.counts @ keep * settings.epochs
        # An overflow shows in the loss, so NumPy need not warn of it.
        pool = ThreadPoolExecutor(
            max(1, settings.threads - 1), initializer=np.seterr, initargs=("ignore",)
        )
        self._plan = Plan.fitting(words, settings, pool)

    def begin(self) -> None:
        if (seconds := self._windows_in_run * self._seconds_per_window()) > 30:
            log.warning(
                "the exact softmax over %s words will take about %s in all; "
                "--loss negative and --loss hierarchical are far faster",
                *(f"{len(self.parameters['output']):,}", _duration(seconds)),
            )

    def run(self, work: Round) -> None:
        inputs, outputs = self.parameters["input"], self.parameters["output"]
        size, cbow = self._settings.batch_size, self._settings.model == "cbow"
        for k, (chunk, rate) in enumerate(zip(work.chunks, work.rates.tolist(), strict=True)):
            count = find_windows(self._stream, chunk, work.key, self._windows)
            for start in range(0, count, size):
                stop = min(start + size, count)
                for batch in safe_batches(self._windows, start, stop, cbow, rate):
                    work.losses[k] += softmax_step(inputs, outputs, batch, rate, self._plan)
                    work.predictions[k] += int(batch.t.sum())

    def flush(self) -> None:
        """Every step writes to the shared matrices."""

    def _seconds_per_window(self) -> float:
        """From the time of a few steps that change nothing, on a part of a large vocabulary."""
        size, plan, words = self._settings.batch_size, self._plan, len(self.parameters["output"])
        outputs = self.parameters["output"][: words * plan.threads // plan.blocks]
        room = None if plan.room is None else plan.room[: len(outputs)]
        plan = plan._replace(blocks=plan.threads, room=room)
        batch, timings = Batch(np.zeros(1, int), *np.ones((2, size, 1), np.float32)), []
        for _ in range(3):
            began = time.perf_counter()
            softmax_step(self.parameters["input"], outputs, batch, 0, plan)
            timings.append(time.perf_counter() - began)
        return min(timings) * words / len(outputs) / size


def _chunk_size(tokens: int, words: int, settings: Settings) -> int:
    products_per_window = words * settings.dim * (1 + 32 / settings.batch_size)
    return int(max(settings.batch_size, min(usual_chunk_size(tokens), 1e10 / products_per_window)))


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} seconds"
