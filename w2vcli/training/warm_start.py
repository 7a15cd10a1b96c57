"""`--init`: going on from a trained model, or from another tool's vectors, on new text.

The aim is what one run on both texts would give, though the old text is gone. Its word counts stand
in for it: in subsampling, in drawing noise, and in how far each old word may move.
"""

import logging
import zlib
from dataclasses import replace
from functools import cached_property

import numpy as np

from w2vcli.config import ReadingSettings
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
_OWN_SCORE = 5  # the usual v . v' of a word, where its output vector must be made up
_BACKGROUND = 0.08  # of the old text's size; more would harm the old words
_MOST_BACKGROUND = 1_000_000  # tokens
type Nodes = dict[int, int]  # for each node that an old tree keeps, its number in the new one

log = logging.getLogger(__name__)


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
        self._old, self.runs = old, len(old.runs)
        self._has_outputs, self._rows_are_words = old.has_outputs(loss), LOSSES[loss].rows_are_words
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

        self.tree: np.ndarray | None = None  # without its own tree, old outputs would mean nothing
        if self._has_outputs and not self._rows_are_words:
            self.tree, self._nodes = _grafted(old.model.trained["tree"], new_rows, corpus.counts)

    def with_background(self, corpus: Corpus, seed: int) -> Corpus:
        """The corpus with both texts' counts and, if it is short, old words drawn at random.

        Among those a new word is noise, as it would have been in the old text. Without them it
        would seem to fit every context, and have only the commonest words as neighbours.
        """
        ids, old_counts = corpus.ids, self.counts - corpus.counts
        size = int(min(_BACKGROUND * old_counts.sum(), _MOST_BACKGROUND))
        if self._rows_are_words and len(self._new_words) and size > len(ids) / 10:
            random = np.random.default_rng(seed)
            background = random.choice(len(old_counts), size, p=old_counts / old_counts.sum())
            ids = np.concatenate([ids, background, [BREAK]], dtype=ids.dtype)
        return replace(corpus, ids=ids, counts=self.counts)

    def fill(self, runs: list[Parameters]) -> None:
        """Put the old words' vectors in their new rows. New words start as an average rare one."""
        self._mix(runs, np.ones(len(self._rows)), 1)
        by_count = self._rows[np.argsort(self.counts[self._rows], kind="stable")]
        rarest, commonest = by_count[:1000], by_count[-10_000:]
        for run in runs:
            if self._rows_are_words and not self._has_outputs:  # then words predict their like
                np.subtract(run["input"], run["input"][commonest].mean(axis=0), out=run["output"])
                run["output"] *= _OWN_SCORE / (run["input"][commonest].var(axis=0).sum() + 1e-9)
            for name in ("input", "output") if self._rows_are_words else ("input",):
                run[name][self._new_words] *= _START_NOISE
                run[name][self._new_words] += run[name][rarest].mean(axis=0)

    def remember(self, runs: list[Parameters]) -> None:
        """After training, move each old word back to its old vector, by the old text's share."""
        self._mix(runs, self._old_shares, 1 - self.new_share)

    def _mix(self, runs: list[Parameters], shares: np.ndarray, overall_share: float) -> None:
        """Blend in these shares of the old words' vectors, and the last of what no word owns."""
        for number, run in enumerate(runs):
            old = self._old.runs[number % len(self._old.runs)]
            _mix_rows(old["input"], self._kept, run["input"], self._rows, shares)
            if not self._has_outputs:
                continue
            if self._rows_are_words:
                _mix_rows(old["output"], self._kept, run["output"], self._rows, shares)
            else:
                old_nodes, nodes = np.array(list(self._nodes.items())).T
                node_shares = np.full(len(nodes), overall_share)
                _mix_rows(old["output"], old_nodes, run["output"], nodes, node_shares)
            if "positions" in run:
                # Places beyond the old window get its farthest weights.
                window, old_window = len(run["positions"]) // 2, self._old.model.settings["window"]
                offsets = np.arange(-window, window + 1).clip(-old_window, old_window)
                change = position_weights(old, offsets) - run["positions"]
                run["positions"] += overall_share * change


def _mix_rows(
    old: np.ndarray, old_rows: np.ndarray, new: np.ndarray, rows: np.ndarray, shares: np.ndarray
) -> None:
    for part in row_slices(old):
        share = shares[part, None]
        new[rows[part]] = share * old[old_rows[part]] + (1 - share) * new[rows[part]]


def _grafted(old: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, Nodes]:
    """A tree in which the old words, now at `rows` or retired (-1), keep their trained nodes.

    If there are new words, a new root chooses between the old tree and a Huffman tree of those.
    """
    # What stands for each old child. A node that has lost a child is replaced by the other.
    stand_ins = {~word: ~row for word, row in enumerate(rows.tolist()) if row >= 0}
    forks = {}
    for node, children in reversed(list(enumerate(old.tolist()))):
        if len(left := [stand_ins[child] for child in children if child in stand_ins]) == 2:
            stand_ins[node], forks[node] = node, left
        elif left:
            stand_ins[node] = left[0]
    new_words = np.setdiff1d(np.arange(len(counts)), rows)
    nodes = {node: place for place, node in enumerate(sorted(forks), int(len(new_words) > 0))}
    tree = [[nodes.get(child, child) for child in forks[node]] for node in nodes]
    if len(new_words):
        first = len(tree) + 1
        new = huffman_tree(counts[new_words])
        new = np.where(new < 0, ~new_words[np.maximum(~new, 0)], new + first)
        tree = [[1, first if len(new) else ~new_words[0]], *tree, *new.tolist()]
    return np.array(tree, np.int32), nodes


def tell_of_dropped_words(corpus: Corpus, settings: ReadingSettings) -> None:
    """An old word stays however rare it is now, so only new ones can have been dropped."""
    dropped = corpus.statistics.distinct - np.count_nonzero(corpus.counts)
    if dropped and not (settings.vocab or settings.max_vocab):
        log.info(
            "%s new words occur under %s times and get no vector; --min-count 1 would keep them",
            *(f"{dropped:,}", settings.min_count),
        )
