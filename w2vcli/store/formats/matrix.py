"""A bare matrix with its words in a second file: NumPy's .npy, and the Embedding Projector's."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import row_blocks, write_npy, write_npy_header
from w2vcli.store.formats.numbers import Block, format_rows, parse_cells, parse_plain_rows
from w2vcli.system.reading import plain_suffix, reading
from w2vcli.system.text import read_line_blocks, read_lines

_NO_ROW = re.compile(r"\s*$|# ")  # numpy.savetxt writes its header as a comment


def write(file: IO[bytes], matrix: np.ndarray, file_format: str) -> None:
    if file_format == "npy":
        write_npy(file, matrix)
    else:
        _write_tsv(file, row_blocks(matrix))


def write_growing(
    file: IO[bytes], blocks: Iterable[np.ndarray], dim: int, file_format: str
) -> None:
    """A matrix whose number of rows is known only at its end. For npy, the file must seek."""
    if file_format != "npy":
        _write_tsv(file, blocks)
        return
    # NumPy pads the header, so that it is as long for any number of rows.
    write_npy_header(file, np.dtype(np.float32), (rows := 0, dim))
    for block in blocks:
        file.write(block.data)
        rows += len(block)
    file.seek(0)
    write_npy_header(file, np.dtype(np.float32), (rows, dim))


def _write_tsv(file: IO[bytes], blocks: Iterable[np.ndarray]) -> None:
    file.writelines(b"\n".join([*format_rows(rows, b"\t"), b""]) for rows in blocks)


def read(path: Path, word_list: Path) -> Block:
    is_tsv = plain_suffix(path) == ".tsv"
    words = _read_words(word_list, is_tsv)
    try:
        matrix = np.concatenate(list(_tsv_blocks(path))) if is_tsv else _read_npy(path)
    except ValueError, EOFError, TypeError:
        raise W2VError(f"{path} is cut short, or is not a matrix of numbers") from None
    if matrix.ndim != 2 or len(matrix) != len(words) or not matrix.size:
        raise W2VError(
            f"{path} has the shape {matrix.shape}, but {word_list} lists {len(words):,} words"
        )
    return [word.encode() for word in words], matrix


def _read_words(path: Path, has_columns: bool) -> list[str]:
    words = [line.strip(" ") for line in read_lines(path)]
    while words and not words[-1].strip("\t"):
        words.pop()
    if has_columns and words:
        has_header = "\t" in words[0].rstrip("\t")  # the Projector's rule for several columns
        words = [line.partition("\t")[0] for line in words[has_header:]]
    if all(_unquoted(word) != word for word in words):  # as R writes them
        words = list(map(_unquoted, words))
    return words


def _read_npy(path: Path) -> np.ndarray:
    """A float32 copy, so that the file may be replaced while the vectors are in use."""
    if path.suffix == ".npy":
        stored = np.asarray(np.lib.format.open_memmap(path, "r"))
    else:
        with reading(path) as file:
            stored = np.lib.format.read_array(io.BytesIO(file.read()))
    with np.errstate(over="ignore"):  # reported later, as not finite
        return stored.astype(np.float32, "C", casting="same_kind")


def _tsv_blocks(path: Path) -> Iterator[np.ndarray]:
    dim, first_line = 0, 1
    for lines in read_line_blocks(path):
        rows = {n: line for n, line in enumerate(lines, first_line) if not _NO_ROW.match(line)}
        first_line += len(lines)
        if rows:
            dim = dim or len(rows[min(rows)].split())
            plain = [line.encode().replace(b"\t", b" ") for line in rows.values()]
            if (block := parse_plain_rows(plain, dim)) is None:
                cells = [(f"line {n:,}", list(map(_unquoted, rows[n].split()))) for n in rows]
                block = parse_cells(cells, dim, path)
            yield block


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")+"', cell) else cell
