"""Rows of float32 to and from text. orjson does both at compiled speed."""

import itertools
import re

import numpy as np
import orjson

NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE)
Block = tuple[list[bytes], np.ndarray]  # some words, and their vectors


def format_rows(block: np.ndarray, separator: bytes) -> list[bytes]:
    """Each value has the fewest digits that read back as the same float32."""
    text = orjson.dumps(np.ascontiguousarray(block), option=orjson.OPT_SERIALIZE_NUMPY)
    return [row[2:] for row in text.translate(bytes.maketrans(b",", separator)).split(b"]")[:-2]]


def parse_plain_rows(rows: list[bytes], dim: int) -> np.ndarray | None:
    """Rows of `dim` numbers with one space between them, or None if any is written otherwise."""
    text = b"\n".join(rows)
    if text.translate(None, b"0123456789+-.eE \n"):
        return None
    try:  # such rows are JSON but for the commas
        lists = orjson.loads(b"[[%s]]" % text.replace(b" ", b",").replace(b"\n", b"],["))
    except ValueError:
        return None
    return as_block(lists, dim) if all(len(numbers) == dim for numbers in lists) else None


def as_block(rows: list[list[float]], dim: int) -> np.ndarray:
    flat = np.fromiter(itertools.chain.from_iterable(rows), np.float64, len(rows) * dim)
    with np.errstate(over="ignore"):  # reported later, as not finite
        return flat.astype(np.float32).reshape(-1, dim)
