"""CSV, TSV and their kin, as a stream of rows."""

import csv
import itertools
import logging
from collections.abc import Iterator
from typing import Any

from w2vcli.corpus.sources.files import Document
from w2vcli.corpus.sources.reading import Columns, Reading
from w2vcli.corpus.sources.tables.columns import find_columns
from w2vcli.corpus.sources.tables.layout import (
    declared_separator,
    find_layout,
    list_separator,
)
from w2vcli.errors import W2VError
from w2vcli.system.reading import line_blocks

MAX_CELL_CHARACTERS = 2**26
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 300, 2**20
Row = list[str]


def read_table(document: Document, reading: Reading) -> Iterator[Columns]:
    rows = _Rows(document)
    if not (layout := find_layout(document.name, rows.sample(), reading.settings)):
        return
    places = find_columns(document.name, layout.names, layout.example, reading.settings)
    name = layout.names[places[0]].strip()
    column = repr(name) if name else f"{places[0] + 1}, with no header"
    reading.note(f"a table, of which the column {column} is read", document.name)

    header = layout.names if name and len(layout.names) > 1 else None
    # pandas and R count a row of empty cells, and a user's labels come from them.
    counts_empty_rows = reading.one_line_per_text and not reading.settings.group_by
    drops_empty_rows = len(layout.names) > 1 and not counts_empty_rows
    rows.start(layout.skipped_lines, layout.separator, len(layout.names))
    for batch in rows.batches():
        if header in batch:  # files that were joined end to end
            batch = [row for row in batch if row != header]
        if drops_empty_rows and not all(row[places[0]].strip() for row in batch):
            batch = [row for row in batch if "".join(row).strip()]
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
    rows = _Rows(document)
    separator = list_separator(sample := rows.sample())
    reading.note(f"lists of items, parted by {separator!r}", document.name)
    rows.start(1 if declared_separator(sample) else 0, separator, None)
    for batch in rows.batches():
        yield [[row for row in batch if reading.one_line_per_text or "".join(row).strip()]]


class _Rows:
    """The csv module parses. This feeds it, and takes over where a row breaks its rules."""

    def __init__(self, document: Document) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        self.first_short: dict[int, int] = {}  # for each width that is too small, its first line
        self._name = document.name
        self._blocks = line_blocks(document.text(), document.name)
        self._lines: list[str] = []  # read, and not yet given out
        self._lines_before = 0

    def sample(self) -> list[str]:
        while len(self._lines) < _SAMPLED_LINES and self._read_more():
            if len(self._lines) > 5 and sum(map(len, self._lines)) > _SAMPLED_CHARACTERS:
                break
        return [line[:_SAMPLED_CHARACTERS] for line in self._lines[:_SAMPLED_LINES]]

    def start(self, skipped_lines: int, separator: str, width: int | None) -> None:
        """Every row will have `width` cells, unless that is None."""
        self._drop(skipped_lines)
        if separator == "::":  # the csv module takes only one character
            blocks = itertools.chain([self._lines], self._blocks)
            self._blocks = ([line.replace("::", "\t") for line in lines] for lines in blocks)
            self._lines, separator = [], "\t"
        self._separator, self._width = separator, width

    def batches(self) -> Iterator[list[Row]]:
        while self._lines or self._read_more():
            rows, used = self._split(), len(self._lines)
            if rows is None:
                rows, used, stop = [], 0, len(self._lines)
                while used < stop and (used := self._parse_regular(used, rows)) < stop:
                    used = self._parse_irregular(used, rows)
            self._drop(used)
            yield rows

    def _read_more(self) -> bool:
        self._lines += (block := next(self._blocks, []))
        return bool(block)

    def _drop(self, count: int) -> None:
        del self._lines[:count]
        self._lines_before += count

    def _split(self) -> list[Row] | None:
        """Lines with no quotation mark need no parser, and this is five times as fast."""
        if self._width == 1 or any('"' in line for line in self._lines):
            return None
        rows = [line.split(self._separator) for line in self._lines]
        return rows if self._width is None or set(map(len, rows)) == {self._width} else None

    def _reader(self, lines: Iterator[str], **dialect: Any) -> Any:
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, **dialect)

    def _parse_regular(self, start: int, rows: list[Row]) -> int:
        """Add rows until one is irregular or goes on past the lines read. Returns where that is."""
        lines, width, used = self._lines, self._width, 0
        reader = self._reader((lines[at] + "\n" for at in range(start, len(lines))), strict=True)
        between_tabs = self._separator == "\t"
        try:
            for row in reader:
                if (width and len(row) != width) or (between_tabs and reader.line_num > used + 1):
                    break
                rows.append(row)
                used = reader.line_num
        except csv.Error:
            pass
        return start + used

    def _parse_irregular(self, start: int, rows: list[Row]) -> int:
        """Add the row that begins here, by the first reading that fits. Returns where it ends."""
        if not self._lines[start].strip():
            return start + 1
        width, number = self._width, self._lines_before + start + 1
        for row, used in self._readings(start):
            if width is None or not "".join(row[width:]).strip():
                if width and len(row) < width and "".join(row).strip():
                    self.first_short.setdefault(len(row), number)
                rows.append(row if width is None else (row + [""] * width)[:width])
                return start + used
        raise W2VError(
            f"{self._name}, line {number:,}: this row has more than the table's {width} cells, or "
            f"a quotation mark that is not closed. Put a cell that holds {self._separator!r} in "
            "quotation marks, and double any inside it"
        )

    def _readings(self, start: int) -> Iterator[tuple[Row, int]]:
        """What the row may be, and on how many lines, the likeliest first."""
        for escape in (None, "\\"):  # Spark and MySQL put a backslash before a quotation mark
            reader = self._reader(self._lines_from(start), strict=True, escapechar=escape)
            try:
                row = next(reader)
            except csv.Error as error:
                if "field limit" in str(error):
                    raise W2VError(
                        f"{self._name}, line {self._lines_before + start + 1:,}: a cell has over "
                        f"{MAX_CELL_CHARACTERS:,} characters, or its quotation mark is not closed"
                    ) from None
            else:
                if not self._are_rows(self._lines[start : start + reader.line_num]):
                    yield row, reader.line_num
        # Many programs never quote, so that a quotation mark is a character like any other.
        line = self._lines[start]
        yield next(self._reader(iter([line]), quoting=csv.QUOTE_NONE)), 1
        if line.count('"') % 2 == 0:  # or they quote, and leave the marks inside as they are
            yield next(self._reader(iter([line]))), 1

    def _lines_from(self, start: int) -> Iterator[str]:
        for at in itertools.count(start):
            if at == len(self._lines) and not self._read_more():
                return
            yield self._lines[at] + "\n"

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether what two quotation marks would join are whole rows of a TSV, each by itself."""
        if self._separator != "\t" or len(lines) < 2 or not self._width:
            return False
        return all(line.count("\t") + 1 == self._width for line in lines if line)
