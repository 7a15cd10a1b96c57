"""`--init`: going on from a trained model, or from another tool's vectors, on new text."""

import zlib
from functools import cached_property

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.errors import SettingsError
from w2vcli.store.arrays import row_blocks, row_slices
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.training.hierarchical import graft
from w2vcli.training.weights import Weights

# What says which model this is, as against how long and how fast to train it.
_INHERITED = ("model", "loss", "window", "fixed_window", "context", "negative", "ns_exponent")


class Start:
    """The model that a run starts from."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._input = model.trained.get("input", model.matrix)

    def settings(self, settings: Settings) -> Settings:
        old = self.model.settings
        binding = {"dim": self._input.shape[1], "tokenizer": self.model.tokenizer}
        for name, value in binding.items():
            if value and name in settings.given and getattr(settings, name) != value:
                raise SettingsError(
                    f"{self.model.path} has {name} {value}, and --{name} cannot change that"
                )
        inherited = {name: old[name] for name in (*_INHERITED, "min_count") if name in old}
        settings = settings.updated(
            {k: v for k, v in (inherited | binding).items() if k not in settings.given}
        )
        # Without trained output vectors, a word that the new text lacks has only its input vector.
        vectors = old["vectors"] if self._has_outputs(settings) else "input"
        return settings if "vectors" in settings.given else settings.updated({"vectors": vectors})

    @cached_property
    def checksum(self) -> int:
        checksum = 0
        for block in row_blocks(self._input):
            checksum = zlib.crc32(block.data, checksum)
        return checksum

    def fill(self, weights: Weights, corpus: Corpus, settings: Settings) -> None:
        """Put the old words' vectors in their new rows."""
        rows = self._rows(corpus)
        self._mix(weights, rows, np.ones(len(rows)), settings)
        if self._has_outputs(settings) and "tree" in self.model.trained:
            weights.tree = graft(self.model.trained["tree"], rows, corpus.counts)

    def remember(self, weights: Weights, corpus: Corpus, settings: Settings) -> None:
        """After training, move each old word back towards its old vector, by its old text's share.

        Training alone forgets the old text. This scores like one run on both texts.
        """
        rows, old = self._rows(corpus), self.model.vocabulary.counts
        new = corpus.counts[rows]
        old = old if old.any() else np.maximum(new, 1)  # another tool's file has no counts
        self._mix(weights, rows, old / np.maximum(old + new, 1), settings)

    def _rows(self, corpus: Corpus) -> np.ndarray:
        vocabulary = Vocabulary(corpus.vocabulary.text)  # a copy, so that its index is freed
        return np.array([vocabulary.row(word) for word in self.model.vocabulary.words])

    def _mix(
        self, weights: Weights, rows: np.ndarray, shares: np.ndarray, settings: Settings
    ) -> None:
        trained = self.model.trained
        _mix_rows(self._input, weights.input, rows, shares)
        if self._has_outputs(settings) and "tree" in trained:
            nodes = np.arange(len(rows) - 1) + (len(rows) < len(weights.input))  # below a new root
            share = np.average(shares, weights=self.model.vocabulary.counts)
            _mix_rows(trained["output"][:-1], weights.output, nodes, np.full(len(nodes), share))
        elif self._has_outputs(settings):
            _mix_rows(trained["output"], weights.output, rows, shares)

    def _has_outputs(self, settings: Settings) -> bool:
        return self.model.settings.get("loss") == settings.loss


def _mix_rows(old: np.ndarray, matrix: np.ndarray, rows: np.ndarray, shares: np.ndarray) -> None:
    for part in row_slices(old):
        share = shares[part, None]
        matrix[rows[part]] = share * old[part] + (1 - share) * matrix[rows[part]]
