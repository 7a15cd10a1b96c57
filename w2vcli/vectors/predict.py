"""Using the trained model as a model: which word belongs in a blank, or which item in a basket?"""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import Selection
from w2vcli.system.threads import in_threads
from w2vcli.text.tokenizer import words_of
from w2vcli.vectors.lookup import Lookup, at_least_one, some_of
from w2vcli.vectors.search import NO_ROW, BestRows, Ranking, as_lists
from w2vcli.word2vec.refinements import position_weights
from w2vcli.word2vec.sampling import keep_probabilities
from w2vcli.word2vec.train import MODELS, make_loss
from w2vcli.word2vec.windows import Reach

_BLANK = re.compile(r"(?<!\w)_+(?!\w)")
_NUMBERS_AT_ONCE, _FEWEST_AT_ONCE = 2**19, 64
_NUMBERS_KEPT = 2**25

log = logging.getLogger(__name__)


class Prediction(NamedTuple):
    word: str
    probability: float


class Context(NamedTuple):
    """The rows that predict a blank."""

    rows: list[int]
    offsets: list[int] | None = None  # from the blank. None if they may stand anywhere


class Predictor:
    def __init__(self, model: Model, lookup: Lookup, among: Selection) -> None:
        if not model.unchecked:
            raise W2VError("these are only vectors: predicting needs a model that w2vcli trained")
        self.model, self._lookup, self.settings = model, lookup, model.settings
        settings, counts = self.settings, model.vocabulary.counts
        model.check("tree")
        tree = model.unchecked.get("tree")
        self._loss = make_loss(
            settings["loss"], counts, settings["negative"], settings["ns_exponent"], tree
        )
        self._keep = keep_probabilities(counts, settings["sample"])
        reach = Reach.of(settings["window"], settings["context"], fixed=True)
        self._reach = MODELS[settings["model"]].inputs_around_prediction(reach)
        self._among = among
        self._votes: dict[int, np.ndarray] = {}  # of the recent items
        self._unknown: dict[str, None] = {}  # the words that `read` has passed over

    def read(self, query: str | Iterable[str]) -> Context:
        """A basket, a text with one blank, or a lone word. It may come in several pieces."""
        pieces = [query] if isinstance(query, str) else list(map(str, query))
        if self.model.holds_items:
            items = [item for piece in pieces for item in self._lookup.read_basket(piece)]
            return Context(list(dict.fromkeys(self._known_rows(items)[0])))
        sides = _BLANK.split(text := " ".join(pieces))
        if len(sides) == 1 and (len(text.split()) == 1 or text in self._lookup):
            return Context([self._lookup.row(text.strip())])
        if len(sides) != 2:
            raise SettingsError(
                'give one word, or a text with one blank, as in "the capital _ france"'
            )
        tokenization = self._lookup.tokenization
        assert tokenization  # every trained model has one
        before = words_of(sides[0], tokenization) if self._reach.left else []
        after = words_of(sides[1], tokenization) if self._reach.right else []
        return self.window(*self._known_rows(before, after))

    def _known_rows(self, *lists: list[str]) -> list[list[int]]:
        """As in training, unknown words are left out. At least one must be known."""
        if not (words := [word for some in lists for word in some]):
            if self.model.holds_items:
                raise W2VError("the basket is empty")
            raise W2VError(
                f"no word is in the blank's context (--context {self.settings['context']})"
            )
        rows = {word: self._lookup.find(word) for word in words}
        if len(unknown := [word for word, row in rows.items() if row is None]) == len(rows):
            self._lookup.row(unknown[0])  # which raises the error
        self._unknown.update(dict.fromkeys(unknown))
        return [[row for word in some if (row := rows[word]) is not None] for some in lists]

    def window(self, before: list[int], after: list[int]) -> Context:
        left, right = before[max(0, len(before) - self._reach.left) :], after[: self._reach.right]
        return Context(left + right, [*range(-len(left), 0), *range(1, len(right) + 1)])

    def predict(self, contexts: Sequence[Context], n: int) -> list[list[Prediction]]:
        """Each context's n most probable words. It reports the unknown ones that were read."""
        if self._unknown:
            log.warning("ignoring words outside the vocabulary: %s", some_of(self._unknown))
            self._unknown.clear()
        return as_lists(Prediction, self.model, *self.best(contexts, n)) if contexts else []

    def best(self, contexts: Sequence[Context], n: int) -> Ranking:
        """An item is no answer to a basket that holds it."""
        candidates = np.arange(len(self._keep))[self._among]
        n, holds_items = min(at_least_one(n, "n"), len(candidates)), self.model.holds_items

        def choose(block: Sequence[Context]) -> Ranking:
            table = self._of_baskets(block) if holds_items else self._of_windows(block)
            best = BestRows(len(block), n)
            best.offer(table[:, self._among].T)
            return best.result()

        parts = self._with_votes(contexts) if holds_items else [contexts]
        found = [ranking for part in parts for ranking in in_threads(choose, self._blocks(part))]
        places, probabilities = map(np.concatenate, zip(*found, strict=True))
        return np.where(probabilities >= 0, candidates[places], NO_ROW), probabilities

    def _blocks[Item](self, items: Sequence[Item]) -> list[Sequence[Item]]:
        step = max(_FEWEST_AT_ONCE, _NUMBERS_AT_ONCE // len(self._keep))
        return [items[start : start + step] for start in range(0, len(items), step)]

    def _of_windows(self, contexts: Sequence[Context]) -> np.ndarray:
        """For each context, the probability of every word."""
        trained, (left, right, _) = self.model.unchecked, self._reach
        anywhere = [*range(-left, 0), *range(1, right + 1)]
        hidden = np.empty((len(contexts), trained["input"].shape[1]), np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            for at, (rows, offsets) in enumerate(contexts):
                weights = position_weights(trained, np.array(offsets or anywhere))
                hidden[at] = (trained["input"][rows] * weights).mean(axis=0)
            scores = hidden @ trained["output"].T
        if not np.isfinite(scores).all():  # only then is it worth reading all of both matrices
            self.model.check(*trained)
        for line in scores:  # one at a time, so that it stays in the cache
            # Training saw fewer of the frequent words.
            probabilities = self._loss.probabilities(line.astype(np.float64)) / self._keep
            line[:] = probabilities / probabilities.sum()
        return scores

    def _of_baskets(self, baskets: Sequence[Context]) -> np.ndarray:
        """For each basket, the roots of its items' summed votes, scaled to sum to 1."""
        table = np.zeros((len(baskets), len(self._keep)), np.float32)
        for line, (rows, _) in zip(table, baskets, strict=True):
            for row in rows:
                line += self._votes[row]
            line[rows] = 0
        np.sqrt(table, out=table)
        table /= table.sum(axis=1, keepdims=True) + 1e-30
        for line, (rows, _) in zip(table, baskets, strict=True):
            line[rows] = -1
        return table

    def _with_votes(self, baskets: Sequence[Context]) -> Iterator[Sequence[Context]]:
        """The baskets in parts, each with `_votes` ready for its items. Memory stays bounded."""
        room = _NUMBERS_KEPT // len(self._keep)
        step = max(1, room // max(len(basket.rows) for basket in baskets))
        for part in itertools.batched(baskets, step, strict=False):
            if len(self._votes) > room:
                self._votes.clear()
            new = {row for basket in part for row in basket.rows} - self._votes.keys()
            blocks = self._blocks(sorted(new))
            for block, votes in zip(blocks, in_threads(self._votes_of, blocks), strict=True):
                self._votes.update(zip(block, votes, strict=True))
            yield part

    def _votes_of(self, items: Sequence[int]) -> list[np.ndarray]:
        """Item i shares one vote among the others, by P(j | i)^2 / sqrt(count of j).

        With plain probabilities, the best sellers that all the items weakly suggest would beat
        the strong partner of one.
        """
        votes = self._of_windows([Context([item]) for item in items]) ** 2
        votes /= np.sqrt(np.maximum(self.model.vocabulary.counts, 1))
        votes[range(len(items)), items] = 0
        return list(votes / (votes.sum(axis=1, keepdims=True) + 1e-30))
