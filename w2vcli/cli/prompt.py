"""The interactive prompt of `similar`, with history and completion."""

import itertools
import re
import readline
from collections.abc import Callable

import click

from w2vcli.cli.output import print_message
from w2vcli.errors import W2VError
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.lookup import Sum

_MOST_COMPLETIONS = 100
_GREETING = "Type a word, or a sum such as king - man + woman. :help says more, and :quit ends."
_HELP = """\
paris                 the words nearest to a word or a phrase
king - man + woman    the words nearest to a sum
paris -n 3            only three of them
:help                 this list
:quit                 leave, as Ctrl-D does
Tab completes a word, and the arrow keys bring back earlier lines."""
_COUNT = re.compile(r"(?<!\S)-n\s*(\d{1,9})(?!\S)")


def prompt(vectors: Vectors, answer: Callable[[Sum, int], None], n: int) -> None:
    """Answer each line with its n nearest words, until the user leaves."""
    _complete_from(vectors)
    print_message(_GREETING)
    while True:
        try:
            line = input("> ").strip()
            if line == ":quit":
                return
            if line == ":help":
                click.echo(_HELP, err=True)
            elif line:
                count = _COUNT.search(line)
                asked = vectors.lookup.read_line(_COUNT.sub("", line))
                answer(asked, int(count[1]) if count else n)
        except W2VError as error:
            print_message(str(error))
        except KeyboardInterrupt:
            print()
        except EOFError:
            print()
            return


def _complete_from(vectors: Vectors) -> None:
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
