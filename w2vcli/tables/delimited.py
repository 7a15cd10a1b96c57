"""From the lines of a delimited file to its rows. The csv module parses them.

Many programs never quote, so quotation marks that do not pair up are ordinary characters. So are
two that would make one cell of all the rows between them.
"""

import csv
import functools
import logging
import re
from collections.abc import Iterable, Iterator

from w2vcli.errors import W2VError

log = logging.getLogger(__name__)

NO_SEPARATOR = "\x1f"  # of a table with one column
MAX_CELL_CHARACTERS = 2**26
_PUNCTUATION = (",", ";", " ")  # the separators that prose has too


def separations(separator: str, text: str) -> int:
    """How often the text has the separator, other than as punctuation."""
    return text.count(separator) - (text.count(separator + " ") if separator in _PUNCTUATION else 0)


class RowReader:
    """Gives the rows of each block of lines. A blank line is a row of no cells.

    If the table's `width` is known, a short row is filled out, and a long one is an error.
    """

    def __init__(
        self,
        blocks: Iterable[list[str]],
        separator: str,
        width: int = 0,
        name: str = "",
        lines_above: int = 0,
    ) -> None:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        if separator == " ":
            blocks = ([" ".join(line.split()) for line in lines] for lines in blocks)
        elif separator == "::":  # the csv module takes only one character
            blocks = ([line.replace("::", NO_SEPARATOR) for line in lines] for lines in blocks)
            separator = NO_SEPARATOR
        self._blocks, self._separator = filter(None, blocks), separator
        self._parser = functools.partial(
            csv.reader, delimiter=separator, skipinitialspace=True, strict=True
        )
        self._width, self._name = width, name
        self._lines: list[str] = []  # those that are read, and not yet parsed
        self._lines_done, self._short_rows = lines_above, 0
        self._is_quoted = False  # whether the file has shown that it quotes its prose
        self._has_strays = False  # or that it does not, by a lone quotation mark inside a cell

    def __iter__(self) -> Iterator[list[list[str]]]:
        while self._lines or self._read_on():
            used = len(self._lines)
            try:
                rows = list(self._parser(self._lines))
            except csv.Error:
                rows = []
            if len(rows) < used or (self._width and set(map(len, rows)) != {self._width}):
                rows, used = self._row_by_row()
            del self._lines[:used]
            self._lines_done += used
            yield rows
        if self._short_rows:
            log.warning("%s: rows that end early: %s", self._name, f"{self._short_rows:,}")

    def _read_on(self) -> bool:
        self._lines += (lines := next(self._blocks, []))
        if not self._is_quoted:
            text, mark = "\n".join(lines), re.escape(self._separator)
            holds_mark = f'"(?<![^\n{mark}]")[^"\n{mark}]*{mark}[^"\n]*"(?![^\n{mark}])'
            inside_cell = rf'"(?:(?<=[^\n"\\{mark} ]")|(?<=\w "))(?= *[^\n"{mark} ])'
            self._is_quoted = self._separator in _PUNCTUATION and bool(re.search(holds_mark, text))
            self._has_strays = self._has_strays or bool(re.search(inside_cell, text))
        return bool(lines)

    def _row_by_row(self) -> tuple[list[list[str]], int]:
        """The rows that begin in the lines read so far, and how many lines they take."""
        rows, at, stop = [], 0, len(self._lines)
        while at < stop:
            line = self._lines[at]
            quoted = self._quoted_row(at) if '"' in line else None
            cells, used = quoted or (line.split(self._separator) if line.strip() else [], 1)
            if cells and self._width and len(cells) != self._width:
                self._refuse_more_cells(cells, at)
                self._short_rows += len(cells) < self._width and any(cells)
                cells = (cells + [""] * self._width)[: self._width]
            rows.append(cells)
            at += used
        return rows, at

    def _quoted_row(self, start: int) -> tuple[list[str], int] | None:
        """The cells, and how many lines they take, unless the quotation marks are stray ones."""

        def lines_from(at: int) -> Iterator[str]:
            while at < len(self._lines) or self._read_on():
                yield self._lines[at] + "\n"
                at += 1

        for mend in (str, self._standard):
            parser = self._parser(map(mend, lines_from(start)))
            try:
                cells, used = next(parser), parser.line_num
            except csv.Error:
                continue
            is_misread = mend is str and 0 < self._width < len(cells)
            if not is_misread and not self._joins_rows(cells, start, used):
                self._is_quoted |= used > 1 and self._separator in _PUNCTUATION
                return cells, used
        return None

    def _standard(self, line: str) -> str:
        """Spark and MySQL write \\" for a doubled mark, and aligned tables pad their cells."""
        padding = f'(?<=") +(?=\n|{re.escape(self._separator)})'
        return re.sub(padding, "", line.replace('\\"', '""'))

    def _joins_rows(self, cells: list[str], start: int, used: int) -> bool:
        """Whether these lines are rows as they stand, rather than the one row of these cells."""
        separator, gaps = self._separator, self._width - 1
        if not self._width:
            spanning = "".join(cell for cell in cells if "\n" in cell)
            return 0 < used - 1 <= separations(separator, spanning)
        lines = list(filter(None, self._lines[start : start + used]))
        if used == 1:
            fits_unquoted = lines[0].count(separator) == gaps
            return fits_unquoted and len(cells) != self._width and not self._is_quoted
        if self._has_strays and not self._is_quoted:
            return all(line.count(separator) >= gaps for line in lines)
        are_rows = all(separations(separator, line) == gaps for line in lines)
        are_padded_rows = all(line.count(separator + " ") == gaps for line in lines)
        if not gaps or not (are_rows or are_padded_rows):
            return False
        if self._is_quoted and len(lines) > 2 and all(line[0].isdigit() for line in lines):
            raise W2VError(
                f"{self._place(start)}: a quotation mark is not closed, and joins {used:,} rows. "
                "Put its cell in quotation marks, and double those inside it. If they are "
                "really one cell, save the table as Parquet or JSON Lines"
            )
        return not self._is_quoted

    def _refuse_more_cells(self, cells: list[str], at: int) -> None:
        if not "".join(cells[self._width :]).strip():
            return
        if any(cell.lstrip().startswith('"') for cell in cells):
            raise W2VError(
                f"{self._place(at)}: a quotation mark is not closed where its cell ends, or within "
                f"{MAX_CELL_CHARACTERS:,} characters. Close it, and double those inside the cell"
            )
        raise W2VError(
            f"{self._place(at)}: this row has more than the table's {self._width} cells. "
            f"Put a cell that holds {self._separator!r} in quotation marks"
        )

    def _place(self, at: int) -> str:
        return f"{self._name}, line {self._lines_done + at + 1:,}"
