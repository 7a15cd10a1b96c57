"""A training run from start to finish: read, set up, train, publish."""

import contextlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.config import Job, Settings
from w2vcli.errors import Interrupted, W2VError
from w2vcli.progress import Progress
from w2vcli.sources import Sentences, find_sources
from w2vcli.store.destination import Destination
from w2vcli.store.folder import Model, open_model
from w2vcli.system.signals import held_signals
from w2vcli.system.threads import single_threaded_blas
from w2vcli.training import health
from w2vcli.training.checkpoint import Checkpoints
from w2vcli.training.computer import Computer
from w2vcli.training.loop import Cursor, Loop
from w2vcli.training.resolving import Circumstances, resolve
from w2vcli.training.result import Result
from w2vcli.training.saved_run import Fingerprints, SavedRun
from w2vcli.training.schedule import Schedule
from w2vcli.training.warm_start import WarmStart
from w2vcli.vectors.coverage import check_coverage
from w2vcli.vectors.evaluation import Evaluator
from w2vcli.vectors.questions import Analogies, Pairs, read_questions
from w2vcli.word2vec import parameters, refinements
from w2vcli.word2vec.train import make_loss

_RETRIES = 8  # each at a third of the rate

log = logging.getLogger(__name__)


def train(job: Job, progress: Progress, eval_files: Sequence[Path], computer: Computer) -> Model:
    """Train, and publish the model if the job has an output."""
    asked = job.settings
    other_inputs = [job.config, asked.vocab, *eval_files]
    sources = find_sources(job.corpus, [job.output, asked.init, *other_inputs])
    if job.sentences is not None:
        sources = [Sentences(job.sentences)]
    questions = [read_questions(path) for path in eval_files]
    inputs = [*(source.path for source in sources), *other_inputs]
    destination = Destination(job.output, inputs, asked.init) if job.output else None
    with destination or contextlib.nullcontext():
        old_model = open_model(asked.init) if asked.init else None
        warm_start = WarmStart(old_model) if old_model else None
        saved = None
        if destination and destination.checkpoint.exists():
            saved = SavedRun.read(destination.checkpoint)
        unfinished = saved if isinstance(saved, SavedRun) else None
        known = Circumstances(computer.cores(), warm_start, unfinished)

        scratch_folder = destination.work if destination else None
        corpus = computer.read(sources, resolve(asked, known), scratch_folder, progress, old_model)
        fingerprints = Fingerprints(corpus, warm_start)
        known = replace(known, corpus=corpus, fingerprints=fingerprints)
        settings = resolve(corpus.settings, known)
        log.info("%s", _describe(settings))

        run = _Run(fingerprints, settings, destination, computer)
        run.start(saved)
        with held_signals() as signals:
            with single_threaded_blas():
                run.train(progress, questions, signals)
            model = run.publish()
    if signals:  # it came too late to be worth stopping for, but the caller must not carry on
        done = f"{job.output} was saved" if job.output else "training had ended"
        raise Interrupted(f"stopped, but only after {done}", signals[0])
    return model


class _Run:
    def __init__(
        self,
        fingerprints: Fingerprints,
        settings: Settings,
        destination: Destination | None,
        computer: Computer,
    ) -> None:
        corpus, warm_start = fingerprints.corpus, fingerprints.warm_start
        self.corpus, self.warm_start = corpus, warm_start
        self.settings, self.destination = settings, destination
        tables = warm_start.tables(corpus, settings.loss) if warm_start else {}
        self.loss = make_loss(
            settings.loss, corpus.counts, settings.negative, settings.ns_exponent, **tables
        )
        self.engine = computer.engine(corpus, settings, self.loss)
        self.parameters = self.engine.parameters
        self.cursor = Cursor(self.engine.chunks)
        self.checkpoints = None
        if destination:
            destination.expect(self.result.trained)
            self.checkpoints = Checkpoints(destination, settings, fingerprints, self.parameters)

    @property
    def result(self) -> Result:
        return Result(self.corpus, self.settings, self.parameters | self.loss.tables())

    def start(self, saved: SavedRun | str | None) -> None:
        """Fill in the parameters: from the checkpoint if it fits, or else afresh."""
        chunks, checkpoints = self.engine.chunks, self.checkpoints
        if saved and checkpoints and (cursor := checkpoints.restore(saved, chunks)):
            self.cursor = cursor
            return
        self.cursor = Cursor(chunks)
        start = refinements.start if self.settings.is_refined else parameters.start
        start(self.parameters, np.random.default_rng(self.settings.seed))
        if self.warm_start:
            self.warm_start.fill(self.parameters, self.corpus, self.settings.loss)

    def train(
        self, progress: Progress, questions: list[Analogies | Pairs], signals: list[int]
    ) -> None:
        check_coverage(self.corpus.vocabulary, questions)
        scores = (lambda: self._scores(questions)) if questions else None
        for retries_left in reversed(range(_RETRIES + 1)):
            try:
                self._train_to_the_end(progress, scores, signals)
                break
            except health.Diverged:
                self._lower_the_rate(may_retry=retries_left > 0)
        health.check_learned(self.cursor.history, self.loss, self.corpus.counts, self.settings)
        if self.warm_start and not self.cursor.finished:
            self.warm_start.remember(self.parameters, self.corpus, self.settings.loss)
        self.cursor.finished = True
        del self.engine  # so that publishing can have its working space

    def _train_to_the_end(
        self, progress: Progress, scores: Callable[[], dict[str, Any]] | None, signals: list[int]
    ) -> None:
        settings, cursor = self.settings, self.cursor
        schedule = Schedule(cursor.chunks, settings.epochs, settings.lr, settings.seed)
        loop = Loop(self.engine, schedule, cursor, self.corpus.statistics.tokens, progress, scores)
        for _ in loop.rounds():
            self._between_rounds(signals)
        health.check_result(cursor.history[-1], self.parameters, self.engine.untrained_loss)

    def _lower_the_rate(self, may_retry: bool) -> None:
        """After a divergence: start again if the rate was our choice, and stop if it was not."""
        lr, epoch = self.settings.lr, min(len(self.cursor.history) + 1, self.settings.epochs)
        if "lr" in self.settings.given or not may_retry:
            raise W2VError(
                f"training diverged in epoch {epoch}, and nothing was saved: "
                f"try a lower rate, such as --lr {lr / 5:.2g}"
            ) from None
        self.settings = replace(self.settings, lr=float(f"{lr / 3:.2g}"))
        log.warning("lr %g diverged in epoch %s; starting again at %g", lr, epoch, self.settings.lr)
        if self.checkpoints:
            self.checkpoints.settings = self.settings
        self.start(saved=None)

    def _between_rounds(self, signals: list[int]) -> None:
        checkpoints = self.checkpoints
        if signals:
            message = f"stopped after {self.cursor.epochs_done:.2f} epochs"
            if checkpoints:
                self.engine.flush()
                checkpoints.save(self.cursor)
                message += f"; saved {checkpoints.path}"
            raise Interrupted(message, signals[0], can_resume=bool(checkpoints))
        if checkpoints and checkpoints.is_due():
            self.engine.flush()
            checkpoints.save_or_warn(self.cursor)

    def _scores(self, questions: list[Analogies | Pairs]) -> dict[str, Any]:
        evaluator = Evaluator(self.result.in_memory())
        return {"scores": [evaluator.score(each) | {"sections": {}} for each in questions]}

    def publish(self) -> Model:
        if not (self.destination and self.checkpoints):
            return self.result.in_memory()
        try:
            model = self.result.write(self.destination, self.cursor.history)
        except W2VError as error:
            with contextlib.suppress(W2VError):  # a checkpoint is smaller, and may still fit
                self.checkpoints.save(self.cursor)
            kept = "; once that is mended, --resume goes on from the checkpoint"
            raise W2VError(f"{error}{kept if self.checkpoints.path.exists() else ''}") from None
        self.checkpoints.path.unlink(missing_ok=True)
        return model


def _describe(settings: Settings) -> str:
    particular = {"negative": ["negative"], "softmax": ["batch_size"]}.get(settings.loss, [])
    names = ["model", "loss", "dim", "window", *particular, "sample", "epochs", "lr", "threads"]
    return ", ".join(f"{name} {getattr(settings, name)}" for name in names)
