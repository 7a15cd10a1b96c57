"""The engine of the two fast losses: it sets up the kernel, and runs it on all threads."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.engine.contexts import ContextSize
from w2vcli.engine.kernels.chunks import chunk_runner
from w2vcli.engine.kernels.copies.hot_rows import HotRows, merge_hot_rows
from w2vcli.engine.kernels.logistic import LOOK_AHEAD, Layer
from w2vcli.engine.kernels.windows import IdStream, Windows
from w2vcli.engine.kernels.worker import Refining, Worker
from w2vcli.engine.memory import aligned_ones, aligned_zeros, padded
from w2vcli.engine.rounds import Round, usual_chunk_size
from w2vcli.engine.stiffness import StiffnessMeter
from w2vcli.engine.targets import TargetPlan
from w2vcli.engine.weights import Weights
from w2vcli.jit.simd import LANES
from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.refinements import WINDOWS_IN_A_STEP, Refinements
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.train import MODELS
from w2vcli.word2vec.windows import Reach


class FastEngine:
    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        loss: Loss,
        length: int | None = None,
        may_halve: bool = True,
    ) -> None:
        """It cuts the text into as many chunks as suit one of this `length`, or else its own."""
        self._settings, dim = settings, settings.dim
        self.weights = Weights(len(corpus.counts), settings, may_halve)
        self.parameters = self.weights.parameters

        keep = keep_probabilities(corpus.counts, settings.sample)
        seen = corpus.counts * keep / corpus.counts.sum()  # for each token of the text
        is_cbow, context = settings.model == "cbow", ContextSize.of(corpus, settings).mean
        self._averaged, hidden_vectors = (context, 1.0) if is_cbow else (1.0, context)
        self._plan = plan = TargetPlan.of(loss, seen)
        self.untrained_loss = plan.mean_targets * math.log(2)

        length = length or len(corpus.ids)
        products_per_window = dim * (hidden_vectors * plan.nominal_targets + context)
        size = int(max(10, min(usual_chunk_size(length), 5e8 / products_per_window)))
        self.chunks = -(-length // size)
        reach = Reach.of(settings.window, settings.context, settings.fixed_window)
        reach = MODELS[settings.model].inputs_around_prediction(reach)
        self._stream = IdStream.of(corpus.ids, keep, self.chunks, reach)

        scale = hidden_vectors * self._stream.chunk_size
        input_slopes = seen * plan.slopes.sum() / seen.sum()
        self._loss = loss
        self._refinements = Refinements.of(
            corpus.counts * keep, settings.rare_boost, settings.weight_decay, loss
        )
        # How hard one chunk pulls on each row. The merge rule needs it: see stiffness.py.
        self.pulls = {
            "input": (scale * input_slopes * self._refinements.input_boosts).astype(np.float32),
            "output": (scale * plan.slopes * self._refinements.output_boosts).astype(np.float32),
        }
        is_weighted = settings.positions or settings.rare_boost > 0
        self._run_chunks = chunk_runner(settings.model, is_weighted)
        self._pool = ThreadPoolExecutor(settings.threads)

    def stiffness_meter(self, pulls: dict[str, np.ndarray], tiles: int) -> StiffnessMeter:
        return StiffnessMeter(pulls, self._settings.dim, self._averaged, tiles)

    def begin(self) -> None:
        self.weights.clear_padding()
        self.weights.lend()
        self._meter = self.stiffness_meter(self.pulls, tiles=1)
        self._workers = [self._worker(thread) for thread in range(self._settings.threads)]

    def run(self, work: Round) -> None:
        def run(worker: Worker) -> None:
            self._run_chunks(self._stream, self._plan.objective, worker, work)

        if not self.weights.are_lent:
            self.weights.lend()
        if len(self._workers) > 1:
            self._meter.measure(self.weights.for_kernel, len(self._workers))
        helpers = [self._pool.submit(run, worker) for worker in self._workers[1:]]
        run(self._workers[0])
        for helper in helpers:
            helper.result()

    def flush(self) -> None:
        if self.weights.are_lent:
            for worker in self._workers:
                merge_hot_rows(worker.hot, worker.hot.size)
            self.weights.take_back()

    def _worker(self, thread: int) -> Worker:
        settings, stream, matrices = self._settings, self._stream, self.weights.for_kernel
        windows, look_ahead = Windows.room_for(stream), stream.right + LOOK_AHEAD + 1
        most_hidden = max(stream.left + stream.right, WINDOWS_IN_A_STEP)
        width = padded(settings.dim, LANES)
        return Worker(
            inputs=matrices["input"],
            layer=Layer.of(matrices["output"], width, most_hidden, self._plan.most_targets),
            windows=windows,
            input_rows=np.zeros(len(windows.words) + look_ahead, np.int32),
            look_ahead=look_ahead,
            refining=self._refining(len(windows.words)),
            hot=HotRows.of(matrices, self._meter.stiffness, thread, settings.threads),
        )

    def _refining(self, words_in_a_chunk: int) -> Refining:
        settings, refinements = self._settings, self._refinements
        window, positions = settings.window, self.weights.positions
        return Refining(
            positions=positions,
            band=aligned_zeros(2 * (window + WINDOWS_IN_A_STEP - 1) + 1, positions.shape[1]),
            descent=aligned_zeros(*positions.shape),
            weight_count=self.parameters["positions"].size if settings.positions else 0,
            around_centre=np.delete(np.arange(2 * window + 1, dtype=np.int32), window),
            together=WINDOWS_IN_A_STEP if settings.fixed_window else 1,
            input_boosts=refinements.input_boosts,
            output_boosts=refinements.output_boosts,
            chunk_boosts=aligned_ones(words_in_a_chunk),
            input_decay=np.float32(refinements.decay),
            output_decay=np.float32(refinements.decay * self._loss.rows_are_words),
        )
