"""How a delimited file is laid out, judged by its first rows: the separator, and the header.

General sniffers go by the number of cells alone, and so take a title for the header, or the commas
in a column of prose for separators. We also know which names to look for.
"""

import csv
import re
from collections import Counter
from typing import NamedTuple

from w2vcli.config import ReadingSettings
from w2vcli.errors import W2VError
from w2vcli.sources.tables.columns import comparable, is_number
from w2vcli.system.reading import plain_suffix

SEPARATORS = ("\t", ";", ",", "|", "::")  # a tie goes to the earlier
NO_SEPARATOR = "\0"  # of a table with one column; no text that we accept holds it
_MAX_TITLE_ROWS = 50
_NUMBER_OR_DATE = re.compile(r"-?\d[-\d.,/:+ TZAPM]*")
_NAME = r'(?:"[^"\n]*"|\w[\w .:()-]{0,60}+)'
_LINE_OF_NAMES = re.compile(rf"{_NAME}?([,;|\t]){_NAME}(?:\1{_NAME})*+\n")


class Layout(NamedTuple):
    separator: str
    names: list[str]  # one for each column, all empty if there is no header
    skipped_lines: int  # above the first record: any title, and the header
    example: list[str]  # a record


class _Row(NamedTuple):
    cells: list[str]
    start: int  # the lines before it
    end: int


def find_layout(table: str, lines: list[str], settings: ReadingSettings) -> Layout | None:
    """None if the lines hold no cells at all."""
    readings = {separator: _rows(lines, separator) for separator in _candidates(lines)}
    if not all(readings.values()):
        return None
    wanted = {comparable(field) for field in settings.fields if not is_number(field)}
    if layout := _with_header(readings, wanted):
        return layout
    text = "\n".join(lines)

    def merit(separator: str) -> tuple[float, bool, int]:
        share, width = _evenness(readings[separator])
        is_punctuation = text.count(separator + " ") == text.count(separator)
        return share, not is_punctuation, width

    separator = max(readings, key=merit)
    rows = readings[separator]
    may_be_spaced = _evenness(rows)[0] < 0.5 and plain_suffix(table) not in (".csv", ".tsv")
    if may_be_spaced and len(spaced := _rows(lines, " ")) > 1 and _evenness(spaced)[0] > 0.9:
        return _with_header({" ": spaced}, wanted) or _guessing_header(" ", spaced)
    if _is_ragged(rows):
        raise W2VError(
            f"the rows of {table} differ in length, and no header names {settings.fields[0]!r}: "
            "pass --format lists if each row is a list of items, or --format text for plain text"
        )
    if _evenness(rows)[0] < 0.5:
        separator, rows = NO_SEPARATOR, _rows(lines, NO_SEPARATOR)
    return _guessing_header(separator, rows)


def looks_like_a_table(opening: str) -> bool:
    """Whether a text is even rows under a header, which names `text` or a column of numbers."""
    if not (names := _LINE_OF_NAMES.match(opening)):
        return False
    if not (rows := _rows(opening.split("\n"), names[1])):
        return False
    header, *below = rows
    fitting = [row.cells for row in below if len(row.cells) == len(header.cells)]
    if len(fitting) < max(1, 0.9 * (len(below) - 1)):  # the last may be cut short
        return False
    return "text" in map(comparable, header.cells) or _names_numbers(header, fitting)


def list_separator(lines: list[str]) -> str:
    """What parts the items of rows that may have any length. Spaces, if nothing else does."""

    def rows_parted(separator: str) -> int:
        return sum(len(row.cells) > 1 for row in _rows(lines, separator))

    separator = max(_candidates(lines), key=rows_parted)
    return separator if rows_parted(separator) > sum(map(bool, lines)) / 20 else " "


def declared_separator(lines: list[str]) -> str | None:
    """A first line such as `sep=;` tells Excel."""
    declared = re.fullmatch(r'"?sep=([^"\w])"?\W*', lines[0]) if lines else None
    return declared[1] if declared else None


def _candidates(lines: list[str]) -> tuple[str, ...]:
    return (declared,) if (declared := declared_separator(lines)) else SEPARATORS


def _rows(lines: list[str], separator: str) -> list[_Row]:
    """The rows that are not empty."""
    if separator == "::":
        lines, separator = [line.replace("::", "\t") for line in lines], "\t"
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, start = [], 0
    for cells in reader:
        if any(map(str.strip, cells)):
            rows.append(_Row(cells, start, reader.line_num))
        start = reader.line_num
    return rows


def _usual_width(rows: list[_Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def _evenness(rows: list[_Row]) -> tuple[float, int]:
    """The share of rows that have the usual width, and that width. One column is no evidence."""
    width = _usual_width(rows)
    share = sum(len(row.cells) == width for row in rows) / len(rows)
    return share if width > 1 else 0, width


def _is_ragged(rows: list[_Row]) -> bool:
    width = _usual_width(rows)
    wider = sum(len(row.cells) > width for row in rows)
    return wider > len(rows) / 10 or 0 < _evenness(rows)[0] < 0.5


def _with_header(readings: dict[str, list[_Row]], wanted: set[str]) -> Layout | None:
    """The layout whose header has the wanted names, and best fits the rows below it."""
    best: tuple[tuple[bool, int], Layout] | None = None
    for separator, rows in readings.items():
        for at, row in enumerate(rows[:_MAX_TITLE_ROWS]):
            if not (wanted and wanted <= set(map(comparable, row.cells))):
                continue
            width, below = len(row.cells), rows[at + 1 :]
            if _is_record(row, rows[:at]):  # one that happens to hold the name
                continue
            names = ["", *row.cells] if _has_row_names(separator, width, below) else row.cells
            width = len(names)
            fits = 2 * sum(len(other.cells) == width for other in below) >= len(below)
            example = below[0].cells if below else []
            layout = Layout(separator if width > 1 else NO_SEPARATOR, names, row.end, example)
            if best is None or (fits, width) > best[0]:
                best = (fits, width), layout
    return best[1] if best else None


def _has_row_names(separator: str, names: int, below: list[_Row]) -> bool:
    """R's write.table begins each row with its number, and gives that column no name."""
    if separator not in "\t " or not below:
        return False
    is_wider = all(len(row.cells) == names + 1 and row.cells[0].isdigit() for row in below[:-1])
    return is_wider and len(below) > 1 and any(row.cells[-1].strip() for row in below)


def _is_record(row: _Row, above: list[_Row]) -> bool:
    """Whether the row goes on with a table that began above it, as it does not after a title."""
    table = [row]
    for other in reversed(above):
        if other.end < table[-1].start or _filled(other) < max(2, _filled(row)):
            break
        table.append(other)
    top = table[-1]
    has_header = not _has_values(top) and len(set(top.cells)) == len(row.cells)
    return top is not row and (has_header or _has_values(row))


def _has_values(row: _Row) -> bool:
    return any(not _may_be_a_name(cell) for cell in row.cells)


def _may_be_a_name(cell: str) -> bool:
    has_letters = any(map(str.isalpha, cell))
    return not cell.strip() or (has_letters and len(cell.split()) <= 4 and not cell[0].isdigit())


def _guessing_header(separator: str, rows: list[_Row]) -> Layout:
    """For columns that are chosen by number, and for the message that lists them."""
    width = _usual_width(rows)
    rows = rows[next(at for at, row in enumerate(rows) if len(row.cells) == width) :]
    filled = max(_filled(row) for row in rows)
    for at, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        below = [other.cells for other in rows[at + 1 :] if len(other.cells) == width]
        if row.cells == ["", *map(str, range(width - 1))]:  # as pandas numbers its columns
            return Layout(separator, [""] * width, row.end, below[0] if below else [])
        is_title = _filled(row) < filled - (not row.cells[0].strip())  # an index has no name
        if not is_title and _is_header(row, below):
            return Layout(separator, row.cells, row.end, below[0] if below else [])
        if not is_title:
            break
    return Layout(separator, [""] * width, rows[0].start, rows[0].cells)


def _filled(row: _Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _is_header(row: _Row, below: list[list[str]]) -> bool:
    """Nothing in its column is like a name. It may be a sentence, as a survey's question is."""

    def shape(cell: str) -> str:
        return re.sub(r"\d+", "0", cell.strip())

    names = zip(row.cells, zip(*below, strict=True), strict=False)
    recurs = any(name.strip() and shape(name) in map(shape, column) for name, column in names)
    return not recurs and (not _has_values(row) or _names_numbers(row, below))


def _names_numbers(row: _Row, below: list[list[str]]) -> bool:
    """Whether the row has only words, and one of them stands over a column of numbers or dates."""
    if len(below) < 2 or not all(cell[0].isalpha() for cell in row.cells if cell):
        return False
    columns = zip(row.cells, zip(*below, strict=True), strict=False)
    return any(name and all(map(_NUMBER_OR_DATE.fullmatch, column)) for name, column in columns)
