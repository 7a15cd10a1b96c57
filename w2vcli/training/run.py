"""A training run from start to finish: read, set up, train, publish."""

import contextlib
import dataclasses
import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from w2vcli.config import Job, Settings
from w2vcli.corpus.reader import Corpus, choose_words, scan_corpus
from w2vcli.corpus.sources import find_sources
from w2vcli.errors import Interrupted, W2VError
from w2vcli.progress import Progress
from w2vcli.store.destination import Destination
from w2vcli.store.folder import open_model, write_model
from w2vcli.store.publishing import published
from w2vcli.system import machine
from w2vcli.team import Team
from w2vcli.training import defaults
from w2vcli.training.checkpoint import Checkpoints, settings_to_resume
from w2vcli.training.continuing import Start
from w2vcli.training.hierarchical import huffman_tree
from w2vcli.training.hot_rows import hot_row_count
from w2vcli.training.loop import Cursor, Loop, Trainer, diverged, held_signals
from w2vcli.training.schedule import Schedule
from w2vcli.training.softmax import SoftmaxTrainer
from w2vcli.training.threads import FastTrainer
from w2vcli.training.weights import Weights, padded
from w2vcli.training.windows import Text
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.evaluation import Evaluator
from w2vcli.vectors.questions import Analogies, Pairs, read_questions
from w2vcli.word2vec.sampling import keep_probabilities

_EXPLODED = 1e3  # healthy values stay below 10

log = logging.getLogger(__name__)


def train(job: Job, progress: Progress, team: Team, tests: Sequence[Path] = ()) -> Vectors:
    """Train, and publish the model if the job has an output."""
    cores = max(1, min(machine.usable_cores(), (os.cpu_count() or 1) // team.neighbours))
    settings = job.settings.with_defaults(threads=cores)
    ignored = [job.output, job.config, settings.vocab, settings.init, *tests]
    sources = team.decide(lambda: find_sources(job.corpus, ignored))
    questions = [read_questions(path) for path in tests]
    destination = Destination(job.output) if job.output and team.rank == 0 else None
    with destination or contextlib.nullcontext():
        start = Start(open_model(settings.init)) if settings.init else None
        settings = start.settings(settings) if start else settings
        scratch_folder = destination.work if destination and team.size == 1 else None
        inherited = start.model if start else None
        corpus = _read(sources, settings, scratch_folder, progress, team, inherited)
        settings = defaults.resolve(settings, corpus.counts)
        if destination and settings.resume:
            checksum = start.checksum if start else 0
            settings = settings_to_resume(destination.checkpoint, settings, corpus, checksum)
        # Every process keeps its own number of threads.
        settings = dataclasses.replace(team.decide(lambda: settings), threads=settings.threads)
        log.info("%s", _describe(settings))
        run = _Run(corpus, settings, start, destination, team)
        with held_signals() as signals:
            run.train(progress, questions, signals)
            return run.publish()


def _read(
    sources: Any, settings: Settings, folder: Any, progress: Progress, team: Team, inherited: Any
) -> Corpus:
    scanned = scan_corpus(team.share(sources, settings), settings, folder, progress, inherited)
    pooled = team.pool(scanned.tally)
    chosen = team.decide(lambda: choose_words(pooled, settings, inherited))
    ids, line_lengths = scanned.as_rows(chosen.vocabulary)
    return Corpus.of(chosen, scanned.tokenization, ids, team.total(line_lengths), settings)


class _Run:
    def __init__(
        self,
        corpus: Corpus,
        settings: Settings,
        start: Start | None,
        destination: Destination | None,
        team: Team,
    ) -> None:
        self.corpus, self.settings, self.start = corpus, settings, start
        self.destination, self.team = destination, team
        self.weights = _initial_weights(corpus, settings, start, team)

        # Every process has the same number of chunks, so that uneven shares keep one schedule.
        longest = int(team.total(np.bincount([team.rank], [len(corpus.ids)], team.size)).max())
        size = defaults.chunk_size(longest, len(corpus.counts), settings)
        self.cursor = Cursor(chunks=-(-longest // size))
        own_size = max(1, -(-len(corpus.ids) // self.cursor.chunks))
        self.text = Text.of(corpus.ids, corpus.counts, own_size, settings)

        self.checkpoints = None
        if destination:
            checksum = start.checksum if start else 0
            self.checkpoints = Checkpoints(destination, settings, corpus, self.weights, checksum)
            self.cursor = self.checkpoints.restore(self.cursor)
        self.cursor = team.decide(lambda: self.cursor)
        team.align(self.weights)

    def train(
        self, progress: Progress, questions: list[Analogies | Pairs], signals: list[int]
    ) -> None:
        settings, cursor, checkpoints = self.settings, self.cursor, self.checkpoints
        rank = self.team.rank
        schedule = Schedule(cursor.chunks, settings.epochs, settings.lr, settings.seed, rank)
        # An overflow shows in the loss, so NumPy need not warn of it.
        pool = ThreadPoolExecutor(settings.threads, initializer=np.seterr, initargs=("ignore",))
        # Our own threads fill the cores, and those of BLAS would only get in their way.
        with pool, threadpool_limits(1):
            trainer = self.team.join(self._trainer(pool), self.weights, cursor.chunks)
            loop = Loop(
                trainer,
                schedule,
                cursor,
                self.corpus.statistics.tokens,
                self.team,
                progress,
                checkpoint_due=lambda: checkpoints is not None and checkpoints.is_due(),
                save_checkpoint=lambda: checkpoints.save_or_warn(cursor) if checkpoints else None,
                scores=(lambda: self._scores(questions)) if questions else None,
            )
            stop = loop.run(signals)
        if stop:
            self.team.decide(lambda: checkpoints.save(cursor) if checkpoints else None)
            saved = f"; saved {checkpoints.path}" if checkpoints else ""
            raise Interrupted(f"stopped after {cursor.epochs_done:.2f} epochs{saved}", stop)
        self._check_result(trainer.untrained_loss)
        if self.start and not cursor.finished:
            self.start.remember(self.weights, self.corpus, settings)
        cursor.finished = True

    def _trainer(self, pool: ThreadPoolExecutor) -> Trainer:
        settings, counts = self.settings, self.corpus.counts
        if settings.loss != "softmax":
            return FastTrainer(self.weights, self.text, counts, settings, pool)
        trainer = SoftmaxTrainer(self.weights, self.text, settings, pool)
        epochs_left = settings.epochs - self.cursor.epochs_done
        windows = counts @ keep_probabilities(counts, settings.sample) * epochs_left
        if (seconds := windows * trainer.seconds_per_window()) > 30:
            log.warning(
                "the exact softmax over %s words will take about %s; "
                "--loss negative and --loss hierarchical are far faster",
                *(f"{len(counts):,}", _duration(seconds)),
            )
        return trainer

    def _check_result(self, untrained_loss: float) -> None:
        history, matrices = self.cursor.history, self.weights.matrices
        if not any(epoch["predictions"] for epoch in history):
            raise W2VError("subsampling left no windows to train on: pass --sample 0")
        last = history[-1]
        worse_than_nothing = last["predictions"] > 100 and last["loss"] > 1.5 * untrained_loss
        if worse_than_nothing or not -_EXPLODED < matrices.min() <= matrices.max() < _EXPLODED:
            raise diverged(len(history), self.settings.lr)

    def _vectors(self) -> Vectors:
        matrix = np.concatenate(
            list(
                published(
                    self.weights.arrays(), self.settings.vectors, self.corpus.vocabulary.counts
                )
            )
        )
        return Vectors(self.corpus.vocabulary, matrix, self.corpus.tokenization)

    def _scores(self, questions: list[Analogies | Pairs]) -> dict[str, Any]:
        evaluator = Evaluator(self._vectors())
        return {"scores": [evaluator.score(test) | {"sections": {}} for test in questions]}

    def publish(self) -> Vectors:
        if not (self.destination and self.checkpoints):
            return self._vectors()
        corpus, arrays = self.corpus, self.weights.arrays()
        vectors = (
            self.weights.input,
            published(arrays, self.settings.vectors, self.corpus.vocabulary.counts),
        )
        record = {
            "settings": self.settings.as_json(),
            "corpus": dataclasses.asdict(corpus.statistics),
            "epochs": self.cursor.history,
        }
        try:
            self.destination.publish(
                lambda folder: write_model(
                    folder, corpus.vocabulary, corpus.tokenization, vectors, record, arrays
                )
            )
        except W2VError as error:
            with contextlib.suppress(W2VError):  # a checkpoint is smaller, and may still fit
                self.checkpoints.save(self.cursor)
            kept = "; once that is mended, --resume goes on from the checkpoint"
            raise W2VError(f"{error}{kept if self.checkpoints.path.exists() else ''}") from None
        self.checkpoints.path.unlink(missing_ok=True)
        return Vectors.of(open_model(self.destination.folder))


def _initial_weights(
    corpus: Corpus, settings: Settings, start: Start | None, team: Team
) -> Weights:
    words, threads = len(corpus.counts), 1 if settings.loss == "softmax" else settings.threads
    private = (threads - 1) * hot_row_count(words, threads)
    machine.require_memory(
        4 * 2 * (words * team.copies + 2 * private) * padded(settings.dim),
        f"a model of {words:,} words and {settings.dim:,} dimensions",
        "lower --dim, or shrink the vocabulary with --min-count or --max-vocab",
    )
    weights = Weights(words, settings.dim, private, pad=settings.loss != "softmax")
    weights.randomize(settings.seed)
    if start:
        start.fill(weights, corpus, settings)
    if settings.loss == "hierarchical" and weights.tree is None:
        weights.tree = huffman_tree(corpus.counts)
    return weights


def _describe(settings: Settings) -> str:
    particular = {"negative": ["negative"], "softmax": ["batch_size"]}.get(settings.loss, [])
    names = ["model", "loss", "dim", "window", *particular, "sample", "epochs", "lr", "threads"]
    return ", ".join(f"{name} {getattr(settings, name)}" for name in names)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} seconds"
