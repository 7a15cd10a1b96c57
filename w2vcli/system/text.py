"""From a file's bytes to its text and its lines."""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.system.reading import CHUNK_BYTES, reading

MAX_LINE_BYTES = 2**28  # where a line is one record; plain text has no limit


def as_utf8(
    chunks: Iterable[bytes],
    name: str | Path,
    encoding: str = "utf-8",
    errors: str = "strict",
    fix: str = "Save it as UTF-8",
) -> Iterator[bytes]:
    """A file's text in pieces as it arrives, with every line end as LF and no byte-order marks.

    No piece ends inside a character. They are bytes, as those are searched many times as fast: a
    TextIOWrapper would add an eighth to the time of counting a corpus.
    """
    codec, line, after_cr = codecs.getincrementaldecoder(encoding)(errors), 1, False
    is_utf8 = codecs.lookup(encoding).name == "utf-8" and errors == "strict"
    for data in itertools.chain(chunks, [b""]):
        begun = codec.getstate()[0]  # a character that the last piece ended in
        try:
            text = codec.decode(data, final=not data)
        except UnicodeError as error:
            line += getattr(error, "object", data).count(b"\n", 0, getattr(error, "start", 0))
            raise W2VError(f"{name}, line {line:,}: this is not {encoding} text. {fix}") from None
        is_same = is_utf8 and not begun and not codec.getstate()[0]
        if piece := data if is_same else text.encode(errors="replace"):
            piece, after_cr = piece.removeprefix(b"\n" * after_cr), piece.endswith(b"\r")
        if errors == "replace":
            piece = piece.replace(b"\0", "\ufffd".encode())
        if (at := (piece := normalized(piece)).find(b"\0")) >= 0:
            line += piece.count(b"\n", 0, at)
            raise W2VError(f"{name}, line {line:,}: a NUL byte is not {encoding} text. {fix}")
        line += count_lines(piece)
        yield piece


def normalized(text: bytes) -> bytes:
    """With LF for every line end, and no byte-order marks. One byte is the quickest to look for."""
    if b"\r" in text:
        codes = np.frombuffer(text + b" ", np.uint8)
        has_lone_cr = ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any()
        text = re.sub(b"\r\n?", b"\n", text) if has_lone_cr else text.replace(b"\r", b"")
    return text.replace(codecs.BOM_UTF8, b"") if b"\xef" in text else text


def count_lines(text: bytes) -> int:
    """How many LFs it holds. This is five times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def whole_lines(
    text: Iterable[bytes], name: str | Path, limit: int = MAX_LINE_BYTES
) -> Iterator[bytes]:
    """The lines that each piece of a text completes. Each has a LF, even the last."""
    held = bytearray()
    for piece in text:
        if cut := piece.rfind(b"\n") + 1:
            yield b"".join([held, memoryview(piece)[:cut]])
            held.clear()
        held += piece[cut:]
        if len(held) > limit:
            raise W2VError(f"{name} has a line of over {limit:,} bytes")
    if held:
        yield bytes(held) + b"\n"


def split_text(lines: bytes) -> list[str]:
    """Only at LF, unlike `str.splitlines`."""
    return lines.decode().split("\n")[:-1]


def read_line_blocks(path: Path) -> Iterator[list[str]]:
    """The lines of a UTF-8 file, in lists. From a pipe, each list is what has arrived so far."""
    with reading(path) as file:
        arriving = iter(lambda: file.read1(CHUNK_BYTES), b"")
        yield from map(split_text, whole_lines(as_utf8(arriving, path), path))


def read_lines(path: Path) -> Iterator[str]:
    return itertools.chain.from_iterable(read_line_blocks(path))
