"""Which questions of an evaluation file a vocabulary can answer, and with which rows."""

import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.vectors.questions import Analogies, Pairs

DEFAULT_LIMIT = 300_000
_PART_OF_SPEECH = re.compile(r"(?<=.)-[nvjar]$")  # as in the MEN data set's `sun-n`


class Spellings:
    """Finds a question's word among the first `limit`: as written, or else in another case."""

    def __init__(self, vocabulary: Vocabulary, limit: int) -> None:
        self._vocabulary, self._head = vocabulary, vocabulary.head(limit)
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
        reason = f"it lacks {', '.join(map(repr, unknown[:3]))}"
        reason += f" and {len(unknown) - 3:,} more" if len(unknown) > 3 else ""
        if cut_off := next((word for word in unknown if word in self._vocabulary), None):
            reason = f"{cut_off!r} is not in the top {len(self._head):,}; raise --limit"
        raise W2VError(f"the vocabulary covers no question in {test.path}: {reason}")


def check_coverage(vocabulary: Vocabulary, tests: Iterable[Analogies | Pairs]) -> None:
    """Refuse a file that could give no score, before there are vectors to score."""
    for test in tests:
        spellings = Spellings(vocabulary, DEFAULT_LIMIT)
        words = spellings.words_of(test)
        spellings.covered(test, words, spellings.rows_of(words))


def _key(text: str) -> str:
    """In lower case, as upper case would make one word of maße and masse."""
    lowered = unicodedata.normalize("NFKC", text).lower().replace("i\u0307", "i")
    return lowered.replace("\u2019", "'").replace(" ", "_")
