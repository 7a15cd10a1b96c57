"""A corpus in a table, delimited or Parquet: one of its columns, or a list of items in each row."""

import ast
import contextlib
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from w2vcli.config import ReadingSettings
from w2vcli.errors import W2VError
from w2vcli.sources.files import Columns, Document, Reading, Value
from w2vcli.system.reading import chunks_of, plain_suffix
from w2vcli.system.text import split_text, whole_lines
from w2vcli.tables.database import FILE, Database, database_errors
from w2vcli.tables.delimited import DelimitedFile
from w2vcli.tables.layout import (
    NO_SEPARATOR,
    SAMPLED_LINES,
    Layout,
    Row,
    candidate_separators,
    comparable,
    declared_separator,
    find_separator,
    split_lines,
    split_rows,
)

_FLAGS = ("--field", "--group-by", "--order-by")
_LISTED = 30  # columns, in a message
_NAME = r'(?:"[^"\n]*"|\w[\w .:()-]{0,60}+)'
_LINE_OF_NAMES = re.compile(rf"{_NAME}?([,;|\t]){_NAME}(?:\1{_NAME})*+\n")
_TOKEN = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++"""
_TOKENS = re.compile(_TOKEN)
_WRITTEN_LIST = re.compile(rf"\s*\[\s*+(?:(?:{_TOKEN}),?\s*+)*+\]\s*")  # NumPy writes no commas
_PARQUET = f"read_parquet({FILE}, hive_partitioning = false)"


def looks_like_a_table(opening: str) -> bool:
    """Whether a text is even rows under a header, which names `text` or a column of numbers."""
    names = _LINE_OF_NAMES.match(opening)
    rows = split_rows(opening.split("\n")[:SAMPLED_LINES], names[1]) if names else []
    if not names or len(rows) < 2:
        return False
    layout, header = Layout(rows[:-1] if len(rows) > 3 else rows, names[1]), rows[0]
    if layout.under(header).share_of_width(len(header.cells)) < 0.9:
        return False
    is_evident = len(rows) > 2 and layout.with_evident_header().header == header
    return is_evident or "text" in map(comparable, header.cells)


def read_table(document: Document, reading: Reading) -> Iterator[Columns]:
    """The columns that the settings name."""
    settings, file = reading.settings, DelimitedFile(document.name, document.text())
    if not (layout := _find_layout(file, settings)):
        return
    example = layout.records[0].cells if layout.records else []
    places = _find_columns(file.name, layout.names, example, settings)
    name = layout.names[places[0]]
    column = repr(name) if name else f"{places[0] + 1} (it has no header)"
    reading.note(f"a table, of which the column {column} is read", file.name)

    # pandas and R count a row of empty cells, and a user's labels come from them.
    keep_empty = reading.one_line_per_text and not settings.group_by
    selected = [f"coalesce(c{place}, '')" for place in places]
    batches = file.select(reading.database, layout, selected, keep_empty)
    empty = 0
    for columns in _with_lists(map(_transposed, batches), settings):
        empty += columns[0].count("")
        yield columns
    if empty and not settings.group_by:  # which has its own count
        reading.note(f"rows with nothing in the column {column}: {empty:,}", file.name)


def _transposed(rows: list[tuple[Value, ...]]) -> Columns:
    return [[row[n] for row in rows] for n in range(len(rows[0]))]


def _find_layout(file: DelimitedFile, settings: ReadingSettings) -> Layout | None:
    """None if the file holds no cells at all."""

    def parted_by(separator: str) -> Layout:
        return Layout(split_rows(file.sample, separator), separator)

    def has_names(row: Row) -> bool:
        return bool(wanted) and wanted <= set(map(comparable, row.cells))

    def merit(named: Layout) -> tuple[bool, int]:
        return not named.records or named.share_of_width(len(named.names)) >= 0.5, len(named.names)

    wanted = {comparable(field) for field in settings.fields if not _is_place(field)}
    layouts = [parted_by(separator) for separator in candidate_separators(file.sample)]
    if not all(layout.rows for layout in layouts):
        return None
    plain = parted_by(find_separator(file.sample, least_share=0.1) or NO_SEPARATOR)
    is_even = plain.usual_width > 1 and plain.share_of_width(plain.usual_width) >= 0.5
    if not is_even and plain_suffix(file.name) not in (".csv", ".tsv"):
        spaced = parted_by(" ")
        if len(spaced.rows) > 1 and spaced.share_of_width(max(2, spaced.usual_width)) > 0.9:
            plain, is_even = spaced, True
            layouts.append(spaced)
    if named := [found for layout in layouts for found in layout.headers(has_names)]:
        best = max(named, key=merit)
        return best if len(best.names) > 1 else Layout(best.rows, NO_SEPARATOR, best.header)

    wider = sum(any(row.cells[plain.usual_width :]) for row in plain.rows)
    if wider > len(plain.rows) / 10 or (not is_even and plain.usual_width > 1):
        raise W2VError(
            f"the rows of {file.name} differ in length, and no header names "
            f"{settings.fields[0]!r}: pass --format lists if each row is a list of items, or "
            "--format text for plain text"
        )
    plain = plain if is_even else parted_by(NO_SEPARATOR)
    evident = plain.with_evident_header()
    return evident if evident.header else plain.with_likely_header()


def _is_place(field: str) -> bool:
    return field.isascii() and field.isdigit() and len(field) < 10


def _find_columns(
    table: str, names: Sequence[str], example: Sequence[str], settings: ReadingSettings
) -> list[int]:
    """The place of each of the settings' fields. With no header, the names are empty."""
    places = []
    for flag, field in zip(_FLAGS, settings.fields, strict=False):
        found = [n for n, name in enumerate(names) if name.strip() == field]
        found = found or [
            n for n, name in enumerate(names) if comparable(name) == comparable(field)
        ]
        if not found and _is_place(field) and 1 <= int(field) <= len(names):
            found = [int(field) - 1]
        if len(found) > 1:
            numbers = " or ".join(str(n + 1) for n in found)
            raise W2VError(f"{table} has several columns called {field!r}: pass {flag} {numbers}")
        if not found:
            problem = f"{table} has no column {field!r}, but these: {_listing(names, example)}"
            raise W2VError(f"{problem}. {_advice(flag, settings)}")
        places += found
    return places


def _listing(names: Sequence[str], example: Sequence[str]) -> str:
    if any(names):
        columns = [f"{n} {name.strip()!r:.60}" for n, name in enumerate(names, 1)]
    else:
        columns = [f"{n} (such as {cell[:30]!r})" for n, cell in enumerate(example, 1)]
    return ", ".join(columns[:_LISTED]) + (", ..." if len(columns) > _LISTED else "")


def _advice(flag: str, settings: ReadingSettings) -> str:
    if settings.field:
        return f"Give {flag} one of these names or numbers, or leave the file out of the corpus"
    return (
        "Choose the text with --field NAME or --field NUMBER. For a log of events, pass "
        "--field ITEM --group-by USER; for a list of items on each row, --format lists; "
        "and to read all of it as plain text, --format text"
    )


def read_lists(document: Document, reading: Reading) -> Iterator[Columns]:
    """Each row's cells are its tokens, unless --field names one cell that holds them all."""
    if reading.settings.field:
        yield from read_table(document, reading)
        return
    sample = document.opening.split("\n")[:SAMPLED_LINES]
    blocks = map(split_text, whole_lines(document.text(), document.name))
    if _are_written_lists(sample[: max(1, len(sample) - 1)]):  # the last may be cut short
        yield from ([[_as_list(line, ",") for line in lines if line.strip()]] for lines in blocks)
        return
    separator, declares = _list_separator(sample), bool(declared_separator(sample))
    reading.note(f"lists of items, parted by {separator!r}", document.name)
    for number, lines in enumerate(blocks):
        rows = split_lines(lines[1:] if declares and number == 0 else lines, separator)
        counts_empty = reading.one_line_per_text
        yield [[row for _, row in rows if "".join(row).strip() or (counts_empty and len(row) > 1)]]


def _list_separator(lines: Sequence[str]) -> str:
    """Rows may have any length, and most may have one item. Spaces, if nothing else parts them."""
    return find_separator(lines, least_share=0.05) or " "


def _with_lists(batches: Iterator[Columns], settings: ReadingSettings) -> Iterator[Columns]:
    """The first column's cells as lists, if that is what its first rows show them to be."""
    if not (first := next(batches, None)):
        return
    sample, separator = [cell for cell in first[0][:SAMPLED_LINES] if isinstance(cell, str)], None
    has_lists = _are_written_lists(sample)
    if sample and not has_lists and settings.format == "lists":
        has_lists, separator = True, _list_separator(sample)
    for cells, *others in itertools.chain([first], batches):
        yield [[_as_list(cell, separator) for cell in cells] if has_lists else cells, *others]


def _are_written_lists(cells: list[str]) -> bool:
    """As pandas saves a column of lists: `['a', 'b']`."""
    filled = list(filter(str.strip, cells))
    return bool(filled) and all(map(_WRITTEN_LIST.fullmatch, filled))


def _as_list(cell: Value, separator: str | None = None) -> Value:
    """The tokens of a written list. Any other cell is split at the separator, if there is one."""
    if not isinstance(cell, str):
        return cell
    if _WRITTEN_LIST.fullmatch(cell):
        return list(map(_unquoted, _TOKENS.findall(cell)))
    return cell.split(separator) if separator else cell


def _unquoted(token: str) -> str:
    if "\\" not in token:
        return token[1:-1] if token[0] in "'\"" else token
    try:
        return str(json.loads(token) if token[0] == '"' else ast.literal_eval(token))
    except ValueError, SyntaxError:
        return token[1:-1]


class _Column(NamedTuple):
    name: str  # `data.text` for a field of a struct
    type: str
    sql: str


def read_parquet(document: Document, reading: Reading) -> Iterator[Columns]:
    settings, database, name = reading.settings, reading.database, document.name
    copy = database.copy_of(chunks_of(document.stream), "parquet")
    with (
        database_errors(f"read {name} as Parquet"),
        contextlib.nullcontext(document.path) if document.path else copy as path,
    ):
        database.use(path)
        database.rows("SET TimeZone = 'UTC'")
        columns = list(_parquet_columns(database))
        if settings.format == "lists" and not settings.field:
            selected = [_cells_as_list(columns, name)]
        else:
            names = [column.name for column in columns]
            chosen = [columns[at] for at in _find_columns(name, names, [], settings)]
            reading.note(f"a table, of which the column {chosen[0].name!r} is read", name)
            selected = [_as_value(column, name) for column in chosen]
        for rows in database.batches(f"SELECT {', '.join(selected)} FROM {_PARQUET}"):
            yield _transposed(rows)


def _parquet_columns(database: Database, struct: _Column | None = None) -> Iterator[_Column]:
    selected = f"unnest({struct.sql})" if struct else "*"
    described = database.rows(f"DESCRIBE SELECT {selected} FROM {_PARQUET}")
    for number, (name, kind, *_) in enumerate(described, 1):
        column = _Column(name, kind, f"#{number}")
        if struct:
            column = _Column(
                f"{struct.name}.{name}", kind, f"struct_extract_at({struct.sql}, {number})"
            )
        if kind.startswith("STRUCT") and kind.endswith(")"):
            yield from _parquet_columns(database, column)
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
