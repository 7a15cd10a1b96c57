"""The commands that study a whole model: `compare`, `cluster` and `plot`."""

import logging
import sys
from pathlib import Path

import click

from w2vcli import load
from w2vcli.cli.arguments import COUNT, PATH, json_option, model_argument, quiet_option, typed_word
from w2vcli.cli.output import print_json, print_rows
from w2vcli.errors import SettingsError
from w2vcli.store.destination import check_outputs
from w2vcli.store.folder import open_model
from w2vcli.store.names import files_read
from w2vcli.vectors.comparison import COMMON_WORDS, NEIGHBOURS, STANDS_OUT, Comparison
from w2vcli.vectors.embeddings import Vectors

_NEIGHBOURS_SHOWN = 5

log = logging.getLogger(__name__)


@click.command("compare")
@click.argument("first", type=PATH, metavar="MODEL")
@click.argument("second", type=PATH, metavar="MODEL")
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@click.option("-n", type=COUNT, default=20, show_default=True, help="How many words to list.")
@json_option
@quiet_option
def compare(first: Path, second: Path, words: tuple[str, ...], n: int, as_json: bool) -> None:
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


@click.command("cluster")
@model_argument
@click.option("-k", type=COUNT, required=True, help="How many clusters to make.")
@click.option("--limit", type=COUNT, help="Only this many of the most frequent words.")
@click.option(
    "--seed", type=click.IntRange(min=0), default=1, show_default=True, help="Of the random start."
)
@json_option
def cluster(model: Path, k: int, limit: int | None, seed: int, as_json: bool) -> None:
    """Sort the words into classes of like meaning.

    A pipe gets the words in the model's order, and a terminal gets them cluster by cluster.

    \b
    Example:
      w2vcli cluster model -k 500 > classes.tsv
    """
    pairs = list(load(model).cluster(k, limit=limit, seed=seed).items())
    if as_json:
        print_json([{"word": word, "cluster": cluster} for word, cluster in pairs])
        return
    if sys.stdout.isatty():
        pairs.sort(key=lambda pair: pair[1])
    print_rows([(word, str(cluster)) for word, cluster in pairs], ["word", "cluster"])


@click.command("plot")
@model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@click.option("-o", "--output", type=PATH, required=True, help="A .png, .svg or .pdf file.")
@click.option(
    "-n", type=click.IntRange(min=0), default=8, show_default=True, help="Neighbours of each word."
)
@click.option("--loss", is_flag=True, help="Draw the training curve instead.")
@json_option
def plot(
    model: Path, words: tuple[str, ...], output: Path, n: int, loss: bool, as_json: bool
) -> None:
    """Draw a map of words and their neighbours.

    With no word, it draws some groups of common words. --json also prints what was drawn.
    It needs the extra `plot`.

    \b
    Example:
      w2vcli plot model paris guitar football -o map.png
    """
    if loss and words:
        raise SettingsError("give words or --loss, not both")
    from w2vcli.vectors import plots

    kind = plots.picture_format(output)
    check_outputs([output], files_read(model))
    opened = open_model(model)
    if loss:
        figure, drawn = plots.loss_curve(opened), opened.record["epochs"]
    else:
        points = plots.word_map(opened, list(map(Vectors.of(opened).row, words)), n)
        figure = plots.draw_map(points, uses_viewers_fonts=kind == "svg")
        drawn = [point._asdict() for point in points]
    plots.save(figure, output)
    if as_json:
        print_json(drawn)
