"""Words with their vectors: what training returns, and what every query works on."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.store.arrays import checked_norms
from w2vcli.store.folder import Model
from w2vcli.store.tokenization import Tokenization
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.vectors.lookup import Lookup, Sum, WordList
from w2vcli.vectors.search import Answers, Query, Searcher, word_queries

if TYPE_CHECKING:  # each is imported when it is used, so that one query waits for none
    from matplotlib.figure import Figure

    from w2vcli.vectors.comparison import Comparison
    from w2vcli.vectors.documents import Embedder
    from w2vcli.vectors.guessing import Guesser
    from w2vcli.vectors.intervals import Intervals
    from w2vcli.vectors.predict import Predictor

StrPath = str | os.PathLike[str]
Neighbours = list[Any]  # of Neighbour, or with an interval, of BoundedNeighbour
Term = str | np.ndarray | Sum  # a str is a word, a phrase, or a sum such as "king - man"
Terms = Term | Iterable[Term]
_NO_FILE = Path(os.devnull)


class Neighbour(NamedTuple):
    word: str
    score: float


class BoundedNeighbour(NamedTuple):
    word: str
    score: float
    low: float
    high: float


class Prediction(NamedTuple):
    word: str
    probability: float


class Guess(NamedTuple):
    vector: np.ndarray
    sources: list[str]  # the known words that weigh most in it, heaviest first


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
        self._matrix_may_change = matrix_may_change
        self._searchers: dict[int | None, Searcher] = {}  # by limit

    @property
    def vocabulary(self) -> Vocabulary:
        return self._model.vocabulary

    @cached_property
    def words(self) -> list[str]:
        """The word of each row of `matrix`."""
        return _FixedList(self.vocabulary.words)

    @property
    def matrix(self) -> np.ndarray:
        """Changes to it show in later answers, and never in the file that it came from."""
        self._matrix_may_change = True
        return self._model.matrix

    @matrix.setter
    def matrix(self, matrix: np.ndarray) -> None:
        matrix = _checked_matrix(matrix, self.vocabulary)
        self._hold(replace(self._model, matrix=matrix, resampled=None), matrix_may_change=True)

    @property
    def dim(self) -> int:
        return self._model.matrix.shape[1]

    def __len__(self) -> int:
        return len(self._model.matrix)

    def __iter__(self) -> Iterator[str]:
        return iter(self.vocabulary.words)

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
        return Guesser(self.vocabulary.words)

    def similarity(self, first: Term, second: Term, *, interval: bool = False) -> Any:
        """The cosine of two words, sums or vectors, or with `interval`, (cosine, low, high)."""
        (a, a_length), (b, b_length) = self._vector(first), self._vector(second)
        cosine = min(1.0, max(-1.0, float(a.dot(b)) / (a_length * b_length or 1)))
        if not interval:
            return cosine
        return cosine, *self.intervals.between(self.query(first), self.query(second), cosine)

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
        return self.search([query], n, limit, among=among, interval=interval)[0]

    def query(self, words: Terms, minus: Terms = ()) -> Query:
        """The sum of the unit vectors of `words`, less those of `minus`."""
        added = [part for term in _as_terms(words) for part in self._read(term)]
        taken = [(-sign, part) for term in _as_terms(minus) for sign, part in self._read(term)]
        if not added + taken:
            raise W2VError("name at least one word")
        direction, rows, signs = np.zeros(self.dim), [], [sign for sign, _ in added + taken]
        for sign, term in added + taken:
            vector, length, own_rows = self._fetch(term)
            rows += own_rows
            direction += vector * (sign / (length or 1))
        if not (length := math.sqrt(direction.dot(direction))) > 1e-5:
            raise W2VError(
                "the query has no direction: its words cancel out, or their vectors are 0"
            )
        return Query(
            (direction / length).astype(np.float32),
            rows,
            signs if len(rows) == len(signs) else None,
        )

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
        self,
        queries: Sequence[Query],
        n: int = 10,
        limit: int | None = None,
        *,
        among: WordList | None = None,
        interval: bool = False,
    ) -> list[Neighbours]:
        """The answers to many queries, in one pass over the matrix."""
        found = self.searcher(limit, among).answer(queries, _checked_count(n))
        return self._neighbours(found, queries if interval else None)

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
        for asked, found in self.all_neighbours(n, limit, among, approximate):
            lists = self._neighbours(found, list(asked.values()) if interval else None)
            yield from zip(asked, lists, strict=True)

    def all_neighbours(
        self, n: int, limit: int | None, among: WordList | None, approximate: bool
    ) -> Iterator[tuple[dict[str, Query], Answers]]:
        """The same in blocks, as arrays, which are far faster to print."""
        from w2vcli.vectors.all_neighbours import all_neighbours

        asked = self.searcher(limit)
        candidates = asked if among is None else self.searcher(limit, among)
        for rows, found in all_neighbours(asked, candidates, _checked_count(n), approximate):
            words, queries = self.vocabulary.words_at(rows), word_queries(self._model, rows)
            yield dict(zip(words, queries, strict=True)), found

    def searcher(self, limit: int | None = None, among: WordList | None = None) -> Searcher:
        """It measures its rows, so the last one is kept for as long as they cannot change."""
        if among is not None or self._matrix_may_change:
            return Searcher(self._model, self.lookup.choose(limit, among))
        if (searcher := self._searchers.get(limit)) is None:
            searcher = Searcher(self._model, self.lookup.choose(limit))
            self._searchers = {limit: searcher}
        return searcher

    @cached_property
    def intervals(self) -> Intervals:
        from w2vcli.vectors.intervals import Intervals

        return Intervals(self._model)

    def _neighbours(self, found: Answers, to_bound: Sequence[Query] | None) -> list[Neighbours]:
        columns = self.vocabulary.words_at(found.rows), found.scores.tolist()
        if to_bound is None:
            return list(found.split(map(Neighbour, *columns, strict=True)))
        bounds = self.intervals.of_answers(to_bound, found)
        return list(found.split(map(BoundedNeighbour, *columns, *bounds, strict=True)))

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
        predictor = self.predictor()
        asked = [query] if query is not None else self.words if batch is None else batch
        if isinstance(asked, str):
            raise SettingsError("batch= takes a list of queries")
        contexts = [predictor.read([q] if isinstance(q, str) else list(map(str, q))) for q in asked]
        predictor.warn_of_unknown_words()
        found = predictor.best(contexts, _checked_count(n), self.lookup.choose(among=among))
        words = self.vocabulary.words_at(found.rows)
        lists = list(found.split(map(Prediction, words, found.scores.tolist(), strict=True)))
        return lists if query is None else lists[0]

    def predictor(self) -> Predictor:
        from w2vcli.vectors.predict import Predictor

        return Predictor(self._model, self.lookup)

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

        self.lookup.choose(limit)  # which checks it
        evaluator = Evaluator(self._model, limit, self.guesses if guess else None)
        return evaluator.score(read_questions(Path(os.path.expanduser(path))))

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
        from w2vcli.vectors.comparison import compare, shared_word

        asked = [shared_word(self.lookup, other.lookup, word) for word in words]
        return compare(self._model, other._model, asked or None, _checked_count(n))

    def aligned_to(self, other: Vectors) -> Vectors:
        """These vectors, rotated into the space of `other`."""
        from w2vcli.vectors.comparison import aligned

        return Vectors.of(aligned(self._model, other._model))

    def cluster(self, k: int, *, limit: int | None = None, seed: int = 1) -> dict[str, int]:
        """Each of the `limit` most frequent words, with the number of its class among k."""
        from w2vcli.vectors.clusters import cluster

        chosen = self.searcher(limit)
        words = self.vocabulary.take(chosen.among).words
        return dict(zip(words, cluster(chosen.matrix, k, seed).tolist(), strict=True))

    def plot(self, *words: str, n: int = 8) -> Figure:
        """A map of the words with n neighbours each, or of some groups of common words."""
        from w2vcli.vectors import plots

        return plots.draw_map(plots.word_map(self._model, list(map(self.row, words)), n))

    def save(
        self, path: StrPath, format: str | None = None, *, among: WordList | None = None
    ) -> None:
        """Write the vectors as `w2vcli export` does. With no `format`, the name decides."""
        from w2vcli.store.exporting import export

        chosen = self._model.take(self.lookup.choose(among=among))
        export(chosen, Path(os.path.expanduser(path)), format)


def _as_terms(terms: Any) -> list[Any]:
    """A list of numbers is one vector, and any other list holds several terms."""
    if isinstance(terms, str | Sum) or not isinstance(terms, Iterable):
        return [terms]
    if getattr(terms, "ndim", None) == 1 and np.asarray(terms).dtype.kind == "f":
        return [terms]
    parts = list(terms)
    return [parts] if parts and isinstance(parts[0], float | int | np.number) else parts


def _checked_count(n: int) -> int:
    if n < 1:
        raise SettingsError(f"n must be 1 or more, not {n}")
    return n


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
