"""`python searches.py NAME MODEL COUNT` prints the seconds that the first COUNT words take."""

import itertools
import sys
import time

import numpy as np

import w2vcli

QUERIES_AT_ONCE, ROWS_AT_ONCE = 2048, 2048


def neighbours(vectors: w2vcli.Vectors, words: list[str]) -> None:
    list(itertools.islice(vectors.similar_all(), len(words)))


def products(vectors: w2vcli.Vectors, words: list[str]) -> None:
    """Each word's product with every word, and no choosing among them."""
    matrix = vectors.matrix
    for queries in np.array_split(vectors[words], -(-len(words) // QUERIES_AT_ONCE)):
        scores = np.empty((ROWS_AT_ONCE, len(queries)), np.float32)
        for start in range(0, len(matrix), ROWS_AT_ONCE):
            rows = matrix[start : start + ROWS_AT_ONCE]
            np.matmul(rows, queries.T, out=scores[: len(rows)])


if __name__ == "__main__":
    name, model, count = sys.argv[1:]
    loaded = w2vcli.load(model)
    first_words = loaded.words[: int(count)]
    loaded[first_words]  # builds the index of the words, which would be scaled up with the rest
    began = time.perf_counter()
    globals()[name](loaded, first_words)
    print(time.perf_counter() - began)
