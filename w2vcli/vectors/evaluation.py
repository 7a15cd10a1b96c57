"""Scores on analogies and word pairs. As in gensim, a question with an unknown word is left out."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import checked_norms, unit_rows
from w2vcli.store.folder import Model
from w2vcli.system.threads import in_threads
from w2vcli.vectors.lookup import Lookup, some_of
from w2vcli.vectors.questions import Analogies, Pairs
from w2vcli.vectors.search import NO_ROW

# From some words to those that could be guessed, each with its vector and its sources.
Guessing = Callable[[Iterable[str]], Mapping[str, tuple[np.ndarray, list[str]]]]
DEFAULT_LIMIT = 300_000
_PART_OF_SPEECH = re.compile(r"(?<=.)-[nvjar]$")  # as in the MEN data set's `sun-n`
# For each method: how b and c are combined, how a is removed, the worst cosine, and epsilon.
_METHODS = [(np.add, np.subtract, -np.inf, 0.0), (np.multiply, np.divide, 0.0, 1e-6)]


class Evaluator:
    """Scores against the `limit` most frequent words."""

    def __init__(
        self, model: Model, limit: int | None = None, guess: Guessing | None = None
    ) -> None:
        self._everything, self._guess = Lookup(model), guess
        top = model.take(self._everything.choose(DEFAULT_LIMIT if limit is None else limit))
        checked_norms(top.matrix, top.vocabulary.word)
        self._matrix, self._lookup = top.matrix, Lookup(top)
        self._caseless_rows: dict[str, int] = {}
        keys = enumerate(_caseless("\n".join(top.vocabulary.words)).split("\n"))
        # For each row, the most frequent one that is the same word but for its case.
        self._leaders = np.array([self._caseless_rows.setdefault(key, row) for row, key in keys])

    def score(self, test: Analogies | Pairs) -> dict[str, Any]:
        words, questions = self._numbered(test)
        rows = np.array(list(map(self._row, words)))
        vectors, has_vector = self._matrix[rows], rows != NO_ROW
        # An analogy's fourth word is never guessed, as no search could find it.
        lacking = [at for at in np.unique(questions[:, :3]).tolist() if not has_vector[at]]
        guesses = self._guess(words[at] for at in lacking) if self._guess else {}
        for at in lacking:
            if words[at] in guesses:
                vectors[at], has_vector[at] = guesses[words[at]][0], True
        covered = has_vector[questions[:, :3]].all(1) & (rows[questions[:, 3:]] != NO_ROW).all(1)
        if not covered.any():
            reason = self._why([word for word in words if self._row(word) == NO_ROW])
            raise W2VError(f"the vocabulary covers no question in {test.path}: {reason}")

        result = {"file": str(test.path), "limit": len(self._matrix)}
        if isinstance(test, Pairs):
            result |= _pair_scores(test, unit_rows(vectors), questions[covered], covered)
        else:
            leaders = np.where(rows == NO_ROW, NO_ROW, self._leaders[rows])
            answers = self._solve(questions[covered, :3], unit_rows(vectors), leaders)
            result |= _analogy_scores(test, answers == leaders[questions[covered, 3]], covered)
        if self._guess:
            result["guessed"] = {word: sources for word, (_, sources) in guesses.items()}
        return result

    def _row(self, word: str) -> int:
        """As any query finds it, or else in another case, as gensim does."""
        row = self._lookup.find(word)
        return self._caseless_rows.get(_caseless(word), NO_ROW) if row is None else row

    def _numbered(self, test: Analogies | Pairs) -> tuple[list[str], np.ndarray]:
        """The distinct words, and a line for each question with its words' places among those."""
        if isinstance(test, Analogies):
            questions = [question[1:] for question in test.questions]
        else:
            questions = [[first, second] for first, second, _ in test.pairs]
        places: dict[str, int] = {}
        lines = [[places.setdefault(word, len(places)) for word in each] for each in questions]
        words = list(places)
        if all(map(_PART_OF_SPEECH.search, words)):
            words = [word if self._row(word) != NO_ROW else word[:-2] for word in words]
        return words, np.array(lines)

    def _why(self, unknown: list[str]) -> str:
        if cut_off := next(filter(self._everything.__contains__, unknown), None):
            return f"{cut_off!r} is not in the top {len(self._matrix):,}; raise --limit"
        return f"it lacks {some_of(unknown, 3)}"

    def _solve(self, questions: np.ndarray, units: np.ndarray, leaders: np.ndarray) -> np.ndarray:
        """For 3CosAdd and for 3CosMul, the leader of the best x in "a is to b as c is to x".

        3CosAdd takes the highest cos(x, b) - cos(x, a) + cos(x, c). 3CosMul moves the cosines to
        0..1, and multiplies and divides them. No case of a, b or c is an answer. The questions
        share few words, whose cosines serve them all.
        """
        groups = defaultdict(list)
        for index, (a, b, _) in enumerate(questions.tolist()):
            groups[a, b].append(index)
        work = [(a, b, np.array(group), questions[group, 2]) for (a, b), group in groups.items()]
        step = max(64, min(2**13, 2**23 // len(units)))

        def best_in_block(start: int) -> tuple[np.ndarray, np.ndarray]:
            cosines = units @ unit_rows(self._matrix[start : start + step]).T
            is_own = leaders[:, None] == self._leaders[start : start + step]
            best, found = np.empty((2, len(questions))), np.empty((2, len(questions)), int)
            for method, (combine, remove, worst, epsilon) in enumerate(_METHODS):
                if combine is np.multiply:
                    np.add(np.multiply(cosines, 0.5, out=cosines), 0.5, out=cosines)
                cosines[is_own] = worst
                for a, b, group, cs in work:
                    against = cosines[a] + epsilon
                    against[is_own[a]] = np.inf
                    scores = cosines.take(cs, axis=0)
                    combine(scores, remove(cosines[b], against), out=scores)
                    found[method, group] = column = scores.argmax(axis=1)
                    best[method, group] = scores[np.arange(len(cs)), column]
            return best, self._leaders[start + found]

        results = in_threads(best_in_block, range(0, len(self._matrix), step))
        best, found = map(np.array, zip(*results, strict=True))
        return np.take_along_axis(found, best.argmax(axis=0, keepdims=True), axis=0)[0]


def _caseless(text: str) -> str:
    """In lower case, as upper case would make one word of maße and masse."""
    lowered = unicodedata.normalize("NFKC", text).lower().replace("i\u0307", "i")
    return lowered.replace("\u2019", "'").replace(" ", "_")


def _analogy_scores(test: Analogies, are_right: np.ndarray, covered: np.ndarray) -> dict[str, Any]:
    """`are_right` has a line for each method, and a column for each covered question."""

    def totals(chosen: np.ndarray) -> dict[str, Any]:
        right = are_right[:, chosen[covered]]
        add, mul = right.mean(axis=1).tolist() if right.size else (None, None)
        counts = {"questions": int(chosen.sum()), "covered": right.shape[1]}
        return counts | {"3cosadd": add, "3cosmul": mul}

    names = np.array([question[0] for question in test.questions])
    sections = {name: totals(names == name) for name in dict.fromkeys(names.tolist()) if name}
    return {"kind": "analogies", **totals(np.ones(len(names), bool)), "sections": sections}


def _pair_scores(
    test: Pairs, units: np.ndarray, pairs: np.ndarray, covered: np.ndarray
) -> dict[str, Any]:
    ours = np.vecdot(units[pairs[:, 0]], units[pairs[:, 1]])
    theirs = np.array([score for _, _, score in test.pairs])[covered]
    return {
        "kind": "pairs",
        "questions": len(covered),
        "covered": len(pairs),
        "spearman": _correlation(_ranks(ours), _ranks(theirs)),
        "pearson": _correlation(ours, theirs),
    }


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / 2


def _correlation(a: np.ndarray, b: np.ndarray) -> float | None:
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else None
