"""Small tables of words, as they are published, typed or saved by a spreadsheet."""

import csv
import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

_SEPARATORS = ("\t", ";", "|", ",", " ")  # a comma comes late, as it may be a decimal one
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
        value = float(cell.replace(",", ".").replace("\u2212", "-").removesuffix("%"))
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in cell else None


def is_title(cell: str) -> bool:
    """Whether a cell, in a column of numbers, names the column, and is no spoilt number."""
    return number(cell) is None and not _SPOILT_NUMBER.fullmatch(cell)


class Layout:
    """What each column holds, and which row calls some of them `word1`, `Word 2` and the like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        top = min(len(rows) // 2, _SAMPLE)
        self._sample = sample = rows[top : top + _SAMPLE]  # well below any title and header
        columns = range(max(len(row.cells) for row in sample))
        self.filled = [n for n in columns if 2 * sum(map(bool, self._cells(n))) >= len(sample)]
        self.numeric = [n for n in self.filled if self._holds_numbers(n)]
        self.text = [n for n in self.filled if n not in self.numeric]
        self.header = next(filter(self._titled, rows[: max(top, 1)]), None)
        self.titled = self._titled(self.header) if self.header else []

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

    def _titled(self, row: Row) -> list[int]:
        """The columns that a row names as those of words, in the order of their names."""
        names = [cell.lower() for cell in row.cells]
        if list(filter(None, names)) in _OTHER_HEADERS and row not in self._sample:
            return [n for n, name in enumerate(names) if name]
        columns = [n for n, name in enumerate(names) if _WORD_TITLE.fullmatch(name)]
        if len(columns) < 2:
            return []
        # Items may really be called item1 and item2.
        alike = re.compile(re.escape(names[columns[0]][:-1]) + r"\d+", re.IGNORECASE)
        below = [other for other in self._sample if other != row and other.cells != row.cells]
        if any(alike.fullmatch(other.cell(columns[0])) for other in below):
            return []
        return sorted(columns, key=lambda n: names[n][-1])
