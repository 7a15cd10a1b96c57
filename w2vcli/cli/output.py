"""Results: aligned on a terminal, tab-separated in a pipe, as JSON, or in a file of rows."""

import contextlib
import functools
import glob
import json
import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import click

from w2vcli.cli.arguments import PATH, json_option
from w2vcli.errors import CONTROLS, DIRECTIONS, SettingsError, W2VError, printable
from w2vcli.store.names import files_read
from w2vcli.system.reading import STANDARD_STREAM, chunks_of, plain_suffix

Rows = Sequence[Sequence[Any]]
Columns = dict[str, str]  # each one's name and format: "s" for text, or "vector" for many numbers
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_PARQUET_TYPES = {"s": "VARCHAR", "d": "BIGINT", "vector": "FLOAT"}  # and else DOUBLE

log = logging.getLogger(__name__)


def print_json(value: Any) -> None:
    text = json.dumps(value, ensure_ascii=False)
    if sys.stdout.isatty():
        text = text.translate({code: f"\\u{code:04x}" for code in CONTROLS + DIRECTIONS})
    print(text)


class Output(contextlib.ExitStack):
    """Where one command's results go. A file of them appears when the `with` block ends."""

    def __init__(self, path: Path | None, as_json: bool, inputs: Iterable[Path]) -> None:
        super().__init__()
        self.path = None if path == STANDARD_STREAM else path
        self.as_json, self.failures = as_json, 0
        if self.path:
            from w2vcli.store.destination import check_outputs  # late, as most queries only print

            if as_json:
                raise SettingsError("-o writes rows, and --json prints: give only one of them")
            if (
                plain_suffix(self.path) not in _SEPARATORS
                and self.path.suffix.lower() != ".parquet"
            ):
                raise SettingsError(f"-o must end in .csv, .tsv or .parquet, unlike {self.path}")
            check_outputs([self.path], [file for path in inputs for file in files_read(path)])

    def table(self, columns: Columns, titles: Sequence[str] = ()) -> Callable[[Rows], object]:
        """A function that takes the rows, some at a time. Only a terminal gets the `titles`."""
        if not self.path:
            return functools.partial(_print_rows, columns, titles)
        return self.enter_context(_writing_rows(self.path, columns))

    def fail(self, message: object) -> None:
        """Report a question that has no answer. The others still get theirs."""
        log.error("%s", message)
        self.failures += 1


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command -o and --json, as one `output`. It never replaces another of its paths."""

    @click.option("-o", "--output", type=PATH, help="Write a .csv, .tsv or .parquet file.")
    @json_option
    @functools.wraps(command)
    def with_output(output: Path | None, as_json: bool, **arguments: Any) -> None:
        with Output(output, as_json, _paths_in(arguments.values())) as results:
            command(output=results, **arguments)
        if results.failures:
            raise W2VError(f"{results.failures:,} could not be answered")

    return with_output


def _paths_in(arguments: Iterable[Any]) -> Iterator[Path]:
    for argument in arguments:
        if isinstance(argument, Path):
            yield argument
        elif isinstance(argument, tuple):
            yield from _paths_in(argument)


def _cells(rows: Rows, columns: Columns, separator: str, texts: Any) -> Iterator[Sequence[str]]:
    """The rows as text. `texts` guards a column of words, and `separator` parts a vector."""

    def column(spec: str, values: Sequence[Any]) -> Iterable[str]:
        if spec == "s":
            return texts(values)
        if spec != "vector":
            return ["" if value is None else format(value, spec) for value in values]
        from w2vcli.store.formats.numbers import format_rows

        return map(bytes.decode, format_rows(values, separator.encode()))

    by_column = zip(*rows, strict=True)
    return zip(*map(column, columns.values(), by_column, strict=bool(rows)), strict=True)


def _print_rows(columns: Columns, titles: Sequence[str], rows: Rows) -> None:
    if not sys.stdout.isatty():
        lines = map("\t".join, _cells(rows, columns, "\t", _escaped))
        sys.stdout.write("\n".join([*lines, ""]))
        return
    table = [*([titles] if titles else []), *_cells(rows, columns, " ", list)]
    table = [list(map(printable, row)) for row in table]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = zip(row, widths, strict=True)
        print("  ".join(cell + " " * (width - _width(cell)) for cell, width in cells).rstrip())


def _escaped(texts: Sequence[str]) -> Sequence[str]:
    return texts if "".join(texts).isprintable() else [printable(text, False) for text in texts]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth  # late, as it would add a fifth to the time of a query

    return wcswidth(text)


@contextlib.contextmanager
def _writing_rows(path: Path, columns: Columns) -> Iterator[Callable[[Rows], object]]:
    """Every word is quoted. In CSV and TSV it is also kept from running as a formula."""
    from w2vcli.store.formats.matrix import drop_word_list
    from w2vcli.store.formats.table import quoted_cell
    from w2vcli.system.writing import writing

    is_parquet = path.suffix.lower() == ".parquet"
    separator = "," if is_parquet else _SEPARATORS[plain_suffix(path)]
    specs = {name: spec for names, spec in columns.items() for name in names.split()}

    def quoted(word: str) -> str:
        return '"' + word.replace('"', '""') + '"' if is_parquet else quoted_cell(word).decode()

    def write(rows: Rows) -> None:
        cells = _cells(rows, columns, separator, functools.partial(map, functools.cache(quoted)))
        file.write("\n".join([*map(separator.join, cells), ""]).encode())

    with _csv_to_parquet(path, specs) if is_parquet else writing(path) as file:
        file.write(separator.join(specs).encode() + b"\n")
        yield write
    drop_word_list(path)


@contextlib.contextmanager
def _csv_to_parquet(path: Path, specs: dict[str, str]) -> Iterator[IO[bytes]]:
    """A scratch file for CSV, which DuckDB converts in the end."""
    from w2vcli.system.writing import scratch_folder, writing
    from w2vcli.tables.database import Database, database_errors

    types = {name: _PARQUET_TYPES.get(spec, "DOUBLE") for name, spec in specs.items()}
    with writing(path) as file, scratch_folder(path.parent) as folder, Database(folder) as database:
        with open(folder / "rows.csv", "wb") as rows:
            yield rows
        database.set("file", glob.escape(os.path.abspath(folder / "rows.csv")))
        database.set("target", os.path.abspath(folder / "rows.parquet"))
        with database_errors(f"write {path}"):
            database.rows(f"""COPY (FROM read_csv(
                getvariable('file'), columns = {types}, auto_detect = false, header = true,
                new_line = '\\n', allow_quoted_nulls = false, hive_partitioning = false
            )) TO (getvariable('target')) (FORMAT parquet)""")
        with open(folder / "rows.parquet", "rb") as converted:
            file.writelines(chunks_of(converted))
