"""How large contexts really are. Short lines and subsampling leave far less than the window."""

from typing import NamedTuple

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.word2vec.sampling import keep_probabilities


class ContextSize(NamedTuple):
    """The number of context words, as two means over all windows."""

    mean: float
    harmonic_mean: float  # the smallest contexts weigh most in it

    @classmethod
    def of(cls, corpus: Corpus, settings: Settings) -> ContextSize:
        kept = np.average(keep_probabilities(corpus.counts, settings.sample), weights=corpus.counts)
        lengths = np.flatnonzero(corpus.line_lengths[2:]) + 2
        others = (lengths - 1) * kept  # words that are left in a line, beside one that is
        radius = settings.window if settings.fixed_window else (settings.window + 1) / 2
        # A side has `radius` words, less what the first few words of the line lack.
        reach = np.minimum(radius, others)
        one_side = reach - reach * (reach + 1) / (2 * (others + 1))
        sizes = np.maximum(1, one_side * (2 if settings.context == "both" else 1))
        windows = lengths * corpus.line_lengths[lengths]
        mean, of_reciprocals = np.average([sizes, 1 / sizes], axis=1, weights=windows)
        return cls(float(mean), 1 / float(of_reciprocals))
