"""The commands that write vectors or describe them: `export`, `embed` and `info`."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from w2vcli.cli.arguments import (
    COUNT,
    PATH,
    among_option,
    json_option,
    model_argument,
    quiet_option,
    rows_option,
)
from w2vcli.cli.output import print_json, rows_file, show_all, showing
from w2vcli.cli.train import source_options
from w2vcli.config import Job
from w2vcli.errors import SettingsError
from w2vcli.progress import ShownProgress
from w2vcli.store import exporting
from w2vcli.store.destination import check_outputs
from w2vcli.store.folder import open_model
from w2vcli.store.formats.matrix import write_growing, writing_pair
from w2vcli.store.formats.numbers import coordinate_names
from w2vcli.store.names import files_read, word_list_path
from w2vcli.system.reading import STANDARD_STREAM, plain_suffix
from w2vcli.system.writing import is_replaceable
from w2vcli.vectors.comparison import aligned
from w2vcli.vectors.lookup import Lookup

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
@among_option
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
    among: Path | None,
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
    selected = open_model(model)
    rows = Lookup(selected).choose(limit, among)
    if kind:
        from w2vcli.vectors.final import of_kind

        selected = of_kind(selected, kind)
    if align_to:
        selected = aligned(selected, open_model(align_to))
    selected = exporting.normalized(selected.take(rows)) if normalize else selected.take(rows)
    written = exporting.export(selected, output, file_format, filter(None, [align_to, among]))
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
    help="A .npy, .tsv, .csv or .parquet file, or - for standard output.",
)
@source_options
@json_option
@quiet_option
def embed(model: Path, output: Path, as_json: bool, **arguments: Any) -> None:
    """Write a vector for each text, for classifiers and search.

    A text is a line, a record or a session, or what --boundary names. Row i is always text i,
    and a text with no known word gives zeros. Sessions and files keep their names.

    \b
    Examples:
      w2vcli embed model reviews.csv --field review -o reviews.npy
      w2vcli embed model letters/ --boundary file -o letters.npy
    """
    if as_json and not is_replaceable(output):
        raise SettingsError("--json reports on the file that was written: give -o a file name")
    job = Job.create(**arguments)
    from w2vcli.sources import find_sources
    from w2vcli.training.settings import reading_settings
    from w2vcli.vectors.documents import Counts, Embedder

    settings = reading_settings(job)
    sources = find_sources(job.corpus, include=settings.include)
    inputs = [*files_read(model), *(source.path for source in sources)]
    opened, counts = open_model(model), Counts()
    dim, has_keys = opened.matrix.shape[1], bool(settings.group_by or settings.boundary == "file")
    with ShownProgress() as progress:
        blocks = Embedder(opened).blocks(opened, sources, settings, counts, progress)
        _write_texts(output, inputs, blocks, counts.keys if has_keys else None, dim)
    counts.warn_of_empty_texts()
    log.info("wrote %s vectors of %s dimensions to %s", f"{counts.texts:,}", dim, output)
    if as_json:
        files = [str(source.path) for source in sources]
        print_json(counts.as_json() | {"dim": dim, "files": files})


def _write_texts(
    output: Path, inputs: list[Path], blocks: Iterator[np.ndarray], keys: list[str] | None, dim: int
) -> None:
    """`keys` grows as the blocks come."""
    suffix = plain_suffix(output)
    if suffix == ".tsv" or (output.suffix.lower() == ".npy" and is_replaceable(output)):
        file_format = "npy" if suffix == ".npy" else "projector"
        check_outputs([output, *[word_list_path(output, suffix)] * (keys is not None)], inputs)
        with writing_pair(output, suffix, [] if keys is None else keys) as file:
            write_growing(file, blocks, dim, file_format)
            exporting.check_words(keys or [], file_format, "-o NAME.parquet")
    elif suffix in (".csv", ".parquet") or output == STANDARD_STREAM:
        columns = {"word": "s"} if keys is not None else {}
        columns[coordinate_names(dim)], done = "vector", 0
        with showing(columns, rows_file(output, False, *inputs)) as show:
            for block in blocks:
                own = slice(done, done := done + len(block))
                show(*([] if keys is None else [keys[own]]), block)
    else:
        raise SettingsError(f"-o must be - or a .npy, .tsv, .csv or .parquet file, not {output}")


@click.command("info")
@model_argument
@rows_option
@json_option
def info(model: Path, output: Path | None, as_json: bool) -> None:
    """Show a model's size, settings, corpus and loss.

    \b
    Example:
      w2vcli info model
    """
    output, opened = rows_file(output, as_json, model), open_model(model)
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
    show_all({"name": "s", "value": "s"}, rows, output)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
