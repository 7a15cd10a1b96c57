import re
import sys
from pathlib import Path

import click

from w2vcli import load
from w2vcli.cli.arguments import COUNT, PATH, guess_option, json_option, model_argument, typed_word
from w2vcli.cli.asking import Asking
from w2vcli.cli.neighbours import answer_all, answer_batch, as_records
from w2vcli.cli.output import print_json, print_rows
from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.vectors.expressions import Sum, parse_arguments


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
def command(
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
    asking = Asking(vectors := load(model), guess)

    def answer(asked: Sum, n: int = n) -> None:
        asking.prepare(asked.words)
        try:
            neighbours = vectors.search([asking.query(asked)], n, limit)[0]
        except UnknownWordError as error:
            raise W2VError(asking.explain(error)) from None
        if not as_json:
            print_rows([(word, f"{score:.4f}") for word, score in neighbours])
        elif guess:
            print_json({"neighbours": as_records(neighbours), **asking.guessed(asked.words)})
        else:
            print_json(as_records(neighbours))

    if every_word:
        answer_all(vectors, n, limit, as_json)
    elif batch:
        answer_batch(asking, batch, n, limit, as_json)
    elif words or minus:
        added, taken = parse_arguments(words, vectors)
        answer(Sum(added, [*taken, *minus]))
    else:
        from w2vcli.cli.prompt import prompt

        prompt(vectors, answer, n)
