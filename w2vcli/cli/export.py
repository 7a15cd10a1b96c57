import logging
from pathlib import Path

import click

from w2vcli.cli.arguments import COUNT, PATH, json_option, model_argument, quiet_option
from w2vcli.cli.output import print_json
from w2vcli.errors import SettingsError
from w2vcli.store.exporting import FORMATS, choose_format, export, select
from w2vcli.store.folder import open_model
from w2vcli.system.writing import is_replaceable
from w2vcli.vectors.analysis.alignment import aligned

log = logging.getLogger(__name__)


@click.command("export")
@model_argument
@click.option("-o", "--output", type=PATH, required=True, help="A file, or - for standard output.")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(FORMATS),
    help="[default: text, but binary for .bin, csv for .csv, npy for .npy and projector for .tsv]",
)
@click.option(
    "--vectors",
    "kind",
    type=click.Choice(["joint", "sum", "input", "output"]),
    help="Which of a trained model's vectors.  [default: those it published]",
)
@click.option("--normalize", is_flag=True, help="Scale each vector to length 1.")
@click.option("--limit", type=COUNT, help="Write only this many of the most frequent words.")
@click.option(
    "--align-to",
    type=PATH,
    metavar="MODEL",
    help="Rotate the vectors into this model's space, so that the two can be compared.",
)
@json_option
@quiet_option
def command(
    model: Path,
    output: Path,
    file_format: str | None,
    kind: str | None,
    normalize: bool,
    limit: int | None,
    align_to: Path | None,
    as_json: bool,
) -> None:
    """Write vectors in another format.

    MODEL is a model folder or a vector file.

    \b
    Examples:
      w2vcli export model -o vectors.txt
      w2vcli export glove.txt.gz -o glove --format model
    """
    file_format = choose_format(output, file_format)
    if as_json and not is_replaceable(output):
        raise SettingsError("--json reports on the files that were written: give -o a file name")
    selected = select(open_model(model), kind)
    if align_to:
        selected = aligned(selected, open_model(align_to))
    selected = select(selected, normalize=normalize, limit=limit)
    written = export(selected, output, file_format, [align_to] if align_to else [])
    log.info("wrote %s words to %s", f"{len(selected.matrix):,}", " and ".join(map(str, written)))
    if as_json:
        words, dim = selected.matrix.shape
        print_json({"words": words, "dim": dim, "files": list(map(str, written))})
