"""`similar`: the nearest words of one query, of a file of them, of every word, or at a prompt."""

import itertools
import logging
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from w2vcli import load
from w2vcli.cli.arguments import COUNT, PATH, guess_option, json_option, model_argument, typed_word
from w2vcli.cli.output import print_json, print_rows
from w2vcli.cli.queries import Queries, batches
from w2vcli.errors import SettingsError, W2VError
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.lookup import Sum
from w2vcli.vectors.search import Answers, queries_at_once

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

log = logging.getLogger(__name__)


class _Similar(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse `--minus man boy`, where boy would be added, though it reads as subtracted."""
        typed = [part for arg in args for part in re.split("(?<=^--minus)=", typed_word(arg))]
        rest = super().parse_args(ctx, args)
        for flag, word, following in zip(typed, typed[1:], typed[2:], strict=False):
            if flag == "--minus" and following in (ctx.params["words"] or ()):
                raise SettingsError(
                    f"--minus takes one word: to subtract {following!r} as well as {word!r}, "
                    "repeat --minus, and to add it, put it before --minus"
                )
        return rest


@click.command("similar", cls=_Similar)
@model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@click.option(
    "--minus",
    type=typed_word,
    multiple=True,
    metavar="WORD",
    help="Subtract this word; may be repeated.",
)
@click.option("-n", type=COUNT, default=10, show_default=True, help="How many words to list.")
@click.option("--limit", type=COUNT, help="Search only this many of the most frequent words.")
@click.option("--batch", type=PATH, help="Answer each line of this file, or of - (standard input).")
@click.option("--all", "every_word", is_flag=True, help="List the neighbours of every word.")
@guess_option
@json_option
def similar(
    model: Path,
    words: tuple[str, ...],
    minus: tuple[str, ...],
    n: int,
    limit: int | None,
    batch: Path | None,
    every_word: bool,
    guess: bool,
    as_json: bool,
) -> None:
    """List the words nearest to the sum of some words.

    MODEL is a model folder or a vector file. A WORD may be a whole sum, and so may each line
    of --batch. With no word, it prompts for them.

    \b
    Examples:
      w2vcli similar model paris
      w2vcli similar model king woman --minus man
      w2vcli similar model "king - man + woman"
      w2vcli similar model --all > neighbours.tsv
    """
    ways = [bool(words or minus), bool(batch), every_word]
    if sum(ways) > 1:
        raise SettingsError("give words, --batch or --all, and only one of them")
    if not (any(ways) or sys.stdin.isatty()):
        raise SettingsError("name a word, or pass --batch - to read queries from standard input")
    vectors = load(model)
    queries = Queries(vectors, guess, is_single=not batch)

    def answer_one(asked: Sum, n: int = n) -> None:
        ((_, query, note),) = queries.answer([(None, asked)], lambda s: [s], vectors.query)
        neighbours = vectors.search([query], n, limit)[0]
        if not as_json:
            print_rows([(word, f"{score:.4f}") for word, score in neighbours])
        else:
            records = _as_records(neighbours)
            print_json({"neighbours": records, **note} if guess else records)

    if every_word:
        _answer_all(vectors, n, limit, as_json)
    elif batch:
        _answer_batch(queries, batch, n, limit, as_json)
    elif words or minus:
        taken = [(-sign, term) for text in minus for sign, term in vectors.lookup.read(text).terms]
        answer_one(Sum(vectors.lookup.read_arguments(words).terms + taken))
    else:
        _prompt(vectors, answer_one, n)


def _answer_all(vectors: Vectors, n: int, limit: int | None, as_json: bool) -> None:
    if zeros := int((vectors.searcher.norms(limit) == 0).sum()):
        log.warning("left out %s words whose vectors are 0", f"{zeros:,}")
    for words, queries in vectors.searcher.own_queries(n, limit):
        _print_many(vectors, words, vectors.searcher.answer(queries, n, limit), as_json)


def _answer_batch(queries: Queries, path: Path, n: int, limit: int | None, as_json: bool) -> None:
    vectors = queries.vectors
    for lines, first in batches(path, queries_at_once(n)):
        asked = [(at, text) for at, line in enumerate(lines, first) if (text := line.strip(" \t"))]
        answers = queries.answer(
            asked, lambda text: [vectors.lookup.read_line(text)], vectors.query
        )
        found = vectors.searcher.answer([answer.value for answer in answers], n, limit)
        notes = [answer.note for answer in answers]
        _print_many(vectors, [answer.question for answer in answers], found, as_json, notes)
    queries.finish("queries")


def _print_many(
    vectors: Vectors,
    queries: list[str],
    found: Answers,
    as_json: bool,
    notes: Sequence[dict[str, Any]] = (),
) -> None:
    words, scores = vectors.vocabulary.words_at(found.rows), found.cosines.tolist()
    if as_json:
        records = iter(_as_records(zip(words, scores, strict=True)))
        for query, size, note in itertools.zip_longest(queries, found.sizes.tolist(), notes):
            own = list(itertools.islice(records, size))
            print_json({"query": query, "neighbours": own, **(note or {})})
    else:
        repeated = np.repeat(np.array(queries, object), found.sizes).tolist()
        print_rows(list(zip(repeated, words, map("{:.4f}".format, scores), strict=True)))


def _as_records(neighbours: Iterable[tuple[str, float]]) -> list[dict[str, str | float]]:
    return [{"word": word, "score": round(score, 6)} for word, score in neighbours]


def _prompt(vectors: Vectors, answer: Callable[[Sum, int], None], n: int) -> None:
    """Answer each line with its n nearest words, until the user leaves."""
    _complete_from(vectors)
    click.echo(_GREETING, err=True)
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
            log.error("%s", error)
        except KeyboardInterrupt:
            print()
        except EOFError:
            print()
            return


def _complete_from(vectors: Vectors) -> None:
    import readline  # which gives `input` its history and completion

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
