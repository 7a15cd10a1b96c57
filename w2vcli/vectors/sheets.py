"""Small tables of words, as they are published, typed or saved by a spreadsheet."""

import csv
import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from w2vcli.store.formats.spreadsheets import SEPARATORS, plain_numbers

_SEPARATORS = (*SEPARATORS, " ")
_SAMPLE = 200  # lines that show a table's layout
_MOST_CHARACTERS = 100_000  # of a line; the csv module refuses longer cells
_SPOILT_NUMBER = re.compile(
    r"|-+|\?|#.*|n/?a|nan|null|none|[-+]?inf(inity)?|[^(\d]*\d+[.,]\d+\D*", re.IGNORECASE
)
_MOST_LINES_IN_A_CELL = 20
_TAG = re.compile(r"\w|[A-Z_]+|noun|verb|adj(ective)?|adv(erb)?")  # such as a part of speech
_WORD_TITLE = re.compile(r"(word|w|term|token|item|concept|lemma)[ _.-]?[1-4a-d]", re.IGNORECASE)
_OTHER_HEADERS = (["a", "b", "c", "d"], ["source", "target"], ["first", "second"])


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def find_separator(lines: Sequence[str], least_cells: int) -> str:
    """The first separator that gives many of the lines enough cells."""
    sample = [line for line in lines if line.strip() and not line.startswith(("#", ":"))][:_SAMPLE]

    def fits(line: str, separator: str) -> bool:
        line = re.sub(r"(\s\d+),(\d+)(?!\S)", r"\1.\2", line)  # a decimal comma parts nothing
        return separator in line and len(list(filter(None, _cells(line, separator)))) >= least_cells

    fitting = [sum(fits(line, separator) for line in sample) for separator in _SEPARATORS]
    return next(s for s, n in zip(_SEPARATORS, fitting, strict=True) if 3 * n >= max(fitting))


def split_rows(lines: Sequence[str], separator: str, first_line: int = 1) -> list[Row]:
    """The rows that are not empty. A quoted cell may run over several lines."""
    opens_cell = re.compile(rf'(^|{re.escape(separator)})"[^"{separator}][^"]*$')
    rows, at = [], 0
    while at < len(lines):
        end = at + 1
        if separator != " " and lines[at].count('"') % 2 and opens_cell.search(lines[at]):
            following = range(end, min(len(lines), end + _MOST_LINES_IN_A_CELL))
            end = next((n + 1 for n in following if lines[n].count('"') % 2), end)
        if any(cells := _cells(" ".join(lines[at:end]), separator)):
            rows.append(Row(first_line + at, cells))
        at = end
    return rows


def _cells(line: str, separator: str) -> list[str]:
    line = line[:_MOST_CHARACTERS]
    # A typed pair may have spaces where its file has tabs.
    if separator == " " or (separator not in line and number(line.rpartition(" ")[2]) is not None):
        line, separator = " ".join(line.split()), " "
    cells = line.split(separator)
    if line.count('"') > 1:  # a lone quotation mark is a word
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def number(cell: str) -> float | None:
    """A decimal comma is read as a point, as scores never reach a thousand."""
    cell = unicodedata.normalize("NFKC", cell)
    try:
        value = float(plain_numbers(cell).removesuffix("%"))
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in cell else None


def is_title(cell: str) -> bool:
    """Whether a cell, in a column of numbers, names the column, and is no spoilt number."""
    return number(cell) is None and not _SPOILT_NUMBER.fullmatch(cell)


class Layout:
    """What each column holds, and which row calls some of them `word1`, `Word 2` and the like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.header, self.titled = _find_header(rows[:_SAMPLE])
        below = self.below_titles(rows) or rows
        top = min(len(below) // 2, _SAMPLE)
        self._sample = sample = below[top : top + _SAMPLE]  # well below a header of other names
        columns = range(max(len(row.cells) for row in sample))
        self.filled = [n for n in columns if 2 * sum(map(bool, self._cells(n))) >= len(sample)]
        self.numeric = [n for n in self.filled if self._holds_numbers(n)]
        self.text = [n for n in self.filled if n not in self.numeric]

    def has_fractions(self, column: int) -> bool:
        return any((number(cell) or 0) % 1 for cell in self._cells(column))

    def pair_columns(self) -> list[int]:
        """The two columns of words. Ids may be numbers, and then they come first."""
        untagged = [n for n in self.text if not all(map(_TAG.fullmatch, self._cells(n)))]
        choices = (self.titled, untagged, self.text, self.filled, [0, 1])
        return next(columns[:2] for columns in choices if len(columns) > 1)

    def below_titles(self, rows: Sequence[Row]) -> Sequence[Row]:
        """A title is above the header, or else is a row of one cell at the top."""
        if self.header:
            return rows[rows.index(self.header) + 1 :]
        return rows[next((n for n, row in enumerate(rows) if len(row.filled) > 1), 0) :]

    def _cells(self, column: int) -> list[str]:
        return [row.cell(column) for row in self._sample]

    def _holds_numbers(self, column: int) -> bool:
        cells = self._cells(column)
        return sum(number(cell) is not None for cell in cells) >= max(1, sum(map(is_title, cells)))


def _find_header(rows: Sequence[Row]) -> tuple[Row | None, list[int]]:
    """The row that names the columns of words, and those columns in the order of their names."""
    for place, row in enumerate(rows):
        names, below = [cell.lower() for cell in row.cells], rows[place + 1 :]
        if any(len(above.filled) == len(row.filled) for above in rows[:place]):
            break  # the table has begun
        if list(filter(None, names)) in _OTHER_HEADERS and below:
            return row, [n for n, name in enumerate(names) if name]
        columns = [n for n, name in enumerate(names) if _WORD_TITLE.fullmatch(name)]
        if len(columns) > 1:
            alike = re.compile(re.escape(names[columns[0]][:-1]) + r"\d+", re.IGNORECASE)
            others = (other.cell(columns[0]) for other in below if other.cells != row.cells)
            if not any(map(alike.fullmatch, others)):  # items may really be called item1 and item2
                return row, sorted(columns, key=lambda n: names[n][-1])
    return None, []


class PairReader:
    """Pairs of words from lines that come a few at a time. The first lines set the layout."""

    def __init__(self) -> None:
        self._separator, self._columns, self._has_other_columns = "", [0, 1], False

    def read(self, lines: Sequence[str], first_line: int) -> list[tuple[int, list[str]]]:
        """Each row's line and its words, of which a faulty row has more or fewer than two."""
        separator = self._separator or find_separator(lines, 2)
        rows: Sequence[Row] = [
            row
            for row in split_rows(lines, separator, first_line)
            if not re.match(r"#( |$)", row.filled[0])
        ]
        if not self._separator and any(len(row.filled) > 1 for row in rows):
            layout = Layout(rows)
            self._separator, self._columns = separator, layout.pair_columns()
            if layout.header:
                rows = layout.below_titles(rows)
            elif scores := [n for n in layout.numeric if n > max(self._columns)]:
                rows = rows[is_title(rows[0].cell(scores[0])) :]
            self._has_other_columns = len(layout.filled) > 2 and bool(
                layout.header or layout.numeric or separator != " "
            )
        return [(row.line, self._words(row)) for row in rows]

    def _words(self, row: Row) -> list[str]:
        if self._has_other_columns:
            return list(filter(None, map(row.cell, self._columns)))
        # With no other columns, a third word may be part of a phrase, and is never dropped.
        return row.filled if len(row.filled) > 1 else row.filled[0].split()
