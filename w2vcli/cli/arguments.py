"""The arguments and options that several commands take."""

import functools
import logging
from pathlib import Path

import click


def typed_word(argument: str) -> str:
    """An argument as UTF-8, even where the locale left its bytes undecoded."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def _show_messages(context: click.Context, _: click.Parameter, quiet: bool) -> None:
    """A command that has no --quiet shows only warnings."""
    logging.getLogger("w2vcli").setLevel(logging.WARNING if quiet else logging.INFO)


PATH = click.Path(path_type=Path, allow_dash=True, readable=False)
number_option = functools.partial(click.option, type=click.IntRange(min=1), metavar="N")
model_argument = click.argument("model", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
among_option = click.option("--among", type=PATH, help="Only the words that this file lists.")
batch_option = click.option(
    "--batch", type=PATH, help="Answer each line of this file, or of - (standard input)."
)
limit_option = number_option("--limit", help="Only this many of the most frequent words.")
count_option = number_option("-n", default=10, show_default=True, help="How many words to list.")
interval_option = click.option(
    "--interval", is_flag=True, help="Add a 90% interval. It needs a model from --resample."
)
quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=_show_messages,
    help="Print only warnings and errors.",
)
guess_option = click.option(
    "--guess", is_flag=True, help="Guess an unknown word's vector from its spelling."
)
