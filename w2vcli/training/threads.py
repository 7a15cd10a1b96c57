"""Setting up the fast kernel, and running it on all threads."""

from concurrent.futures import Executor

import numpy as np

from w2vcli.config import Settings
from w2vcli.system.simd import LANES
from w2vcli.training.fast import BATCH, Objective, Worker, run_chunks
from w2vcli.training.hierarchical import Paths, find_paths
from w2vcli.training.hot_rows import HotRows, merge_hot_rows
from w2vcli.training.logistic import LOOK_AHEAD, TILE, Layer, Targets
from w2vcli.training.merging import StiffnessMeter
from w2vcli.training.sampling import alias_table
from w2vcli.training.schedule import Round
from w2vcli.training.weights import Weights, aligned_zeros, padded
from w2vcli.training.windows import Text, Windows, mean_context_size
from w2vcli.word2vec.sampling import keep_probabilities, noise_probabilities

_NODE_WEIGHT = 0.4  # the slope of one choice in the tree, against that of a whole noise contest


class FastTrainer:
    """Negative sampling, or hierarchical softmax if the weights have a tree."""

    def __init__(
        self, weights: Weights, text: Text, counts: np.ndarray, settings: Settings, pool: Executor
    ) -> None:
        self._matrices, self._text, self._pool = weights.matrices, text, pool
        cbow, width = settings.model == "cbow", padded(settings.dim, LANES)
        seen = counts * keep_probabilities(counts, settings.sample) * text.chunk_size / counts.sum()
        if weights.tree is None:
            noise = alias_table(noise_probabilities(counts, settings.ns_exponent))
            no_paths = Paths(np.zeros(0, np.int64), np.zeros(0, np.int32))
            self.objective = Objective(cbow, settings.negative, noise, no_paths)
            mean_targets = most_targets = settings.negative + 1
            output_updates = seen
        else:
            paths = find_paths(weights.tree)
            self.objective = Objective(cbow, 0, np.zeros((0, 2), np.uint32), paths)
            depths = np.diff(paths.start)
            mean_targets, most_targets = np.average(depths, weights=seen), int(depths.max())
            output_updates = _NODE_WEIGHT * paths.visits(seen)
        self.untrained_loss = mean_targets * float(np.log(2))

        context = mean_context_size(settings)
        updates = np.array([seen, output_updates], np.float32) * (1 if cbow else context)
        self.meter = StiffnessMeter(updates, settings.dim, context if cbow else 1)
        self.workers = [
            self._worker(width, -(-most_targets // TILE), thread, settings.threads)
            for thread in range(settings.threads)
        ]

    def run(self, work: Round) -> None:
        def run(worker: Worker) -> None:
            run_chunks(self._matrices, self._text, self.objective, worker, work)

        if len(self.workers) > 1:
            self.meter.measure(self._matrices, len(self.workers))
        helpers = [self._pool.submit(run, worker) for worker in self.workers[1:]]
        run(self.workers[0])
        for helper in helpers:
            helper.result()

    def flush(self) -> None:
        for worker in self.workers:
            merge_hot_rows(self._matrices, worker.hot, worker.hot.size)

    def _worker(self, width: int, tiles: int, thread: int, threads: int) -> Worker:
        windows, reach = Windows.room_for(self._text), self._text.right + LOOK_AHEAD + 1
        most_hidden = self._text.left + self._text.right
        targets = Targets(
            rows=aligned_zeros((BATCH + LOOK_AHEAD) * tiles * TILE, dtype=np.int32),
            signs=aligned_zeros(BATCH * tiles, LANES),
            first_tile=aligned_zeros(BATCH + 1, dtype=np.int64),
        )
        layer = Layer(
            outputs=self._matrices[1],
            width=width,
            targets=targets,
            rows_repeat=self.objective.negative > 0,
            hidden=aligned_zeros(most_hidden, width),
            errors=aligned_zeros(most_hidden, tiles * LANES),
            loss=aligned_zeros(1, LANES),
        )
        return Worker(
            windows=windows,
            inputs=np.zeros(len(windows.words) + reach, np.int32),
            reach=reach,
            draws=aligned_zeros(BATCH * self.objective.negative, dtype=np.uint64),
            layer=layer,
            mean=aligned_zeros(1, width),
            error=aligned_zeros(1, width),
            row_zero=aligned_zeros(1, dtype=np.int32),
            hot=HotRows.copy(self._matrices, self.meter.stiffness, thread, threads),
        )
