"""An engine and word2vec/ side by side, on the same line of words and from the same parameters."""

from types import SimpleNamespace

import numpy as np

from w2vcli.config import Settings
from w2vcli.engine.kernels.chunks import BATCH, noise_key
from w2vcli.engine.kernels.draws import alias_table, draw, random_bits
from w2vcli.engine.kernels.refinements import POSITION_SAMPLE
from w2vcli.engine.rounds import Round
from w2vcli.system.jit import kernel
from w2vcli.training.computer import Computer
from w2vcli.word2vec.refinements import Refinements, move_positions
from w2vcli.word2vec.train import MODELS, make_loss
from w2vcli.word2vec.windows import Reach, windows

KEY = np.uint64(7)
SHARE_LEFT = 0.8


@kernel
def _draw_as_the_kernel_does(table, epoch_key, first_window, words):
    for i in range(len(words)):
        words[i] = draw(table, random_bits(noise_key(epoch_key, 0, first_window), i))


def noise_words(noise, draws, count):
    """The noise words of each of a chunk's first `count` windows."""
    words = np.zeros((-(-count // BATCH), BATCH * draws), int)
    for batch, row in enumerate(words):
        _draw_as_the_kernel_does(alias_table(noise), KEY, batch * BATCH, row)
    return words.reshape(-1, draws)[:count]


class Bench:
    """The line is one chunk, so it must have fewer than 500 words."""

    def __init__(self, line, words, **settings):
        self.settings = s = Settings().updated({"window": 2, "fixed_window": True} | settings)
        self.counts = np.bincount(line, minlength=words) + 1
        self.counts[0] *= 10**5 if s.rare_boost else 1  # so that the others are rare
        self.loss = make_loss(s.loss, self.counts, s.negative, s.ns_exponent)
        ids, line_lengths = np.array([*line, -1], np.int32), np.bincount([len(line)])
        corpus = SimpleNamespace(ids=ids, counts=self.counts, line_lengths=line_lengths)
        self.engine = Computer().engine(corpus, s, self.loss)
        assert self.engine.chunks == 1
        random = np.random.default_rng(1)
        for array in self.engine.parameters.values():
            array[:] = random.normal(size=array.shape) / s.dim**0.25
        self.engine.begin()
        self.windows = list(windows(np.array(line), Reach.of(s.window, "both", True), random))

    def parameters(self):
        return {name: array.astype(np.float64) for name, array in self.engine.parameters.items()}

    def fast(self, rate):
        """Train on the line. Returns the loss and the number of predictions."""
        results = np.zeros(1), np.zeros(1, np.int64), np.zeros(1, np.int64)
        work = Round(
            KEY, np.array([0]), np.array([rate], np.float32), np.array([SHARE_LEFT]), *results
        )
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
        total, descent = 0, np.zeros((2 * s.window + 1, s.dim))
        for i, window in enumerate(self.windows):
            loss, descents = refinements.step(model, parameters, window, self.loss, rate)
            descent[s.window + window.offsets] += descents * (i % POSITION_SAMPLE == 0)
            total += loss
        if s.positions:
            move_positions(parameters["positions"], descent, SHARE_LEFT)
        return total
