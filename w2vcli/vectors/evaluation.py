"""Scores on analogies and word pairs. As in gensim, a question with an unknown word is left out."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import unit_rows
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.system.threads import in_threads
from w2vcli.vectors.lookup import some_of
from w2vcli.vectors.questions import Analogies, Pairs
from w2vcli.vectors.search import Searcher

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
        limit = limit or DEFAULT_LIMIT
        self._matrix = Searcher(model, model.vocabulary.commonest(limit)).matrix
        self._words = _question_words(model.vocabulary, limit)
        self._guessing = guess
        self._guessed = self._matrix[:0]  # the rows that follow those of the matrix

    def score(self, test: Analogies | Pairs) -> dict[str, Any]:
        words = self._words.words_of(test)
        rows = self._words.rows_of(words)
        guessed = {"guessed": self._guess(self._guessing, words, rows)} if self._guessing else {}
        covered = self._words.covered(test, words, rows)
        if isinstance(test, Analogies):
            scores = self._analogies(test, rows, covered)
        else:
            scores = self._pairs(test, rows, covered)
        return {"file": str(test.path), "limit": len(self._matrix)} | scores | guessed

    def _guess(
        self, guess: Guessing, words: list[list[str]], rows: np.ndarray
    ) -> dict[str, list[str]]:
        """Give rows to unknown words. An analogy's fourth gets none, as no search can find it."""
        unknown = [(q, n, words[q][n]) for q, n in np.argwhere(rows[:, :3] < 0).tolist()]
        guesses = guess(word for _, _, word in unknown)
        added = {word: row for row, word in enumerate(guesses, len(self._matrix))}
        for question, place, word in unknown:
            rows[question, place] = added.get(word, -1)
        self._guessed = np.array([vector for vector, _ in guesses.values()], np.float32)
        return {word: sources for word, (_, sources) in guesses.items()}

    def _units(self, rows: np.ndarray) -> np.ndarray:
        vectors = self._matrix[np.minimum(rows, len(self._matrix) - 1)]
        if (is_guess := rows >= len(self._matrix)).any():
            vectors[is_guess] = self._guessed[rows[is_guess] - len(self._matrix)]
        return unit_rows(vectors)

    def _pairs(self, test: Pairs, rows: np.ndarray, known: np.ndarray) -> dict[str, Any]:
        scores = {"kind": "pairs", "questions": len(rows), "covered": int(known.sum())}
        first, second = map(self._units, rows[known].T)
        ours, theirs = (first * second).sum(axis=1), np.array([p[2] for p in test.pairs])[known]
        return scores | {
            "spearman": _correlation(_ranks(ours), _ranks(theirs)),
            "pearson": _correlation(ours, theirs),
        }

    def _analogies(self, test: Analogies, rows: np.ndarray, known: np.ndarray) -> dict[str, Any]:
        right, first = np.zeros((2, len(rows)), bool), self._words.first
        right[:, known] = first[self._solve(rows[known, :3])] == first[rows[known, 3]]

        def totals(chosen: np.ndarray) -> dict[str, Any]:
            covered = int((known & chosen).sum())
            add, mul = (int(n) / covered if covered else None for n in right[:, chosen].sum(axis=1))
            return {
                "questions": int(chosen.sum()),
                "covered": covered,
                "3cosadd": add,
                "3cosmul": mul,
            }

        names = [question[0] for question in test.questions]
        column = np.array(names)
        sections = {name: totals(column == name) for name in dict.fromkeys(names) if name}
        return {"kind": "analogies", **totals(np.ones(len(rows), bool)), "sections": sections}

    def _solve(self, questions: np.ndarray) -> np.ndarray:
        words, asked = np.unique(questions, return_inverse=True)
        names = self._words.first
        asked_names = np.append(names, -1).take(words, mode="clip")  # a guessed word has none
        return _answer_analogies(
            self._matrix, names, asked.reshape(-1, 3), self._units(words), asked_names
        )


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    return (
        np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    ) / 2


def _correlation(a: np.ndarray, b: np.ndarray) -> float | None:
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else None


class QuestionWords:
    """Finds a question's word among the top `limit`: as written, or else in another case."""

    def __init__(self, vocabulary: Vocabulary, limit: int) -> None:
        self._vocabulary, self._head = vocabulary, vocabulary.take(vocabulary.commonest(limit))
        self._rows: dict[str, int] = {}
        keys = _key("\n".join(self._head.words)).split("\n")
        # For each row, the most frequent one that is the same word but for its case.
        self.first = np.array([self._rows.setdefault(key, row) for row, key in enumerate(keys)])

    def row(self, word: str) -> int:
        for spelling in (word, "_".join(word.split())):
            if (row := self._head.row(spelling)) is not None:
                return row
        return self._rows.get(_key(word), -1)

    def words_of(self, test: Analogies | Pairs) -> list[list[str]]:
        if isinstance(test, Analogies):
            questions = [question[1:] for question in test.questions]
        else:
            questions = [list(pair[:2]) for pair in test.pairs]
        words = {word for question in questions for word in question}
        if all(map(_PART_OF_SPEECH.search, words)):
            plain = {word: word if self.row(word) >= 0 else word[:-2] for word in words}
            return [[plain[word] for word in question] for question in questions]
        return questions

    def rows_of(self, questions: list[list[str]]) -> np.ndarray:
        """-1 stands for an unknown word."""
        rows = {word: self.row(word) for word in {word for q in questions for word in q}}
        return np.array([[rows[word] for word in question] for question in questions])

    def covered(
        self, test: Analogies | Pairs, questions: list[list[str]], rows: np.ndarray
    ) -> np.ndarray:
        """Whether each question has a row for all its words. That none has is an error."""
        if (covered := (rows >= 0).all(axis=1)).any():
            return np.asarray(covered)
        unknown = list(dict.fromkeys(questions[q][n] for q, n in np.argwhere(rows < 0)))
        reason = f"it lacks {some_of(unknown, 3)}"
        if cut_off := next((word for word in unknown if word in self._vocabulary), None):
            reason = f"{cut_off!r} is not in the top {len(self._head):,}; raise --limit"
        raise W2VError(f"the vocabulary covers no question in {test.path}: {reason}")


_question_words = functools.lru_cache(1)(QuestionWords)  # several files, or epochs, share one


def check_coverage(vocabulary: Vocabulary, tests: Iterable[Analogies | Pairs]) -> None:
    """Refuse a file that could give no score, before there are vectors to score."""
    for test in tests:
        known_words = _question_words(vocabulary, DEFAULT_LIMIT)
        words = known_words.words_of(test)
        known_words.covered(test, words, known_words.rows_of(words))


def _key(text: str) -> str:
    """In lower case, as upper case would make one word of maße and masse."""
    lowered = unicodedata.normalize("NFKC", text).lower().replace("i\u0307", "i")
    return lowered.replace("\u2019", "'").replace(" ", "_")


def _answer_analogies(
    matrix: np.ndarray,
    names: np.ndarray,
    asked: np.ndarray,
    directions: np.ndarray,
    asked_names: np.ndarray,
) -> np.ndarray:
    """For 3CosAdd and for 3CosMul, the best x in each "a is to b as c is to x".

    3CosAdd takes the highest cos(x, b) - cos(x, a) + cos(x, c). 3CosMul moves the cosines to 0..1,
    and multiplies and divides them. The questions share few words, whose cosines serve them all.

    Each row of `asked` is an (a, b, c), as places in `directions` and `asked_names`. A row of the
    matrix is no answer if its number in `names` is that of one of the three.
    """
    groups = defaultdict(list)
    for index, (a, b, _) in enumerate(asked.tolist()):
        groups[a, b].append(index)
    work = [(a, b, np.array(group), asked[group, 2]) for (a, b), group in groups.items()]
    step = max(64, min(2**13, 2**23 // len(directions)))

    def best_in_block(start: int) -> tuple[np.ndarray, np.ndarray]:
        cosines = directions @ unit_rows(matrix[start : start + step]).T
        own_words, own_columns = _matches(asked_names, names[start : start + step])
        best, found = np.empty((2, len(asked))), np.empty((2, len(asked)), int)
        for method, (combine, remove, worst, epsilon) in enumerate(_METHODS):
            if combine is np.multiply:
                np.add(np.multiply(cosines, 0.5, out=cosines), 0.5, out=cosines)
            cosines[own_words, own_columns] = worst
            for a, b, group, cs in work:
                against = cosines[a] + epsilon
                against[own_columns[own_words == a]] = np.inf
                scores = cosines.take(cs, axis=0)
                combine(scores, remove(cosines[b], against), out=scores)
                found[method, group] = column = scores.argmax(axis=1)
                best[method, group] = scores[np.arange(len(cs)), column]
        return best, start + found

    results = in_threads(best_in_block, range(0, len(matrix), step))
    best, found = map(np.array, zip(*results, strict=True))
    return np.take_along_axis(found, best.argmax(axis=0, keepdims=True), axis=0)[0]


def _matches(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every i and j for which first[i] is second[j]."""
    candidates = np.flatnonzero(np.isin(second, first))
    in_first, in_candidates = np.nonzero(first[:, None] == second[candidates])
    return in_first, candidates[in_candidates]
