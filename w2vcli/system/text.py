"""From a file's bytes to its text and its lines."""

import codecs
import io
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.system.reading import archive_errors, reading

MAX_LINE_BYTES = 2**28  # where a line is one record; plain text has no limit
_PIECE_BYTES = 2**16


def as_utf8(
    file: io.BufferedReader,
    name: str | Path,
    encoding: str,
    fix: str,
    size: int = _PIECE_BYTES,
    errors: str = "strict",
    nul_fix: str | None = None,
) -> Iterator[bytes]:
    """A file's text in pieces as it arrives, with every line end as LF and no byte-order marks.

    No piece ends inside a character. They are bytes, as those are searched many times as fast.
    """
    codec = codecs.getincrementaldecoder(encoding)(errors)
    is_utf8 = codecs.lookup(encoding).name == "utf-8" and errors == "strict"
    line, offset, after_cr = 1, 0, False
    while True:
        with archive_errors(name):
            data = file.read1(size)
        offset += len(data)
        begun = codec.getstate()[0]  # a character that the last piece ended in
        try:
            text = codec.decode(data, final=not data)
        except UnicodeError as error:
            undecoded, at = getattr(error, "object", data), getattr(error, "start", 0)
            line += undecoded.count(b"\n", 0, at)
            raise W2VError(
                f"{name}, line {line:,}, byte {offset - len(undecoded) + at:,}: "
                f"this is not {encoding} text; {fix}"
            ) from None
        is_same = is_utf8 and not begun and not codec.getstate()[0]
        piece = data if is_same else text.encode(errors="replace")
        if piece:
            piece, after_cr = piece.removeprefix(b"\n" * after_cr), piece.endswith(b"\r")
        if b"\r" in piece:
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if errors == "replace":
            piece = piece.replace(b"\0", "\ufffd".encode())
        if (at := piece.find(b"\0")) >= 0:
            line += piece.count(b"\n", 0, at)
            raise W2VError(
                f"{name}, line {line:,}: a NUL byte is not {encoding} text; {nul_fix or fix}"
            )
        line += count_lines(piece)
        yield piece.replace(codecs.BOM_UTF8, b"") if b"\xef" in piece else piece
        if not data:
            return


def count_lines(text: bytes) -> int:
    """How many LFs it holds. This is five times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def whole_lines(text: Iterable[bytes], name: str | Path) -> Iterator[bytes]:
    """The lines that each piece of a text completes. Each has a LF, even the last."""
    held: list[bytes] = []
    for piece in text:
        if cut := piece.rfind(b"\n") + 1:
            yield b"".join([*held, piece[:cut]])
            held = []
        held.append(piece[cut:])
        if sum(map(len, held)) > MAX_LINE_BYTES:
            raise W2VError(f"{name} has a line of over {MAX_LINE_BYTES:,} bytes")
    if last := b"".join(held):
        yield last + b"\n"


def read_line_blocks(path: Path) -> Iterator[list[str]]:
    """The lines of a UTF-8 file, in lists. From a pipe, each list is what has arrived so far."""
    with reading(path) as file:
        for lines in whole_lines(as_utf8(file, path, "utf-8", "save it as UTF-8"), path):
            yield lines.decode().split("\n")[:-1]


def read_lines(path: Path) -> Iterator[str]:
    return itertools.chain.from_iterable(read_line_blocks(path))
