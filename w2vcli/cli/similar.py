import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from w2vcli import load
from w2vcli.cli.output import (
    COUNT,
    PATH,
    json_option,
    model_argument,
    print_json,
    print_message,
    print_rows,
    typed_word,
)
from w2vcli.errors import SettingsError, W2VError
from w2vcli.system.reading import read_lines
from w2vcli.vectors.embeddings import Neighbour, Vectors
from w2vcli.vectors.expressions import Terms, parse_arguments, parse_line
from w2vcli.vectors.search import Query

_QUERIES_AT_ONCE = 1024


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
@json_option
def command(
    model: Path,
    words: tuple[str, ...],
    minus: tuple[str, ...],
    n: int,
    limit: int | None,
    batch: Path | None,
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
    """
    if batch and (words or minus):
        raise SettingsError("give words or --batch, not both")
    if not (batch or words or minus or sys.stdin.isatty()):
        raise SettingsError("name a word, or pass --batch - to read queries from standard input")
    vectors = load(model)

    def answer(terms: Terms, n: int = n) -> None:
        neighbours = vectors.similar(*terms.added, minus=terms.taken, n=n, limit=limit)
        if as_json:
            print_json(_records(neighbours))
        else:
            print_rows([(word, f"{score:.4f}") for word, score in neighbours])

    if batch:
        _answer_batch(vectors, batch, n, limit, as_json)
    elif words or minus:
        added, taken = parse_arguments(words, vectors)
        answer(Terms(added, [*taken, *minus]))
    else:
        from w2vcli.cli.prompt import prompt

        prompt(vectors, answer, n)


def _records(neighbours: list[Neighbour]) -> list[dict[str, str | float]]:
    return [{"word": word, "score": round(score, 6)} for word, score in neighbours]


def _answer_batch(vectors: Vectors, path: Path, n: int, limit: int | None, as_json: bool) -> None:
    failures = 0

    def queries() -> Iterator[tuple[str, Query]]:
        nonlocal failures
        for number, line in enumerate(read_lines(path), 1):
            try:
                if line := line.strip(" \t"):
                    yield line, vectors.query(*parse_line(line, vectors))
            except W2VError as error:
                # Looking for close spellings is slow, so only the first few failures get them.
                print_message(f"line {number}: {error if failures < 5 else error.args[0]}")
                failures += 1

    pending = queries()
    while block := list(itertools.islice(pending, max(1, min(_QUERIES_AT_ONCE, 2**20 // n)))):
        answers = vectors.search([query for _, query in block], n, limit)
        for (line, _), neighbours in zip(block, answers, strict=True):
            if as_json:
                print_json({"query": line, "neighbours": _records(neighbours)})
            else:
                print_rows([(line, word, f"{score:.4f}") for word, score in neighbours])
    if failures:
        raise W2VError(f"{failures:,} of the queries had no answer")
