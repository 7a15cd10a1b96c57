"""Reading files that may be compressed."""

import contextlib
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from w2vcli.errors import W2VError

STANDARD_STREAM = Path("-")
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
COMPRESSED = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
)
_CHUNK_BYTES = 2**16
LARGE_CHUNK_BYTES = 2**21  # worth handing from one thread to another


def plain_suffix(name: str | Path) -> str:
    """The suffix under any compression: `.jsonl` for `a.jsonl.gz`."""
    stem, suffix = os.path.splitext(str(name).lower())
    return os.path.splitext(stem)[1] if suffix in COMPRESSED_SUFFIXES else suffix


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
        if not re.search("zlib|zip|lzma|zstd|tarfile", type(error).__module__):
            raise
        raise W2VError(f"cannot read {name}: the archive is damaged ({error})") from None


@contextlib.contextmanager
def reading(path: Path) -> Iterator[io.BufferedReader]:
    """A file, pipe or standard input, decompressed."""
    is_input = path == STANDARD_STREAM
    with (
        archive_errors(path),
        open(sys.stdin.fileno() if is_input else path, "rb", closefd=not is_input) as file,
    ):
        yield decompressed(file)


def decompressed(file: io.BufferedReader) -> io.BufferedReader:
    """The first bytes decide, as names mislead: browsers unpack a.gz and keep its name."""
    if not (magic := COMPRESSED.match(file.peek(16))):
        return file
    if magic["gz"]:
        from xopen import xopen

        return stream_of(chunks_of(xopen(file, "rb", threads=0, format="gz")))
    return stream_of(_unpack_streams(file, _decompressor(magic.lastgroup)))


def _decompressor(kind: str | None) -> Callable[[], Any]:
    import bz2
    import lzma

    if kind != "zst":
        return bz2.BZ2Decompressor if kind == "bz2" else lzma.LZMADecompressor
    from compression import zstd

    window = zstd.DecompressionParameter.window_log_max  # large dumps are made with --long
    return lambda: zstd.ZstdDecompressor(options={window: window.bounds()[1]})


def _unpack_streams(file: IO[bytes], new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """Every stream of a file. Python's own readers take a damaged later one for the file's end."""
    data = b""
    while data or (data := file.read(_CHUNK_BYTES)):
        if not (data := data.lstrip(b"\0")):  # padding
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (data := data or file.read(_CHUNK_BYTES)):
                raise EOFError
            yield decompressor.decompress(data, 16 * _CHUNK_BYTES)
            data = b""
        data = decompressor.unused_data


def chunks_of(file: IO[bytes], size: int = _CHUNK_BYTES) -> Iterator[bytes]:
    return iter(lambda: file.read(size), b"")


def stream_of(chunks: Iterable[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Chunks(chunks))


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._left = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(left))
        buffer[:size], self._left = left[:size], left[size:]
        return size


def reopening_path(file: IO[bytes]) -> str:
    """A path to an open file, for a library that wants one. It works for a nameless file too."""
    return f"/dev/fd/{file.fileno()}"
