"""Scoring vectors as gensim does: ignoring case, and leaving out questions with an unknown word."""

import unicodedata
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from w2vcli.store.arrays import unit_rows
from w2vcli.system.machine import usable_cores
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.questions import Analogies, Pairs

DEFAULT_LIMIT = 300_000
# For 3CosAdd and 3CosMul: how to take in a cosine, how to take one out, the worst one, and epsilon.
_METHODS = [(np.add, np.subtract, -np.inf, 0.0), (np.multiply, np.divide, 0.0, 1e-6)]


class Evaluator:
    """Scores against the first `limit` words. A word stands for its most frequent spelling."""

    def __init__(self, vectors: Vectors, limit: int | None = None) -> None:
        limit = limit or DEFAULT_LIMIT
        self._matrix = vectors.matrix[:limit]
        self._rows: dict[str, int] = {}
        keys = _key("\n".join(vectors.vocabulary.head(limit).words)).split("\n")
        self._first_spelling = np.array([self._rows.setdefault(k, i) for i, k in enumerate(keys)])

    def score(self, test: Analogies | Pairs) -> dict[str, Any]:
        scores = self._analogies(test) if isinstance(test, Analogies) else self._pairs(test)
        return {"file": str(test.path), "limit": len(self._matrix)} | scores

    def _look_up(self, words: list[str], per_question: int) -> np.ndarray:
        keys = _key("\n".join(words)).replace(" ", "_").split("\n")
        return np.array([self._rows.get(key, -1) for key in keys]).reshape(-1, per_question)

    def _pairs(self, test: Pairs) -> dict[str, Any]:
        rows = self._look_up([word for pair in test.pairs for word in pair[:2]], 2)
        known = (rows >= 0).all(axis=1)
        scores = {"kind": "pairs", "questions": len(rows), "covered": int(known.sum())}
        if not known.any():
            return scores | {"spearman": None, "pearson": None}
        first, second = (unit_rows(self._matrix[side]) for side in rows[known].T)
        ours, theirs = (first * second).sum(axis=1), np.array([p[2] for p in test.pairs])[known]
        return scores | {
            "spearman": _correlation(_ranks(ours), _ranks(theirs)),
            "pearson": _correlation(ours, theirs),
        }

    def _analogies(self, test: Analogies) -> dict[str, Any]:
        rows = self._look_up([word for question in test.questions for word in question[1:]], 4)
        known = (rows >= 0).all(axis=1)
        right = np.zeros((2, len(rows)), bool)
        if known.any():
            answers = self._first_spelling[self._solve(rows[known, :3])]
            right[:, known] = answers == rows[known, 3]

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
        """The best row x for each (a, b, c), by 3CosAdd and by 3CosMul.

        Both need only each question word's cosine with x, and the questions share few words:
        cos(x, b) - cos(x, a) + cos(x, c), and the like with * and / on cosines moved to 0..1.
        """
        words, asked = np.unique(questions, return_inverse=True)
        asked = asked.reshape(-1, 3)
        groups = defaultdict(list)
        for index, (a, b, _) in enumerate(asked.tolist()):
            groups[a, b].append(index)
        work = [(a, b, np.array(group), asked[group, 2]) for (a, b), group in groups.items()]
        directions = unit_rows(self._matrix[words])
        step = max(64, min(2**13, 2**23 // len(words)))

        def best_in_block(start: int) -> tuple[np.ndarray, np.ndarray]:
            cosines = directions @ unit_rows(self._matrix[start : start + step]).T
            spellings = self._first_spelling[start : start + step]
            columns = np.flatnonzero(np.isin(spellings, words))
            own = np.searchsorted(words, spellings[columns]), columns  # never an answer
            best, found = np.empty((2, len(asked))), np.empty((2, len(asked)), int)
            for method, (combine, remove, worst, epsilon) in enumerate(_METHODS):
                if method:
                    np.add(np.multiply(cosines, 0.5, out=cosines), 0.5, out=cosines)
                cosines[own] = worst
                for a, b, group, cs in work:
                    against = cosines[a] + epsilon
                    against[columns[own[0] == a]] = np.inf
                    scores = cosines.take(cs, axis=0)
                    combine(scores, remove(cosines[b], against), out=scores)
                    found[method, group] = column = scores.argmax(axis=1)
                    best[method, group] = scores[np.arange(len(cs)), column]
            return best, start + found

        with ThreadPoolExecutor(min(4, usable_cores())) as pool, threadpool_limits(1):
            results = pool.map(best_in_block, range(0, len(self._matrix), step))
            best, found = map(np.array, zip(*results, strict=True))
        return np.take_along_axis(found, best.argmax(axis=0, keepdims=True), axis=0)[0]


def _key(text: str) -> str:
    return unicodedata.normalize("NFC", text).upper().replace("\u2019", "'")


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank."""
    ordered = np.sort(values)
    return (
        np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    ) / 2


def _correlation(a: np.ndarray, b: np.ndarray) -> float | None:
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) and np.ptp(b) else None
