"""Reading files that may be compressed, and the files inside archives."""

import contextlib
import functools
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from w2vcli.errors import W2VError
from w2vcli.system.signatures import COMPRESSIONS, kind_of

STANDARD_STREAM = Path("-")
COMPRESSED_SUFFIXES = tuple(f".{kind}" for kind in COMPRESSIONS)
CHUNK_BYTES = 2**16  # small enough to stay in the cache through all the steps of reading

Member = tuple[str, IO[bytes] | None]  # of an archive; a link has a name, and no content
ZipMember = tuple[str, Callable[[], IO[bytes]]]  # its name, and what opens it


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
def opened(path: Path) -> Iterator[io.BufferedReader]:
    """A file, pipe or standard input."""
    is_input = path == STANDARD_STREAM
    with (
        archive_errors(path),
        open(sys.stdin.fileno() if is_input else path, "rb", closefd=not is_input) as file,
    ):
        yield file


@contextlib.contextmanager
def reading(path: Path) -> Iterator[io.BufferedReader]:
    """The same, decompressed."""
    with opened(path) as file:
        yield decompressed(file)


def decompressed(file: io.BufferedReader) -> io.BufferedReader:
    if (kind := kind_of(file.peek(16))) not in COMPRESSIONS:
        return file
    if kind == "gz":
        from xopen import xopen

        return stream_of(chunks_of(xopen(file, "rb", threads=0, format="gz")))
    return stream_of(_unpack_streams(file, _decompressor(kind)))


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
    while data or (data := file.read(CHUNK_BYTES)):
        if not (data := data.lstrip(b"\0")):  # padding
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (data := data or file.read(CHUNK_BYTES)):
                raise EOFError
            yield decompressor.decompress(data, 16 * CHUNK_BYTES)
            data = b""
        data = decompressor.unused_data


def chunks_of(file: IO[bytes], size: int = CHUNK_BYTES) -> Iterator[bytes]:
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


@contextlib.contextmanager
def open_zip(name: str | Path, file: IO[bytes] | Path) -> Iterator[list[ZipMember]]:
    """The files of a zip, in sorted order, as a folder's files are."""
    import zipfile

    def open_member(member: zipfile.ZipInfo) -> IO[bytes]:
        try:
            return archive.open(member)
        except RuntimeError as error:  # a password, or a method that zipfile lacks
            cause = "it needs a password" if member.flag_bits & 1 else error
            raise W2VError(f"cannot read {name}: {cause}; unpack it first") from None

    with archive_errors(name), zipfile.ZipFile(file) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.filename.split("/"))
        yield [(m.filename, functools.partial(open_member, m)) for m in members if not m.is_dir()]


def tar_members(stream: IO[bytes]) -> Iterator[Member]:
    """In the order in which they are stored, as a tar has no index."""
    import tarfile

    class CheckedHeader(tarfile.TarInfo):
        """tarfile takes a damaged header for the end of the archive, and says nothing."""

        @classmethod
        def fromtarfile(cls, archive: tarfile.TarFile) -> CheckedHeader:
            try:
                return super().fromtarfile(archive)
            except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError) as error:  # type: ignore[attr-defined]
                raise tarfile.ReadError(error) from None

    # With ignore_zeros it reads to the very end, so joined archives are whole and checksums count.
    with tarfile.open(None, "r|", stream, tarinfo=CheckedHeader, ignore_zeros=True) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it would remember them all
            if not member.isdir():
                yield member.name, archive.extractfile(member) if member.isfile() else None
