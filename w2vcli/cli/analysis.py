"""The commands that study a whole model: `evaluate`, `compare`, `cluster` and `plot`."""

import logging
import sys
from pathlib import Path
from typing import Any

import click

from w2vcli import load
from w2vcli.cli import arguments
from w2vcli.cli.answering import report_guesses
from w2vcli.cli.arguments import PATH, number_option, typed_word
from w2vcli.cli.output import Output, output_options, print_json
from w2vcli.cli.train import source_options
from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.store.destination import check_outputs
from w2vcli.store.names import files_read
from w2vcli.vectors.comparison import COMMON_WORDS, NEIGHBOURS, Comparison, shared_row
from w2vcli.vectors.evaluation import DEFAULT_LIMIT
from w2vcli.vectors.intervals import HOW_TO_RESAMPLE

_FROM_ZERO = click.IntRange(min=0)
_MEASURES = ("3cosadd", "3cosmul", "spearman", "pearson")
_NEIGHBOURS_SHOWN = 5

log = logging.getLogger(__name__)


@click.command("evaluate")
@arguments.model_argument
@click.argument("files", nargs=-1, type=PATH, metavar="[FILE]...")
@number_option("--limit", help=f"Only the commonest words.  [default: {DEFAULT_LIMIT}]")
@arguments.guess_option
@click.option(
    "--held-out",
    type=PATH,
    multiple=True,
    metavar="CORPUS",
    help="Instead, score `predict` on a corpus that training did not see; may be repeated.",
)
@source_options
@output_options
def evaluate(
    model: Path,
    files: tuple[Path, ...],
    limit: int | None,
    guess: bool,
    held_out: tuple[Path, ...],
    output: Output,
    **reading: Any,
) -> None:
    """Score vectors on analogies and word pairs, or a model on your own data.

    A FILE has lines of `a b c d` (a is to b as c is to d), or of `word word score`.

    \b
    Examples:
      w2vcli evaluate model questions-words.txt wordsim353.tsv
      w2vcli evaluate products --held-out later.csv --field product --group-by order
    """
    reading = {name: value for name, value in reading.items() if value not in (None, ())}
    if bool(files) == bool(held_out):
        raise SettingsError("give files of questions, or else --held-out before each corpus")
    if (limit or guess) if held_out else reading:
        raise SettingsError("--limit and --guess go with files, and reading flags with --held-out")
    vectors = load(model)
    results = vectors.evaluate(held_out=held_out, **reading) if held_out else []
    for path in files:
        try:
            results.append(vectors.evaluate(path, limit, guess))
            report_guesses(results[-1].get("guessed", {}))
        except W2VError as error:
            output.fail(error)
    if results and output.as_json:
        print_json(results)
    elif held_out:
        columns = dict.fromkeys(results[0], ".4f") | {"task": "s", "measure": "s", "cases": "d"}
        output.table(columns, list(columns))([list(result.values()) for result in results])
    elif results:
        _show_scores(results, output)


def _show_scores(results: list[dict[str, Any]], output: Output) -> None:
    """A printed row has both of its measures. A file has a row for each, as programs prefer."""
    printed, stored = [], []
    for result in results:
        for section, scores in [*result.get("sections", {}).items(), ("all", result)]:
            place, measures = [result["file"], section], []
            counts = scores["covered"], scores["questions"], result["limit"]
            for name in filter(scores.__contains__, _MEASURES):
                measures += [name, "-" if scores[name] is None else f"{scores[name]:.4f}"]
                stored.append([*place, name, scores[name], *counts])
            printed.append([*place, *measures, "{}/{}".format(*counts), f"top {result['limit']}"])
    if output.path:
        columns = {"file": "s", "section": "s", "measure": "s", "score": ".4f"}
        output.table(columns | {"covered": "d", "questions": "d", "limit": "d"})(stored)
    else:
        titles = ["file", "section", "measure", "score", "measure", "score", "covered", "cut"]
        output.table({str(at): "s" for at in range(len(titles))}, titles)(printed)


@click.command("compare")
@click.argument("first", type=PATH, metavar="MODEL")
@click.argument("second", type=PATH, metavar="MODEL")
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@number_option("-n", default=20, show_default=True, help="How many words to list.")
@output_options
@arguments.quiet_option
def compare(first: Path, second: Path, words: tuple[str, ...], n: int, output: Output) -> None:
    """List the words whose meaning differs most between two models, or the words given.

    Each row has a word, its change, the distance between its two vectors, and its neighbours in
    each model. If both are from --resample, it also says whether chance explains the change.

    \b
    Examples:
      w2vcli compare model-1990 model-2020
      w2vcli compare model-1990 model-2020 cloud stream
    """
    ours, theirs, shared = load(first), load(second), []
    for word in words:
        try:
            shared_row(ours.model, theirs.model, word)
            shared.append(word)
        except UnknownWordError as error:
            output.fail(error)
    if words and not shared:
        return
    comparison = ours.compare(theirs, *shared, n=n)
    columns = {"word": "s", "change": "z.2f", "distance": ".4f", "first": "s", "second": "s"}
    titles = ["word", "change", "distance", str(first), str(second)]
    rows = [[*change[:3], _some(change.first), _some(change.second)] for change in comparison.words]
    if comparison.standing_out is not None:
        columns["verdict"], titles = "s", [*titles, "verdict"]
        for row, change in zip(rows, comparison.words, strict=True):
            row.append("changed" if change.stands_out else "chance")
    if output.as_json:
        print_json(comparison._asdict() | {"words": [word._asdict() for word in comparison.words]})
    else:
        output.table(columns, titles)(rows)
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
@arguments.model_argument
@number_option("-k", required=True, help="How many clusters to make.")
@arguments.limit_option
@number_option("--seed", type=_FROM_ZERO, default=1, show_default=True, help="Of the random start.")
@output_options
def cluster(model: Path, k: int, limit: int | None, seed: int, output: Output) -> None:
    """Sort the words into classes of like meaning.

    A pipe gets the words in the model's order, and a terminal gets them cluster by cluster.

    \b
    Example:
      w2vcli cluster model -k 500 -o classes.csv
    """
    pairs = list(load(model).cluster(k, limit=limit, seed=seed).items())
    if output.as_json:
        print_json([{"word": word, "cluster": cluster} for word, cluster in pairs])
        return
    if sys.stdout.isatty() and not output.path:
        pairs.sort(key=lambda pair: pair[1])
    output.table({"word": "s", "cluster": "d"}, ["word", "cluster"])(pairs)


@click.command("plot")
@arguments.model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@click.option("-o", "--output", type=PATH, required=True, help="A .png, .svg or .pdf file.")
@number_option("-n", type=_FROM_ZERO, default=8, show_default=True, help="Neighbours of each word.")
@click.option("--loss", is_flag=True, help="Draw the training curve instead.")
@arguments.json_option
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
    opened = load(model).model
    if loss:
        figure, drawn = plots.loss_curve(opened), opened.record["epochs"]
    else:
        points = plots.word_map(opened, words, n)
        figure = plots.draw_map(points, uses_viewers_fonts=kind == "svg")
        drawn = [point._asdict() for point in points]
    plots.save(figure, output)
    if as_json:
        print_json(drawn)
