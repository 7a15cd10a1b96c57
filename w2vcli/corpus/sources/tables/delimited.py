"""CSV, TSV and their kin."""

import logging
from collections.abc import Iterator

from w2vcli.corpus.sources.files import Document
from w2vcli.corpus.sources.reading import Columns, Reading
from w2vcli.corpus.sources.tables.bulk import BulkParser
from w2vcli.corpus.sources.tables.columns import find_columns
from w2vcli.corpus.sources.tables.layout import (
    declared_separator,
    find_layout,
    list_separator,
)
from w2vcli.corpus.sources.tables.rows import Rows
from w2vcli.errors import W2VError


def read_table(document: Document, reading: Reading) -> Iterator[Columns]:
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
    """Each row's cells are its tokens."""
    if reading.settings.field:
        raise W2VError(f"--format lists takes all the cells of {document.name}: leave out --field")
    rows = Rows(document)
    separator = list_separator(sample := rows.sample())
    reading.note(f"lists of items, parted by {separator!r}", document.name)
    rows.start(1 if declared_separator(sample) else 0, separator, None)
    for batch in map(rows.parse, rows.chunks()):
        yield [[row for row in batch if reading.one_line_per_text or "".join(row).strip()]]
