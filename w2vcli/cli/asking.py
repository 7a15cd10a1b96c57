"""What `similar`, `similarity` and `vector` share: unknown words, guesses and batches."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from w2vcli.cli.output import print_message
from w2vcli.errors import UnknownWordError, W2VError
from w2vcli.system.text import read_line_blocks
from w2vcli.vectors.embeddings import Guess, Term, Vectors
from w2vcli.vectors.expressions import Sum
from w2vcli.vectors.search import Query

_FAILURES_WITH_SUGGESTIONS = 5  # looking for close spellings is slow


class Asking:
    """One command's questions. It reports each guess and each failure, and goes on."""

    def __init__(self, vectors: Vectors, may_guess: bool) -> None:
        self.vectors, self.may_guess = vectors, may_guess
        self._guesses: dict[str, Guess] = {}
        self._failures = 0

    def prepare(self, words: Iterable[str]) -> None:
        """Make all the guesses that the next questions need, as that is faster than one by one."""
        if self.may_guess:
            self._guesses = self.vectors.guesses(words)
            report_guesses({word: guess.sources for word, guess in self._guesses.items()})

    def term(self, word: str) -> Term:
        return self._guesses[word].vector if word in self._guesses else word

    def query(self, asked: Sum) -> Query:
        return self.vectors.query(map(self.term, asked.added), map(self.term, asked.taken))

    def guessed(self, words: Iterable[str]) -> dict[str, dict[str, list[str]]]:
        """What --guess adds to a JSON answer about these words."""
        sources = {word: self._guesses[word].sources for word in words if word in self._guesses}
        return {"guessed": sources} if self.may_guess else {}

    def explain(self, error: W2VError) -> str:
        if not isinstance(error, UnknownWordError):
            return str(error)
        if self.may_guess:
            return f"{error.args[0]}, and is too unlike its words to be guessed"
        text = str(error) if self._failures < _FAILURES_WITH_SUGGESTIONS else error.args[0]
        return f"{text} (--guess makes a vector from its spelling)"

    def fail(self, error: W2VError, line: int | None = None) -> None:
        print_message((f"line {line}: " if line else "") + self.explain(error))
        self._failures += 1

    def finish(self, what: str) -> None:
        if self._failures:
            raise W2VError(f"{self._failures:,} of the {what} had no answer")


def report_guesses(sources: dict[str, list[str]]) -> None:
    for word, known in sources.items():
        print_message(f"guessed {word!r} from {', '.join(map(repr, known))}")


def batches(path: Path, most: int) -> Iterator[tuple[int, list[str]]]:
    """Lines as they arrive, at most `most` at a time, with the number of the first."""
    number = 1
    for block in read_line_blocks(path):
        for start in range(0, len(block), most):
            yield number + start, block[start : start + most]
            sys.stdout.flush()  # the asker may wait for it before asking more
        number += len(block)
