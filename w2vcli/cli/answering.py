"""The one loop over questions: those of the arguments, of a file, or of a prompt."""

import contextlib
import itertools
import logging
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click

from w2vcli.cli.output import Output
from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.system.portable import WINDOWS, edit_lines
from w2vcli.system.reading import STANDARD_STREAM
from w2vcli.system.text import read_line_blocks
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.lookup import Sum

_FAILURES_WITH_SUGGESTIONS = 5  # looking for close spellings is slow
_MOST_COMPLETIONS = 100
_COUNT = re.compile(r"(?<!\S)-n\s*(\d{1,9})(?!\S)")
_GREETING = "Type a word, or a sum such as king - man + woman. :help says more, and :quit ends."
_HELP = """\
paris                 the words nearest to a word or a phrase
king - man + woman    the words nearest to a sum
paris -n 3            only three of them
:help                 this list
:quit                 leave
The arrow keys bring back earlier lines.""" + ("" if WINDOWS else " Tab completes a word.")

Questions = Sequence[tuple[int | None, Any]]  # each one's line, if it has one, and what was typed
log = logging.getLogger(__name__)


class Answer(NamedTuple):
    question: Any
    value: Any  # None if it has no answer
    note: dict[str, Any]  # for its JSON: the guesses that it needed, or the error


@dataclass
class Queries:
    """How one command answers. Each guess is reported, and a failure does not stop the others."""

    vectors: Vectors
    output: Output
    read: Callable[[Any], list[Any]]  # from a question to the arguments of `ask`: sums, to guess in
    ask: Callable[..., Any]
    guess: bool | None = None  # None if the command has no such flag
    is_single: bool = False  # if so, its failure is the command's

    def answer(self, questions: Questions, search: Callable[..., Any] = list) -> list[Answer]:
        """`search` finishes all the answers of `ask` together, which is far faster."""
        guesses = self._guesses(questions) if self.guess else {}
        answers = [self._answer(line, question, guesses) for line, question in questions]
        found = iter(search([value for _, value, _ in answers if value is not None]))
        return [
            Answer(question, None if value is None else next(found), note)
            for question, value, note in answers
        ]

    def _guesses(self, questions: Questions) -> dict[str, Any]:
        words = []
        for _, question in questions:
            with contextlib.suppress(W2VError):  # reported later, in its turn
                words += [word for terms in self.read(question) for _, word in terms]
        guesses = self.vectors.guesses(words)
        report_guesses({word: guess.sources for word, guess in guesses.items()})
        return guesses

    def _answer(self, line: int | None, question: Any, guesses: dict[str, Any]) -> Answer:
        if line and not question:
            return Answer(question, None, {"error": "the line is empty, a comment or a header"})
        try:
            sums = self.read(question)
            if not self.guess:
                return Answer(question, self.ask(*sums), {})
            own = {word: guesses[word] for terms in sums for _, word in terms if word in guesses}
            sums = [Sum((s, own[w].vector if w in own else w) for s, w in terms) for terms in sums]
            guessed = {word: guess.sources for word, guess in own.items()}
            return Answer(question, self.ask(*sums), {"guessed": guessed})
        except W2VError as error:
            message = self._explain(error)
            if self.is_single:
                raise (error if isinstance(error, SettingsError) else W2VError(message)) from None
            self.output.fail(f"line {line}: {message}" if line else message)
            return Answer(question, None, {"error": message})

    def _explain(self, error: W2VError) -> str:
        if not isinstance(error, UnknownWordError):
            return str(error)
        if self.guess:
            return f"{error.args[0]}, and is too unlike its words to be guessed"
        text = str(error) if self.output.failures < _FAILURES_WITH_SUGGESTIONS else error.args[0]
        if self.guess is None or self.vectors.model.holds_items:  # an id's spelling says nothing
            return text
        return f"{text} (--guess makes a vector from its spelling)"


def report_guesses(sources: dict[str, list[str]]) -> None:
    for word, known in sources.items():
        log.warning("guessed %r from %s", word, ", ".join(map(repr, known)))


def _stripped(lines: Sequence[str], first: int) -> Questions:
    return [(at, text) for at, line in enumerate(lines, first) if (text := line.strip(" \t"))]


def batches(
    path: Path, most: int, as_json: bool, split: Callable[..., Questions] = _stripped
) -> Iterator[Questions]:
    """A file's questions as they arrive, from at most `most` lines at a time."""
    first = 1
    for block in read_line_blocks(path):
        for lines in itertools.batched(block, most, strict=False):
            questions = split(lines, first)
            if as_json and path == STANDARD_STREAM:  # a program may wait for an answer to each line
                found = dict(questions)
                questions = [(at, found.get(at, "")) for at in range(first, first + len(lines))]
            yield questions
            sys.stdout.flush()
            first += len(lines)


def prompt(vectors: Vectors, answer: Callable[[str, int], None], n: int) -> None:
    """Answer each line with its n nearest words, until the user leaves."""
    matches: list[str] = []

    def complete(prefix: str, index: int) -> str | None:
        if index == 0:
            found = (word for word in vectors if word.startswith(prefix) and word.isprintable())
            matches[:] = itertools.islice(found, _MOST_COMPLETIONS)
        return matches[index] if index < len(matches) else None

    edit_lines(complete)
    click.echo(_GREETING, err=True)
    while True:
        try:
            if (line := input("> ").strip()) == ":quit":
                return
            if line == ":help":
                click.echo(_HELP, err=True)
            elif line:
                count = _COUNT.search(line)
                answer(_COUNT.sub("", line), int(count[1]) if count else n)
        except W2VError as error:
            log.error("%s", error)
        except KeyboardInterrupt:
            print()
        except EOFError:
            print()
            return
