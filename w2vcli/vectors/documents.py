"""A vector for each text: the weighted mean of its words' vectors, scaled to length 1."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from w2vcli.config import ReadingSettings
from w2vcli.corpus.stream import BREAK
from w2vcli.corpus.texts import TextReader
from w2vcli.jit import kernel
from w2vcli.progress import Progress
from w2vcli.sources import Sentences, Source
from w2vcli.store.arrays import checked_norms, reciprocals, row_norms
from w2vcli.store.folder import Model
from w2vcli.store.tokenization import Tokenization
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.text.tokenizer import tokenize

_SMOOTHING_COUNT, _COUNT_POWER = 300, -0.2  # chosen on searching and classifying texts
_RAREST_COUNT = 5  # most tools' minimum
_NUMBERS_AT_ONCE = 2**22
_SAMPLED_WORDS, _KEPT_WHOLE = 1000, 0.9

log = logging.getLogger(__name__)


@dataclass
class Counts:
    """What `Embedder.blocks` has read so far."""

    texts: int = 0
    known_words: int = 0
    empty: int = 0  # texts with no known word
    first_empty_row: int | None = None

    def add(self, norms: np.ndarray, known_words: int) -> None:
        if len(empty := np.flatnonzero(norms == 0)) and not self.empty:
            self.first_empty_row = self.texts + int(empty[0])
        self.texts += len(norms)
        self.known_words += known_words
        self.empty += len(empty)

    def warn_of_empty_texts(self) -> None:
        if self.empty:
            log.warning(
                "texts with no known word, whose rows are zeros: %s of %s, the first in row %s",
                *(f"{count:,}" for count in (self.empty, self.texts, self.first_empty_row)),
            )


class Embedder:
    """What can be prepared from a model's words. One thread may use it at a time."""

    def __init__(self, model: Model) -> None:
        tokenization = model.tokenization() or _likely_tokenization(model.vocabulary)
        self._reader = TextReader(tokenization, model.vocabulary.words, model.holds_items)
        self._model, self._weights = model, word_weights(model.vocabulary)

    def embed(self, texts: Iterable[Any]) -> np.ndarray:
        numbers, counts = bytearray(), Counts()  # a bytearray grows in place
        for block in self.blocks([Sentences(texts)], ReadingSettings(), counts):
            numbers += block.data
        counts.warn_of_empty_texts()
        return np.frombuffer(numbers, np.float32).reshape(-1, self._model.matrix.shape[1])

    def blocks(
        self,
        sources: list[Source],
        settings: ReadingSettings,
        counts: Counts,
        progress: Progress | None = None,
        keys: list[str] | None = None,
    ) -> Iterator[np.ndarray]:
        """The texts' vectors in order, a few at a time. `keys` gets sessions' or files' names."""
        matrix = np.ascontiguousarray(self._model.matrix)
        unfinished = np.zeros(dim := matrix.shape[1])  # the sum of a text that spans blocks
        for block in self._reader.rows(sources, settings, progress, keys=keys):
            for start in range(0, len(block), step := _NUMBERS_AT_ONCE // dim):
                rows = block[start : start + step]
                vectors = np.empty((np.count_nonzero(rows == BREAK), dim), np.float32)
                _weighted_sums(rows, matrix, self._weights, unfinished, vectors)
                if not np.isfinite(norms := row_norms(vectors)).all():
                    checked_norms(matrix, self._model.vocabulary.word)  # which names the word
                counts.add(norms, len(rows) - len(vectors))
                vectors *= reciprocals(norms)[:, None]
                yield vectors


def word_weights(vocabulary: Vocabulary) -> np.ndarray:
    """A rarer word says more about a text, until it is so rare that its vector is unsure."""
    counts = vocabulary.counts
    if not counts.any():  # Zipf's law stands in
        counts = _RAREST_COUNT * len(vocabulary) / (vocabulary.ranks + 1)
    return (counts + _SMOOTHING_COUNT) ** _COUNT_POWER


def _likely_tokenization(vocabulary: Vocabulary) -> Tokenization:
    """Another tool's file has no tokenizer. Take the most thorough that leaves its words whole."""
    words, usual = vocabulary.words[:_SAMPLED_WORDS], Tokenization.of(ReadingSettings())
    for candidate in (usual, usual._replace(keep_case=True)):
        if np.mean([tokenize(word, candidate) == [word] for word in words]) >= _KEPT_WHOLE:
            return candidate
    return usual._replace(tokenizer="whitespace")


@kernel
def _weighted_sums(
    rows: np.ndarray, matrix: np.ndarray, weights: np.ndarray, total: np.ndarray, sums: np.ndarray
) -> None:
    """Add each row to `total`. A BREAK moves that to the next line of `sums`."""
    text = 0
    for row in rows:
        if row == BREAK:
            for i in range(len(total)):
                sums[text, i], total[i] = total[i], 0
            text += 1
        else:
            vector, weight = matrix[row], weights[row]
            for i in range(len(total)):
                total[i] += weight * vector[i]
