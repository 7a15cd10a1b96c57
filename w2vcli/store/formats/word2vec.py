"""A word and its numbers on each line: word2vec's text and binary files, GloVe's and fastText's."""

import itertools
import re
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import row_slices
from w2vcli.store.formats.numbers import NUMBER, Block, as_block, format_rows, parse_plain_rows
from w2vcli.system.reading import chunks_of
from w2vcli.system.text import whole_lines

MAX_DIM = 100_000
MAX_ROW_BYTES = 40 * MAX_DIM
HEADER = re.compile(rb"\s*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r\n?|\n|$)")
_BLOCK_BYTES = 2**18


def encoded(words: list[str], matrix: np.ndarray, file_format: str) -> Iterator[bytes]:
    if file_format != "glove":
        yield b"%d %d\n" % matrix.shape
    for part in row_slices(matrix):
        if file_format == "binary":
            block = np.ascontiguousarray(matrix[part], "<f4")
            rows = block.view(f"V{block[0].nbytes}").ravel().tolist()  # each row as bytes
        else:
            rows = format_rows(matrix[part], b" ")
        pairs = zip(words[part], rows, strict=True)
        yield b"".join([b"%s %s\n" % (word.encode(), row) for word, row in pairs])


def read(start: bytes, file: IO[bytes], path: Path) -> Iterator[Block]:
    """`start` has been read from the file already."""
    if not (header := HEADER.match(start)):
        yield from _text_blocks(line_blocks(start, file, path), path, None, 1)
        return
    count, dim, start = int(header[1]), int(header[2]), start[header.end() :]
    if not 1 <= dim <= MAX_DIM:
        raise W2VError(f"{path}, line 1: {dim:,} dimensions is not from 1 to {MAX_DIM:,}")
    if _is_binary(start, dim):
        blocks = _binary_blocks(start, file, path, dim)
    else:
        blocks = _text_blocks(
            line_blocks(start, file, path), path, dim, len(header[0].splitlines()) + 1
        )
    found = 0
    for block in blocks:
        found += len(block[0])
        yield block
    if found != count:
        cause = ": is it truncated?" if found < count else ""
        raise W2VError(f"{path}, line 1 promises {count:,} rows, but there are {found:,}{cause}")


def _is_binary(start: bytes, dim: int) -> bool:
    first_row = re.split(rb"[\r\n]", start.lstrip(), maxsplit=1)[0].split()
    if len(first_row) > dim and all(map(NUMBER.fullmatch, first_row[-dim:])):
        return False
    sample = start[: 4096 + 4 * dim].decode(errors="replace")[:-1]
    return bool(re.search("[\0-\x08\x0e-\x1f\ufffd]", sample))


def _binary_blocks(data: bytes, file: IO[bytes], path: Path, dim: int) -> Iterator[Block]:
    # word2vec.c ends each vector with LF. The last choice takes what is not a whole row yet.
    row = re.compile(rb"\n*+([^ ]*+) (.{%d})|(.+)" % (4 * dim), re.DOTALL)
    done = 0
    while True:
        rows = row.findall(data)
        data = rows.pop()[2] if rows and rows[-1][2] else b""
        words = [word for word, _, _ in rows]
        if b"\n" in b"".join(words):
            first = next(n for n, word in enumerate(words, done + 1) if b"\n" in word)
            raise W2VError(
                f"{path}, row {first:,}: no word starts here; are there {dim} dimensions?"
            )
        if rows:
            numbers = b"".join([vector for _, vector, _ in rows])
            yield words, np.frombuffer(numbers, "<f4").reshape(-1, dim)
        done += len(rows)
        if len(data) > MAX_ROW_BYTES or not (more := file.read(_BLOCK_BYTES)):
            break
        data += more
    if data.strip():
        raise W2VError(f"{path}, row {done + 1:,}: the file is truncated inside this row")


def line_blocks(start: bytes, file: IO[bytes], path: Path) -> Iterator[bytes]:
    """Whole lines, as they are: a word may hold a CR or a byte-order mark, or be cut short."""
    chunks: Iterator[bytes] = itertools.chain([start], chunks_of(file, _BLOCK_BYTES))
    if b"\n" not in start:
        chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
    return whole_lines(chunks, path, MAX_ROW_BYTES)


def _text_blocks(
    text: Iterator[bytes], path: Path, dim: int | None, number: int
) -> Iterator[Block]:
    for batch in map(bytes.splitlines, text):
        if rows := [row.partition(b" ") for line in batch if (row := line.strip())]:
            dim = dim or _count_numbers([b"".join(row) for row in rows[:9]], path)
            if (block := parse_plain_rows([row[2] for row in rows], dim)) is not None:
                yield [row[0] for row in rows], block
            else:
                parsed = [
                    _parse_row(line, dim, f"{path}, line {place:,}")
                    for place, line in enumerate(batch, number)
                    if line.strip()
                ]
                yield [row[0] for row in parsed], as_block([row[1] for row in parsed], dim)
        number += len(batch)


def _count_numbers(rows: list[bytes], path: Path) -> int:
    """How many numbers end most rows. One may have more, if its word is like `route 66`."""
    counts = [len(list(itertools.takewhile(NUMBER.fullmatch, r.split()[:0:-1]))) for r in rows]
    if not counts[0]:
        raise W2VError(
            f"{path} is not a vector file: line 1 is not a header, or a word and numbers. "
            "If it is a text, `w2vcli train` makes a model of it"
        )
    return statistics.mode(filter(None, counts))


def _parse_row(line: bytes, dim: int, place: str) -> tuple[bytes, list[float]]:
    word, *values = line.strip().rsplit(None, dim)
    if len(values) == dim - 1 and line[:1].isspace():  # the word is empty, or is itself a space
        word, values = b"", [word, *values]
    if len(values) != dim or any(map(_is_decimal, word.split()[1:])):
        raise W2VError(f"{place}: expected a word and {dim} numbers, not {len(line.split()) - 1}")
    for value in values:
        if not NUMBER.fullmatch(value):
            shown = value[:40].decode(errors="replace")
            raise W2VError(f"{place}: expected a word and {dim} numbers, but found {shown!r}")
    return word, list(map(float, values))


def _is_decimal(part: bytes) -> bool:
    """Whether a part of a word with spaces is more likely a number too many."""
    return bool(NUMBER.fullmatch(part)) and not part.isdigit()
