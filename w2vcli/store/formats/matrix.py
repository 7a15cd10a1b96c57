"""A bare matrix with its words in a second file: NumPy's .npy, and the Embedding Projector's."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import row_blocks, write_npy, write_npy_header
from w2vcli.store.formats.numbers import Block, format_rows, parse_plain_rows
from w2vcli.system.reading import plain_suffix, read_line_blocks, read_lines, reading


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
    words = [line.strip(" ") for line in read_lines(word_list)]
    while words and not words[-1].strip("\t"):
        words.pop()
    if plain_suffix(path) == ".tsv" and words and "\t" in words[0]:
        words = [line.partition("\t")[0] for line in words[1:]]  # several columns have a header
    try:
        with warnings.catch_warnings(action="ignore"):  # an overflow, or no rows: reported below
            matrix = _load(path)
    except (ValueError, EOFError, TypeError):
        raise W2VError(f"{path} is cut short, or is not a matrix of numbers") from None
    if matrix.ndim != 2 or len(matrix) != len(words) or not matrix.size:
        raise W2VError(
            f"{path} has the shape {matrix.shape}, but {word_list} lists {len(words):,} words"
        )
    return [word.encode() for word in words], matrix


def _load(path: Path) -> np.ndarray:
    """The numbers, as a float32 matrix of our own."""
    if plain_suffix(path) == ".tsv":
        blocks = map(_tsv_block, read_line_blocks(path))
        return np.concatenate([block for block in blocks if block.size], dtype=np.float32)
    stored: np.ndarray
    if path.suffix == ".npy":
        stored = np.asarray(np.lib.format.open_memmap(path, "r"))
    else:
        with reading(path) as file:
            stored = np.lib.format.read_array(io.BytesIO(file.read()))
    return stored.astype(np.float32, "C", casting="same_kind")


def _tsv_block(lines: list[str]) -> np.ndarray:
    rows = [line.encode().replace(b"\t", b" ") for line in lines]
    block = parse_plain_rows(rows, rows[0].count(b" ") + 1)
    return np.loadtxt(lines, ndmin=2) if block is None else block
