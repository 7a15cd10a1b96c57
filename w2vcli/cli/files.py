"""The commands that write vectors or describe them: `export`, `embed` and `info`."""

import dataclasses
import json
import logging
from pathlib import Path
from typing import Any

import click

from w2vcli.cli.arguments import COUNT, PATH, json_option, model_argument, quiet_option
from w2vcli.cli.output import print_json, print_rows
from w2vcli.cli.train import source_options
from w2vcli.config import Job
from w2vcli.errors import SettingsError
from w2vcli.progress import ShownProgress
from w2vcli.store import exporting
from w2vcli.store.destination import check_outputs
from w2vcli.store.folder import open_model
from w2vcli.store.formats.matrix import write_growing
from w2vcli.store.names import files_read
from w2vcli.system.reading import STANDARD_STREAM, plain_suffix
from w2vcli.system.writing import is_replaceable, writing
from w2vcli.vectors.comparison import aligned

log = logging.getLogger(__name__)


@click.command("export")
@model_argument
@click.option("-o", "--output", type=PATH, required=True, help="A file, or - for standard output.")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(exporting.FORMATS),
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
def export(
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
    file_format = exporting.choose_format(output, file_format)
    if as_json and not is_replaceable(output):
        raise SettingsError("--json reports on the files that were written: give -o a file name")
    selected = exporting.select(open_model(model), kind)
    if align_to:
        selected = aligned(selected, open_model(align_to))
    selected = exporting.select(selected, normalize=normalize, limit=limit)
    written = exporting.export(selected, output, file_format, [align_to] if align_to else [])
    log.info("wrote %s words to %s", f"{len(selected.matrix):,}", " and ".join(map(str, written)))
    if as_json:
        words, dim = selected.matrix.shape
        print_json({"words": words, "dim": dim, "files": list(map(str, written))})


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
def embed(model: Path, output: Path, as_json: bool, **arguments: Any) -> None:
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
    from w2vcli.training.settings import reading_settings
    from w2vcli.vectors.documents import Counts, Embedder

    sources = find_sources(job.corpus, include=job.given.get("include"))
    check_outputs([output], [*files_read(model), *(source.path for source in sources)])
    opened, counts = open_model(model), Counts()
    dim, settings = opened.matrix.shape[1], reading_settings(job)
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


@click.command("info")
@model_argument
@json_option
def info(model: Path, as_json: bool) -> None:
    """Show a model's size, settings, corpus and loss.

    \b
    Example:
      w2vcli info model
    """
    opened = open_model(model)
    parts = files_read(model)
    words, dim = opened.matrix.shape
    size = {"words": words, "dim": dim, "bytes": sum(p.stat().st_size for p in parts)}
    if as_json:
        print_json(size | opened.record)
        return
    rows = [(name, str(value)) for name, value in size.items()]
    for group in ("settings", "corpus"):
        rows += [(f"{group}.{k}", _text(v)) for k, v in opened.record.get(group, {}).items()]
    rows += [(f"loss.{e['epoch']}", f"{e['loss']:.4f}") for e in opened.record.get("epochs", ())]
    print_rows(rows)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
