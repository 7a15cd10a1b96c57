from pathlib import Path

import click
import numpy as np

from w2vcli import load
from w2vcli.cli.arguments import guess_option, json_option, model_argument, typed_word
from w2vcli.cli.asking import Asking
from w2vcli.cli.output import print_json, print_rows
from w2vcli.errors import UnknownWordError
from w2vcli.store.formats.numbers import format_rows


@click.command("vector")
@model_argument
@click.argument("words", nargs=-1, required=True, type=typed_word, metavar="WORD...")
@guess_option
@json_option
def command(model: Path, words: tuple[str, ...], guess: bool, as_json: bool) -> None:
    """Print the vectors of some words.

    Each row is a word as it was typed, and then its numbers. Put -- before a word that begins
    with a hyphen.

    \b
    Examples:
      w2vcli vector model paris
      w2vcli vector model unputdownable --guess
    """
    asking = Asking(load(model), guess)
    asking.prepare(words)
    answered, vectors = [], []
    for word in words:
        try:
            vectors.append(asking.vectors.vector(asking.term(word)))
            answered.append(word)
        except UnknownWordError as error:
            asking.fail(error)
    numbers = format_rows(np.array(vectors), b" ") if vectors else []
    rows = [(word, row.decode().split()) for word, row in zip(answered, numbers, strict=True)]
    if as_json:
        print_json(
            [
                {"word": word, "vector": list(map(float, row)), **asking.guessed([word])}
                for word, row in rows
            ]
        )
    else:
        print_rows([(word, *row) for word, row in rows])
    asking.finish("words")
