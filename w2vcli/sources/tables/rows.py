"""Delimited text as rows. The csv module parses; this feeds it, and mends what people get wrong."""

import csv
import itertools
from collections.abc import Iterator
from typing import Any

from w2vcli.errors import W2VError
from w2vcli.sources.files import Document
from w2vcli.system.text import count_lines, whole_lines

MAX_CELL_CHARACTERS = 2**26
CHUNK_BYTES = 2**16, 2**23  # at first, and once a file has proved large
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 300, 2**20
Row = list[str]


class Rows:
    """Call `sample`, then `start`. Then give each of `chunks` to `parse`, or else to `skip`."""

    def __init__(self, document: Document) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        self.first_short: dict[int, int] = {}  # for each width that is too small, its first line
        self._name = document.name
        self._chunks = _growing_chunks(document)
        self._lines: list[str] = []  # read, and not yet parsed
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
            self._chunks = (chunk.replace(b"::", b"\t") for chunk in self._chunks)
            self._lines, separator = [line.replace("::", "\t") for line in self._lines], "\t"
        self.separator, self._width = separator, width

    def chunks(self) -> Iterator[bytes]:
        """The rest of the text, in chunks of lines that each begin with a row."""
        while True:
            if self._lines:  # they were read ahead
                chunk, self._lines = "\n".join([*self._lines, ""]).encode(), []
            elif not (chunk := next(self._chunks, b"")):
                return
            yield chunk

    def skip(self, chunk: bytes) -> None:
        self._lines_before += count_lines(chunk)

    def parse(self, chunk: bytes) -> list[Row]:
        """The rows that begin in the chunk."""
        self._lines = chunk.decode().split("\n")[:-1]
        rows: list[Row] = []
        used, stop = 0, len(self._lines)
        while used < stop and (used := self._parse_regular(used, rows)) < stop:
            used = self._parse_irregular(used, rows)
        self._drop(used)
        return rows

    def _read_more(self) -> bool:
        self._lines += (chunk := next(self._chunks, b"")).decode().split("\n")[:-1]
        return bool(chunk)

    def _drop(self, count: int) -> None:
        del self._lines[:count]
        self._lines_before += count

    def _reader(self, lines: Iterator[str], **dialect: Any) -> Any:
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, **dialect)

    def _parse_regular(self, start: int, rows: list[Row]) -> int:
        """Add rows until one is irregular or goes on past the lines read. Returns where that is."""
        lines, width, used = self._lines, self._width, 0
        reader = self._reader((lines[at] + "\n" for at in range(start, len(lines))), strict=True)
        between_tabs = self.separator == "\t"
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
            f"a quotation mark that is not closed. Put a cell that holds {self.separator!r} in "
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
        if self.separator != "\t" or len(lines) < 2 or not self._width:
            return False
        return all(line.count("\t") + 1 == self._width for line in lines if line)


def _growing_chunks(document: Document) -> Iterator[bytes]:
    """The text in chunks that end with a LF."""
    parts: list[bytes] = []
    size, wanted = 0, CHUNK_BYTES[0]
    for lines in whole_lines(document.text(), document.name):
        parts.append(lines)
        if (size := size + len(lines)) >= wanted:
            yield b"".join(parts)
            parts, size, wanted = [], 0, min(4 * wanted, CHUNK_BYTES[1])
    if parts:
        yield b"".join(parts)
