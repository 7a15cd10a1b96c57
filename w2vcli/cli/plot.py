from pathlib import Path

import click

from w2vcli.cli.output import PATH, model_argument, typed_word
from w2vcli.errors import SettingsError
from w2vcli.store.folder import open_model
from w2vcli.vectors.embeddings import Vectors


@click.command("plot")
@model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@click.option("-o", "--output", type=PATH, required=True, help="A .png or .svg file.")
@click.option(
    "-n", type=click.IntRange(min=0), default=8, show_default=True, help="Neighbours of each word."
)
@click.option("--loss", is_flag=True, help="Draw the training curve instead.")
def command(model: Path, words: tuple[str, ...], output: Path, n: int, loss: bool) -> None:
    """Draw a map of words and their neighbours.

    With no word, it draws the most frequent words. It needs the extra `plot`.

    \b
    Example:
      w2vcli plot model paris guitar football -o map.png
    """
    if loss and words:
        raise SettingsError("give words or --loss, not both")
    from w2vcli.vectors import plots

    opened = open_model(model)
    plots.save(
        plots.loss_curve(opened) if loss else plots.word_map(Vectors.of(opened), words, n), output
    )
