"""From a file's bytes to its text and its lines."""

import codecs
import io
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.system.reading import CHUNK_BYTES, archive_errors, reading

MAX_LINE_BYTES = 2**28  # where a line is one record; plain text has no limit


def as_utf8(
    file: io.BufferedReader,
    name: str | Path,
    encoding: str = "utf-8",
    errors: str = "strict",
    fix: str = "Save it as UTF-8",
    size: int = CHUNK_BYTES,
) -> Iterator[bytes]:
    """A file's text in pieces as it arrives, with every line end as LF and no byte-order marks.

    No piece ends inside a character. They are bytes, as those are searched many times as fast.
    """
    codec = codecs.getincrementaldecoder(encoding)(errors)
    decoder, line = io.IncrementalNewlineDecoder(codec, translate=True), 1
    while True:
        with archive_errors(name):
            data = file.read1(size)
        try:
            text = decoder.decode(data, final=not data).replace("\ufeff", "")
        except UnicodeError as error:
            line += getattr(error, "object", data).count(b"\n", 0, getattr(error, "start", 0))
            raise W2VError(f"{name}, line {line:,}: this is not {encoding} text. {fix}") from None
        if errors == "replace":
            text = text.replace("\0", "\ufffd")
        piece = text.encode(errors="replace")
        if (at := piece.find(b"\0")) >= 0:
            line += piece.count(b"\n", 0, at)
            raise W2VError(f"{name}, line {line:,}: a NUL byte is not {encoding} text. {fix}")
        line += count_lines(piece)
        yield piece
        if not data:
            return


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
        yield from map(split_text, whole_lines(as_utf8(file, path), path))


def read_lines(path: Path) -> Iterator[str]:
    return itertools.chain.from_iterable(read_line_blocks(path))
