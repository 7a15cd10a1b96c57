"""Opening a file or pipe, and the files inside it if it is an archive."""

import contextlib
import io
import itertools
import os
import re
import sys
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from w2vcli.config import ReadingSettings
from w2vcli.errors import W2VError
from w2vcli.sources import archives, foreign
from w2vcli.sources.state import Piece, Reading
from w2vcli.system.reading import (
    COMPRESSED,
    COMPRESSED_SUFFIXES,
    LARGE_CHUNK_BYTES,
    STANDARD_STREAM,
    archive_errors,
    chunks_of,
    decompressed,
    stream_of,
)
from w2vcli.system.scratch import scratch_file
from w2vcli.system.text import as_utf8
from w2vcli.system.threads import one_ahead

READ_BYTES = 2**16  # small enough to stay in the cache through all the steps of reading
HEAD_BYTES = 2**16
MAX_NESTED_ARCHIVES = 4
UNPACKED_CHUNKS = 16  # of 2 MB: how much of a later file may wait in memory
_MAX_UNPACKERS = 8


@dataclass(frozen=True)
class Document:
    """One open file, pipe or member of an archive, decompressed."""

    name: str
    head: bytes  # how the file begins, which tells what it is
    stream: io.BufferedReader
    settings: ReadingSettings
    path: Path | None = None  # if these very bytes are a file

    @cached_property
    def opening(self) -> str:
        """The head as text."""
        text = self.head.decode(self.settings.encoding, "replace").replace("\ufeff", "")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def text(self) -> Iterator[bytes]:
        """The text in pieces of UTF-8, with every line end as LF."""
        encoding, errors = self.settings.encoding, self.settings.encoding_errors
        fix, nul_fix = foreign.encoding_advice(self.head)
        return as_utf8(self.stream, self.name, encoding, fix, READ_BYTES, errors, nul_fix)

    def as_file(self, scratch_folder: Path | None) -> contextlib.AbstractContextManager[IO[bytes]]:
        """For the formats that are read from their end, which a stream cannot do."""
        if self.path:
            return open(self.path, "rb")
        return scratch_file(scratch_folder, chunks_of(self.stream))


@dataclass(frozen=True)
class Source:
    """A file or pipe. A subclass may stand for a part of one."""

    path: Path

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_STREAM else str(self.path)

    @property
    def size(self) -> int | None:
        """In bytes. A pipe has none."""
        if self.path == STANDARD_STREAM or not os.path.isfile(self.path):
            return None
        return self.path.stat().st_size

    @property
    def looks_compressed(self) -> bool:
        """Never a pipe, as Ctrl-C could not stop another thread that waits for one."""
        return self.name.endswith(COMPRESSED_SUFFIXES) and self.size is not None

    def documents(self, reading: Reading) -> Generator[Document]:
        is_input = self.path == STANDARD_STREAM
        with (
            archive_errors(self.name),
            open(sys.stdin.fileno() if is_input else self.path, "rb", closefd=not is_input) as file,
        ):
            path = self.path if file.seekable() and not is_input else None
            yield from _unpacked(self.name, with_progress(file, reading), path, reading)

    def wanted(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        """What to keep of the text that its documents gave."""
        return pieces


def all_documents(sources: list[Source], reading: Reading) -> Iterator[tuple[Source, Document]]:
    """The documents of each source in turn. Meanwhile, other cores decompress the next files."""
    workers = min(reading.settings.threads, _MAX_UNPACKERS)
    is_packed = [source.looks_compressed for source in sources]
    waiting = itertools.compress(sources, is_packed)
    begun: deque[Future[Iterator[bytes]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for source, packed in zip(sources, is_packed, strict=True):
            if packed:
                for later in itertools.islice(waiting, workers + 1 - len(begun)):
                    head_start = 0 if later is source else UNPACKED_CHUNKS
                    begun.append(pool.submit(_begin, _content(later, reading), head_start))
                stream = stream_of(begun.popleft().result())
                documents = _unpacked(source.name, stream, None, reading, depth=1)
            else:
                documents = source.documents(reading)
            yield from ((source, document) for document in documents)


def _begin(chunks: Iterator[bytes], head_start: int) -> Iterator[bytes]:
    """The same chunks. Some are made now, and each of the rest while the one before it is used."""
    return itertools.chain(list(itertools.islice(chunks, head_start)), one_ahead(chunks))


def _content(source: Source, reading: Reading) -> Iterator[bytes]:
    with archive_errors(source.name), open(source.path, "rb") as file:
        yield from chunks_of(decompressed(with_progress(file, reading)), LARGE_CHUNK_BYTES)


def with_progress(file: IO[bytes], reading: Reading, size: int = sys.maxsize) -> io.BufferedReader:
    """The next `size` bytes of the file. Reading them advances the progress bar."""

    def chunks(left: int) -> Iterator[bytes]:
        while chunk := file.read(min(left, READ_BYTES)):
            left -= len(chunk)
            reading.progress.advance(len(chunk))
            yield chunk

    return stream_of(chunks(size))


def _unpacked(
    name: str, stream: io.BufferedReader, path: Path | None, reading: Reading, depth: int = 0
) -> Iterator[Document]:
    if depth > MAX_NESTED_ARCHIVES:
        raise W2VError(f"{name} is packed over {MAX_NESTED_ARCHIVES} times: unpack it first")
    with archive_errors(name):
        head = stream.read(HEAD_BYTES)
        stream = stream_of(itertools.chain([head], chunks_of(stream)))
        document = Document(name, head, stream, reading.settings, path)
        if COMPRESSED.match(head):
            yield from _unpacked(name, decompressed(stream), None, reading, depth + 1)
        elif archives.is_zip(head):
            with document.as_file(reading.scratch_folder) as file:
                yield from _members(name, archives.zip_members(name, file), reading, depth)
        elif archives.is_tar(head):
            yield from _members(name, archives.tar_members(stream), reading, depth)
        else:
            yield document


def _members(
    archive: str, members: Iterator[archives.Member], reading: Reading, depth: int
) -> Iterator[Document]:
    for name, content in members:
        if content is None or re.search(r"(^|/)\.[^./]", name):
            reading.note("skipped, as hidden or a link", f"{archive}/{name}")
        else:
            stream = stream_of(chunks_of(content))
            yield from _unpacked(f"{archive}/{name}", stream, None, reading, depth + 1)
