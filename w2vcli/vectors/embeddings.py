"""Words with their vectors: what training returns, and what every query works on."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from w2vcli.errors import UnknownWordError, W2VError
from w2vcli.store.arrays import row_norms, unit_rows
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.vectors.search import nearest


class Neighbour(NamedTuple):
    word: str
    score: float


class Query(NamedTuple):
    """A direction to search in, and the rows that made it, which are no answer."""

    direction: np.ndarray
    rows: list[int]


class Vectors:
    """`vectors["king"]` is a word's vector, and `vectors.similar("king")` its nearest words."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        matrix: np.ndarray,
        tokenizer: str | None = None,
        norms: np.ndarray | None = None,
    ) -> None:
        self.vocabulary, self.matrix, self.tokenizer = vocabulary, matrix, tokenizer
        self._norms = norms

    @classmethod
    def of(cls, model: Model) -> "Vectors":
        return cls(model.vocabulary, model.matrix, model.tokenizer, model.norms)

    @property
    def words(self) -> list[str]:
        """The word of each row of `matrix`."""
        return self.vocabulary.words

    @cached_property
    def norms(self) -> np.ndarray:
        return row_norms(self.matrix) if self._norms is None else self._norms

    def __len__(self) -> int:
        return len(self.matrix)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: str) -> bool:
        return self.find(word) is not None

    def __getitem__(self, word: str) -> np.ndarray:
        return np.array(self.matrix[self.row(word)])

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, {self.matrix.shape[1]} dimensions>"

    def find(self, word: str) -> int | None:
        """A word's row, as typed or as the model's tokenizer reads it: "New York" is new_york."""
        row = self.vocabulary.row(word)
        return self.vocabulary.row(self._spelling(word)) if row is None else row

    def row(self, word: str) -> int:
        if (row := self.find(word)) is not None:
            return row
        from w2vcli.vectors.spelling.suggestions import close_spellings

        raise UnknownWordError(
            f"{word!r} is not in the vocabulary",
            lambda: close_spellings(self._spelling(word) or word, self.words),
        )

    def _spelling(self, word: str) -> str:
        if self.tokenizer is None:
            return word
        from w2vcli.corpus.tokenizer import tokenize  # late, as most queries never need it

        return "_".join(tokenize(word, self.tokenizer))

    def similar(
        self, *words: str, minus: str | Iterable[str] = (), n: int = 10, limit: int | None = None
    ) -> list[Neighbour]:
        """The n words nearest to the sum of `words` less `minus`, among the first `limit` words."""
        query = self.query(words, [minus] if isinstance(minus, str) else minus)
        return self.search([query], n, limit)[0]

    def query(self, words: Iterable[str], minus: Iterable[str] = ()) -> Query:
        added, taken = list(map(self.row, words)), list(map(self.row, minus))
        if not added + taken:
            raise W2VError("name at least one word")
        signs = np.array([1] * len(added) + [-1] * len(taken), np.float32)
        direction = signs @ unit_rows(self.matrix[added + taken])
        if not 1e-5 < (length := np.linalg.norm(direction)) < np.inf:
            raise W2VError(
                "the query has no direction: its words cancel out, or their vectors are 0"
            )
        return Query(direction / length, added + taken)

    def search(
        self, queries: Sequence[Query], n: int = 10, limit: int | None = None
    ) -> list[list[Neighbour]]:
        """The answers to many queries, in one pass over the matrix."""
        if n < 1 or (limit is not None and limit < 1):
            raise W2VError(f"n and limit must be 1 or more, not {n} and {limit}")
        if not queries:
            return []
        directions = np.stack([query.direction for query in queries])
        wanted = n + max(len(query.rows) for query in queries)
        found, scores = nearest(self.matrix[:limit], self.norms[:limit], directions, wanted)
        return [
            [
                Neighbour(self.vocabulary.word(row), cosine)
                for row, cosine in zip(rows, cosines, strict=True)
                if row not in query.rows
            ][:n]
            for query, rows, cosines in zip(queries, found.tolist(), scores.tolist(), strict=True)
        ]
