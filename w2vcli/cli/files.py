"""The commands that write vectors: `export` and `embed`."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from w2vcli import load
from w2vcli.cli import arguments
from w2vcli.cli.arguments import PATH
from w2vcli.cli.output import Output, print_json
from w2vcli.cli.train import source_options
from w2vcli.config import OPTIONS, Job
from w2vcli.errors import SettingsError
from w2vcli.progress import ShownProgress
from w2vcli.store import exporting
from w2vcli.store.formats.numbers import coordinate_names
from w2vcli.system.reading import STANDARD_STREAM, plain_suffix
from w2vcli.system.writing import is_replaceable
from w2vcli.vectors.comparison import aligned

log = logging.getLogger(__name__)


@click.command("export")
@arguments.model_argument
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
    type=OPTIONS["vectors"].type,
    help="Which of a trained model's vectors.  [default: those it published]",
)
@click.option("--normalize", is_flag=True, help="Scale each vector to length 1.")
@arguments.limit_option
@arguments.among_option
@click.option(
    "--align-to",
    type=PATH,
    metavar="MODEL",
    help="Rotate the vectors into this model's space, so that the two can be compared.",
)
@arguments.json_option
@arguments.quiet_option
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
    vectors = load(model)
    selected, rows = vectors.model, vectors.lookup.choose(limit, among)
    if kind:
        from w2vcli.vectors.final import of_kind

        selected = of_kind(selected, kind)
    if align_to:
        selected = aligned(selected, load(align_to).model)
    selected = exporting.normalized(selected.take(rows)) if normalize else selected.take(rows)
    written = exporting.export(selected, output, file_format, filter(None, [align_to, among]))
    log.info("wrote %s words to %s", f"{len(selected.matrix):,}", " and ".join(map(str, written)))
    if as_json:
        words, dim = selected.matrix.shape
        print_json({"words": words, "dim": dim, "files": list(map(str, written))})


@click.command("embed")
@arguments.model_argument
@click.argument("corpus", nargs=-1, required=True, type=PATH)
@click.option(
    "-o",
    "--output",
    type=PATH,
    required=True,
    help="A .npy, .tsv, .csv or .parquet file, or - for standard output.",
)
@source_options
@arguments.json_option
@arguments.quiet_option
def embed(model: Path, output: Path, as_json: bool, **reading: Any) -> None:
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
    suffix = plain_suffix(output)
    is_matrix = suffix == ".tsv" or (output.suffix.lower() == ".npy" and is_replaceable(output))
    if not (is_matrix or suffix in (".csv", ".parquet") or output == STANDARD_STREAM):
        raise SettingsError(f"-o must be - or a .npy, .tsv, .csv or .parquet file, not {output}")
    from w2vcli.sources import find_sources
    from w2vcli.training.settings import reading_settings
    from w2vcli.vectors.documents import Counts, Embedder

    settings = reading_settings(job := Job.create(**reading))
    sources = find_sources(job.corpus, include=settings.include)
    files = [source.path for source in sources]
    vectors, counts = load(model), Counts()
    keys: list[str] | None = [] if settings.group_by or settings.boundary == "file" else None
    with ShownProgress() as progress:
        blocks = Embedder(vectors.model).blocks(sources, settings, counts, progress, keys)
        if is_matrix:
            exporting.export_growing(output, blocks, vectors.dim, keys, [model, *files])
        else:
            with Output(output, False, [model, *files]) as table:
                _write_texts(table, blocks, vectors.dim, keys)
    counts.warn_of_empty_texts()
    log.info("wrote %s vectors of %s dimensions to %s", f"{counts.texts:,}", vectors.dim, output)
    if as_json:
        print_json(vars(counts) | {"dim": vectors.dim, "files": list(map(str, files))})


def _write_texts(output: Output, blocks: Iterable[Any], dim: int, keys: list[str] | None) -> None:
    """`keys` grows as the blocks come."""
    columns, done = {coordinate_names(dim): "vector"}, 0
    write = output.table(columns if keys is None else {"word": "s"} | columns)
    for block in blocks:
        own = slice(done, done := done + len(block))
        write(list(zip(block) if keys is None else zip(keys[own], block, strict=True)))
