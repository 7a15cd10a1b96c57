"""The loop of word2vec/train.py, fast: either model, with either fast loss, on all threads."""

import functools
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy import uint64

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.engine import Round, usual_chunk_size
from w2vcli.engine.logistic import BATCH, LOOK_AHEAD, TILE, Layer, shrink
from w2vcli.engine.memory import aligned_ones, aligned_zeros, allocate, padded
from w2vcli.engine.merging import (
    CurvatureMeter,
    HotRows,
    before_chunk,
    hot_row_count,
    merge_hot_rows,
    private_row,
)
from w2vcli.engine.sampling import ContextSize, IdStream, Windows, edges, find_windows
from w2vcli.engine.steps import Place, Refining, Worker, cbow_step, skipgram_step
from w2vcli.engine.targets import Objective, TargetPlan, choose_targets, find_output_rows, noise_key
from w2vcli.engine.weighted import (
    fill_band,
    move_positions,
    weighted_cbow_step,
    weighted_skipgram_step,
)
from w2vcli.jit import inline, kernel
from w2vcli.jit.simd import LANES, atomic_increment, rows, steps, take
from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.refinements import WINDOWS_IN_A_STEP, Refinements
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.train import MODELS
from w2vcli.word2vec.windows import Reach


class FastEngine:
    def __init__(
        self, corpus: Corpus, settings: Settings, loss: Loss, length: int | None = None
    ) -> None:
        """It cuts the text into as many chunks as suit one of this `length`, or else its own."""
        self._settings, dim = settings, settings.dim
        words = len(corpus.counts)
        spare_rows = (settings.threads - 1) * hot_row_count(words, settings.threads)
        # Rows are padded, and after the words' rows come the threads' copies of some.
        self.matrices = allocate(words, dim, padded(dim), spare_rows)
        self.parameters = {name: matrix[:words, :dim] for name, matrix in self.matrices.items()}
        self.positions = aligned_zeros(2 * settings.window + 1, padded(dim))
        self.positions[:, :dim] = 1
        if settings.positions:
            self.parameters["positions"] = self.positions[:, :dim]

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
        # What each row can expect in one chunk, which merging.py needs to know.
        self.update_mass = {
            "input": (scale * input_slopes * self._refinements.input_boosts).astype(np.float32),
            "output": (scale * plan.slopes * self._refinements.output_boosts).astype(np.float32),
        }
        is_weighted = settings.positions or settings.rare_boost > 0
        self._run_chunks = chunk_runner(settings.model, is_weighted)
        self._pool = ThreadPoolExecutor(settings.threads)

    def curvature_meter(self, update_mass: dict[str, np.ndarray], tiles: int) -> CurvatureMeter:
        return CurvatureMeter(update_mass, self._settings.dim, self._averaged, tiles)

    def clear_padding(self) -> None:
        """A run that diverged may have left NaN there."""
        for matrix in (*self.matrices.values(), self.positions):
            matrix[:, self._settings.dim :] = 0

    def begin(self) -> None:
        self.clear_padding()
        self._meter = self.curvature_meter(self.update_mass, tiles=1)
        self._workers = [self._worker(thread) for thread in range(self._settings.threads)]

    def run(self, work: Round) -> None:
        def run(worker: Worker) -> None:
            self._run_chunks(self._stream, self._plan.objective, worker, work)

        if len(self._workers) > 1:
            self._meter.measure(self.matrices, len(self._workers))
        helpers = [self._pool.submit(run, worker) for worker in self._workers[1:]]
        run(self._workers[0])
        for helper in helpers:
            helper.result()

    def flush(self) -> None:
        for worker in self._workers:
            merge_hot_rows(worker.hot, worker.hot.size)

    def _worker(self, thread: int) -> Worker:
        settings, stream, matrices = self._settings, self._stream, self.matrices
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
            hot=HotRows.of(matrices, self._meter.curvature, thread, settings.threads),
        )

    def _refining(self, words_in_a_chunk: int) -> Refining:
        settings, refinements = self._settings, self._refinements
        window, positions = settings.window, self.positions
        return Refining(
            positions=positions,
            band=aligned_zeros(2 * (window + WINDOWS_IN_A_STEP - 1) + 1, positions.shape[1]),
            position_update=aligned_zeros(*positions.shape),
            weight_count=self.parameters["positions"].size if settings.positions else 0,
            around_centre=np.delete(np.arange(2 * window + 1, dtype=np.int32), window),
            together=WINDOWS_IN_A_STEP if settings.fixed_window else 1,
            input_boosts=refinements.input_boosts,
            output_boosts=refinements.output_boosts,
            chunk_boosts=aligned_ones(words_in_a_chunk),
            input_decay=np.float32(refinements.decay),
            output_decay=np.float32(refinements.decay * self._loss.rows_are_words),
        )


# step(worker, place, most) trains on 1 to `most` windows, and returns how many.
_STEPS = {"cbow": cbow_step, "skipgram": skipgram_step}
_WEIGHTED_STEPS = {"cbow": weighted_cbow_step, "skipgram": weighted_skipgram_step}


@functools.cache
def chunk_runner(model: str, weighted: bool) -> Callable[..., None]:
    """The loop, compiled around one kind of step, so that a run pays for no other."""
    step, is_cbow = (_WEIGHTED_STEPS if weighted else _STEPS)[model], model == "cbow"

    def run_chunks(stream: IdStream, objective: Objective, worker: Worker, work: Round) -> None:
        """Train on chunks of the round until none is left. Every thread runs this."""
        for _ in range(len(work.chunks)):
            k = atomic_increment(work.chunks_taken)
            if k >= len(work.chunks):
                break
            chunk, rate, loss = work.chunks[k], work.rates[k], 0.0
            before_chunk(worker.hot, rate)
            count = find_windows(stream, chunk, work.key, worker.windows)
            _find_input_rows(worker, weighted)
            if weighted and is_cbow:
                fill_band(worker.refining, stream)
            for start in range(0, count, BATCH):
                size, slot = min(BATCH, count - start), np.int64(0)
                key = noise_key(work.key, chunk, start)
                choose_targets(objective, worker, start, size, key, is_cbow)
                find_output_rows(worker, size, weighted)
                while slot < size:
                    taken = step(worker, Place(start + slot, slot, rate), int(size - slot))
                    if worker.refining.input_decay:
                        for done in steps(taken, 1):
                            _decay(worker, Place(start + slot + done, slot + done, rate))
                    slot += taken
                loss += _take_loss(worker)
            if weighted and worker.refining.weight_count:
                move_positions(worker.refining, work.shares_left[k])
            work.losses[k] = loss
            work.predictions[k] = count if is_cbow else _context_words(worker.windows, count)

    run_chunks.__qualname__ = f"run_chunks_{model}_{weighted}"  # its name in the compile cache
    return kernel(run_chunks)


@inline
def _find_input_rows(worker: Worker, boosted: bool) -> None:
    words, refining = worker.windows.words, worker.refining
    for i in range(len(words)):
        worker.input_rows[i] = private_row(max(words[i], 0), worker.hot)
    for i in range(len(words) if boosted else 0):
        refining.chunk_boosts[i] = refining.input_boosts[uint64(max(words[i], 0))]


@inline
def _decay(worker: Worker, place: Place) -> None:
    """Shrink the centre word's two rows. Its output row is the first of its targets."""
    layer, refining = worker.layer, worker.refining
    _, centre, _ = edges(worker.windows, place.window)
    row = rows(worker.inputs, take(worker.input_rows, centre, (0,)))
    shrink(
        row, layer.width, place.rate * refining.chunk_boosts[uint64(centre)] * refining.input_decay
    )
    if refining.output_decay:
        tile = layer.targets.first_tile[uint64(place.slot)]
        row = rows(layer.outputs, take(layer.targets.rows, tile * TILE, (0,)))
        rate = place.rate * layer.targets.boosts[uint64(tile * TILE)]
        shrink(row, layer.width, rate * refining.output_decay)


@inline
def _take_loss(worker: Worker) -> float:
    """Empty the layer's running sum. It is float32, and would not stay accurate for long."""
    loss = 0.0
    for lane in range(TILE):
        loss += worker.layer.loss[0, lane]
    worker.layer.loss[:] = 0
    return loss


@inline
def _context_words(windows: Windows, count: int) -> int:
    total = 0
    for window in range(count):
        total += windows.stop[window] - windows.first[window] - 1
    return total
