import logging
from pathlib import Path

import click

from w2vcli import load
from w2vcli.cli.arguments import COUNT, PATH, json_option, quiet_option, typed_word
from w2vcli.cli.output import print_json, print_rows
from w2vcli.vectors.analysis.comparison import COMMON_WORDS, NEIGHBOURS, STANDS_OUT, Comparison

_NEIGHBOURS_SHOWN = 5

log = logging.getLogger(__name__)


@click.command("compare")
@click.argument("first", type=PATH, metavar="MODEL")
@click.argument("second", type=PATH, metavar="MODEL")
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@click.option("-n", type=COUNT, default=20, show_default=True, help="How many words to list.")
@json_option
@quiet_option
def command(first: Path, second: Path, words: tuple[str, ...], n: int, as_json: bool) -> None:
    """List the words whose meaning differs most between two models, or the words given.

    Each row has a word, its change, the distance between its two vectors, and its neighbours in
    each model. A change of 0 is usual for a word so common, and from 2 on it stands out.

    \b
    Examples:
      w2vcli compare model-1990 model-2020
      w2vcli compare model-1990 model-2020 cloud stream
    """
    comparison = load(first).compare(load(second), *words, n=n)
    if as_json:
        print_json(comparison._asdict() | {"words": [word._asdict() for word in comparison.words]})
    else:
        rows = [
            [word, f"{change:z.2f}", f"{distance:.4f}", *map(_some, sides)]
            for word, change, distance, *sides in comparison.words
        ]
        print_rows(rows, ["word", "change", "distance", str(first), str(second)])
    log.info("%s", _summary(comparison))


def _some(neighbours: list[str]) -> str:
    return ", ".join(neighbours[:_NEIGHBOURS_SHOWN])


def _summary(comparison: Comparison) -> str:
    common = f", and {comparison.common_overlap:.0%} for the {COMMON_WORDS:,} commonest words"
    return (
        f"{comparison.standing_out or 'none'} of the {comparison.shared:,} shared words "
        f"{'stands' if comparison.standing_out < 2 else 'stand'} out (a change of {STANDS_OUT:g} "
        f"or more); the overlap of a word's {NEIGHBOURS} neighbours is {comparison.overlap:.0%}"
        f"{common if comparison.shared > COMMON_WORDS else ''}"
    )
