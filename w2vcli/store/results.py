"""Rows of results as CSV, TSV or Parquet, in which every word stays text."""

import contextlib
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson

from w2vcli.errors import SettingsError
from w2vcli.store.destination import check_outputs
from w2vcli.store.formats.matrix import drop_word_list
from w2vcli.store.formats.numbers import format_rows
from w2vcli.store.formats.table import quoted_cell
from w2vcli.store.names import files_read
from w2vcli.system.reading import plain_suffix
from w2vcli.system.writing import write_errors, writing
from w2vcli.tables.database import Database, database_errors

_SEPARATORS = {".csv": b",", ".tsv": b"\t"}
_PARQUET_TYPES = {"s": "VARCHAR", "d": "BIGINT", "vector": "FLOAT"}  # and else DOUBLE
_CELLS_AT_ONCE = 2**15


def check_results_file(output: Path, inputs: Iterable[Path]) -> None:
    if plain_suffix(output) not in _SEPARATORS and output.suffix.lower() != ".parquet":
        raise SettingsError(f"-o must be a name that ends in .csv, .tsv or .parquet, not {output}")
    check_outputs([output], [file for path in inputs for file in files_read(path)])


@contextlib.contextmanager
def writing_results(output: Path, columns: dict[str, str]) -> Iterator[Callable[..., object]]:
    """A function that takes a block of each column. A matrix has its columns' names in one."""
    with writing(output) as file:
        if separator := _SEPARATORS.get(plain_suffix(output)):
            file.write(separator.join(" ".join(columns).encode().split()) + b"\n")
            yield lambda *blocks: file.write(_delimited(columns.values(), blocks, separator))
        else:
            with _writing_parquet(file, output, columns) as write:
                yield write
    drop_word_list(output)


def _delimited(specs: Iterable[str], blocks: Iterable[Any], separator: bytes) -> bytes:
    def cells(spec: str, values: Any) -> Iterable[bytes]:
        if spec == "vector":
            return format_rows(values, separator) if len(values) else []
        if spec == "s":
            return map({text: quoted_cell(text) for text in set(values)}.__getitem__, values)
        return (b"" if value is None else format(value, spec).encode() for value in values)

    rows = zip(*map(cells, specs, blocks, strict=True), strict=True)
    return b"\n".join([*map(separator.join, rows), b""])


@contextlib.contextmanager
def _writing_parquet(
    file: IO[bytes], output: Path, columns: dict[str, str]
) -> Iterator[Callable[..., object]]:
    """The blocks wait in a scratch file, as JSON, which DuckDB then converts."""
    types = {
        name: _PARQUET_TYPES.get(spec, "DOUBLE") + "[]"
        for names, spec in columns.items()
        for name in names.split()
    }

    def write(*blocks: Any) -> None:
        pairs = zip(columns.values(), blocks, strict=True)
        lists = [c for spec, b in pairs for c in (np.transpose(b) if spec == "vector" else [b])]
        for start in range(0, len(blocks[0]), step := _CELLS_AT_ONCE // len(types) + 1):
            part = (values[start : start + step] for values in lists)
            record = dict(zip(types, part, strict=True))
            spool.write(orjson.dumps(record, default=np.ndarray.tolist) + b"\n")

    with (
        Database(output.parent) as database,
        database.copy_of([b""], "rows.json") as rows,
        database.copy_of([b""], "rows.parquet") as parquet,
    ):
        with write_errors(output), open(rows, "wb") as spool:
            yield write
        database.use(rows)
        database.set("target", str(parquet))
        lists = f"read_json(getvariable('file'), format = 'newline_delimited', columns = {types})"
        with database_errors(f"write {output}"):
            select = f"SELECT unnest(COLUMNS(*)) FROM {lists}"
            database.rows(f"COPY ({select}) TO (getvariable('target')) (FORMAT parquet)")
        with open(parquet, "rb") as converted:
            shutil.copyfileobj(converted, file)
