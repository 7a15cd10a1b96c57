"""Words with their vectors: what training returns, and what every query works on."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.store.arrays import checked_norms
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.vectors.intervals import interval_between
from w2vcli.vectors.lookup import Lookup, Query, Sum, WordList, at_least_one
from w2vcli.vectors.search import Neighbours, Searcher, word_queries

if TYPE_CHECKING:  # each is imported when it is used, so that one query waits for none
    from matplotlib.figure import Figure

    from w2vcli.vectors.comparison import Comparison
    from w2vcli.vectors.documents import Embedder
    from w2vcli.vectors.guessing import Guess, Guesser
    from w2vcli.vectors.predict import Predictor

StrPath = str | os.PathLike[str]
Term = str | np.ndarray | Sum  # a str is a word, a phrase, or a sum such as "king - man"
Terms = Term | Iterable[Term]


class _FixedList(list[str]):
    """Sorting the model's own list in place would part the words from their vectors."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("the words cannot be changed in place: take a copy with list(v.words)")

    sort = reverse = append = extend = insert = remove = pop = clear = _refuse
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return list, (self[:],)  # so that a copy is an ordinary list


class Vectors:
    """`vectors["king"]` is a word's vector, and `vectors.similar("king")` its nearest words."""

    def __init__(self, words: Iterable[str], matrix: np.ndarray) -> None:
        """Row i of `matrix` is the vector of `words[i]`. A float32 matrix is not copied."""
        vocabulary = _checked_vocabulary(list(words))
        model = Model(Path(os.devnull), vocabulary, _checked_matrix(matrix, vocabulary))
        self._hold(model, matrix_may_change=True)

    @classmethod
    def of(cls, model: Model) -> Vectors:
        vectors = cls.__new__(cls)  # an opened model needs none of the checks above
        vectors._hold(model, matrix_may_change=False)
        return vectors

    def _hold(self, model: Model, matrix_may_change: bool) -> None:
        self.model, self.lookup = model, Lookup(model)
        self._matrix_may_change = matrix_may_change
        self._searchers: dict[int | None, Searcher] = {}  # by limit
        self._idle_embedders: list[Embedder] = []  # each is slow to prepare, and serves one thread

    @property
    def vocabulary(self) -> Vocabulary:
        return self.model.vocabulary

    @cached_property
    def words(self) -> list[str]:
        """The word of each row of `matrix`."""
        return _FixedList(self.vocabulary.words)

    @property
    def matrix(self) -> np.ndarray:
        """Changes to it show in later answers, and never in the file that it came from."""
        self._matrix_may_change = True
        return self.model.matrix

    @matrix.setter
    def matrix(self, matrix: np.ndarray) -> None:
        matrix = _checked_matrix(matrix, self.vocabulary)
        self._hold(replace(self.model, matrix=matrix, resampled=None), matrix_may_change=True)

    @property
    def dim(self) -> int:
        return self.model.matrix.shape[1]

    def __len__(self) -> int:
        return len(self.model.matrix)

    def __iter__(self) -> Iterator[str]:
        return iter(self.vocabulary.words)

    def __contains__(self, word: object) -> bool:
        return word in self.lookup

    def __getitem__(self, words: str | Iterable[str]) -> np.ndarray:
        """A copy of a word's vector, or a matrix with a row for each of several words."""
        is_several = isinstance(words, Iterable) and not isinstance(words, str | bytes)
        rows = list(map(self.row, words)) if is_several else self.row(words)
        return np.array(self.model.matrix[rows])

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
        unknown = [word for word in dict.fromkeys(words) if word not in self]
        return dict(self._guesser.guess(unknown, self.model.matrix)) if unknown else {}

    @cached_property
    def _guesser(self) -> Guesser:
        from w2vcli.vectors.guessing import Guesser

        checked_norms(self.model.matrix, self.vocabulary.word)
        return Guesser(self.vocabulary.words)

    def similarity(self, first: Term, second: Term, *, interval: bool = False) -> Any:
        """The cosine of two words, sums or vectors, or with `interval`, (cosine, low, high)."""
        (a, a_length), (b, b_length) = self._vector(first), self._vector(second)
        cosine = min(1.0, max(-1.0, float(a.dot(b)) / (a_length * b_length or 1)))
        if not interval:
            return cosine
        return cosine, *interval_between(self.model, self.query(first), self.query(second), cosine)

    def similar(
        self,
        *words: Terms,
        minus: Terms = (),
        n: int = 10,
        limit: int | None = None,
        among: WordList | None = None,
        interval: bool = False,
    ) -> Neighbours:
        """The n words nearest to the sum of `words` less `minus`.

        Each argument is a word, a sum, a vector, or a list of them. Only the `limit` most frequent
        words are searched, and only those `among` a list or a file.
        """
        query = self.query([term for given in words for term in _as_terms(given)], minus)
        return self.searcher(limit, among).search([query], n, interval)[0]

    def query(self, words: Terms, minus: Terms = ()) -> Query:
        """The sum of the unit vectors of `words`, less those of `minus`."""
        terms = [part for term in _as_terms(words) for part in self._read(term)]
        terms += [(-sign, part) for term in _as_terms(minus) for sign, part in self._read(term)]
        if not terms:
            raise W2VError("name at least one word")
        total, rows = np.zeros(self.dim), []
        for sign, term in terms:
            vector, length, own_rows = self._fetch(term)
            rows += own_rows
            total += vector * (sign / (length or 1))
        if not (length := math.sqrt(total.dot(total))) > 1e-5:
            raise W2VError("the query has no direction: its words cancel out, or are all zeros")
        signs = [sign for sign, _ in terms] if len(rows) == len(terms) else None
        return Query((total / length).astype(np.float32), rows, signs)

    def _read(self, term: Term) -> Sum:
        if isinstance(term, str):
            return self.lookup.read(term)
        return term if isinstance(term, Sum) else Sum([(1, term)])

    def _vector(self, term: Term) -> tuple[np.ndarray, float]:
        """A term's vector in float64, and its length."""
        if len(terms := self._read(term)) == 1 and terms[0][0] == 1:
            return self._fetch(terms[0][1])[:2]
        return self.query(terms).direction.astype(np.float64), 1

    def _fetch(self, term: str | np.ndarray) -> tuple[np.ndarray, float, list[int]]:
        """A word or a vector in float64, its length, and its row if it has one."""
        if isinstance(term, str) or not np.ndim(term):
            rows = [self.lookup.row(term)]
            vector = self.model.matrix[rows[0]].astype(np.float64)
        else:
            vector, rows = _checked_vector(term, self.dim), []
        if not math.isfinite(length := math.sqrt(vector.dot(vector))):
            checked_norms(self.model.matrix, self.vocabulary.word)  # which names the word
        return vector, length, rows

    def search(
        self,
        queries: Sequence[Query],
        n: int = 10,
        limit: int | None = None,
        *,
        among: WordList | None = None,
        interval: bool = False,
    ) -> list[Neighbours]:
        """The answers to many queries, in one pass over the matrix."""
        return self.searcher(limit, among).search(queries, n, interval)

    def similar_all(
        self,
        n: int = 10,
        limit: int | None = None,
        *,
        among: WordList | None = None,
        interval: bool = False,
        approximate: bool = False,
    ) -> Iterator[tuple[str, Neighbours]]:
        """Each of the `limit` most frequent words with its neighbours, as they are found."""
        from w2vcli.vectors.all_neighbours import all_neighbours

        asked, spare = self.searcher(limit), at_least_one(n, "n") + 1  # a word finds itself too
        candidates = asked if among is None else self.searcher(limit, among)
        for rows, found in all_neighbours(asked, candidates, spare, approximate):
            lists = candidates.neighbours(word_queries(self.model, rows), found, n, interval)
            yield from zip(self.vocabulary.words_at(rows), lists, strict=True)

    def searcher(self, limit: int | None = None, among: WordList | None = None) -> Searcher:
        """It measures its rows, so the last one is kept for as long as they cannot change."""
        if among is not None or self._matrix_may_change:
            return Searcher(self.model, self.lookup.choose(limit, among))
        if (searcher := self._searchers.get(limit)) is None:
            searcher = Searcher(self.model, self.lookup.choose(limit))
            self._searchers = {limit: searcher}
        return searcher

    def predict(
        self,
        query: str | Iterable[str] | None = None,
        *,
        batch: Iterable[str | Iterable[str]] | None = None,
        all: bool = False,
        n: int = 10,
        among: WordList | None = None,
    ) -> Any:
        """The n most probable words for a text with a blank, or items for a basket.

        With a `batch` of queries, or for `all` the words, there is a list for each.
        """
        if (query is not None) + (batch is not None) + all != 1:
            raise SettingsError("give a query, batch= or all=True, and only one of them")
        if isinstance(batch, str):
            raise SettingsError("batch= takes a list of queries")
        predictor = self.predictor(among)
        asked = [query] if query is not None else self if batch is None else batch
        lists = predictor.predict(list(map(predictor.read, asked)), n)
        return lists if query is None else lists[0]

    def predictor(self, among: WordList | None = None) -> Predictor:
        from w2vcli.vectors.predict import Predictor

        return Predictor(self.model, self.lookup, self.lookup.choose(among=among))

    def evaluate(
        self,
        path: StrPath | None = None,
        limit: int | None = None,
        guess: bool = False,
        *,
        held_out: StrPath | Iterable[StrPath] | None = None,
        **reading: Any,
    ) -> Any:
        """The scores on a file of analogies or word pairs, as `w2vcli evaluate --json` has them.

        Or those of predicting a `held_out` corpus, read with keywords such as `field`.
        """
        if held_out is not None and path is None:
            from w2vcli.config import Job
            from w2vcli.vectors.held_out import score_held_out

            return score_held_out(self.predictor(), Job.create(held_out, **reading))
        if path is None or held_out is not None or reading:
            raise SettingsError("give a file of questions, or else held_out= and how to read it")
        from w2vcli.vectors.evaluation import Evaluator
        from w2vcli.vectors.questions import read_questions

        evaluator = Evaluator(self.model, limit, self.guesses if guess else None)
        return evaluator.score(read_questions(Path(os.path.expanduser(path))))

    def embed(self, texts: str | Iterable[str | Iterable[str]]) -> np.ndarray:
        """A row of length 1 for each text or list of tokens, or zeros if it has no known word.

        One str gives one vector.
        """
        from w2vcli.vectors.documents import Embedder

        try:
            embedder = self._idle_embedders.pop()
        except IndexError:
            embedder = Embedder(self.model)
        vectors = embedder.embed([texts] if isinstance(texts, str) else texts)
        self._idle_embedders.append(embedder)
        return vectors[0] if isinstance(texts, str) else vectors

    def compare(self, other: Vectors, *words: str, n: int = 20) -> Comparison:
        """The n words whose meaning differs most in `other`, or else the given words."""
        from w2vcli.vectors.comparison import compare

        return compare(self.model, other.model, words, at_least_one(n, "n"))

    def aligned_to(self, other: Vectors) -> Vectors:
        """These vectors, rotated into the space of `other`."""
        from w2vcli.vectors.comparison import aligned

        return Vectors.of(aligned(self.model, other.model))

    def cluster(self, k: int, *, limit: int | None = None, seed: int = 1) -> dict[str, int]:
        """Each of the `limit` most frequent words, with the number of its class among k."""
        from w2vcli.vectors.clusters import cluster

        chosen = self.searcher(limit)
        words = self.vocabulary.take(chosen.among).words
        return dict(zip(words, cluster(chosen.matrix, k, seed).tolist(), strict=True))

    def plot(self, *words: str, n: int = 8) -> Figure:
        """A map of the words with n neighbours each, or of some groups of common words."""
        from w2vcli.vectors import plots

        return plots.draw_map(plots.word_map(self.model, words, n))

    def save(
        self, path: StrPath, format: str | None = None, *, among: WordList | None = None
    ) -> None:
        """Write the vectors as `w2vcli export` does. With no `format`, the name decides."""
        from w2vcli.store.exporting import export

        chosen = self.model.take(self.lookup.choose(among=among))
        export(chosen, Path(os.path.expanduser(path)), format)


def _as_terms(terms: Any) -> list[Any]:
    """A list of numbers is one vector, and any other list holds several terms."""
    if isinstance(terms, str | Sum) or not isinstance(terms, Iterable):
        return [terms]
    if getattr(terms, "ndim", None) == 1 and np.asarray(terms).dtype.kind == "f":
        return [terms]
    parts = list(terms)
    return [parts] if parts and isinstance(parts[0], float | int | np.number) else parts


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
