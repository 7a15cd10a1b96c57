"""An engine and word2vec/ side by side, on the same line of words and from the same parameters."""

from types import SimpleNamespace

import numpy as np

from w2vcli.config import Settings
from w2vcli.engine import Round
from w2vcli.engine.logistic import BATCH
from w2vcli.engine.sampling import Windows, alias_table, draw_many, find_windows
from w2vcli.engine.targets import noise_key
from w2vcli.engine.weighted import POSITION_SAMPLE
from w2vcli.jit import kernel
from w2vcli.training.run import choose_engine
from w2vcli.word2vec.refinements import (
    WINDOWS_IN_A_STEP,
    Refinements,
    common_contexts,
    move_positions,
    pools_far_words,
    tie_far_places,
)
from w2vcli.word2vec.train import MODELS, make_loss
from w2vcli.word2vec.windows import Reach, windows

KEY = np.uint64(7)
SHARE_LEFT = 0.8


@kernel
def _draw_as_the_kernel_does(table, first_window, words):
    draw_many(table, noise_key(KEY, 0, first_window), words)


def noise_words(noise, draws, count):
    """The noise words of each of a chunk's first `count` windows."""
    words = np.zeros((-(-count // BATCH), BATCH * draws), int)
    for batch, row in enumerate(words):
        _draw_as_the_kernel_does(alias_table(noise), batch * BATCH, row)
    return words.reshape(-1, draws)[:count]


class Bench:
    """The line is one chunk, so it must have fewer than 500 words. A -1 breaks it."""

    def __init__(self, line, words, **settings):
        self.settings = s = Settings.of({"window": 2, "fixed_window": True} | settings)
        self.counts = np.bincount(np.add(line, 1), minlength=words + 1)[1:] + 1
        self.counts[0] *= 10**5 if s.rare_boost else 1  # so that the others are rare
        self.loss = make_loss(s.loss, self.counts, s.negative, s.ns_exponent)
        ids, line_lengths = np.array([*line, -1], np.int32), np.bincount([len(line)])
        corpus = SimpleNamespace(ids=ids, counts=self.counts, line_lengths=line_lengths)
        self.engine = choose_engine(corpus, s, self.loss)
        assert self.engine.chunks == 1
        random = np.random.default_rng(1)
        for array in self.engine.parameters.values():
            array[:] = random.normal(size=array.shape) / s.dim**0.25
        self.engine.begin()
        self.lines = self._windows_of_lines(ids)
        self.windows = [window for line in self.lines for window in line]

    def _windows_of_lines(self, ids):
        """The book's windows, with the radii that the kernel draws."""
        s, stream = self.settings, self.engine._stream
        find_windows(stream, 0, KEY, drawn := Windows.room_for(stream))
        radii = iter(np.maximum(drawn.centre - drawn.first, drawn.stop - 1 - drawn.centre))
        random = SimpleNamespace(integers=lambda *_: next(radii))
        reach = Reach.of(s.window, s.context, s.fixed_window)
        if not self.loss.scores_every_word:
            reach = MODELS[s.model].inputs_around_prediction(reach)
        self.reach = reach
        lines = np.split(ids, np.flatnonzero(ids < 0) + 1)
        return [list(windows(line[:-1], reach, random)) for line in lines]

    def parameters(self):
        return {name: array.astype(np.float64) for name, array in self.engine.parameters.items()}

    def fast(self, rate):
        """Train on the line. Returns the loss and the number of predictions."""
        results = np.zeros(1), np.zeros(1, np.int64)
        work = Round(KEY, 0, np.array([0]), np.float32([rate]), np.array([SHARE_LEFT]), *results)
        self.engine.run(work)
        self.engine.flush()
        return work.losses[0], work.predictions[0]

    def plain(self, parameters, rate):
        """The same by word2vec/, with the same noise words. Returns the loss."""
        if self.settings.loss == "negative":
            drawn = iter(noise_words(self.loss.noise, self.loss.draws, len(self.windows)))
            self.loss.random = SimpleNamespace(choice=lambda *_, **__: next(drawn))
        model, s = MODELS[self.settings.model], self.settings
        if not s.is_refined:
            return sum(model.step(parameters, window, self.loss, rate) for window in self.windows)
        refinements = Refinements.of(self.counts, s.rare_boost, s.weight_decay, self.loss)
        is_weighted_cbow = s.model == "cbow" and (s.positions or s.rare_boost)
        size, results = WINDOWS_IN_A_STEP if is_weighted_cbow and s.fixed_window else 1, []
        pools = is_weighted_cbow and pools_far_words(s.model, self.reach)
        taken = []
        for line in self.lines:
            for start in range(0, len(line), size):
                group = line[start : start + size]
                group = common_contexts(group) if pools else group
                results += refinements.step(model, parameters, group, self.loss, rate)
                taken += group
        position_update = np.zeros((2 * s.window + 1, s.dim))
        for window, (_, update) in list(zip(taken, results, strict=True))[::POSITION_SAMPLE]:
            position_update[s.window + window.offsets] += update
        if pools:
            tie_far_places(position_update)
        if s.positions:
            move_positions(parameters["positions"], position_update, SHARE_LEFT)
        return sum(loss for loss, _ in results)
