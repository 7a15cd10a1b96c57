from pathlib import Path

import click

from w2vcli.cli.arguments import PATH, json_option, model_argument, typed_word
from w2vcli.cli.output import print_json
from w2vcli.errors import SettingsError
from w2vcli.store.destination import check_outputs
from w2vcli.store.folder import open_model
from w2vcli.store.names import files_read
from w2vcli.vectors.analysis.maps import word_map
from w2vcli.vectors.embeddings import Vectors


@click.command("plot")
@model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@click.option("-o", "--output", type=PATH, required=True, help="A .png, .svg or .pdf file.")
@click.option(
    "-n", type=click.IntRange(min=0), default=8, show_default=True, help="Neighbours of each word."
)
@click.option("--loss", is_flag=True, help="Draw the training curve instead.")
@json_option
def command(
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
    from w2vcli.vectors.analysis import plots

    kind = plots.picture_format(output)
    check_outputs([output], files_read(model))
    opened = open_model(model)
    if loss:
        figure, drawn = plots.loss_curve(opened), opened.record["epochs"]
    else:
        points = word_map(opened, list(map(Vectors.of(opened).row, words)), n)
        figure = plots.draw_map(points, uses_viewers_fonts=kind == "svg")
        drawn = [point._asdict() for point in points]
    plots.save(figure, output)
    if as_json:
        print_json(drawn)
