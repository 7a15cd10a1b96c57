"""`--init`: going on from a trained model, or from another tool's vectors, on new text."""

import zlib
from functools import cached_property

import numpy as np

from w2vcli.corpus.reader import Corpus
from w2vcli.store.arrays import row_blocks, row_slices
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.word2vec.hierarchical import huffman_tree
from w2vcli.word2vec.parameters import Parameters
from w2vcli.word2vec.refinements import position_weights
from w2vcli.word2vec.train import LOSSES


class WarmStart:
    """The model that a run starts from."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.inputs = model.trained.get("input", model.matrix)

    def has_outputs(self, loss: str) -> bool:
        """Whether its output vectors are of use to a run with this loss."""
        return self.model.settings.get("loss") == loss

    @cached_property
    def checksum(self) -> int:
        checksum = 0
        for block in row_blocks(self.inputs):
            checksum = zlib.crc32(block.data, checksum)
        return checksum

    def tables(self, corpus: Corpus, loss: str) -> dict[str, np.ndarray]:
        """What the new loss must keep of the old one, or the output rows would mean nothing."""
        if LOSSES[loss].rows_are_words or not self.has_outputs(loss):
            return {}
        return {"tree": graft(self.model.trained["tree"], self._rows(corpus), corpus.counts)}

    def fill(self, parameters: Parameters, corpus: Corpus, loss: str) -> None:
        """Put the old words' vectors in their new rows."""
        rows = self._rows(corpus)
        self._mix(parameters, rows, np.ones(len(rows)), loss)

    def remember(self, parameters: Parameters, corpus: Corpus, loss: str) -> None:
        """After training, move each old word back towards its old vector, by its old text's share.

        Training alone forgets the old text. This scores like one run on both texts.
        """
        rows, old = self._rows(corpus), self.model.vocabulary.counts
        new = corpus.counts[rows]
        old = old if old.any() else np.maximum(new, 1)  # another tool's file has no counts
        self._mix(parameters, rows, old / np.maximum(old + new, 1), loss)

    def _rows(self, corpus: Corpus) -> np.ndarray:
        """The new row of each old word."""
        vocabulary = Vocabulary(corpus.vocabulary.text)  # a copy, so that its index is freed
        return np.array([vocabulary.row(word) for word in self.model.vocabulary.words])

    def _mix(self, parameters: Parameters, rows: np.ndarray, shares: np.ndarray, loss: str) -> None:
        _mix_rows(self.inputs, parameters["input"], rows, shares)
        if not self.has_outputs(loss):
            return
        share = np.average(shares, weights=self.model.vocabulary.counts)  # for what no word owns
        if "positions" in parameters:
            positions = parameters["positions"]
            positions += share * (self._positions(len(positions) // 2) - positions)
        old, outputs = self.model.trained["output"], parameters["output"]
        if LOSSES[loss].rows_are_words:
            _mix_rows(old, outputs, rows, shares)
        else:
            nodes = np.arange(len(rows) - 1) + (len(rows) < len(outputs))  # below a new root
            _mix_rows(old[:-1], outputs, nodes, np.full(len(nodes), share))

    def _positions(self, window: int) -> np.ndarray:
        """The old weights for this window. Places beyond the old one get its farthest weights."""
        old_window = self.model.settings["window"]
        offsets = np.arange(-window, window + 1).clip(-old_window, old_window)
        return position_weights(self.model.trained, offsets)


def _mix_rows(old: np.ndarray, matrix: np.ndarray, rows: np.ndarray, shares: np.ndarray) -> None:
    for part in row_slices(old):
        share = shares[part, None]
        matrix[rows[part]] = share * old[part] + (1 - share) * matrix[rows[part]]


def graft(old: np.ndarray, old_rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A tree in which the old words keep their trained nodes, which come right after the root.

    The root chooses between the old tree and a Huffman tree of the new words.
    """

    def moved(tree: np.ndarray, first_node: int, words: np.ndarray) -> np.ndarray:
        leaves = ~words[np.maximum(~tree, 0)]
        return np.asarray(np.where(tree < 0, leaves, tree + first_node), np.int32)

    new_rows = np.setdiff1d(np.arange(len(counts)), old_rows)
    if len(new_rows) == 0:
        return moved(old, 0, old_rows)
    root = np.array([[1, len(old) + 1 if len(new_rows) > 1 else ~new_rows[0]]], np.int32)
    new = moved(huffman_tree(counts[new_rows]), len(old) + 1, new_rows)
    return np.concatenate([root, moved(old, 1, old_rows), new])
