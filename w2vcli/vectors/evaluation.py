"""Scoring vectors as gensim does, which leaves out the questions that have an unknown word."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from w2vcli.store.arrays import checked_norms, unit_rows
from w2vcli.store.folder import Model
from w2vcli.vectors.analogies import solve
from w2vcli.vectors.coverage import DEFAULT_LIMIT, Spellings
from w2vcli.vectors.questions import Analogies, Pairs

# From some words to those that could be guessed, each with its vector and its sources.
Guessing = Callable[[Iterable[str]], Mapping[str, tuple[np.ndarray, list[str]]]]


class Evaluator:
    """Scores against the first `limit` words."""

    def __init__(
        self, model: Model, limit: int | None = None, guess: Guessing | None = None
    ) -> None:
        limit = limit or DEFAULT_LIMIT
        self._matrix = model.matrix[:limit]
        checked_norms(self._matrix, model.vocabulary.word)
        self._spellings = Spellings(model.vocabulary, limit)
        self._guessing = guess
        self._guessed = self._matrix[:0]  # the rows that follow those of the matrix

    def score(self, test: Analogies | Pairs) -> dict[str, Any]:
        words = self._spellings.words_of(test)
        rows = self._spellings.rows_of(words)
        guessed = {"guessed": self._guess(self._guessing, words, rows)} if self._guessing else {}
        covered = self._spellings.covered(test, words, rows)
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
        right, first = np.zeros((2, len(rows)), bool), self._spellings.first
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
        names = self._spellings.first
        asked_names = np.append(names, -1).take(words, mode="clip")  # a guessed word has none
        return solve(self._matrix, names, asked.reshape(-1, 3), self._units(words), asked_names)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    return (
        np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    ) / 2


def _correlation(a: np.ndarray, b: np.ndarray) -> float | None:
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else None
