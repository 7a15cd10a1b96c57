"""The nearest words of many queries: `similar --all` and `similar --batch`."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.cli.asking import Asking, batches
from w2vcli.cli.output import print_json, print_message, print_rows
from w2vcli.errors import W2VError
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.expressions import Sum, parse_line
from w2vcli.vectors.search import Answers, queries_at_once


def answer_all(vectors: Vectors, n: int, limit: int | None, as_json: bool) -> None:
    from w2vcli.system.threads import one_ahead  # late, as one query should not wait for it

    if zeros := int((vectors.searcher.norms(limit) == 0).sum()):
        print_message(f"left out {zeros:,} words whose vectors are 0")
    blocks = vectors.searcher.own_queries(n, limit)
    answers = ((words, vectors.searcher.answer(queries, n, limit)) for words, queries in blocks)
    for words, found in one_ahead(answers):
        _print_many(vectors, words, found, as_json)


def answer_batch(asking: Asking, path: Path, n: int, limit: int | None, as_json: bool) -> None:
    vectors = asking.vectors
    for first_line, lines in batches(path, queries_at_once(n)):
        lines = [line.strip(" \t") for line in lines]
        ready, sums = vectors.searcher.word_queries(lines), []
        for number, line in enumerate(lines, first_line):
            try:
                if line:
                    asked = Sum([], []) if line in ready else parse_line(line, vectors)
                    sums.append((number, line, asked))
            except W2VError as error:
                asking.fail(error, number)
        asking.prepare(word for _, _, asked in sums for word in asked.words)
        answered, queries, notes = [], [], []
        for number, line, asked in sums:
            try:
                queries.append(ready.get(line) or asking.query(asked))
            except W2VError as error:
                asking.fail(error, number)
            else:
                answered.append(line)
                notes.append(asking.guessed(asked.words))
        _print_many(vectors, answered, vectors.searcher.answer(queries, n, limit), as_json, notes)
    asking.finish("queries")


def _print_many(
    vectors: Vectors,
    queries: list[str],
    found: Answers,
    as_json: bool,
    notes: Sequence[dict[str, Any]] = (),
) -> None:
    words, scores = vectors.vocabulary.words_at(found.rows), found.cosines.tolist()
    if as_json:
        records = iter(as_records(zip(words, scores, strict=True)))
        for query, size, note in itertools.zip_longest(queries, found.sizes.tolist(), notes):
            own = list(itertools.islice(records, size))
            print_json({"query": query, "neighbours": own, **(note or {})})
    else:
        repeated = np.repeat(np.array(queries, object), found.sizes).tolist()
        print_rows(list(zip(repeated, words, map("{:.4f}".format, scores), strict=True)))


def as_records(neighbours: Iterable[tuple[str, float]]) -> list[dict[str, str | float]]:
    return [{"word": word, "score": round(score, 6)} for word, score in neighbours]
