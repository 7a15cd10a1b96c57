"""Rows of float32 to and from text. orjson does both at compiled speed."""

import itertools
import re
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import orjson

from w2vcli.errors import W2VError
from w2vcli.tables.layout import plain_numbers

NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
Block = tuple[list[bytes], np.ndarray]  # some words, and their vectors


def format_rows(block: np.ndarray | Sequence[np.ndarray], separator: bytes) -> list[bytes]:
    """Each value has the fewest digits that read back as the same float32."""
    text = orjson.dumps(np.ascontiguousarray(block), option=orjson.OPT_SERIALIZE_NUMPY)
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("]")).tolist()
    text = text.translate(bytes.maketrans(b",", separator))
    # Each row starts three bytes after the last one's end, as in [[1,2],[3,4]].
    return [text[last + 3 : end] for last, end in itertools.pairwise([-1, *ends[:-1]])]


def coordinate_names(dim: int) -> str:
    return " ".join(f"x{n + 1}" for n in range(dim))


def parse_plain_rows(rows: list[bytes], dim: int) -> np.ndarray | None:
    """Rows of `dim` numbers with one space between them, or None if any is written otherwise."""
    text = b"\n".join(rows)
    if text.translate(None, b"0123456789+-.eE \n"):
        return None
    try:  # such rows are JSON but for the commas
        lists = orjson.loads(
            b"[[%s]]" % text.translate(bytes.maketrans(b" ", b",")).replace(b"\n", b"],[")
        )
    except ValueError:
        return None
    return as_block(lists, dim) if all(len(numbers) == dim for numbers in lists) else None


def parse_cells(rows: Sequence[tuple[str, list[str]]], dim: int, path: Path) -> np.ndarray:
    """Rows of `dim` numbers as any spreadsheet writes them, each with its place for a message."""
    block = parse_plain_rows([_plain(" ".join(cells)) for _, cells in rows], dim)
    if block is not None:
        return block
    for place, cells in rows:
        if len(cells) != dim:
            raise W2VError(f"{path}, {place}: expected {dim} numbers, not {len(cells)}")
        if (bad := next(itertools.filterfalse(_is_number, cells), None)) is not None:
            raise W2VError(f"{path}, {place}: expected a number, but found {bad[:40]!r}")
    return as_block([[float(_plain(cell)) for cell in cells] for _, cells in rows], dim)


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(_plain(cell).strip()))


def _plain(numbers: str) -> bytes:
    return plain_numbers(numbers).encode(errors="replace")


def as_block(rows: list[list[float]], dim: int) -> np.ndarray:
    pack = struct.Struct(f"{dim}d").pack  # over twice as fast as NumPy's own conversion
    flat = np.frombuffer(b"".join(itertools.starmap(pack, rows)))
    with np.errstate(over="ignore"):  # reported later, as not finite
        return flat.astype(np.float32).reshape(-1, dim)
