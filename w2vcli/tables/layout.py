"""How a delimited file is laid out, judged by its first rows: the separator, and the header.

General sniffers go by the number of cells alone, and so take a title for the header, or the commas
in a column of prose for separators. We also know which names to look for.
"""

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from w2vcli.system.text import split_text, whole_lines
from w2vcli.tables.delimited import RowReader, separations

SAMPLED_LINES = 300
_SAMPLED_CHARACTERS = 2**20
_SEPARATORS = ("\t", ";", ",", "|", "::")  # a tie goes to the earlier
MAX_TITLE_ROWS = 50
_PADDING = " \t\xa0"
_NO_RECORD = re.compile("# |```|sep=")
_DATE = re.compile(r"\d+[-./:]\d[-\d.,/:+ TZAPM]*")
_SPOILT_NUMBER = re.compile(
    r"|-+|\?|#.*|n/?a|nan|null|none|[-+]?inf(inity)?|[^(\d]*\d+[.,]\d+\D*", re.IGNORECASE
)


class Row(NamedTuple):
    line: int  # on which it begins
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))

    @property
    def last_line(self) -> int:
        return self.line + sum(cell.count("\n") for cell in self.cells)

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def split_rows(lines: Sequence[str], separator: str, first_line: int = 1) -> list[Row]:
    """The rows that are not empty, with no spaces around their cells. They may be ragged."""
    rows, line = [], first_line
    for cells in itertools.chain.from_iterable(RowReader([list(lines)], separator)):
        if (text := "".join(cells)).strip(_PADDING):
            rows.append(Row(line, [cell.strip(_PADDING) for cell in cells]))
        line += 1 + text.count("\n")
    return rows


def sampled(text: Iterable[bytes], name: str) -> tuple[list[str], Iterator[list[str]]]:
    """The first lines of a text, and all its lines in blocks."""
    blocks, head, size = map(split_text, whole_lines(text, name)), list[str](), 0
    while len(head) < (SAMPLED_LINES if size < _SAMPLED_CHARACTERS else 5):
        if not (lines := next(blocks, None)):
            break
        head += lines
        size += sum(map(len, lines))
    sample = [line[:_SAMPLED_CHARACTERS] for line in head[:SAMPLED_LINES]]
    return sample, itertools.chain([head], blocks)


def candidate_separators(lines: Sequence[str]) -> list[str]:
    declared, text = declared_separator(lines), "\n".join(lines)
    return [declared] if declared else [separator for separator in _SEPARATORS if separator in text]


def declared_separator(lines: Sequence[str]) -> str | None:
    """A first line such as `sep=;` tells Excel."""
    declared = re.fullmatch(r'"?sep=([^"\w])"?\W*', lines[0]) if lines else None
    return declared[1] if declared else None


def find_separator(lines: Sequence[str], least_share: float, least_cells: int = 2) -> str | None:
    """The one that parts the most rows, and most evenly. It must part the share that is given."""
    lines = lines[:SAMPLED_LINES]
    text, merits = "\n".join(lines), {}
    for separator in candidate_separators(lines):
        rows = split_rows(lines, separator)
        widths = Counter(len(row.cells) for row in rows if len(row.cells) >= least_cells)
        if widths and widths.total() >= least_share * len(rows):
            [(width, even)] = widths.most_common(1)
            share = (widths.total() + even) / len(rows)
            merits[separator] = share, separations(separator, text) > 0, width
    return max(merits, key=merits.__getitem__, default=None)


def number(cell: str) -> float | None:
    """As any spreadsheet writes it. A comma is a decimal one."""
    cell = unicodedata.normalize("NFKC", cell)
    try:
        value = float(plain_numbers(cell).removesuffix("%"))
    except ValueError:
        return None
    return value if math.isfinite(value) and "_" not in cell else None


def plain_numbers(text: str) -> str:
    """With a point for a decimal comma, and a hyphen for a minus sign."""
    return text.replace(",", ".").replace("\u2212", "-")


def comparable(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _is_value(cell: str) -> bool:
    return number(cell) is not None or bool(_DATE.fullmatch(cell))


def _is_name(cell: str) -> bool:
    """Whether a cell, in a column of numbers, may be its name."""
    return not _is_value(cell) and not _SPOILT_NUMBER.fullmatch(cell)


class Layout:
    """Some first rows, divided into a title, a header and records. Only the records are data."""

    def __init__(self, rows: Sequence[Row], separator: str, header: Row | None = None) -> None:
        self.rows, self.separator, self.header = rows, separator, header
        self.records = rows[rows.index(header) + 1 :] if header else rows
        self._sample = self.records[:SAMPLED_LINES]

    @cached_property
    def usual_width(self) -> int:
        widths = Counter(len(row.cells) for row in self._sample)
        return max(widths, key=lambda width: (widths[width], width), default=0)

    @cached_property
    def names(self) -> list[str]:
        """One for each column. With no header, all are empty."""
        if not self.header:
            return [""] * self.usual_width
        return [""] * self._has_row_names(self.header) + self.header.cells

    @cached_property
    def filled(self) -> list[int]:
        """The columns in which most records have a cell."""
        columns = range(max((len(row.cells) for row in self._sample), default=0))
        return [n for n in columns if 2 * sum(map(bool, self.column(n))) >= len(self._sample)]

    @cached_property
    def numeric(self) -> list[int]:
        """The columns of numbers or dates. The first rows may be a title, and do not count."""
        lower = {n: self.column(n)[len(self._sample) // 2 :][:20] for n in self.filled}
        return [
            n
            for n, cells in lower.items()
            if sum(map(_is_value, cells)) >= max(1, sum(map(_is_name, cells)))
        ]

    def all_records(self, blocks: Iterator[list[str]], name: str) -> Iterator[list[list[str]]]:
        """Those of the whole file, in batches. Empty rows stay, and a blank line has no cells."""
        top = self.header.last_line if self.header else self.records[0].line - 1
        blocks = itertools.chain([next(blocks)[top:]], blocks)
        for rows in RowReader(blocks, self.separator, len(self.names), name, top):
            if self.header and len(self.names) > 1 and self.names in rows:  # files were joined
                rows = [row for row in rows if row != self.names]
            yield rows

    def column(self, column: int) -> list[str]:
        return [row.cell(column) for row in self._sample]

    def has_fractions(self, column: int) -> bool:
        return any((number(cell) or 0) % 1 for cell in self.column(column))

    def share_of_width(self, width: int) -> float:
        return sum(len(row.cells) == width for row in self._sample) / max(1, len(self._sample))

    def under(self, header: Row) -> Layout:
        return Layout(self.rows, self.separator, header)

    def without_title(self) -> Layout:
        """Where a record needs several cells, rows of one at the top can only be a title."""
        top = next((n for n, row in enumerate(self.rows) if len(row.filled) > 1), 0)
        return self if self.header else Layout(self.rows[top:], self.separator)

    def headers(self, has_names: Callable[[Row], bool]) -> Iterator[Layout]:
        """Under each row that has the names, unless it is a record that happens to hold them."""
        for at, row in enumerate(self.rows[:MAX_TITLE_ROWS]):
            if not has_names(row):
                continue
            layout = self.under(row)
            above = [other for other in self.rows[:at] if not _NO_RECORD.match(other.cells[0])]
            begins_table = all(len(other.filled) < len(row.filled) for other in above)
            is_set_apart = above and above[-1].last_line + 1 < row.line and not layout._recurs(row)
            if begins_table or is_set_apart or row == self.with_evident_header().header:
                yield layout

    def with_evident_header(self) -> Layout:
        """Under the row, if there is one, that has names where the records have numbers."""
        found = self
        for row in self.rows[: min(MAX_TITLE_ROWS, len(self.rows) - 1)]:
            if self._numbers_columns(row):
                return self.under(row)
            cells = list(map(row.cell, self.numeric))
            if any(map(_is_value, cells)):
                break
            if any(map(_is_name, cells)) and len(row.cells) >= self.usual_width - 1:
                found = self.under(row)
        return found

    def with_likely_header(self) -> Layout:
        """With no numbers to go by: a first row of short names, unlike anything below them."""
        first = self.rows[0]
        are_names = all(_is_name(cell) and len(cell.split()) <= 4 for cell in first.filled)
        is_full = len(first.filled) >= max(self.usual_width - (not first.cells[0]), 1)
        layout = self.under(first)
        return layout if are_names and is_full and not layout._recurs(first) else self

    def _recurs(self, header: Row) -> bool:
        """Whether a name is like a cell of its column, as `item7` is like `item12`."""

        def shape(cell: str) -> str:
            return re.sub(r"\d+", "0", cell[:100])

        others = [row for row in self._sample if row.cells != header.cells]
        return any(
            name and shape(name) == shape(row.cell(n))
            for n, name in enumerate(header.cells)
            for row in others
        )

    def _numbers_columns(self, row: Row) -> bool:
        """Whether the row calls columns 0, 1, 2, as pandas does those that have no name."""
        columns = [n for n, cell in enumerate(row.cells) if number(cell) is not None]
        if not columns or not counts_up(list(map(row.cell, columns))):
            return False
        are_whole = all(n in self.numeric and not self.has_fractions(n) for n in columns)
        return not row.cells[0] or (len(columns) > 1 and not are_whole)

    def _has_row_names(self, header: Row) -> bool:
        """R's write.table begins each row with its name, and leaves that column's name out."""
        rows = self._sample[:-1]  # the last may be cut short
        is_wider = all(len(row.cells) == len(header.cells) + 1 for row in rows)
        is_numbered = self.separator in "\t " and all(row.cells[0].isdigit() for row in rows)
        has_last = any(row.cells[-1] for row in rows)
        return is_wider and has_last and (is_numbered or self.has_fractions(len(header.cells)))


def counts_up(cells: Sequence[str]) -> bool:
    return any(list(cells) == [str(first + n) for n in range(len(cells))] for first in (0, 1))
