"""The commands that study a whole model: `compare`, `cluster` and `plot`."""

import logging
import sys
from pathlib import Path

import click

from w2vcli import load
from w2vcli.cli.arguments import (
    COUNT,
    PATH,
    json_option,
    model_argument,
    quiet_option,
    rows_option,
    typed_word,
)
from w2vcli.cli.output import print_json, rows_file, show_all
from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.store.destination import check_outputs
from w2vcli.store.folder import open_model
from w2vcli.store.names import files_read
from w2vcli.vectors.comparison import COMMON_WORDS, NEIGHBOURS, Comparison, shared_word
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.intervals import HOW_TO_RESAMPLE

_NEIGHBOURS_SHOWN = 5

log = logging.getLogger(__name__)


@click.command("compare")
@click.argument("first", type=PATH, metavar="MODEL")
@click.argument("second", type=PATH, metavar="MODEL")
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@click.option("-n", type=COUNT, default=20, show_default=True, help="How many words to list.")
@rows_option
@json_option
@quiet_option
def compare(
    first: Path, second: Path, words: tuple[str, ...], n: int, output: Path | None, as_json: bool
) -> None:
    """List the words whose meaning differs most between two models, or the words given.

    Each row has a word, its change, the distance between its two vectors, and its neighbours in
    each model. If both are from --resample, it also says whether chance explains the change.

    \b
    Examples:
      w2vcli compare model-1990 model-2020
      w2vcli compare model-1990 model-2020 cloud stream
    """
    output, models = rows_file(output, as_json, first, second), (load(first), load(second))
    shared = []
    for word in words:
        try:
            shared.append(shared_word(models[0].lookup, models[1].lookup, word))
        except UnknownWordError as error:
            log.error("%s", error)
    if shared or not words:
        _show(models[0].compare(models[1], *shared, n=n), [first, second], output, as_json)
    if len(shared) < len(words):
        raise W2VError(f"{len(words) - len(shared):,} of the words had no answer")


def _show(comparison: Comparison, models: list[Path], output: Path | None, as_json: bool) -> None:
    columns = {"word": "s", "change": "z.2f", "distance": ".4f", "first": "s", "second": "s"}
    rows = [[*change[:3], _some(change.first), _some(change.second)] for change in comparison.words]
    if comparison.standing_out is not None:
        columns["verdict"] = "s"
        for row, change in zip(rows, comparison.words, strict=True):
            row.append("changed" if change.stands_out else "chance")
    if as_json:
        print_json(comparison._asdict() | {"words": [word._asdict() for word in comparison.words]})
    else:
        show_all(columns, rows, output, [*list(columns)[:3], *map(str, models), *list(columns)[5:]])
    _summarize(comparison)


def _some(neighbours: list[str]) -> str:
    return ", ".join(neighbours[:_NEIGHBOURS_SHOWN])


def _summarize(comparison: Comparison) -> None:
    common = f", and {comparison.common_overlap:.0%} for the {COMMON_WORDS:,} commonest words"
    shared = f"{comparison.shared:,} shared words"
    if (count := comparison.standing_out) is None:
        log.info("ranked %s; to tell change from chance, train with %s", shared, HOW_TO_RESAMPLE)
    else:
        log.info("%s of the %s changed beyond chance", count or "none", shared)
    overlap = f"{comparison.overlap:.0%}{common if comparison.shared > COMMON_WORDS else ''}"
    log.info("the overlap of a word's %s neighbours is %s", NEIGHBOURS, overlap)


@click.command("cluster")
@model_argument
@click.option("-k", type=COUNT, required=True, help="How many clusters to make.")
@click.option("--limit", type=COUNT, help="Only this many of the most frequent words.")
@click.option(
    "--seed", type=click.IntRange(min=0), default=1, show_default=True, help="Of the random start."
)
@rows_option
@json_option
def cluster(
    model: Path, k: int, limit: int | None, seed: int, output: Path | None, as_json: bool
) -> None:
    """Sort the words into classes of like meaning.

    A pipe gets the words in the model's order, and a terminal gets them cluster by cluster.

    \b
    Example:
      w2vcli cluster model -k 500 -o classes.csv
    """
    output = rows_file(output, as_json, model)
    pairs = list(load(model).cluster(k, limit=limit, seed=seed).items())
    if as_json:
        print_json([{"word": word, "cluster": cluster} for word, cluster in pairs])
        return
    if sys.stdout.isatty() and not output:
        pairs.sort(key=lambda pair: pair[1])
    show_all({"word": "s", "cluster": "d"}, pairs, output, ["word", "cluster"])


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
