"""Reading files that may be compressed."""

import codecs
import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from w2vcli.errors import W2VError

STANDARD_STREAM = Path("-")
MAX_LINE_CHARACTERS = 2**28  # where a line is one record; plain text has no limit
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


def plain_suffix(name: str | Path) -> str:
    """The suffix under any compression: `.jsonl` for `a.jsonl.gz`."""
    path = Path(str(name).lower())
    return (path.with_suffix("") if path.suffix in COMPRESSED_SUFFIXES else path).suffix


@contextlib.contextmanager
def archive_errors(name: str | Path) -> Iterator[None]:
    """Report a decompressor's failure. Each library has its own exception class."""
    try:
        yield
    except EOFError:
        raise W2VError(f"{name} is truncated: fetch or compress it again") from None
    except OSError as error:
        cause = error.strerror if error.errno else f"the archive is damaged ({error})"
        raise W2VError(f"cannot read {name}: {cause}") from None
    except Exception as error:
        if not any(part in type(error).__module__ for part in ("zlib", "zip", "lzma", "zstd")):
            raise
        raise W2VError(f"cannot read {name}: the archive is damaged ({error})") from None


@contextlib.contextmanager
def reading(path: Path) -> Iterator[IO[bytes]]:
    """A file, pipe or standard input, decompressed."""
    from xopen import xopen

    with archive_errors(path), xopen(str(path), "rb", threads=0) as file:
        yield file


def decoded(
    file: IO[bytes], name: str | Path, encoding: str, fix: str, size: int = 2**16
) -> Iterator[str]:
    """A file's text in pieces, with every line end as LF and no byte-order marks."""
    codec = codecs.getincrementaldecoder(encoding)()
    line, offset, after_cr = 1, 0, False
    while True:
        with archive_errors(name):
            data = file.read(size)
        offset += len(data)
        try:
            text = codec.decode(data, final=not data)
        except UnicodeError as error:
            undecoded, at = getattr(error, "object", data), getattr(error, "start", 0)
            line += undecoded.count(b"\n", 0, at)
            binary = ", and looks like a binary file or UTF-16" if b"\0" in data else ""
            raise W2VError(
                f"{name}, line {line:,}, byte {offset - len(undecoded) + at:,}: "
                f"this is not {encoding} text{binary}; {fix}"
            ) from None
        if text:
            text, after_cr = text.removeprefix("\n" * after_cr), text.endswith("\r")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if (at := text.find("\0")) >= 0:
            line += text.count("\n", 0, at)
            raise W2VError(
                f"{name}, line {line:,}: a NUL byte, so this is a binary file or UTF-16; "
                f"if it is text, {fix}"
            )
        line += text.count("\n")
        yield text.replace("\ufeff", "")
        if not data:
            return


def split_lines(text: Iterable[str], name: str | Path) -> Iterator[str]:
    held: list[str] = []
    for piece in text:
        *ended, unended = piece.split("\n")
        for line in ended:
            yield "".join([*held, line])
            held = []
        held.append(unended)
        if sum(map(len, held)) > MAX_LINE_CHARACTERS:
            raise W2VError(f"{name} has a line of over {MAX_LINE_CHARACTERS:,} characters")
    if last := "".join(held):
        yield last


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, without their ends."""
    with reading(path) as file:
        yield from split_lines(decoded(file, path, "utf-8", "save it as UTF-8"), path)
