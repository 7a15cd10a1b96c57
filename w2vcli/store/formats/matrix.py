"""A bare matrix with its words in a second file: NumPy's .npy, and the Embedding Projector's."""

import contextlib
import io
import logging
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import write_npy_header
from w2vcli.store.formats.numbers import Block, format_rows, parse_cells, parse_plain_rows
from w2vcli.store.names import WORD_LIST_SUFFIXES, word_list_path
from w2vcli.system.reading import plain_suffix, reading
from w2vcli.system.text import read_line_blocks, read_lines
from w2vcli.system.writing import writing

_NO_ROW = re.compile(r"\s*$|# ")  # numpy.savetxt writes its header as a comment
_MARK_NANOSECONDS = 10**8

log = logging.getLogger(__name__)


@contextlib.contextmanager
def writing_pair(output: Path, suffix: str, words: list[str]) -> Iterator[IO[bytes]]:
    """The file for a matrix. Its word list gets the `words` that there are when the block ends."""
    word_list = word_list_path(output, suffix)
    with contextlib.ExitStack() as later, writing(output) as file:
        yield file
        if words:
            if (
                word_list.exists()
                and not _is_ours(word_list)
                and list(read_lines(word_list)) != words
            ):
                raise W2VError(
                    f"the words would replace {word_list}, which w2vcli may not have written: "
                    "delete it, or choose another output"
                )
            word_file = later.enter_context(writing(word_list))
            word_file.write("\n".join([*words, ""]).encode())
            word_file.flush()
    if words:
        _mark_as_ours(word_list)
    else:
        drop_word_list(output)


def drop_word_list(output: Path) -> None:
    """The list of an earlier matrix of this name would name the wrong rows."""
    if (suffix := plain_suffix(output)) in WORD_LIST_SUFFIXES:
        if (word_list := word_list_path(output, suffix)).is_file() and _is_ours(word_list):
            word_list.unlink()
        elif word_list.is_file():
            log.warning("%s stays, and will be read as the names of these rows", word_list)


def _mark_as_ours(word_list: Path) -> None:
    """A plain list has no room for a mark. So the last digits of its time become its checksum."""
    now = word_list.stat().st_mtime_ns
    marked = now - (now - _mark(word_list)) % _MARK_NANOSECONDS
    with contextlib.suppress(OSError):  # it then counts as the user's
        os.utime(word_list, ns=(marked, marked))


def _is_ours(word_list: Path) -> bool:
    return word_list.stat().st_mtime_ns % _MARK_NANOSECONDS == _mark(word_list)


def _mark(word_list: Path) -> int:
    """In whole microseconds, which most disks keep, and never 0, which the others give."""
    return 1000 * (1 + zlib.crc32(word_list.read_bytes()) % (_MARK_NANOSECONDS // 1000 - 1))


def write(
    file: IO[bytes], suffix: str, blocks: Iterable[np.ndarray], shape: tuple[int, ...]
) -> None:
    """If the number of rows turns out to be another, an .npy file must be able to seek."""
    if suffix == ".tsv":
        file.writelines(b"\n".join([*format_rows(rows, b"\t"), b""]) for rows in blocks)
        return
    write_npy_header(file, np.dtype(np.float32), shape)
    rows = 0
    for block in blocks:
        file.write(block.ravel().view(np.uint8).data)
        rows += len(block)
    if rows != shape[0]:  # NumPy pads the header, so that it is as long for any number of rows
        file.seek(0)
        write_npy_header(file, np.dtype(np.float32), (rows, shape[1]))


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
