"""Vectors as a table, with a row for each word: CSV as we, R, pandas and spreadsheets write it."""

import csv
import itertools
import operator
import re
import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import row_slices
from w2vcli.store.formats.numbers import NUMBER, Block, format_rows, is_number, parse_cells
from w2vcli.store.formats.spreadsheets import SEPARATORS, unquoted

# A spreadsheet runs a cell that begins like this, unless an apostrophe goes before it. A word
# that has such apostrophes gets one more, so that reading can always take one away.
_FORMULA = re.compile(r"'*(\s*[-=+@＝＋－＠]|[\t\r])")
_WORD_TITLES = ("word", "token", "term", "item")
_SAMPLED_ROWS = 100
_NUMBERS_AT_ONCE = 2**16


class _Row(NamedTuple):
    line: int
    cells: list[str]


class _Layout(NamedTuple):
    first_line: int  # below any title and header
    width: int
    word: int  # its column
    values: list[int]  # their columns
    is_ours: bool


def encoded(words: list[str], matrix: np.ndarray) -> Iterator[bytes]:
    yield ",".join(_header(matrix.shape[1])).encode() + b"\n"
    for part in row_slices(matrix):
        pairs = zip(map(_cell, words[part]), format_rows(matrix[part], b","), strict=True)
        yield b"".join([b"%s,%s\n" % pair for pair in pairs])


def _header(dim: int) -> list[str]:
    return ["word", *(f"x{n + 1}" for n in range(dim))]


def _cell(word: str) -> bytes:
    """Always quoted, as some spreadsheets split at semicolons."""
    inert = "'" + word if _FORMULA.match(word) else word
    return b'"%s"' % inert.replace('"', '""').encode()


def find_separator(lines: list[bytes]) -> str | None:
    """What parts most of these lines into cells of numbers."""
    lines = lines[:_SAMPLED_ROWS]
    if 2 * sum(map(_is_spaced, lines)) > len(lines):  # any separator is a part of a word
        return None
    for separator in SEPARATORS:
        try:
            rows = [row.cells for row in _rows(lines, separator)]
        except csv.Error:
            continue
        if rows and rows[0] == _header(max(1, len(rows[0]) - 1)):
            return separator
        full = [len(cells) > 1 and 2 * sum(map(is_number, cells)) >= len(cells) for cells in rows]
        if any(full) and 2 * sum(full) >= len(full) - full.index(True) + 1:
            return separator
    return None


def _is_spaced(line: bytes) -> bool:
    _, *values = line.strip().split(b" ")
    return bool(values) and all(map(NUMBER.fullmatch, values))


def read(lines: Iterable[bytes], separator: str, path: Path) -> Iterator[Block]:
    rows = _rows(lines, separator)
    try:
        sample = list(itertools.islice(rows, _SAMPLED_ROWS))
        layout = _find_layout(sample, path)
        rows = itertools.chain((row for row in sample if row.line >= layout.first_line), rows)
        while batch := list(itertools.islice(rows, _NUMBERS_AT_ONCE // layout.width + 1)):
            yield _block(batch, layout, path)
    except csv.Error as error:
        raise W2VError(f"{path} has a quotation mark that is not closed ({error})") from None


def _rows(lines: Iterable[bytes], separator: str) -> Iterator[_Row]:
    """The rows that are not empty, less any empty cells at their ends."""
    text = (line.decode(errors="surrogateescape") for line in lines)  # words are checked later
    quote = None if separator == "\t" else '"'  # between tabs, a quotation mark is usually a word
    reader = csv.reader(text, delimiter=separator, quotechar=quote, skipinitialspace=True)
    for cells in reader:
        if separator == "\t":
            cells = [unquoted(cell) if cell[:1] == '"' else cell for cell in cells]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield _Row(reader.line_num, cells)


def _find_layout(sample: list[_Row], path: Path) -> _Layout:
    width = statistics.mode(len(row.cells) for row in reversed(sample))
    rows = list(itertools.dropwhile(lambda row: _is_title(row.cells, width), sample))
    if rows[0].cells == _header(len(rows[0].cells) - 1):
        width = len(rows[0].cells)
        return _Layout(rows[0].line + 1, width, 0, list(range(1, width)), is_ours=True)
    header = rows.pop(0) if _is_header(rows) else None
    first_line = header.line + 1 if header else rows[0].line
    columns = list(zip(*(row.cells for row in rows if len(row.cells) == width), strict=True))
    filled = [n for n, column in enumerate(columns) if any(column)]
    labels = [n for n in filled if _is_label(columns[n], n == filled[0])]
    if len(labels) == len(filled):  # the vectors are whole numbers
        labels = filled[:1]
    values = [n for n in filled if n not in labels]
    if len(labels) > 1 and _counts_up(columns[labels[0]]):  # row numbers
        labels.pop(0)
    titles = dict(enumerate(cell.strip().lower() for cell in header.cells)) if header else {}
    named = [n for n in labels if titles.get(n) in _WORD_TITLES]
    row_names = [n for n in labels[:1] if titles.get(n) == ""]  # as R and pandas write them
    labels = named or row_names or labels
    if not labels:
        raise W2VError(
            f"{path} has no column of words: add one, or name the file NAME.tsv and list its words "
            "in NAME.labels.tsv"
        )
    if len(labels) > 1 or not values:
        found = " and ".join(f"{n + 1} ({columns[n][0][:20]!r})" for n in labels[:2])
        raise W2VError(
            f"{path} should have one column of words, and the others their vectors, but columns "
            f"{found} hold text or whole numbers: give the words' column the header `word`"
        )
    if all(re.search(r"\s-?\d*\.\d", word) for word in columns[labels[0]]):
        raise W2VError(f"{path} mixes two separators: put the same one after each word and number")
    return _Layout(first_line, width, labels[0], values, is_ours=False)


def _is_title(cells: list[str], width: int) -> bool:
    is_short = len(list(filter(None, cells))) < width - 1 or len(cells) == 1 < width
    return is_short and not _has_fractions(cells)


def _is_header(rows: list[_Row]) -> bool:
    """pandas calls its columns 0, 1, 2, so a header may be numbers too."""
    first, second = rows[0].cells, rows[min(1, len(rows) - 1)].cells
    numbers = list(filter(is_number, first))
    if not any(map(is_number, first[1:])):
        return True
    return _counts_up(numbers) and (not first[0] or _has_fractions(second))


def _is_label(column: tuple[str, ...], is_first: bool) -> bool:
    """Whether a column holds words, ids or counts, and so is no part of the vectors."""
    if 2 * sum(map(is_number, column)) <= len(column):
        return True
    varies = len(set(column)) > (1 if len(column) >= 20 else 5)  # a few rows may be so by chance
    return not _has_fractions(column) and (is_first or varies)


def _counts_up(cells: Iterable[str]) -> bool:
    cells = list(cells)
    return any(cells == [str(first + n) for n in range(len(cells))] for first in (0, 1))


def _has_fractions(cells: Iterable[str]) -> bool:
    return any(is_number(cell) and not cell.strip().lstrip("-+").isdigit() for cell in cells)


def _block(rows: list[_Row], layout: _Layout, path: Path) -> Block:
    dim = len(layout.values)
    for line, cells in rows:
        if len(cells) != layout.width:
            raise W2VError(
                f"{path}, line {line:,}: expected {layout.width} cells, not {len(cells)}"
            )
    words = [row.cells[layout.word].strip(" ") for row in rows]
    if layout.is_ours:
        words = [word.removeprefix("'") if _FORMULA.match(word) else word for word in words]
    pick = operator.itemgetter(*layout.values, layout.word)  # always a tuple
    matrix = parse_cells({row.line: pick(row.cells)[:-1] for row in rows}, dim, path)
    return [word.encode(errors="surrogateescape") for word in words], matrix
