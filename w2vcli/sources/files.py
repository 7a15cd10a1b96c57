"""Opening a file or pipe, and the files inside it if it is an archive."""

import contextlib
import itertools
import logging
import os
import sys
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from w2vcli.config import ReadingSettings
from w2vcli.errors import W2VError
from w2vcli.progress import Progress
from w2vcli.system.portable import is_hidden
from w2vcli.system.reading import (
    COMPRESSED_SUFFIXES,
    STANDARD_STREAM,
    Member,
    archive_errors,
    chunks_of,
    decompressed,
    open_zip,
    opened,
    plain_suffix,
    stream_of,
    tar_members,
)
from w2vcli.system.signatures import COMPRESSIONS, kind_of
from w2vcli.system.text import as_utf8
from w2vcli.system.threads import one_ahead
from w2vcli.system.writing import scratch_file
from w2vcli.tables.database import Database
from w2vcli.tables.workbooks import sheets

log = logging.getLogger(__name__)

READ_BYTES = 2**16
HEAD_BYTES = 2**16
MAX_NESTED_ARCHIVES = 4
LARGE_CHUNK_BYTES = 2**21  # worth handing from one thread to another
UNPACKED_CHUNKS = 16  # how many of those, of a later file, may wait in memory
_MAX_UNPACKERS = 8
_MOST_REPLACED = 0.002  # of a file; in cp1252, German or Spanish would have several times as many
_ENCODINGS = (
    "If it is text, name its encoding, as in --encoding cp1252 (Western), cp1251 (Cyrillic), "
    "gb18030 or big5 (Chinese), cp932 (Japanese), cp949 (Korean) or utf-16"
)
_ZIPPED_DOCUMENTS = {  # a member that gives each away
    "META-INF/container.xml": "an EPUB book: convert it to text, as with `pandoc -t plain`",
    "META-INF/manifest.xml": "an OpenDocument file: save it as text or as CSV",
    "[Content_Types].xml": "an Office document: save it as text",
}

Value = str | list[str]  # of a record: a text, or tokens
# Some records. There is a list for each of Reading.fields.
Columns = Sequence[Sequence[Value]]


class Piece(NamedTuple):
    """UTF-8 that ends between two words, with a LF at each boundary."""

    data: bytes
    whole: bool = False  # whether it is finished tokens, which no tokenizer may change


@dataclass
class Reading:
    """One pass over a corpus."""

    settings: ReadingSettings
    progress: Progress = field(default_factory=Progress)
    scratch_folder: Path | None = None
    one_line_per_text: bool = False  # a LF ends every text, even an empty one, and nothing else
    boundaries: set[str] = field(default_factory=set)  # those that its texts were given
    saw_items: bool = False  # whether any of it was finished tokens
    must_segment: bool = False  # as the model's corpus was, whatever this text looks like
    segmented: bool = False  # whether any of it has been
    compared: Sequence[str] = ()  # the columns of --where
    keys: list[str] | None = None  # to be given each session's key, or each whole file's name
    _files: Counter[tuple[int, str]] = field(default_factory=Counter)
    _examples: dict[tuple[int, str], str] = field(default_factory=dict)

    @property
    def fields(self) -> list[str]:
        return [*self.settings.fields, *self.compared]

    @cached_property
    def database(self) -> Database:
        return Database(self.scratch_folder, self.settings.threads)

    def note(self, what: str, name: str, level: int = logging.INFO) -> None:
        """Tell the user this of a file, once for all the files of which it is true."""
        self._files[level, what] += 1
        self._examples.setdefault((level, what), name)

    def report(self) -> None:
        for (level, what), files in self._files.items():
            others = f" and {files - 1:,} more" if files > 1 else ""
            log.log(level, "%s%s: %s", self._examples[level, what], others, what)


@dataclass(frozen=True)
class Document:
    """One open file, pipe or member of an archive, decompressed."""

    name: str
    head: bytes  # how the file begins, which tells what it is
    chunks: Iterator[bytes]  # all its bytes, the head too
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
        fix = f"{_ENCODINGS}. If only a few bytes are bad, pass --encoding-errors replace"
        text = as_utf8(self.chunks, self.name, encoding, errors, fix)
        return self._counting_replacements(text) if errors == "replace" else text

    def _counting_replacements(self, text: Iterator[bytes]) -> Iterator[bytes]:
        replaced = size = 0
        for piece in text:
            replaced, size = replaced + piece.count("\ufffd".encode()), size + len(piece)
            yield piece
        if replaced > 10 + _MOST_REPLACED * size:
            raise W2VError(
                f"{self.name} is not {self.settings.encoding} text, as {replaced:,} of its "
                f"characters would be replaced. {_ENCODINGS}"
            )
        if replaced:
            log.warning("%s: replaced %s bad characters", self.name, f"{replaced:,}")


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
        with opened(self.path) as file:
            path = self.path if file.seekable() and self.path != STANDARD_STREAM else None
            yield from _unpacked(self.name, with_progress(file, reading), path, reading)

    def wanted(self, pieces: Iterator[Piece]) -> Iterator[Piece]:
        """What to keep of the text that its documents gave."""
        return pieces


def all_documents(sources: list[Source], reading: Reading) -> Iterator[tuple[Source, Document]]:
    """The documents of each source in turn. Meanwhile, other cores decompress the next files."""
    workers = min(reading.settings.threads, _MAX_UNPACKERS)

    def begin(source: Source, head_start: int) -> Iterator[bytes]:
        chunks = _content(source, reading)
        return itertools.chain(list(itertools.islice(chunks, head_start)), one_ahead(chunks))

    packed = [source for source in sources if source.looks_compressed]
    head_starts = itertools.chain([0], itertools.repeat(UNPACKED_CHUNKS))
    with ThreadPoolExecutor(workers) as pool:
        begun = pool.map(begin, packed, head_starts, buffersize=workers)
        for source in sources:
            documents = source.documents(reading)
            if source.looks_compressed:
                chunks = chunks_of(stream_of(next(begun)))
                documents = _unpacked(source.name, chunks, None, reading, depth=1)
            yield from ((source, document) for document in documents)


def _content(source: Source, reading: Reading) -> Iterator[bytes]:
    with opened(source.path) as file:
        yield from chunks_of(
            decompressed(stream_of(with_progress(file, reading))), LARGE_CHUNK_BYTES
        )


def with_progress(file: IO[bytes], reading: Reading, size: int = sys.maxsize) -> Iterator[bytes]:
    """The next `size` bytes of the file. Reading them advances the progress bar."""
    while chunk := file.read(min(size, READ_BYTES)):
        size -= len(chunk)
        reading.progress.advance(len(chunk))
        yield chunk


def _unpacked(
    name: str, chunks: Iterator[bytes], path: Path | None, reading: Reading, depth: int = 0
) -> Generator[Document]:
    if depth > MAX_NESTED_ARCHIVES:
        raise W2VError(f"{name} is packed over {MAX_NESTED_ARCHIVES} times: unpack it first")
    with archive_errors(name):
        first = list(itertools.islice(chunks, HEAD_BYTES // READ_BYTES))
        head, chunks = b"".join(first), _with_errors(name, itertools.chain(first, chunks))
        if (kind := kind_of(head)) in COMPRESSIONS:
            chunks = chunks_of(decompressed(stream_of(chunks)))
            yield from _unpacked(name, chunks, None, reading, depth + 1)
        elif kind == "zip":
            yield from _zip_documents(name, chunks, path, reading, depth)
        elif kind == "tar":
            yield from _members(name, tar_members(stream_of(chunks)), reading, depth)
        else:
            yield Document(name, head, chunks, reading.settings, path)


def _with_errors(name: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    with archive_errors(name):
        yield from chunks


def _zip_documents(
    name: str, chunks: Iterator[bytes], path: Path | None, reading: Reading, depth: int
) -> Iterator[Document]:
    """A zip is read from its end, so one that is not a file is copied to one."""
    copy = scratch_file(reading.scratch_folder, chunks)
    with contextlib.nullcontext(path) if path else copy as file, open_zip(name, file) as members:
        if "xl/workbook.xml" in dict(members):
            found = sheets(name, file, reading.settings.fields)
            tables = ((f"{sheet}.csv", stream_of(text)) for sheet, text in found)
            for table in _members(name, tables, reading, depth):
                yield replace(table, settings=replace(table.settings, encoding="utf-8"))
            return
        for member, what in _ZIPPED_DOCUMENTS.items():
            if member in dict(members):
                raise W2VError(f"{name} is {what}")
        files = ((member, open_member()) for member, open_member in members)
        yield from _members(name, files, reading, depth)


def is_included(name: str, pattern: str | None) -> bool:
    """An archive always is, as the pattern is for the files in it."""
    return _matches(name, pattern) or plain_suffix(name) in (".zip", ".tar", ".tgz", ".xlsx")


def _matches(name: str, pattern: str | None) -> bool:
    """From the right, with or without a suffix such as .gz."""
    names = (name.removesuffix(suffix) for suffix in ("", *COMPRESSED_SUFFIXES))
    return not pattern or any(PurePath(name).full_match(PurePath("**", pattern)) for name in names)


def _members(
    archive: str, members: Iterable[Member], reading: Reading, depth: int
) -> Iterator[Document]:
    include = reading.settings.include
    for name, content in members:
        if not (is_included(f"{archive}/{name}", include) or _matches(archive, include)):
            reading.note("left out by --include", f"{archive}/{name}")
        elif content is None or is_hidden(name):
            reading.note("skipped, as hidden or a link", f"{archive}/{name}")
        else:
            yield from _unpacked(f"{archive}/{name}", chunks_of(content), None, reading, depth + 1)
