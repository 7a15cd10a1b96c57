"""The loop over questions that several commands share, and `similarity` and `vector`."""

import contextlib
import itertools
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from w2vcli import load
from w2vcli.cli.arguments import (
    PATH,
    guess_option,
    interval_option,
    json_option,
    model_argument,
    rows_option,
    typed_word,
)
from w2vcli.cli.output import print_json, rows_file, showing
from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.system.reading import STANDARD_STREAM
from w2vcli.system.text import read_line_blocks
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.lookup import Sum
from w2vcli.vectors.search import Answers

_FAILURES_WITH_SUGGESTIONS = 5  # looking for close spellings is slow
_PAIRS_AT_ONCE = 2**13

log = logging.getLogger(__name__)


type Numbered = tuple[int | None, Any]  # a question's line, if it has one, and what was typed


class Answer(NamedTuple):
    question: Any
    value: Any  # None if it has no answer
    note: dict[str, Any]  # for its JSON: the guesses that it needed, or the error


class Queries:
    """One command's questions. Each guess is reported, and a failure does not stop the others."""

    def __init__(self, vectors: Vectors, guess: bool | None, is_single: bool = False) -> None:
        """`guess` is None for a command that has no such flag."""
        self.vectors, self._guess = vectors, guess
        self._is_single, self._failures = is_single, 0

    def answer(
        self,
        questions: Sequence[Numbered],
        read: Callable[[Any], list[Any]],
        ask: Callable[..., Any],
    ) -> list[Answer]:
        """`read` each question into sums, and pass those to `ask`."""
        words = []
        for _, question in questions if self._guess else ():
            with contextlib.suppress(W2VError):  # reported below, in its turn
                words += [word for asked in read(question) for word in asked.words]
        guesses = self.vectors.guesses(words)  # all at once, which is far faster
        report_guesses({word: guess.sources for word, guess in guesses.items()})
        guessed = {word: guess.vector for word, guess in guesses.items()}
        answers = []
        for line, question in questions:
            if line and not question:
                answers.append(Answer(question, None, {"error": "the line is empty"}))
                continue
            try:
                sums, note = read(question), {}
                if self._guess:
                    own = [word for asked in sums for word in asked.words if word in guesses]
                    note = {"guessed": {word: guesses[word].sources for word in own}}
                    sums = [asked.replacing(guessed) for asked in sums]
                answers.append(Answer(question, ask(*sums), note))
            except W2VError as error:
                message = self._explain(error)
                if self._is_single:
                    raise (
                        error if isinstance(error, SettingsError) else W2VError(message)
                    ) from None
                log.error("%s%s", f"line {line}: " if line else "", message)
                answers.append(Answer(question, None, {"error": message}))
                self._failures += 1
        return answers

    def _explain(self, error: W2VError) -> str:
        if not isinstance(error, UnknownWordError):
            return str(error)
        if self._guess:
            return f"{error.args[0]}, and is too unlike its words to be guessed"
        text = str(error) if self._failures < _FAILURES_WITH_SUGGESTIONS else error.args[0]
        if self._guess is None:
            return text
        return f"{text} (--guess makes a vector from its spelling)"

    def finish(self, what: str) -> None:
        if self._failures:
            raise W2VError(f"{self._failures:,} of the {what} had no answer")


def report_guesses(sources: dict[str, list[str]]) -> None:
    for word, known in sources.items():
        log.warning("guessed %r from %s", word, ", ".join(map(repr, known)))


def _stripped(lines: Sequence[str], first: int) -> list[Numbered]:
    return [(at, text) for at, line in enumerate(lines, first) if (text := line.strip(" \t"))]


def batches(
    path: Path,
    most: int,
    as_json: bool,
    split: Callable[[Sequence[str], int], Sequence[Numbered]] = _stripped,
) -> Iterator[Sequence[Numbered]]:
    """A file's questions as they arrive, from at most `most` lines at a time."""
    first = 1
    for block in read_line_blocks(path):
        for lines in itertools.batched(block, most, strict=False):
            questions = split(lines, first)
            if as_json and path == STANDARD_STREAM:  # a program may wait for an answer to each line
                empty = {at: "" for at, line in enumerate(lines, first) if not line.strip()}
                questions = sorted((empty | dict(questions)).items())
            yield questions
            sys.stdout.flush()
            first += len(lines)


def as_records(
    answers: Sequence[Answer], key: str, found: Answers, columns: dict[str, Sequence[Any]]
) -> Iterator[dict[str, Any]]:
    """The JSON for each question. `found` has the lists of those that were answered."""
    rows = zip(*columns.values(), strict=True)
    lists = found.split(dict(zip(columns, row, strict=True)) for row in rows)
    for question, value, note in answers:
        yield {"query": question, **({} if value is None else {key: next(lists)}), **note}


def repeated_questions(answers: Sequence[Answer], found: Answers) -> list[str]:
    """For each row that was found, its question."""
    questions = [answer.question for answer in answers if answer.value is not None]
    return np.repeat(np.array(questions, object), found.sizes).tolist()


@click.command("similarity")
@model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD WORD]")
@click.option("--batch", type=PATH, help="Answer each pair in this file, or in - (standard input).")
@interval_option
@guess_option
@rows_option
@json_option
def similarity(
    model: Path,
    words: tuple[str, ...],
    batch: Path | None,
    interval: bool,
    guess: bool,
    output: Path | None,
    as_json: bool,
) -> None:
    """Print the cosine of two words or sums, or of each pair in a file.

    A line of --batch has two words, with a tab, comma, semicolon or space between them.

    \b
    Examples:
      w2vcli similarity model cat dog
      w2vcli similarity model "rich - poor" banker --interval
      w2vcli similarity model --batch pairs.csv
    """
    if len(words) != (0 if batch else 2):
        raise SettingsError("give two words, or --batch; put quotes around a phrase")
    output = rows_file(output, as_json, model, batch)
    queries = Queries(vectors := load(model), guess, is_single=not batch)
    numbers = score_columns(vectors, interval, guess)

    def read(pair: Sequence[str]) -> list[Sum]:
        if len(pair) != 2:
            raise W2VError(f"expected two words, but found {len(pair)}")
        return list(map(vectors.lookup.read, pair))

    def ask(first: Sum, second: Sum) -> Sequence[float]:
        found = vectors.similarity(first, second, interval=interval)
        return found if interval else [found]

    with showing({"first": "s", "second": "s"} | numbers, output) as show:
        for pairs in _pairs_in(batch, as_json) if batch else [[(None, words)]]:
            answers = queries.answer(pairs, read, ask)
            if as_json:
                for pair, values, note in answers:
                    rounded = (round(value, 6) for value in values or ())
                    print_json(
                        {"words": list(pair), **dict(zip(numbers, rounded, strict=False)), **note}
                    )
            elif rows := [(*pair, *values) for pair, values, _ in answers if values]:
                show(*zip(*rows, strict=True))
    queries.finish("pairs")


def score_columns(vectors: Vectors, interval: bool, guess: bool) -> dict[str, str]:
    if interval and guess:
        raise SettingsError("a guess has no interval: leave out --guess or --interval")
    if interval and vectors.intervals:  # which refuses a model that has none
        return {"score": ".4f", "low": ".4f", "high": ".4f"}
    return {"score": ".4f"}


def _pairs_in(path: Path, as_json: bool) -> Iterable[Sequence[Numbered]]:
    from w2vcli.vectors.questions import PairReader

    return batches(path, _PAIRS_AT_ONCE, as_json, PairReader().read)


@click.command("vector")
@model_argument
@click.argument("words", nargs=-1, required=True, type=typed_word, metavar="WORD...")
@guess_option
@rows_option
@json_option
def vector(
    model: Path, words: tuple[str, ...], guess: bool, output: Path | None, as_json: bool
) -> None:
    """Print the vectors of some words.

    Each row is a word as it was typed, and then its numbers. Put -- before a word that begins
    with a hyphen.

    \b
    Examples:
      w2vcli vector model paris
      w2vcli vector model unputdownable --guess
    """
    from w2vcli.store.formats.numbers import coordinate_names

    output = rows_file(output, as_json, model)
    queries = Queries(vectors := load(model), guess)
    asked = [(None, word) for word in words]
    answers = queries.answer(asked, lambda word: [vectors.lookup.read(word)], vectors.vector)
    answers = [answer for answer in answers if answer.value is not None]
    if as_json:  # str gives the fewest digits that read back as the same float32
        print_json(
            [{"word": w, "vector": [float(str(x)) for x in v], **note} for w, v, note in answers]
        )
    else:
        with showing({"word": "s", coordinate_names(vectors.dim): "vector"}, output) as show:
            show([a.question for a in answers], np.array([a.value for a in answers]))
    queries.finish("words")
