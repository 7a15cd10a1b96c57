"""Parquet files."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from w2vcli.errors import W2VError
from w2vcli.sources.files import Document
from w2vcli.sources.state import Columns, Reading
from w2vcli.sources.tables.columns import find_columns
from w2vcli.sources.tables.database import batches, database
from w2vcli.system.reading import reopening_path


class _Column(NamedTuple):
    name: str  # `data.text` for a field of a struct
    type: str
    sql: str


def read(document: Document, reading: Reading) -> Iterator[Columns]:
    settings = reading.settings
    with (
        document.as_file(reading.scratch_folder) as file,
        database(reading, f"read {document.name} as Parquet") as connection,
    ):
        table = f"read_parquet('{reopening_path(file)}')"
        columns = list(_columns(connection, table))
        if settings.format == "lists" and not settings.field:
            selected = [_cells_as_list(columns, document.name)]
        else:
            names = [column.name for column in columns]
            chosen = [columns[at] for at in find_columns(document.name, names, [], settings)]
            reading.note(f"a table, of which the column {chosen[0].name!r} is read", document.name)
            selected = [_as_value(column, document.name) for column in chosen]
        for rows in batches(connection.execute(f"SELECT {', '.join(selected)} FROM {table}")):
            yield [[row[at] for row in rows] for at in range(len(selected))]


def _columns(connection: Any, table: str, struct: _Column | None = None) -> Iterator[_Column]:
    selected = f"unnest({struct.sql})" if struct else "*"
    described = connection.execute(f"DESCRIBE SELECT {selected} FROM {table}").fetchall()
    for number, (name, kind, *_) in enumerate(described, 1):
        column = _Column(name, kind, f"#{number}")
        if struct:
            column = _Column(
                f"{struct.name}.{name}", kind, f"struct_extract_at({struct.sql}, {number})"
            )
        if kind.startswith("STRUCT") and kind.endswith(")"):
            yield from _columns(connection, table, column)
        else:
            yield column


def _as_value(column: _Column, table: str) -> str:
    """SQL for the column as a text, or as a list of texts, and never NULL."""
    kind = column.type.removesuffix("[]")
    if kind.startswith(("STRUCT", "MAP")) or kind.endswith("]"):
        raise W2VError(
            f"the column {column.name!r} of {table} holds neither text nor a list of tokens"
        )
    if kind != column.type:
        return f"[coalesce(token, '') FOR token IN coalesce({column.sql}::VARCHAR[], [])]"
    if kind in ("FLOAT", "DOUBLE"):  # to pandas, ids with a gap are floats, and the gap is NaN
        return rf"coalesce(regexp_replace({column.sql}::VARCHAR, '\.0$|^-?nan$', ''), '')"
    return f"coalesce({f'decode({column.sql})' if kind == 'BLOB' else column.sql}::VARCHAR, '')"


def _cells_as_list(columns: list[_Column], table: str) -> str:
    """SQL for a row's one list, or else for all its cells. pandas's index is none of them."""
    lists = [column for column in columns if column.type.endswith("[]")]
    if len(lists) > 1:
        raise W2VError(f"{table} has several lists: choose one, as in --field {lists[0].name}")
    if lists:
        return _as_value(lists[0], table)
    cells = [column for column in columns if not column.name.startswith("__index_level_")]
    return f"[{', '.join(_as_value(column, table) for column in cells)}]"
