"""`similarity`, `vector`, and the loop over questions that they share with `similar`."""

import contextlib
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import click

from w2vcli import load
from w2vcli.cli.arguments import PATH, guess_option, json_option, model_argument, typed_word
from w2vcli.cli.output import print_json, print_rows
from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.system.text import read_line_blocks
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.lookup import Sum

_FAILURES_WITH_SUGGESTIONS = 5  # looking for close spellings is slow
_PAIRS_AT_ONCE = 2**13

log = logging.getLogger(__name__)


class Answer(NamedTuple):
    question: Any  # as it was typed
    value: Any
    note: dict[str, Any]  # what --guess adds to its JSON


class Queries:
    """One command's questions. Each guess is reported, and a failure does not stop the others."""

    def __init__(self, vectors: Vectors, may_guess: bool, is_single: bool = False) -> None:
        self.vectors, self.may_guess = vectors, may_guess
        self._is_single, self._failures = is_single, 0

    def answer[Question](
        self,
        questions: Sequence[tuple[int | None, Question]],
        read: Callable[[Question], list[Sum]],
        ask: Callable[..., Any],
    ) -> list[Answer]:
        """`read` each question, which may have a line number, and pass its sums to `ask`."""
        words = []
        for _, question in questions if self.may_guess else ():
            with contextlib.suppress(W2VError):  # reported below, in its turn
                words += [word for asked in read(question) for word in asked.words]
        guesses = self.vectors.guesses(words)  # all at once, which is far faster
        report_guesses({word: guess.sources for word, guess in guesses.items()})
        guessed = {word: guess.vector for word, guess in guesses.items()}
        answers = []
        for line, question in questions:
            try:
                sums, note = read(question), {}
                if self.may_guess:
                    own = [word for asked in sums for word in asked.words if word in guesses]
                    note = {"guessed": {word: guesses[word].sources for word in own}}
                    sums = [asked.replacing(guessed) for asked in sums]
                answers.append(Answer(question, ask(*sums), note))
            except W2VError as error:
                if self._is_single:
                    raise W2VError(self._explain(error)) from None
                log.error("%s%s", f"line {line}: " if line else "", self._explain(error))
                self._failures += 1
        return answers

    def _explain(self, error: W2VError) -> str:
        if not isinstance(error, UnknownWordError):
            return str(error)
        if self.may_guess:
            return f"{error.args[0]}, and is too unlike its words to be guessed"
        text = str(error) if self._failures < _FAILURES_WITH_SUGGESTIONS else error.args[0]
        return f"{text} (--guess makes a vector from its spelling)"

    def finish(self, what: str) -> None:
        if self._failures:
            raise W2VError(f"{self._failures:,} of the {what} had no answer")


def report_guesses(sources: dict[str, list[str]]) -> None:
    for word, known in sources.items():
        log.warning("guessed %r from %s", word, ", ".join(map(repr, known)))


def batches(path: Path, most: int) -> Iterator[tuple[list[str], int]]:
    """Lines as they arrive, at most `most` at a time, with the number of the first."""
    number = 1
    for block in read_line_blocks(path):
        for start in range(0, len(block), most):
            yield block[start : start + most], number + start
            sys.stdout.flush()  # the asker may wait for it before asking more
        number += len(block)


@click.command("similarity")
@model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD WORD]")
@click.option("--batch", type=PATH, help="Answer each pair in this file, or in - (standard input).")
@guess_option
@json_option
def similarity(
    model: Path, words: tuple[str, ...], batch: Path | None, guess: bool, as_json: bool
) -> None:
    """Print the cosine of two words, or of each pair in a file.

    A line of --batch has two words, with a tab, comma, semicolon or space between them.

    \b
    Examples:
      w2vcli similarity model cat dog
      w2vcli similarity model --batch pairs.csv
    """
    if len(words) != (0 if batch else 2):
        raise SettingsError("give two words, or --batch; put quotes around a phrase")
    queries = Queries(vectors := load(model), guess, is_single=not batch)

    def read(pair: Sequence[str]) -> list[Sum]:
        if len(pair) != 2:
            raise W2VError(f"expected two words, but found {len(pair)}")
        return list(map(vectors.lookup.read, pair))

    for pairs in _pairs_in(batch) if batch else [[(None, words)]]:
        answers = queries.answer(pairs, read, vectors.similarity)
        if as_json:
            for pair, cosine, note in answers:
                print_json({"words": pair, "score": round(cosine, 6), **note})
        else:
            print_rows([(*pair, f"{cosine:.4f}") for pair, cosine, _ in answers])
    queries.finish("pairs")


def _pairs_in(path: Path) -> Iterable[Sequence[tuple[int | None, Sequence[str]]]]:
    from w2vcli.vectors.questions import PairReader

    reader = PairReader()
    return (reader.read(*batch) for batch in batches(path, _PAIRS_AT_ONCE))


@click.command("vector")
@model_argument
@click.argument("words", nargs=-1, required=True, type=typed_word, metavar="WORD...")
@guess_option
@json_option
def vector(model: Path, words: tuple[str, ...], guess: bool, as_json: bool) -> None:
    """Print the vectors of some words.

    Each row is a word as it was typed, and then its numbers. Put -- before a word that begins
    with a hyphen.

    \b
    Examples:
      w2vcli vector model paris
      w2vcli vector model unputdownable --guess
    """
    from w2vcli.store.formats.numbers import format_rows

    queries = Queries(vectors := load(model), guess)
    answers = queries.answer(
        [(None, word) for word in words],
        lambda word: [vectors.lookup.read(word)],
        lambda asked: format_rows(vectors.vector(asked)[None], b" ")[0].decode().split(),
    )
    if as_json:
        print_json([{"word": w, "vector": list(map(float, v)), **note} for w, v, note in answers])
    else:
        print_rows([(word, *numbers) for word, numbers, _ in answers])
    queries.finish("words")
