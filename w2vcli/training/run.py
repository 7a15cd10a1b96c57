"""A training run from start to finish."""

import contextlib
import dataclasses
import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from w2vcli.config import Job, Settings
from w2vcli.corpus.reader import Corpus, read_corpus
from w2vcli.engine import Engine
from w2vcli.errors import Interrupted, W2VError
from w2vcli.progress import Progress
from w2vcli.sources import Sentences, Source, find_sources
from w2vcli.store.arrays import joined, row_blocks
from w2vcli.store.destination import Destination
from w2vcli.store.folder import Model, open_model, write_model
from w2vcli.system.machine import held_signals, usable_cores
from w2vcli.system.threads import single_threaded_blas
from w2vcli.training.checkpoint import SavedRun, Unfit, set_aside
from w2vcli.training.engines import choose_engine
from w2vcli.training.loop import Cursor, Diverged, Loop, Schedule
from w2vcli.training.record import provenance
from w2vcli.training.settings import Stored, reading_settings, training_settings
from w2vcli.vectors.blending import blended
from w2vcli.vectors.evaluation import Evaluator
from w2vcli.vectors.final import final_vectors, split_runs
from w2vcli.vectors.questions import Analogies, Pairs, read_questions
from w2vcli.word2vec import parameters, refinements
from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.parameters import Parameters
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.train import make_loss

_RETRIES = 8  # after a divergence, each at a third of the rate
_CHECKPOINT_COST = 0.01  # at most, of the run's time, unless the user sets the interval
_STARVED = 0.1  # of the text is left by subsampling; the usual settings leave a third or more
_STALLED = 1e-3  # as a rate; the recipes' are 0.015 or more

log = logging.getLogger(__name__)


def train(job: Job, progress: Progress, backend: Backend) -> Model:
    """A whole run. If the job has an output, the model is saved there."""
    sources, destination = _files_of(job)
    questions = [read_questions(path) for path in job.eval_files]
    with destination or contextlib.nullcontext():
        stored = Stored.open(job, destination.checkpoint if destination else None)
        reading = reading_settings(job, stored, backend.cores())
        scratch_folder = destination.work if destination else None
        old_model = stored.old_model.model if stored.old_model else None
        corpus = backend.read_corpus(sources, reading, scratch_folder, progress, old_model)
        stored = stored.fitting(job, reading, corpus)
        settings = training_settings(job, stored, reading, corpus)
        log.info("%s", _describe(settings))
        record = provenance(job, sources, settings, destination.folder) if destination else {}

        run = Run(job, corpus, settings, stored, destination, backend)
        run.restore_or_start()
        with held_signals() as signals:
            run.train(progress, questions, signals)
            model = run.save(record)
    if signals:  # it came too late to be worth stopping for, but the caller must not carry on
        done = f"{job.output} was saved" if job.output else "training had ended"
        raise Interrupted(f"stopped, but only after {done}", signals[0])
    return model


class Backend(NamedTuple):
    """Where a run reads its text and takes its steps: by default here, or else on all MPI ranks."""

    cores: Callable[[], int] = usable_cores
    read_corpus: Callable[..., Corpus] = read_corpus
    engine: Callable[[Corpus, Settings, Loss], Engine] = choose_engine


class Run:
    """The parameters of a model, and how far their training has come."""

    def __init__(
        self,
        job: Job,
        corpus: Corpus,
        settings: Settings,
        stored: Stored,
        destination: Destination | None,
        backend: Backend,
    ) -> None:
        self.job, self.corpus, self.settings = job, corpus, settings
        self.stored, self.warm_start, self.destination = stored, stored.warm_start, destination
        tree = None
        if self.warm_start:
            corpus = self.warm_start.with_background(corpus, settings.seed)
            tree = self.warm_start.tree
        self.loss = make_loss(
            settings.loss, corpus.counts, settings.negative, settings.ns_exponent, tree
        )
        self.engine = backend.engine(corpus, settings, self.loss)
        self.parameters = self.engine.parameters
        self.runs = split_runs(self.parameters)
        self.trained = self.parameters | self.loss.tables()  # all that a model folder keeps
        self.lr = settings.lr  # lower than the setting only after a divergence
        if destination:
            shape = settings.runs, len(corpus.counts), settings.dim
            more = {"resampled": np.broadcast_to(np.float32(0), shape)} if settings.resample else {}
            destination.expect(self.trained | more)

    def restore_or_start(self) -> None:
        """Fill in the parameters: from the checkpoint if it fits, or else afresh."""
        saved, unfit = self.stored.resumed, self.stored.unfit
        if saved:
            try:
                self.cursor = saved.restore(self.parameters, self.engine.chunks)
                return
            except Unfit as reason:
                unfit = str(reason)
        if unfit and self.destination:
            set_aside(self.destination.checkpoint, unfit)
        self._start()

    def _start(self) -> None:
        self.cursor = Cursor(self.engine.chunks)
        start = refinements.start if self.settings.is_refined else parameters.start
        random = np.random.default_rng(self.settings.seed)
        for run in self.runs:
            start(run, random)
        if self.warm_start:
            self.warm_start.fill(self.runs)

    def train(
        self, progress: Progress, questions: list[Analogies | Pairs], signals: list[int]
    ) -> None:
        for each in questions:  # a file that the vocabulary does not cover is an error now
            Evaluator(self._model(self.trained["input"][:, :1])).score(each)
        for retries_left in reversed(range(_RETRIES + 1)):
            try:
                self._train_to_the_end(progress, questions, signals)
                break
            except Diverged:
                self._start_at_a_lower_rate(may_retry=retries_left > 0)
        self._check_learned()
        if self.warm_start and not self.cursor.finished:
            self.warm_start.remember(self.runs)
        self.cursor.finished = True
        del self.engine  # so that the final vectors can have its working space

    @single_threaded_blas()
    def _train_to_the_end(
        self, progress: Progress, questions: list[Analogies | Pairs], signals: list[int]
    ) -> None:
        settings, cursor = self.settings, self.cursor
        schedule = Schedule(cursor.chunks, settings.epochs, self.lr, settings.seed)
        scores = (lambda: self._scores(questions)) if questions else None
        tokens = self.corpus.statistics.tokens * settings.runs
        loop = Loop(self.engine, schedule, cursor, tokens, progress, scores)
        due_at = time.monotonic() + settings.checkpoint_every
        for _ in loop.rounds():
            if signals:
                self._stop(signals[0])
            may_flush = cursor.done % self.engine.flush_every == 0
            if self.destination and may_flush and time.monotonic() >= due_at:
                due_at = self._routine_checkpoint(self.destination)

    def _stop(self, signal_number: int) -> None:
        message = f"stopped after {self.cursor.epochs_done:.2f} epochs"
        if self.destination:
            self.engine.flush()
            self._save_checkpoint(self.destination)
            message += f"; saved {self.destination.checkpoint}"
        raise Interrupted(message, signal_number, can_resume=bool(self.destination))

    def _routine_checkpoint(self, destination: Destination) -> float:
        """Returns when the next is due."""
        self.engine.flush()
        began, wait = time.monotonic(), self.settings.checkpoint_every
        try:
            self._save_checkpoint(destination)
        except W2VError as error:  # a full disk may have room again by the end
            log.warning("%s; training goes on without this checkpoint", error)
        if "checkpoint_every" not in self.settings.given:
            wait = max(wait, (time.monotonic() - began) / _CHECKPOINT_COST)
        return time.monotonic() + wait

    def _save_checkpoint(self, destination: Destination) -> None:
        start = self.stored.old_model.checksum if self.stored.old_model else 0
        saved = SavedRun(
            destination.checkpoint,
            self._settings_in_force(),
            self.settings.given,
            self.job.preset,
            self.corpus.checksums | {"start": start},
            self.cursor,
        )
        saved.write(self.parameters, destination.work / "checkpoint")

    def _settings_in_force(self) -> dict[str, Any]:
        return self.settings.as_json() | {"lr": self.lr}

    def _start_at_a_lower_rate(self, may_retry: bool) -> None:
        """After a divergence: start again if the rate was our choice, and stop if it was not."""
        lr, epoch = self.lr, min(len(self.cursor.history) + 1, self.settings.epochs)
        if "lr" in self.settings.given or not may_retry:
            raise W2VError(
                f"training diverged in epoch {epoch}, and nothing was saved: "
                f"try a lower rate, such as --lr {lr / 5:.2g}"
            ) from None
        self.lr = float(f"{lr / 3:.2g}")
        log.warning("lr %g diverged in epoch %s; starting again at %g", lr, epoch, self.lr)
        self._start()

    def _check_learned(self) -> None:
        """A model has learned something if it predicts better with a context than without one.

        A few lines or a brief trial may fall short of that too, so a setting must be to blame.
        """
        settings, counts = self.settings, self.corpus.counts
        epochs = [epoch for epoch in self.cursor.history if epoch["predictions"]]
        if not epochs:
            raise W2VError("subsampling left no windows to train on: pass --sample 0")
        seen = counts * keep_probabilities(counts, settings.sample)
        luck = 0.02 + 2 / epochs[-1]["predictions"] ** 0.5
        to_beat = (1 - luck) * self.loss.without_context(seen / seen.sum())
        if settings.init or epochs[-1]["loss"] < to_beat:
            return
        if (kept := seen.sum() / counts.sum()) < _STARVED:
            raise W2VError(
                f"the run learned nothing, as --sample {settings.sample:g} left {kept:.2%} of the "
                "text, and nothing was saved: raise --sample, or pass --sample 0"
            )
        if self.lr < _STALLED and "lr" in settings.given:
            raise W2VError(
                f"the run learned nothing at --lr {self.lr:g}, and nothing was saved: "
                "raise --lr, or leave it out"
            )

    def _scores(self, questions: list[Analogies | Pairs]) -> dict[str, Any]:
        evaluator = Evaluator(self._in_memory())
        return {"scores": [evaluator.score(each) | {"sections": {}} for each in questions]}

    def save(self, record: dict[str, Any]) -> Model:
        """`record` is more for model.json."""
        if not (destination := self.destination):
            return self._in_memory()
        try:
            destination.publish(lambda folder: self._write(folder, record))
        except W2VError as error:
            with contextlib.suppress(W2VError):  # a checkpoint is smaller, and may still fit
                self._save_checkpoint(destination)
            kept = "; once that is mended, --resume goes on from the checkpoint"
            raise W2VError(f"{error}{kept if destination.checkpoint.exists() else ''}") from None
        destination.checkpoint.unlink(missing_ok=True)
        return open_model(destination.folder)

    def _write(self, folder: Path, more: dict[str, Any]) -> None:
        corpus, vectors = self.corpus, (self.trained["input"], self._final_vectors(self.runs))
        record, resampled = self._record() | more, self._resampled()
        write_model(
            folder, corpus.vocabulary, corpus.tokenization, vectors, record, self.trained, resampled
        )

    def _in_memory(self) -> Model:
        model = self._model(joined(self._final_vectors(self.runs), self.trained["input"]))
        return dataclasses.replace(model, resampled=self._resampled())

    def _model(self, matrix: np.ndarray) -> Model:
        vocabulary, tokenization = self.corpus.vocabulary, self.corpus.tokenization
        tokenizer, encoded = tokenization.tokenizer, tokenization.encode()
        return Model(Path(), vocabulary, matrix, tokenizer, self._record(), self.trained, encoded)

    def _record(self) -> dict[str, Any]:
        statistics = self.corpus.statistics
        return {
            "settings": self._settings_in_force(),
            "corpus": dataclasses.asdict(statistics),
            "memory": self.warm_start.memory if self.warm_start else statistics.covered,
            "epochs": self.cursor.history,
        }

    def _resampled(self) -> np.ndarray | None:
        """Each run's own final vectors, from which error bars come."""
        if not (self.settings.resample and self.cursor.finished):
            return None
        return np.stack([joined(self._final_vectors([run]), run["input"]) for run in self.runs])

    def _final_vectors(self, runs: list[Parameters]) -> Iterator[np.ndarray]:
        vocabulary = self.corpus.vocabulary
        blocks = final_vectors(runs, self.settings.vectors, vocabulary.counts)
        if self.settings.subwords:
            matrix = joined(blocks, self.trained["input"])
            blocks = row_blocks(blended(matrix, vocabulary.words, vocabulary.counts))
        return blocks


def _files_of(job: Job) -> tuple[list[Source], Destination | None]:
    """Each must know of the other: no output is read as text, and no input is replaced."""
    init = job.given.get("init")
    other_inputs = [job.config, job.given.get("vocab"), job.given.get("stopwords"), *job.eval_files]
    sources = find_sources(job.corpus, [job.output, init, *other_inputs], job.given.get("include"))
    if job.sentences is not None:
        sources = [Sentences(job.sentences)]
    inputs = [*(source.path for source in sources), *other_inputs]
    return sources, Destination(job.output, inputs, init) if job.output else None


def _describe(settings: Settings) -> str:
    particular = {"negative": ["negative"], "softmax": ["batch_size"]}.get(settings.loss, [])
    names = ["model", "loss", "dim", "window", *particular, "sample", "epochs", "lr"]
    names += ["runs", "threads"] if settings.runs > 1 else ["threads"]
    return ", ".join(f"{name} {getattr(settings, name)}" for name in names)
