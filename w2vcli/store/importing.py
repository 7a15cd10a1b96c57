"""Reading other tools' vector files: word2vec text and binary, GloVe and fastText."""

import codecs
import itertools
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import orjson

from w2vcli.errors import W2VError
from w2vcli.store.names import word_list_beside, word_list_path
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.system.reading import read_lines, reading

MAX_DIM = 100_000
_MAX_ROW_BYTES = 40 * MAX_DIM
_BLOCK_BYTES = 2**18
_HEADER = re.compile(rb"[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(?:\r\n?|\n|$)")
_NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)

log = logging.getLogger(__name__)
Block = tuple[list[bytes], np.ndarray]


def read_vectors(path: Path) -> tuple[Vocabulary, np.ndarray]:
    """Nothing is allocated on a header's word: memory grows with the rows that are really there."""
    rows: dict[str, None] = {}
    numbers, seen = bytearray(), 0
    for words, block in _blocks(path):
        fresh = []
        for word, finite in zip(words, np.all(np.isfinite(block), axis=1), strict=True):
            seen += 1
            try:
                text = word.decode()
            except UnicodeDecodeError:
                raise W2VError(f"{path}, row {seen:,}: the word {word!r} is not UTF-8") from None
            if not finite:
                raise W2VError(f"{path}, row {seen:,}: {text!r} has a value that is not finite")
            fresh.append(text not in rows)
            rows[text] = None
        numbers += block[fresh].data if any(fresh) else b""
    if not rows:
        raise W2VError(f"{path} holds no vectors")
    if seen > len(rows):
        log.warning(
            "%s: skipped %s repeated words, and kept the first of each", path, seen - len(rows)
        )
    matrix = np.frombuffer(numbers, np.float32).reshape(len(rows), -1)
    return Vocabulary.of(rows, [0] * len(rows)), matrix


def _blocks(path: Path) -> Iterator[Block]:
    if path.suffix == ".npy" or (path.suffix == ".tsv" and word_list_beside(path)):
        yield _matrix_and_word_list(path)
        return
    with reading(path) as file:
        start = file.read(_MAX_ROW_BYTES).removeprefix(codecs.BOM_UTF8)
        skipped = len(start) - len(start := start.lstrip(b"\r\n"))
        if not (header := _HEADER.match(start)):
            if b"\0" in start[:4096]:
                raise W2VError(f"{path} is not a word2vec, GloVe or fastText .vec file in UTF-8")
            yield from _text_blocks(_lines(start, file, path), path, None, skipped + 1)
            return
        count, dim, start = int(header[1]), int(header[2]), start[header.end() :]
        if not 1 <= dim <= MAX_DIM:
            raise W2VError(f"{path}, line 1: {dim:,} dimensions is not from 1 to {MAX_DIM:,}")
        if _is_binary(start, dim):
            blocks = _binary_blocks(start, file, path, dim)
        else:
            blocks = _text_blocks(_lines(start, file, path), path, dim, skipped + 2)
        found = 0
        for block in blocks:
            found += len(block[0])
            yield block
        if found != count:
            cause = ": is it truncated?" if found < count else ""
            raise W2VError(
                f"{path}, line 1 promises {count:,} rows, but there are {found:,}{cause}"
            )


def _is_binary(start: bytes, dim: int) -> bool:
    first_row = re.split(rb"[\r\n]", start.lstrip(), maxsplit=1)[0].split()
    if len(first_row) > dim and all(map(_NUMBER.fullmatch, first_row[-dim:])):
        return False
    sample = start[: 4096 + 4 * dim].decode(errors="replace")[:-1]
    return bool(re.search("[\0-\x08\x0e-\x1f\ufffd]", sample))


def _binary_blocks(data: bytes, file: IO[bytes], path: Path, dim: int) -> Iterator[Block]:
    done = 0
    while True:
        words, vectors, at = [], [], 0
        while (space := data.find(b" ", at)) >= 0 and space + 1 + 4 * dim <= len(data):
            words.append(data[at:space].lstrip(b"\n"))  # word2vec.c ends each vector with LF
            if not words[-1] or b"\n" in words[-1]:
                place = f"{path}, row {done + len(words):,}"
                raise W2VError(f"{place}: no word starts here; are there {dim} dimensions?")
            at = space + 1 + 4 * dim
            vectors.append(data[space + 1 : at])
        yield words, np.frombuffer(b"".join(vectors), "<f4").reshape(-1, dim)
        done, data = done + len(words), data[at:]
        if len(data) > _MAX_ROW_BYTES or not (more := file.read(_MAX_ROW_BYTES)):
            break
        data += more
    if data.strip():
        raise W2VError(f"{path}, row {done + 1:,}: the file is truncated inside this row")


def _lines(data: bytes, file: IO[bytes], path: Path) -> Iterator[list[bytes]]:
    while more := file.read(_BLOCK_BYTES):
        *lines, data = (data + more).splitlines(keepends=True)
        if len(data) > _MAX_ROW_BYTES:
            raise W2VError(f"{path} is not a vector file: a line is over {_MAX_ROW_BYTES:,} bytes")
        yield lines
    yield data.splitlines()


def _text_blocks(
    batches: Iterator[list[bytes]], path: Path, header_dim: int | None, number: int
) -> Iterator[Block]:
    dim = header_dim
    for lines in batches:
        if rows := [row.partition(b" ") for line in lines if (row := line.strip())]:
            dim = dim or _count_numbers(b"".join(rows[0]), path)
            if (block := _parse_quickly([row[2] for row in rows], dim)) is not None:
                yield [row[0] for row in rows], block
            else:
                parsed = [
                    _parse_row(line, dim, header_dim is None, f"{path}, line {place:,}")
                    for place, line in enumerate(lines, number)
                    if line.strip()
                ]
                with np.errstate(over="ignore"):
                    block = np.array([row[1] for row in parsed], np.float32).reshape(-1, dim)
                yield [row[0] for row in parsed], block
        number += len(lines)


def _count_numbers(first_row: bytes, path: Path) -> int:
    dim = len(list(itertools.takewhile(_NUMBER.fullmatch, first_row.split()[:0:-1])))
    if not dim:
        raise W2VError(
            f"{path} is not a vector file: line 1 is not a header, or a word and numbers"
        )
    return dim


def _parse_quickly(rows: list[bytes], dim: int) -> np.ndarray | None:
    """Well-formed rows are JSON but for the commas, and orjson has the fastest float parser."""
    text = b"\n".join(rows)
    if text.translate(None, b"0123456789+-.eE \n"):
        return None
    try:
        lists = orjson.loads(b"[[%s]]" % text.replace(b" ", b",").replace(b"\n", b"],["))
    except ValueError:
        return None
    if any(len(numbers) != dim for numbers in lists):
        return None
    with np.errstate(over="ignore"):  # reported as not finite
        flat = np.fromiter(itertools.chain.from_iterable(lists), np.float64, len(rows) * dim)
        return flat.astype(np.float32).reshape(-1, dim)


def _parse_row(line: bytes, dim: int, is_glove: bool, place: str) -> tuple[bytes, list[float]]:
    word, *values = line.strip().rsplit(None, dim)
    _, *rest = word.split()
    if len(values) != dim or (rest and (not is_glove or any(map(_is_decimal, rest)))):
        raise W2VError(f"{place}: expected a word and {dim} numbers, not {len(line.split()) - 1}")
    for value in values:
        if not _NUMBER.fullmatch(value):
            shown = value[:40].decode(errors="replace")
            raise W2VError(f"{place}: expected a word and {dim} numbers, but found {shown!r}")
    return word, list(map(float, values))


def _is_decimal(part: bytes) -> bool:
    """Whether a part of a GloVe word with spaces is more likely a number too many."""
    return bool(_NUMBER.fullmatch(part)) and not part.isdigit()


def _matrix_and_word_list(path: Path) -> Block:
    words = [line.encode() for line in read_lines(word_list_path(path, path.suffix))]
    try:
        matrix = np.load(path, "r") if path.suffix == ".npy" else np.loadtxt(path, ndmin=2)
        matrix = np.asarray(matrix, np.float32)
    except (ValueError, EOFError, TypeError):
        raise W2VError(f"{path} is cut short, or is not a matrix of numbers") from None
    if matrix.ndim != 2 or len(matrix) != len(words) or not matrix.size:
        raise W2VError(f"{path} has the shape {matrix.shape}, but {len(words):,} words are listed")
    return words, matrix
