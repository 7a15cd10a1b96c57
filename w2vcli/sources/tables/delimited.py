"""CSV, TSV and their kin."""

import itertools
import logging
from collections.abc import Iterator
from typing import cast

from w2vcli.sources.files import Document
from w2vcli.sources.state import Columns, Reading
from w2vcli.sources.tables.bulk import BulkParser
from w2vcli.sources.tables.cells import are_written_lists, as_list
from w2vcli.sources.tables.columns import find_columns
from w2vcli.sources.tables.layout import (
    declared_separator,
    find_layout,
    list_separator,
)
from w2vcli.sources.tables.rows import Rows

_SAMPLED_CELLS = 300


def read_table(document: Document, reading: Reading) -> Iterator[Columns]:
    """The chosen columns. The first one's cells may be lists, as its first rows show."""
    batches = _columns(document, reading)
    if not (first := next((columns for columns in batches if columns[0]), None)):
        return
    sample, separator = first[0][:_SAMPLED_CELLS], None
    has_lists = are_written_lists(sample)
    if not has_lists and reading.settings.format == "lists":
        has_lists, separator = True, list_separator(sample)
    for cells, *others in itertools.chain([first], batches):
        values = [as_list(cell, separator) for cell in cells] if has_lists else cells
        yield cast(Columns, [values, *others])


def _columns(document: Document, reading: Reading) -> Iterator[list[list[str]]]:
    rows = Rows(document)
    if not (layout := find_layout(document.name, rows.sample(), reading.settings)):
        return
    places = find_columns(document.name, layout.names, layout.example, reading.settings)
    name = layout.names[places[0]].strip()
    column = repr(name) if name else f"{places[0] + 1} (it has no header)"
    reading.note(f"a table, of which the column {column} is read", document.name)

    header = layout.names if name and len(layout.names) > 1 else None
    # pandas and R count a row of empty cells, and a user's labels come from them.
    counts_empty_rows = reading.one_line_per_text and not reading.settings.group_by
    drops_empty_rows = len(layout.names) > 1 and not counts_empty_rows
    rows.start(layout.skipped_lines, layout.separator, len(layout.names))
    with BulkParser(reading, rows.separator, len(layout.names), places) as bulk:
        for chunk in rows.chunks():
            if (columns := bulk.parse(chunk)) and not (header and header[places[0]] in columns[0]):
                rows.skip(chunk)
                yield columns
                continue
            batch = [row for row in rows.parse(chunk) if row != header]  # files may be joined
            if drops_empty_rows:
                batch = [row for row in batch if any(map(str.strip, row))]
            yield [[row[place] for row in batch] for place in places]
    if short := [line for width, line in rows.first_short.items() if width <= places[0]]:
        problem = (
            f"line {min(short):,} ends before the column {column}, and may not be the only one"
        )
        reading.note(problem, document.name, logging.WARNING)


def read_lists(document: Document, reading: Reading) -> Iterator[Columns]:
    """Each row's cells are its tokens, unless --field names one cell that holds them all."""
    if reading.settings.field:
        yield from read_table(document, reading)
        return
    rows = Rows(document)
    if are_written_lists(sample := rows.sample()):
        for chunk in rows.chunks():
            yield [[as_list(line, ",") for line in chunk.decode().split("\n") if line.strip()]]
        return
    separator = list_separator(sample)
    reading.note(f"lists of items, parted by {separator!r}", document.name)
    rows.start(1 if declared_separator(sample) else 0, separator, None)
    for batch in map(rows.parse, rows.chunks()):
        yield [[row for row in batch if reading.one_line_per_text or "".join(row).strip()]]
