"""The interactive prompt of `similar`, with history and completion."""

import itertools
import readline
from collections.abc import Callable

import click

from w2vcli.errors import W2VError
from w2vcli.vectors.embeddings import Query, Vectors
from w2vcli.vectors.expressions import parse_query

_MOST_COMPLETIONS = 100
_GREETING = "Type a word, or a sum such as king - man + woman. Tab completes, and Ctrl-D ends."


def prompt(vectors: Vectors, answer: Callable[[Query], None]) -> None:
    matches: list[str] = []

    def complete(prefix: str, index: int) -> str | None:
        if index == 0:
            found = (w for w in vectors.words if w.startswith(prefix) and w.isprintable())
            matches[:] = itertools.islice(found, _MOST_COMPLETIONS)
        return matches[index] if index < len(matches) else None

    readline.set_completer(complete)
    readline.set_completer_delims(" ")
    is_libedit = "libedit" in (readline.__doc__ or "")
    readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")
    click.echo(_GREETING, err=True)
    while True:
        try:
            if (line := input("> ")).strip():
                answer(parse_query(line, vectors))
        except W2VError as error:
            click.echo(error, err=True)
        except KeyboardInterrupt:
            print()
        except EOFError:
            print()
            return
