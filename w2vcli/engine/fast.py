"""The loop of word2vec/train.py, fast: either model, with either fast loss, on all threads.

Each thread trains its own copy of the model, on its own chunks. After a turn of a few chunks each,
they all stop to merge some rows. Nothing depends on which thread is quicker, so a run repeats.
"""

import functools
import logging
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy import uint64

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.engine import Round, usual_chunk_size
from w2vcli.engine.logistic import BATCH, LOOK_AHEAD, TILE, Layer, shrink
from w2vcli.engine.memory import aligned_ones, aligned_zeros, allocate, for_kernels, padded
from w2vcli.engine.merging import HOTTEST, Merger, turn_length
from w2vcli.engine.sampling import ContextSize, IdStream, Windows, edges, find_windows
from w2vcli.engine.steps import Place, Refining, Worker, cbow_step, private_row, skipgram_step
from w2vcli.engine.targets import Objective, TargetPlan, choose_targets, find_output_rows, noise_key
from w2vcli.engine.weighted import (
    fill_band,
    move_positions,
    weighted_cbow_step,
    weighted_skipgram_step,
)
from w2vcli.jit import inline, kernel
from w2vcli.jit.emitting import CONVERTS_FLOAT16
from w2vcli.jit.simd import LANES, rows, steps, take
from w2vcli.system.machine import free_memory
from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.refinements import (
    WINDOWS_IN_A_STEP,
    Refinements,
    pools_far_words,
    tie_far_places,
)
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.train import MODELS
from w2vcli.word2vec.windows import Reach

# CBOW with an output matrix of more bytes mostly waits for its noise words' rows. So threads hold
# their copies of those as float16, which halves the wait. All arithmetic stays float32.
WORTH_FLOAT16 = 2**27
_SHORTEST_TURN = 15_000  # tokens for each thread; fewer would take less time than the merge
_LONGEST_TURN = 16  # chunks for each thread
_SHORT_TURNS = 8  # of one chunk each, with which a run begins
_TURNS_BETWEEN_MEASUREMENTS = 8  # of the curvature

log = logging.getLogger(__name__)


class FastEngine:
    def __init__(
        self, corpus: Corpus, settings: Settings, loss: Loss, length: int | None = None
    ) -> None:
        """It cuts the text into as many chunks as suit one of this `length`, or else its own."""
        self._settings, dim, threads = settings, settings.dim, settings.threads
        words = len(corpus.counts)
        self._copied = _rows_to_copy(words, padded(dim), threads)
        # Rows are padded, and after the words' rows come the threads' copies.
        self.matrices = allocate(words, dim, padded(dim), threads * self._copied)
        self.parameters = {name: matrix[:words, :dim] for name, matrix in self.matrices.items()}
        self._trained = dict(self.matrices)  # as the threads see them
        waits_for_rows = (settings.model, settings.loss) == ("cbow", "negative")
        is_large = self.parameters["output"].nbytes > WORTH_FLOAT16
        if waits_for_rows and is_large and self._copied == words and CONVERTS_FLOAT16:
            # Rows of half the size, such that those after the words' begin where they did.
            halves = self.matrices["output"].view(np.float16).reshape(-1, padded(dim))
            self._trained["output"] = halves[words : (threads + 2) * words]
        self.positions = aligned_zeros(2 * settings.window + 1, padded(dim))
        self.positions[:, :dim] = 1
        if settings.positions:
            self.parameters["positions"] = self.positions[:, :dim]

        keep = keep_probabilities(corpus.counts, settings.sample)
        seen = corpus.counts * keep / corpus.counts.sum()  # for each token of the text
        is_cbow, context = settings.model == "cbow", ContextSize.of(corpus, settings).mean
        self.averaged, hidden_vectors = (context, 1.0) if is_cbow else (1.0, context)
        self._plan = plan = TargetPlan.of(loss, seen)
        self.untrained_loss = plan.mean_targets * math.log(2)

        length = length or len(corpus.ids)
        products_per_window = dim * (hidden_vectors * plan.nominal_targets + context)
        size = int(max(10, min(usual_chunk_size(length), 5e8 / products_per_window)))
        self.chunks = -(-length // size)
        reach = Reach.of(settings.window, settings.context, settings.fixed_window)
        reach = MODELS[settings.model].inputs_around_prediction(reach)
        self._pools_far_words = pools_far_words(settings.model, reach)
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
        self._pool = ThreadPoolExecutor(threads)

        own_chunks = self.chunks // threads
        shortest = min(_SHORTEST_TURN // self._stream.chunk_size, own_chunks // 4)
        usual = min(turn_length(own_chunks, threads), _LONGEST_TURN)
        self._turn_size = threads * max(shortest, usual)
        # After so many turns, every row has just been merged and the curvature measured.
        turns = max(_TURNS_BETWEEN_MEASUREMENTS, 2 ** ((self._copied - 1) // HOTTEST).bit_length())
        self.flush_every = turns * self._turn_size if threads > 1 else 1

    def tidy(self) -> None:
        """Make the parameters as the kernels assume them, wherever they came from."""
        words, dim = self.parameters["input"].shape
        for matrix in self.matrices.values():
            matrix[:words, dim:] = 0  # a run that diverged may have left NaN there
        self.positions[:, dim:] = 0
        if self._pools_far_words:
            tie_far_places(self.positions)

    def begin(self) -> None:
        self.tidy()
        threads, words = self._settings.threads, len(self.parameters["input"])
        if threads == 1:
            self._workers = [self._worker(0, self.positions)]
            return
        merged = {name: matrix[: self._copied] for name, matrix in self.matrices.items()}
        merged["positions"] = self.positions
        self._copies = copies = {"positions": aligned_zeros(threads, *self.positions.shape)}
        for name, matrix in self._trained.items():
            copies[name] = matrix[words:].reshape(threads, self._copied, -1)
        self._workers = [self._worker(t, copies["positions"][t]) for t in range(threads)]

        def fill_copies(thread: int) -> None:
            for name in copies:
                copies[name][thread] = merged[name]

        self._on_all_threads(fill_copies)
        merged["output"][:] = copies["output"][0]  # as float16 has rounded it
        self._merger = Merger(merged, copies, self.update_mass, self.averaged, threads)
        self._merger.measure_curvature()

    def run(self, work: Round) -> None:
        if len(self._workers) == 1 or not len(work.chunks):
            return self._train(0, work)
        threads, start = len(self._workers), 0
        while start < len(work.chunks):
            # The run's first steps change the most, so there threads merge and measure more.
            done, place = work.done + start, (work.done + start) % self.chunks
            is_early = done < min(self.chunks, _TURNS_BETWEEN_MEASUREMENTS * self._turn_size)
            size = threads if done < min(self.chunks, _SHORT_TURNS * threads) else self._turn_size
            part = work.part(start, start + size - place % size)  # a round may end in mid-turn
            self._on_all_threads(self._train, part)
            self._merger.clock += part.rates.sum(dtype=np.float64) / threads
            start, place = start + len(part.chunks), place + len(part.chunks)
            if place == self.chunks:
                self.flush()
            elif place % size == 0:
                turn = place // self._turn_size if place % self._turn_size == 0 else 1
                self._merge(turn, measure=is_early or turn % _TURNS_BETWEEN_MEASUREMENTS == 0)

    def flush(self) -> None:
        if len(self._workers) > 1:
            self._merge(0, measure=True)

    def shift_copies(self, name: str, ids: np.ndarray, change: np.ndarray) -> None:
        """These rows were changed from outside, so change the threads' copies of them alike."""
        if len(self._workers) > 1:
            is_copied = ids < self._copies[name].shape[1]
            self._copies[name][:, ids[is_copied]] += change[is_copied]

    def _merge(self, turn: int, measure: bool) -> None:
        def merge_part(thread: int) -> None:
            for name in self.matrices:
                parts = np.array_split(self._merger.due(name, turn), len(self._workers))
                self._merger.merge(name, parts[thread])

        self._on_all_threads(merge_part)
        self._merger.merge_positions()
        if measure:
            self._merger.measure_curvature()

    def _train(self, thread: int, work: Round) -> None:
        """Threads take the chunks of an epoch in rotation."""
        worker, threads = self._workers[thread], len(self._workers)
        first = (thread - work.done % self.chunks) % threads
        self._run_chunks(self._stream, self._plan.objective, worker, work, first, threads)

    def _on_all_threads(self, job: Callable[..., None], *arguments: Round) -> None:
        helpers = [self._pool.submit(job, t, *arguments) for t in range(1, len(self._workers))]
        job(0, *arguments)
        for helper in helpers:
            helper.result()

    def _worker(self, thread: int, positions: np.ndarray) -> Worker:
        settings, stream, matrices = self._settings, self._stream, self._trained
        windows, look_ahead = Windows.room_for(stream), stream.right + LOOK_AHEAD + 1
        most_hidden = max(stream.left + stream.right, WINDOWS_IN_A_STEP)
        outputs, width = for_kernels(matrices["output"]), padded(settings.dim, LANES)
        return Worker(
            inputs=matrices["input"],
            layer=Layer.of(outputs, width, most_hidden, self._plan.most_targets),
            windows=windows,
            input_rows=np.zeros(len(windows.words) + look_ahead, np.int32),
            look_ahead=look_ahead,
            refining=self._refining(len(windows.words), positions),
            copied=self._copied,
            copy_offset=len(self.parameters["input"]) + thread * self._copied,
        )

    def _refining(self, words_in_a_chunk: int, positions: np.ndarray) -> Refining:
        settings, refinements = self._settings, self._refinements
        window = settings.window
        return Refining(
            positions=positions,
            band=aligned_zeros(2 * (window + WINDOWS_IN_A_STEP - 1) + 1, positions.shape[1]),
            position_update=aligned_zeros(*positions.shape),
            weight_count=self.parameters["positions"].size if settings.positions else 0,
            around_centre=np.delete(np.arange(2 * window + 1, dtype=np.int32), window),
            together=WINDOWS_IN_A_STEP if settings.fixed_window else 1,
            pools_far_words=self._pools_far_words,
            far=aligned_zeros(2, positions.shape[1]),
            input_boosts=refinements.input_boosts,
            output_boosts=refinements.output_boosts,
            chunk_boosts=aligned_ones(words_in_a_chunk),
            input_decay=np.float32(refinements.decay),
            output_decay=np.float32(refinements.decay * self._loss.rows_are_words),
        )


def _rows_to_copy(words: int, width: int, threads: int) -> int:
    """All, if there is room. If not, threads share the rare rows, where two seldom meet."""
    if threads == 1:
        return 0
    frequent = max(HOTTEST, 2**16 // threads**2)
    if words <= frequent or 2 * 4 * words * width * (threads + 1) < free_memory() / 2:
        return words
    log.warning(
        "there is no room for %s copies of the model, so threads share its rare words, "
        "and the run will not repeat exactly: with --threads 1 it would",
        threads,
    )
    return frequent


# step(worker, place, most) trains on 1 to `most` windows, and returns how many.
_STEPS = {"cbow": cbow_step, "skipgram": skipgram_step}
_WEIGHTED_STEPS = {"cbow": weighted_cbow_step, "skipgram": weighted_skipgram_step}


@functools.cache
def chunk_runner(model: str, weighted: bool) -> Callable[..., None]:
    """The loop, compiled around one kind of step, so that a run pays for no other."""
    step, is_cbow = (_WEIGHTED_STEPS if weighted else _STEPS)[model], model == "cbow"

    def run_chunks(
        stream: IdStream, objective: Objective, worker: Worker, work: Round, first: int, stride: int
    ) -> None:
        for k in range(first, len(work.chunks), stride):
            chunk, rate, loss = work.chunks[k], work.rates[k], 0.0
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
        worker.input_rows[i] = private_row(max(words[i], 0), worker)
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
