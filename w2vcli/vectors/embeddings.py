"""Words with their vectors: what training returns, and what every query works on."""

import itertools
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.store.arrays import checked_norms
from w2vcli.store.folder import Model
from w2vcli.store.tokenization import Tokenization
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.vectors.lookup import Lookup, Sum
from w2vcli.vectors.search import Query, Searcher

if TYPE_CHECKING:  # each is imported when it is used, so that one query waits for none
    from matplotlib.figure import Figure

    from w2vcli.vectors.comparison import Comparison
    from w2vcli.vectors.documents import Embedder
    from w2vcli.vectors.guessing import Guesser

Term = str | np.ndarray | Sum  # a str is a word, a phrase, or a sum such as "king - man"
Terms = Term | Iterable[Term]
_NO_FILE = Path(os.devnull)


class Neighbour(NamedTuple):
    word: str
    score: float


class Guess(NamedTuple):
    vector: np.ndarray
    sources: list[str]  # the known words that weigh most in it, heaviest first


class Vectors:
    """`vectors["king"]` is a word's vector, and `vectors.similar("king")` its nearest words."""

    def __init__(
        self,
        words: Iterable[str] | Vocabulary,
        matrix: np.ndarray,
        tokenization: Tokenization | None = None,
    ) -> None:
        """Row i of `matrix` is the vector of `words[i]`. A float32 matrix is not copied."""
        vocabulary = words if isinstance(words, Vocabulary) else _checked_vocabulary(list(words))
        model = Model(
            _NO_FILE,
            vocabulary,
            _checked_matrix(matrix, vocabulary),
            tokenizer=tokenization.tokenizer if tokenization else None,
            encoded_tokenization=tokenization.encode() if tokenization else None,
        )
        self._hold(model, matrix_may_change=True)

    @classmethod
    def of(cls, model: Model) -> Vectors:
        vectors = cls.__new__(cls)  # an opened model needs none of the checks above
        vectors._hold(model, matrix_may_change=False)
        return vectors

    def _hold(self, model: Model, matrix_may_change: bool) -> None:
        self._model, self.lookup = model, Lookup(model)
        self.searcher = Searcher(model, matrix_may_change)

    @property
    def vocabulary(self) -> Vocabulary:
        return self._model.vocabulary

    @property
    def words(self) -> list[str]:
        """The word of each row of `matrix`."""
        return self.vocabulary.words

    @property
    def matrix(self) -> np.ndarray:
        """Changes to it show in later answers, and never in the file that it came from."""
        self.searcher.matrix_may_change = True
        return self._model.matrix

    @matrix.setter
    def matrix(self, matrix: np.ndarray) -> None:
        model = replace(self._model, matrix=_checked_matrix(matrix, self.vocabulary))
        self._hold(model, matrix_may_change=True)

    @property
    def dim(self) -> int:
        return self._model.matrix.shape[1]

    def __len__(self) -> int:
        return len(self._model.matrix)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self.lookup

    def __getitem__(self, words: str | Iterable[str]) -> np.ndarray:
        """A copy of a word's vector, or a matrix with a row for each of several words."""
        is_several = isinstance(words, Iterable) and not isinstance(words, str | bytes)
        rows = list(map(self.row, words)) if is_several else self.row(words)
        return np.array(self._model.matrix[rows])

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} words, {self.dim} dimensions>"

    def row(self, word: object) -> int:
        """A word's row. Only case, Unicode form and spaces may differ: "New York" is new_york."""
        return self.lookup.row(word)

    def vector(self, term: Term) -> np.ndarray:
        """A word's vector, or the direction of a sum."""
        return self._vector(term)[0].astype(np.float32)

    def guess(self, words: str | Iterable[str]) -> np.ndarray:
        """As `vectors[words]`, but an unknown word gets a vector from the words spelt like it."""
        listed = [words] if isinstance(words, str) else list(words)
        guesses = self.guesses(listed)
        for word in listed:
            if word not in guesses and word not in self:
                raise UnknownWordError(f"{word!r} is not in the vocabulary, or like any word in it")
        found = [guesses[word].vector if word in guesses else self[word] for word in listed]
        return found[0] if isinstance(words, str) else np.array(found).reshape(-1, self.dim)

    def guesses(self, words: Iterable[str]) -> dict[str, Guess]:
        """The unknown ones among these words that can be guessed, each with its sources."""
        if not (unknown := [word for word in dict.fromkeys(words) if word not in self]):
            return {}
        found = self._guesser.guess(unknown, self._model.matrix)
        return {
            word: Guess(vector, [self.words[row] for row in rows]) for word, vector, rows in found
        }

    @cached_property
    def _guesser(self) -> Guesser:
        from w2vcli.vectors.guessing import Guesser

        checked_norms(self._model.matrix, self.vocabulary.word)
        return Guesser(self.words)

    def similarity(self, first: Term, second: Term) -> float:
        """The cosine of two words, sums or vectors. It is 0 if either is all zeros."""
        (a, a_length), (b, b_length) = self._vector(first), self._vector(second)
        cosine = float(a.dot(b)) / (a_length * b_length or 1)
        return min(1.0, max(-1.0, cosine))

    def similar(
        self, *words: Terms, minus: Terms = (), n: int = 10, limit: int | None = None
    ) -> list[Neighbour]:
        """The n words nearest to the sum of `words` less `minus`, among the first `limit` words.

        Each argument is a word, a sum, a vector, or a list of them.
        """
        query = self.query([term for given in words for term in _as_terms(given)], minus)
        return self.search([query], n, limit)[0]

    def query(self, words: Terms, minus: Terms = ()) -> Query:
        """The sum of the unit vectors of `words`, less those of `minus`."""
        added = [part for term in _as_terms(words) for part in self._read(term)]
        taken = [(-sign, part) for term in _as_terms(minus) for sign, part in self._read(term)]
        if not added + taken:
            raise W2VError("name at least one word")
        direction, rows = np.zeros(self.dim), []
        for sign, term in added + taken:
            vector, length, own_rows = self._fetch(term)
            rows += own_rows
            direction += vector * (sign / (length or 1))
        if not (length := math.sqrt(direction.dot(direction))) > 1e-5:
            raise W2VError(
                "the query has no direction: its words cancel out, or their vectors are 0"
            )
        return Query((direction / length).astype(np.float32), rows)

    def _read(self, term: Term) -> list[tuple[int, str | np.ndarray]]:
        term = self.lookup.read(term) if isinstance(term, str) else term
        return term.terms if isinstance(term, Sum) else [(1, term)]

    def _vector(self, term: Term) -> tuple[np.ndarray, float]:
        """A term's vector in float64, and its length."""
        if len(terms := self._read(term)) == 1 and terms[0][0] == 1:
            return self._fetch(terms[0][1])[:2]
        return self.query(Sum(terms)).direction.astype(np.float64), 1

    def _fetch(self, term: str | np.ndarray) -> tuple[np.ndarray, float, list[int]]:
        """A word or a vector in float64, its length, and its row if it has one."""
        if isinstance(term, str) or not np.ndim(term):
            rows = [self.lookup.row(term)]
            vector = self._model.matrix[rows[0]].astype(np.float64)
        else:
            vector, rows = _checked_vector(term, self.dim), []
        if not math.isfinite(length := math.sqrt(vector.dot(vector))):
            checked_norms(self._model.matrix, self.vocabulary.word)  # which names the word
        return vector, length, rows

    def search(
        self, queries: Sequence[Query], n: int = 10, limit: int | None = None
    ) -> list[list[Neighbour]]:
        """The answers to many queries, in one pass over the matrix."""
        _check_counts(n=n, limit=limit)
        found = self.searcher.answer(queries, n, limit)
        neighbours = map(
            Neighbour, self.vocabulary.words_at(found.rows), found.cosines.tolist(), strict=False
        )
        return [list(itertools.islice(neighbours, size)) for size in found.sizes.tolist()]

    def similar_all(
        self, n: int = 10, limit: int | None = None
    ) -> Iterator[tuple[str, list[Neighbour]]]:
        """Each of the first `limit` words with its neighbours among them, as they are found."""
        _check_counts(n=n, limit=limit)
        for words, queries in self.searcher.own_queries(n, limit):
            yield from zip(words, self.search(queries, n, limit), strict=True)

    def evaluate(
        self, path: str | os.PathLike[str], limit: int | None = None, guess: bool = False
    ) -> dict[str, Any]:
        """The scores on a file of analogies or word pairs, as `w2vcli evaluate --json` has them."""
        from w2vcli.vectors.evaluation import Evaluator
        from w2vcli.vectors.questions import read_questions

        _check_counts(limit=limit)
        evaluator = Evaluator(self._model, limit, self.guesses if guess else None)
        return evaluator.score(read_questions(Path(path)))

    def embed(self, texts: str | Iterable[str | Iterable[str]]) -> np.ndarray:
        """A row of length 1 for each text or list of tokens, or zeros if it has no known word.

        One str gives one vector.
        """
        from w2vcli.vectors.documents import Embedder

        try:
            embedder = self._idle_embedders.pop()
        except IndexError:
            embedder = Embedder(self._model)
        vectors = embedder.embed(self._model, [texts] if isinstance(texts, str) else texts)
        self._idle_embedders.append(embedder)
        return vectors[0] if isinstance(texts, str) else vectors

    @cached_property
    def _idle_embedders(self) -> list[Embedder]:
        """Preparing one takes longer than embedding a short text. Each thread needs its own."""
        return []

    def compare(self, other: Vectors, *words: str, n: int = 20) -> Comparison:
        """The n words whose meaning differs most in `other`, or else the given words."""
        from w2vcli.vectors.comparison import compare

        _check_counts(n=n)
        return compare(self._model, other._model, list(map(self.row, words)), n)

    def aligned_to(self, other: Vectors) -> Vectors:
        """These vectors, rotated into the space of `other`."""
        from w2vcli.vectors.comparison import aligned

        return Vectors.of(aligned(self._model, other._model))

    def cluster(self, k: int, *, limit: int | None = None, seed: int = 1) -> dict[str, int]:
        """Each of the first `limit` words, with the number of its class among k."""
        from w2vcli.vectors.clusters import cluster

        _check_counts(limit=limit)
        checked_norms(matrix := self._model.matrix[:limit], self.vocabulary.word)
        return dict(zip(self.words, cluster(matrix, k, seed).tolist(), strict=False))

    def plot(self, *words: str, n: int = 8) -> Figure:
        """A map of the words with n neighbours each, or of some groups of common words."""
        from w2vcli.vectors import plots

        return plots.draw_map(plots.word_map(self._model, list(map(self.row, words)), n))

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the vectors as `w2vcli export` does. With no `format`, the name decides."""
        from w2vcli.store.exporting import export

        export(self._model, Path(path), format)


def _as_terms(terms: Any) -> list[Any]:
    """A list of numbers is one vector, and any other list holds several terms."""
    if isinstance(terms, str | Sum) or not isinstance(terms, Iterable):
        return [terms]
    if getattr(terms, "ndim", None) == 1 and np.asarray(terms).dtype.kind == "f":
        return [terms]
    parts = list(terms)
    return [parts] if parts and isinstance(parts[0], float | int | np.number) else parts


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise SettingsError(f"{name} must be 1 or more, not {count}")


def _checked_vocabulary(words: list[str]) -> Vocabulary:
    for word in words:
        if not isinstance(word, str) or not word or "\n" in word:
            raise W2VError(f"each word must be a str of one line, and not empty: {word!r} is not")
    if len(set(words)) < len(words):
        raise W2VError(f"{Counter(words).most_common(1)[0][0]!r} is in the words more than once")
    return Vocabulary.of(words, [0] * len(words))


def _checked_matrix(matrix: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    with np.errstate(over="ignore"):  # reported below, as not finite
        matrix = np.asarray(matrix, np.float32)
    if matrix.ndim != 2 or len(matrix) != len(vocabulary) or not matrix.size:
        raise W2VError(
            f"the matrix must have a row of numbers for each of the {len(vocabulary):,} words, "
            f"but its shape is {matrix.shape}"
        )
    checked_norms(matrix, vocabulary.word)
    return matrix


def _checked_vector(given: np.ndarray, dim: int) -> np.ndarray:
    vector = np.asarray(given, np.float32)
    if vector.shape != (dim,) or not np.isfinite(vector).all():
        raise W2VError(
            f"a vector must be {dim} finite numbers, and this one has the shape "
            f"{vector.shape} and begins {vector.ravel()[:3]}"
        )
    return vector.astype(np.float64)
