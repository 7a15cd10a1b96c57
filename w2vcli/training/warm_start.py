"""`--init`: going on from a trained model, or from another tool's vectors, on new text.

The aim is what one run on both texts would give, though the old text is gone. Its word counts stand
in for it: in subsampling, in drawing noise, and in how far each old word may move.
"""

import zlib
from dataclasses import replace
from functools import cached_property

import numpy as np

from w2vcli.corpus.reader import Corpus
from w2vcli.corpus.stream import BREAK
from w2vcli.errors import W2VError
from w2vcli.store.arrays import row_blocks, row_slices
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.vectors.final import split_runs
from w2vcli.word2vec.hierarchical import huffman_tree
from w2vcli.word2vec.parameters import Parameters
from w2vcli.word2vec.refinements import position_weights
from w2vcli.word2vec.train import LOSSES

_RAREST_COUNT = 5  # the usual min_count, from which we estimate another tool's counts
_START_NOISE = 0.1  # of a new word's usual random start; it lets new words differ
_BACKGROUND = 0.08  # of the old text's size; more would harm the old words
_MOST_BACKGROUND = 1_000_000  # tokens


class OldModel:
    """The model that --init names."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.runs = split_runs(model.trained) or [{"input": model.matrix}]

    def has_outputs(self, loss: str) -> bool:
        """Whether its output vectors are of use to a run with this loss."""
        return self.model.settings.get("loss") == loss

    @cached_property
    def checksum(self) -> int:
        checksum = 0
        for block in row_blocks(self.runs[0]["input"]):
            checksum = zlib.crc32(block.data, checksum)
        return checksum

    @cached_property
    def counts(self) -> np.ndarray:
        """How much the old text weighs for each word. Together they are the model's `memory`.

        That is the size of the largest text that it has seen, and not of all. Otherwise nightly
        runs on an overlapping log would stiffen it. Text that nobody counted follows Zipf's law.
        """
        counted = self.model.vocabulary.counts
        zipf = _RAREST_COUNT * len(counted) / np.arange(1, len(counted) + 1)
        memory = self.model.record.get("memory") or counted.sum() or zipf.sum()
        if memory <= counted.sum():
            return counted * (memory / counted.sum())
        return counted + zipf * ((memory - counted.sum()) / zipf.sum())


class WarmStart:
    """An old model, as the start of a run on this corpus."""

    def __init__(self, old: OldModel, corpus: Corpus, loss: str) -> None:
        self._old, self._loss, self.runs = old, loss, len(old.runs)
        vocabulary = Vocabulary(corpus.vocabulary.text)  # a copy, so that its index is freed
        rows = map(vocabulary.row, old.model.vocabulary.words)
        new_rows = np.array([-1 if row is None else row for row in rows])
        self._kept = np.flatnonzero(new_rows >= 0)  # --vocab may have retired the others
        if len(self._kept) < 2:
            raise W2VError(f"--vocab retires the words of {old.model.path}: leave out --init")
        self._rows = new_rows[self._kept]
        self._new_words = np.setdiff1d(np.arange(len(vocabulary)), self._rows)

        old_counts = old.counts[self._kept]
        self.counts = corpus.counts.copy()  # of both texts
        self.counts[self._rows] += np.rint(old_counts).astype(int)
        self.memory = int(max(old_counts.sum(), corpus.counts.sum()))
        self.new_share = float(corpus.counts.sum() / self.counts.sum())
        self._old_shares = 1 - corpus.counts[self._rows] / np.maximum(self.counts[self._rows], 1)

        self.tables: dict[str, np.ndarray] = {}  # what the loss must keep, or outputs mean nothing
        if old.has_outputs(loss) and not LOSSES[loss].rows_are_words:
            tree, self._kept_nodes = prune(old.model.trained["tree"], new_rows >= 0)
            self.tables["tree"] = graft(tree, self._rows, corpus.counts)

    def with_background(self, corpus: Corpus, seed: int) -> Corpus:
        """The corpus with both texts' counts and, if it is short, old words drawn at random.

        Among those a new word is noise, as it would have been in the old text. Without them it
        would seem to fit every context, and have only the commonest words as neighbours.
        """
        ids, old_counts = corpus.ids, self.counts - corpus.counts
        size = int(min(_BACKGROUND * old_counts.sum(), _MOST_BACKGROUND))
        if self._has_word_outputs and len(self._new_words) and size > len(ids) / 10:
            random = np.random.default_rng(seed)
            background = random.choice(len(old_counts), size, p=old_counts / old_counts.sum())
            ids = np.concatenate([ids, background, [BREAK]], dtype=ids.dtype)
        return replace(corpus, ids=ids, counts=self.counts)

    def fill(self, runs: list[Parameters]) -> None:
        """Put the old words' vectors in their new rows. New words start as an average rare one."""
        self._mix(runs, np.ones(len(self._rows)), 1)
        rarest = self._rows[np.argsort(self.counts[self._rows], kind="stable")[:1000]]
        for run in runs:
            for name in ("input", "output") if self._has_word_outputs else ("input",):
                matrix = run[name]
                matrix[self._new_words] *= _START_NOISE
                matrix[self._new_words] += matrix[rarest].mean(axis=0)

    def remember(self, runs: list[Parameters]) -> None:
        """After training, move each old word back to its old vector, by the old text's share."""
        self._mix(runs, self._old_shares, 1 - self.new_share)

    @property
    def _has_word_outputs(self) -> bool:
        return self._old.has_outputs(self._loss) and LOSSES[self._loss].rows_are_words

    def _mix(self, runs: list[Parameters], shares: np.ndarray, overall_share: float) -> None:
        """Blend in these shares of the old words' vectors, and the last of what no word owns."""
        for number, run in enumerate(runs):
            old = self._old.runs[number % len(self._old.runs)]
            _mix_rows(old["input"], self._kept, run["input"], self._rows, shares)
            if self._has_word_outputs:
                _mix_rows(old["output"], self._kept, run["output"], self._rows, shares)
            elif self.tables:
                nodes = np.arange(len(self._kept_nodes)) + bool(len(self._new_words))  # a new root
                node_shares = np.full(len(nodes), overall_share)
                _mix_rows(old["output"], self._kept_nodes, run["output"], nodes, node_shares)
            if "positions" in run and self._old.has_outputs(self._loss):
                # Places beyond the old window get its farthest weights.
                window, old_window = len(run["positions"]) // 2, self._old.model.settings["window"]
                offsets = np.arange(-window, window + 1).clip(-old_window, old_window)
                run["positions"] += overall_share * (
                    position_weights(old, offsets) - run["positions"]
                )


def _mix_rows(
    old: np.ndarray, old_rows: np.ndarray, new: np.ndarray, rows: np.ndarray, shares: np.ndarray
) -> None:
    for part in row_slices(old):
        share = shares[part, None]
        new[rows[part]] = share * old[old_rows[part]] + (1 - share) * new[rows[part]]


def prune(tree: np.ndarray, is_kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tree of the kept words alone, and those old nodes that still choose between two."""
    # What stands for each old child: nodes first, and word w at the index ~w.
    stand_ins: list[int | None] = [None] * len(tree)
    stand_ins += [~word if kept else None for word, kept in enumerate(is_kept)][::-1]
    forks = {}
    for node, children in reversed(list(enumerate(tree.tolist()))):
        left = [stand_ins[child] for child in children if stand_ins[child] is not None]
        if len(left) == 2:
            forks[node] = left
        stand_ins[node] = node if len(left) == 2 else next(iter(left), None)
    nodes = np.array(sorted(forks), int)
    children = np.array([forks[node] for node in nodes], int).reshape(-1, 2)
    words = np.cumsum(is_kept) - 1
    renumbered = np.where(
        children < 0, ~words[np.maximum(~children, 0)], nodes.searchsorted(children)
    )
    return renumbered, nodes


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
