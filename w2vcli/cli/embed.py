import dataclasses
import logging
from pathlib import Path
from typing import Any

import click

from w2vcli.cli.arguments import PATH, json_option, model_argument, quiet_option
from w2vcli.cli.bars import ShownProgress
from w2vcli.cli.options import source_options
from w2vcli.cli.output import print_json
from w2vcli.config import Job
from w2vcli.errors import SettingsError
from w2vcli.store.destination import check_outputs
from w2vcli.store.folder import open_model
from w2vcli.store.formats.matrix import write_growing
from w2vcli.store.names import files_read
from w2vcli.system.machine import usable_cores
from w2vcli.system.reading import STANDARD_STREAM, plain_suffix
from w2vcli.system.writing import is_replaceable, writing

log = logging.getLogger(__name__)


@click.command("embed")
@model_argument
@click.argument("corpus", nargs=-1, required=True, type=PATH)
@click.option(
    "-o",
    "--output",
    type=PATH,
    required=True,
    help="A .npy or .tsv file, or - for tab-separated rows on standard output.",
)
@source_options
@json_option
@quiet_option
def command(model: Path, output: Path, as_json: bool, **arguments: Any) -> None:
    """Write a vector for each text, for classifiers and search.

    A text is a line, a record or a session, or what --boundary names. Row i is always text i,
    and a text with no known word gives zeros.

    \b
    Examples:
      w2vcli embed model reviews.csv --field review -o reviews.npy
      w2vcli embed model letters/ --boundary file -o letters.npy
    """
    file_format = _format_of(output)
    if as_json and not is_replaceable(output):
        raise SettingsError("--json reports on the file that was written: give -o a file name")
    job = Job.create(**arguments)
    from w2vcli.sources import find_sources
    from w2vcli.vectors.analysis.documents import Counts, Embedder

    sources = find_sources(job.corpus)
    check_outputs([output], [*files_read(model), *(source.path for source in sources)])
    opened, counts = open_model(model), Counts()
    dim, settings = opened.matrix.shape[1], job.settings.with_defaults(threads=usable_cores())
    with writing(output) as file, ShownProgress() as progress:
        blocks = Embedder(opened).blocks(opened, sources, settings, counts, progress)
        write_growing(file, blocks, dim, file_format)
    counts.warn_of_empty_texts()
    log.info("wrote %s vectors of %s dimensions to %s", f"{counts.texts:,}", dim, output)
    if as_json:
        files = [str(source.path) for source in sources]
        print_json(dataclasses.asdict(counts) | {"dim": dim, "files": files})


def _format_of(output: Path) -> str:
    if output == STANDARD_STREAM or plain_suffix(output) == ".tsv":
        return "tsv"
    if output.suffix.lower() == ".npy" and is_replaceable(output):
        return "npy"
    raise SettingsError(f"-o must be a file whose name ends in .npy or .tsv, or -, not {output}")
