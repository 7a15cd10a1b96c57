"""From trained parameters to a model, in memory or in its folder."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.config import Settings
from w2vcli.corpus.reader import Corpus
from w2vcli.store.arrays import joined, row_blocks
from w2vcli.store.destination import Destination
from w2vcli.store.folder import Model, open_model
from w2vcli.store.publishing import published
from w2vcli.store.saving import write_model
from w2vcli.vectors.spelling.blending import blended


@dataclasses.dataclass(frozen=True)
class Result:
    corpus: Corpus
    settings: Settings
    trained: dict[str, np.ndarray]  # the parameters, and the loss's tables

    def in_memory(self) -> Model:
        vocabulary, how = self.corpus.vocabulary, self.corpus.tokenization
        matrix = joined(self._vectors(), self.trained["input"])
        return Model(Path(), vocabulary, matrix, how.tokenizer, encoded_tokenization=how.encode())

    def write(self, destination: Destination, history: list[dict[str, Any]]) -> Model:
        corpus, vectors = self.corpus, (self.trained["input"], self._vectors())
        record = {
            "settings": self.settings.as_json(),
            "corpus": dataclasses.asdict(corpus.statistics),
            "epochs": history,
        }
        destination.publish(
            lambda folder: write_model(
                folder, corpus.vocabulary, corpus.tokenization, vectors, record, self.trained
            )
        )
        return open_model(destination.folder)

    def _vectors(self) -> Iterator[np.ndarray]:
        """Nothing is worked out until the first block is wanted, when the saving has begun."""
        vocabulary = self.corpus.vocabulary
        blocks = published(self.trained, self.settings.vectors, vocabulary.counts)
        if self.settings.subwords:
            matrix = joined(blocks, self.trained["input"])
            blocks = row_blocks(blended(matrix, vocabulary.words, vocabulary.counts))
        yield from blocks
