"""Vectors as a table, with a row for each word: CSV as we, R, pandas and spreadsheets write it."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import row_slices
from w2vcli.store.formats.numbers import NUMBER, Block, format_rows, parse_cells
from w2vcli.tables.layout import Layout, counts_up, find_separator, number, sampled, split_rows

# A spreadsheet runs a cell that begins like this, unless an apostrophe goes before it. A word
# that has such apostrophes gets one more, so that reading can always take one away.
_FORMULA = re.compile(r"'*(\s*[-=+@＝＋－＠]|[\t\r])")
_WORD_NAMES = ("word", "token", "term", "item")
_SAMPLED_ROWS = 100


def encoded(words: list[str], matrix: np.ndarray) -> Iterator[bytes]:
    yield ",".join(_header(matrix.shape[1])).encode() + b"\n"
    for part in row_slices(matrix):
        pairs = zip(map(quoted_cell, words[part]), format_rows(matrix[part], b","), strict=True)
        yield b"".join([b"%s,%s\n" % pair for pair in pairs])


def _header(dim: int) -> list[str]:
    return ["word", *(f"x{n + 1}" for n in range(dim))]


def quoted_cell(word: str) -> bytes:
    """Always quoted, as some spreadsheets split at semicolons."""
    inert = "'" + word if _FORMULA.match(word) else word
    return b'"%s"' % inert.replace('"', '""').encode()


def separator_of(start: bytes) -> str | None:
    """What parts the first lines of a file into cells of numbers, if it is a table."""
    lines = start.split(b"\n" if b"\n" in start else b"\r")[:_SAMPLED_ROWS]
    if 2 * sum(map(_is_spaced, lines)) > len(
        list(filter(bytes.strip, lines))
    ):  # any separator is a part of a word
        return None
    sample = [line.decode(errors="replace") for line in lines]
    if separator := find_separator(sample, least_share=0.5):
        layout = Layout(split_rows(sample, separator), separator)
        if 2 * len(layout.numeric) >= len(layout.filled) > 0 or "x1" in layout.rows[0].cells:
            return separator
    return None


def _is_spaced(line: bytes) -> bool:
    _, *values = line.strip().split(b" ")
    return bool(values) and all(map(NUMBER.fullmatch, values))


def read(text: Iterator[bytes], separator: str, path: Path) -> Iterator[Block]:
    sample, blocks = sampled((_checked(lines, path) for lines in text), str(path))
    rows = split_rows(sample[:_SAMPLED_ROWS], separator)
    layout = Layout(rows, separator)
    if is_ours := rows[0].cells == _header(len(rows[0].cells) - 1):
        layout, word, values = layout.under(rows[0]), 0, list(range(1, len(rows[0].cells)))
    else:
        layout = layout.with_evident_header().without_title()
        word, values = _find_columns(layout, path)
    is_value = np.isin(range(len(layout.names)), values).tolist()
    for batch in layout.all_records(blocks, str(path)):
        if records := list(filter(any, batch)):
            words = [cells[word].strip(" ") for cells in records]
            words = [w.removeprefix("'") if is_ours and _FORMULA.match(w) else w for w in words]
            places = (f"the row of {w[:40]!r}" for w in words)
            numbers = (list(itertools.compress(cells, is_value)) for cells in records)
            block = parse_cells(list(zip(places, numbers, strict=True)), len(values), path)
            yield [w.encode() for w in words], block


def _checked(lines: bytes, path: Path) -> bytes:
    try:
        return lines.decode().replace("\r\n", "\n").encode()
    except UnicodeDecodeError:
        raise W2VError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def _find_columns(layout: Layout, path: Path) -> tuple[int, list[int]]:
    """That of the words, and those of the vectors."""
    filled = [n for n in range(len(layout.names)) if any(layout.column(n))]
    labels = [n for n in filled if _is_label(layout, n, n == filled[0])]
    counts = [name for name in layout.names if re.search("count|freq", name, re.IGNORECASE)]
    if counts and not any(map(layout.has_fractions, filled)):
        raise W2VError(
            f"{path} is a vocabulary, with counts such as {counts[0]!r} and no vectors: "
            "name the file that holds the vectors"
        )
    if len(labels) == len(filled):  # the vectors are whole numbers
        labels = filled[:1]
    values = [n for n in filled if n not in labels]
    if len(labels) > 1 and counts_up(layout.column(labels[0])):  # row numbers
        labels.pop(0)
    named = [n for n in labels if layout.names[n].lower() in _WORD_NAMES]
    row_names = [n for n in labels[:1] if layout.header and not layout.names[n]]  # R's and pandas's
    labels = named or row_names or labels
    if not labels:
        raise W2VError(
            f"{path} has no column of words: add one, or name the file NAME.tsv and list its words "
            "in NAME.labels.tsv"
        )
    if len(labels) > 1 or not values:
        found = " and ".join(f"{n + 1} ({layout.column(n)[0][:20]!r})" for n in labels[:2])
        raise W2VError(
            f"{path} should have one column of words, and the others their vectors, but columns "
            f"{found} hold text or whole numbers: give the words' column the header `word`"
        )
    if all(re.search(r"\s-?\d*\.\d", word) for word in layout.column(labels[0])):
        raise W2VError(f"{path} mixes two separators: put the same one after each word and number")
    return labels[0], values


def _is_label(layout: Layout, column: int, is_first: bool) -> bool:
    """Whether a column holds words, ids or counts, and so is no part of the vectors."""
    cells = layout.column(column)
    if column not in layout.numeric:
        return 2 * sum(bool(NUMBER.fullmatch(cell.encode())) for cell in cells) <= len(cells)
    varies = len(set(cells)) > (1 if len(cells) >= 20 else 5)  # a few rows may be so by chance
    are_whole = all(cell.lstrip("-+").isdigit() or number(cell) is None for cell in cells)
    return are_whole and (is_first or varies)
