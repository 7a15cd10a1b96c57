"""A corpus in a table, delimited or Parquet: one of its columns, or a list of items in each row."""

import contextlib
import itertools
import logging
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from w2vcli.config import ReadingSettings
from w2vcli.errors import W2VError
from w2vcli.sources.files import Columns, Document, Reading
from w2vcli.sources.records import are_written_lists, as_list, list_separator
from w2vcli.system.reading import plain_suffix
from w2vcli.tables.database import FILE, Database, database_errors
from w2vcli.tables.delimited import NO_SEPARATOR, RowReader
from w2vcli.tables.layout import (
    SAMPLED_LINES,
    Layout,
    Row,
    candidate_separators,
    comparable,
    declared_separator,
    find_separator,
    sampled,
    split_rows,
)
from w2vcli.tables.values import MISSING

_FLAGS = ("--field", "--group-by", "--order-by")
_LISTED = 30  # columns, in a message
_NAME = r'(?:"[^"\n]*"|\w[\w .:()-]{0,60}+)'
_LINE_OF_NAMES = re.compile(rf"{_NAME}?([,;|\t]){_NAME}(?:\1{_NAME})*+\n")
_HAS_CELL = re.compile(r'[^\s,;:|"]').search
_PARQUET = f"read_parquet({FILE}, hive_partitioning = false)"
# Spark and pandas leave a column out of the files, and name folders by it: `year=2024/`.
_PARTITIONED = f"read_parquet({FILE}, hive_partitioning = true, hive_types_autocast = false)"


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
    settings, name = reading.settings, document.name
    sample, lines = sampled(document.text(), name)
    if not any(map(_HAS_CELL, sample)):
        if any(map(_HAS_CELL, itertools.chain.from_iterable(lines))):
            raise W2VError(f"{name} begins with {len(sample)} empty rows: delete them")
        return
    layout = _named_layout(sample, name, settings) or _unnamed_layout(sample, name, settings)
    example = layout.records[0].cells if layout.records else []
    places = _find_columns(name, layout.names, example, reading)
    column = layout.names[places[0]]
    column = repr(column) if column else f"{places[0] + 1} (it has no header)"
    reading.note(f"a table, of which the column {column} is read", name)
    if layout.header and settings.header is None and all(map(_is_place, settings.fields)):
        guess = f"line {layout.header.line} is taken for the header (--header), not a record"
        reading.note(f"{guess} (--no-header)", name, logging.WARNING)

    batches = layout.all_records(lines, name)
    is_by_paragraph = settings.boundary == "paragraph" and not (settings.group_by or settings.where)
    if is_by_paragraph and not any(" " in cell for cell in layout.column(places[0])):
        yield from _paragraphs(batches, places[0])
        return
    # pandas and R count a row of empty cells, and a user's labels come from them.
    is_record = bool if reading.one_line_per_text and not settings.group_by else any
    floats = [n for n in places[:2] if _are_float_ids(layout.column(n), settings)]
    empty = 0
    for rows in batches:
        rows = list(filter(is_record, rows))
        columns = [[row[place] for row in rows] for place in places]
        columns = [_whole(c) if n in floats else c for n, c in zip(places, columns, strict=True)]
        empty += columns[0].count("")
        yield columns
    if empty and not settings.group_by:  # which has its own count
        reading.note(f"rows with nothing in the column {column}: {empty:,}", name)


def _are_float_ids(cells: Sequence[str], settings: ReadingSettings) -> bool:
    """pandas writes 17 as 17.0 if any id of its column is missing, and so in some files only."""
    if not (settings.items and "variants" in settings.rule_set and ".0" in "".join(cells)):
        return False
    return all(re.fullmatch(r"\d+(\.0)?|", cell) or cell in MISSING for cell in cells)


def _whole(ids: list[str]) -> list[str]:
    return [cell.removesuffix(".0") for cell in ids]


def _paragraphs(batches: Iterator[list[list[str]]], place: int) -> Iterator[Columns]:
    """A tagged corpus has a word in each row, and an empty row after each sentence."""
    words = (row[place].strip() if row else "" for rows in batches for row in rows)
    texts = (" ".join(group) for is_text, group in itertools.groupby(words, bool) if is_text)
    return ([batch] for batch in itertools.batched(texts, 2**9, strict=False))


def _named_layout(sample: list[str], name: str, settings: ReadingSettings) -> Layout | None:
    """Under a header that has the names asked for. The one that best fits the rows below it."""
    wanted = {comparable(field) for field in settings.fields if not _is_place(field)}
    if not wanted or settings.header is False:
        return None

    def has_names(row: Row) -> bool:
        return wanted <= set(map(comparable, row.cells))

    def merit(layout: Layout) -> tuple[bool, int]:
        width = len(layout.names)
        return not layout.records or layout.share_of_width(width) >= 0.5, width

    first = min(wanted).partition(" ")[0]
    headers = [line for line in sample if first in line.casefold() or not line.isascii()]
    separators = candidate_separators([sample[0], *headers]) or [NO_SEPARATOR]
    layouts = [Layout(split_rows(sample, separator), separator) for separator in separators]
    layouts += filter(None, [_spaced_layout(sample, name)])
    found = [named for layout in layouts for named in layout.headers(has_names)]
    if (best := max(found, key=merit, default=None)) and len(best.names) == 1:
        return Layout(best.rows, NO_SEPARATOR, best.header)  # its commas are punctuation
    return best


def _spaced_layout(sample: list[str], name: str) -> Layout | None:
    if plain_suffix(name) in (".csv", ".tsv"):
        return None
    layout = Layout(split_rows(sample, " "), " ")
    is_even = len(layout.rows) > 1 and layout.share_of_width(max(2, layout.usual_width)) > 0.9
    return layout if is_even else None


def _unnamed_layout(sample: list[str], name: str, settings: ReadingSettings) -> Layout:
    """With no names to go by, the cells show the separator and whether there is a header."""
    separator = find_separator(sample, least_share=0.1) or NO_SEPARATOR
    layout = Layout(split_rows(sample, separator), separator)
    if layout.usual_width == 1 or layout.share_of_width(layout.usual_width) < 0.5:
        layout = _spaced_layout(sample, name) or layout
    wider = sum(any(row.cells[layout.usual_width :]) for row in layout.rows)
    if wider > len(layout.rows) / 10 or layout.share_of_width(layout.usual_width) < 0.5:
        raise W2VError(
            f"the rows of {name} differ in length, and no header names "
            f"{settings.fields[0]!r}: pass --format lists if each row is a list of items, or "
            "--format text for plain text"
        )
    if layout.usual_width == 1:
        layout = Layout(split_rows(sample, NO_SEPARATOR), NO_SEPARATOR)
    if settings.header is False:
        return layout
    if (evident := layout.with_evident_header()).header:
        return evident
    return layout.under(layout.rows[0]) if settings.header else layout.with_likely_header()


def _is_place(field: str) -> bool:
    return field.isascii() and field.isdigit() and len(field) < 10


def _find_columns(
    table: str, names: Sequence[str], example: Sequence[str], reading: Reading
) -> list[int]:
    """The place of each of the fields. With no header, the names are empty."""
    settings, places = reading.settings, []
    flags = [*_FLAGS[: len(settings.fields)], *["--where"] * len(reading.compared)]
    for flag, field in zip(flags, reading.fields, strict=True):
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
    if flag == "--where":
        return "In --where, a text goes in single quotes, and a column's name in double or none"
    if settings.field:
        return f"Give {flag} one of these names or numbers, or choose the files with --include"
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
    sample, blocks = sampled(document.text(), document.name)
    if are_written_lists(sample):
        yield from ([[as_list(line, ",") for line in lines if line.strip()]] for lines in blocks)
        return
    separator = list_separator(sample)
    reading.note(f"lists of items, parted by {separator!r}", document.name)
    skipped = bool(declared_separator(sample)) + bool(reading.settings.header)
    cells = [cell for row in split_rows(sample[1:], separator) for cell in row.cells]
    has_floats = _are_float_ids(cells, reading.settings)
    for rows in RowReader(itertools.chain([next(blocks)[skipped:]], blocks), separator):
        rows = list(map(_whole, rows)) if has_floats else rows
        yield [[row for row in rows if reading.one_line_per_text or "".join(row).strip()]]


class _Column(NamedTuple):
    name: str  # `data.text` for a field of a struct
    type: str
    sql: str


def read_parquet(document: Document, reading: Reading) -> Iterator[Columns]:
    settings, database, name = reading.settings, reading.database, document.name
    keys = 2 if settings.group_by else 1  # the columns after these are compared
    copy = database.copy_of(document.chunks, "parquet")
    with (
        database_errors(f"read {name} as Parquet"),
        contextlib.nullcontext(document.path) if document.path else copy as path,
    ):
        database.use(path)
        database.rows("SET TimeZone = 'UTC'")
        table, columns = _PARQUET, list(_parquet_columns(database, _PARQUET))
        if settings.format == "lists" and not settings.field:
            selected = [_cells_as_list(columns, name)]
        else:
            if not {comparable(c.name) for c in columns} >= set(map(comparable, reading.fields)):
                table, columns = _PARTITIONED, list(_parquet_columns(database, _PARTITIONED))
            names = [column.name for column in columns]
            chosen = [columns[at] for at in _find_columns(name, names, [], reading)]
            reading.note(f"a table, of which the column {chosen[0].name!r} is read", name)
            selected = [_as_value(column, name) for column in chosen[:keys]]
            selected += [_as_number(column, name) for column in chosen[keys:]]
        for rows in database.batches(f"SELECT {', '.join(selected)} FROM {table}"):
            yield [[row[n] for row in rows] for n in range(len(selected))]


def _parquet_columns(
    database: Database, table: str, struct: _Column | None = None
) -> Iterator[_Column]:
    prefix, selected = (f"{struct.name}.", f"unnest({struct.sql})") if struct else ("", "*")
    described = database.rows(f"DESCRIBE SELECT {selected} FROM {table}")
    for number, (name, kind, *_) in enumerate(described, 1):
        sql = f"struct_extract_at({struct.sql}, {number})" if struct else f"#{number}"
        column = _Column(prefix + name, kind, sql)
        is_struct = kind.startswith("STRUCT") and kind.endswith(")")
        yield from _parquet_columns(database, table, column) if is_struct else [column]


def _as_value(column: _Column, table: str) -> str:
    """SQL for the column as a text, or as a list of texts, and never NULL."""
    kind = column.type.removesuffix("[]")
    if kind.startswith(("STRUCT", "MAP")) or kind.endswith("]"):
        raise W2VError(
            f"the column {column.name!r} of {table} holds neither text nor a list of tokens"
        )
    if kind != column.type:
        return f"coalesce([{_as_text('token', kind)} FOR token IN {column.sql}], [])"
    return _as_text(column.sql, kind)


def _as_text(value: str, kind: str) -> str:
    if kind.startswith(("FLOAT", "DOUBLE", "DECIMAL")):  # pandas makes floats of ids with a gap
        value = rf"regexp_replace({value}::VARCHAR, '\.0+$|(\.\d*[1-9])0+$|^-?nan$', '\1')"
    elif kind == "BLOB":
        value = f"decode({value})"
    elif kind == "JSON":
        refusal = "error('the column holds JSON objects: save its text as a column of its own')"
        value = f"if(json_type({value}) = 'OBJECT', {refusal}, {value} ->> '$')"
    return f"coalesce({value}::VARCHAR, '')"


def _as_number(column: _Column, table: str) -> str:
    """SQL for a column to compare. With a last 0, a float such as 1.234 is not like a thousand."""
    if column.type.startswith(("FLOAT", "DOUBLE", "DECIMAL")):
        return rf"regexp_replace({_as_value(column, table)}, '(\.\d\d\d)$', '\10')"
    return _as_value(column, table)


def _cells_as_list(columns: list[_Column], table: str) -> str:
    """SQL for a row's one list, or else for all its cells. pandas's index is none of them."""
    lists = [column for column in columns if column.type.endswith("[]")]
    if len(lists) > 1:
        raise W2VError(f"{table} has several lists: choose one, as in --field {lists[0].name}")
    if lists:
        return _as_value(lists[0], table)
    cells = [column for column in columns if not column.name.startswith("__index_level_")]
    return f"[{', '.join(_as_value(column, table) for column in cells)}]"
