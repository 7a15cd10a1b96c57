"""What callers pass to `Vectors`, checked and put in one form."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.arrays import checked_norms
from w2vcli.store.vocabulary import Vocabulary


def as_terms(terms: Any) -> list[Any]:
    """A list of numbers is one vector, and any other list holds several terms."""
    if isinstance(terms, str) or not isinstance(terms, Iterable):
        return [terms]
    if getattr(terms, "ndim", None) == 1 and np.asarray(terms).dtype.kind == "f":
        return [terms]
    parts = list(terms)
    return [parts] if parts and isinstance(parts[0], float | int | np.number) else parts


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise SettingsError(f"{name} must be 1 or more, not {count}")


def checked_vocabulary(words: list[str]) -> Vocabulary:
    for word in words:
        if not isinstance(word, str) or not word or "\n" in word:
            raise W2VError(f"each word must be a str of one line, and not empty: {word!r} is not")
    if len(set(words)) < len(words):
        raise W2VError(f"{Counter(words).most_common(1)[0][0]!r} is in the words more than once")
    return Vocabulary.of(words, [0] * len(words))


def checked_matrix(matrix: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    with np.errstate(over="ignore"):  # reported below, as not finite
        matrix = np.asarray(matrix, np.float32)
    if matrix.ndim != 2 or len(matrix) != len(vocabulary) or not matrix.size:
        raise W2VError(
            f"the matrix must have a row of numbers for each of the {len(vocabulary):,} words, "
            f"but its shape is {matrix.shape}"
        )
    checked_norms(matrix, vocabulary.word)
    return matrix


def checked_vector(given: np.ndarray, dim: int) -> np.ndarray:
    vector = np.asarray(given, np.float32)
    if vector.shape != (dim,) or not np.isfinite(vector).all():
        raise W2VError(
            f"a vector must be {dim} finite numbers, and this one has the shape "
            f"{vector.shape} and begins {vector.ravel()[:3]}"
        )
    return vector
