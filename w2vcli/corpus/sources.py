"""Finding the files of a corpus, and opening them."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from w2vcli.errors import W2VError
from w2vcli.store.names import WORD_LIST_SUFFIXES, is_model, is_ours
from w2vcli.store.tokenization import tokenization_path
from w2vcli.system.reading import STANDARD_STREAM, archive_errors, plain_suffix, reading


@dataclass(frozen=True)
class Source:
    """A file or pipe, or only a range of a plain file's bytes."""

    path: Path
    span: tuple[int, int] | None = None

    def streams(self) -> Iterator[tuple[str, IO[bytes]]]:
        """The name and content of each text in it: one, unless it is a zip."""
        if self.span:
            with archive_errors(self.path), open(self.path, "rb") as file:
                place = f"the part from byte {self.span[0]:,} of " if self.span[0] else ""
                yield f"{place}{self.path}", io.BufferedReader(_Range(file, *self.span))
        elif self.path.suffix.lower() == ".zip":
            with archive_errors(self.path), zipfile.ZipFile(self.path) as archive:
                for member in sorted(archive.infolist(), key=lambda m: m.filename.split("/")):
                    if not (member.is_dir() or re.search(r"(^|/)\.[^./]", member.filename)):
                        yield f"{self.path}/{member.filename}", self._open(archive, member)
        else:
            with reading(self.path) as stream:
                yield self.name, stream

    def is_plain(self) -> bool:
        """Whether its bytes are its text, so that it has a known size and can be cut anywhere."""
        if self.path == STANDARD_STREAM or not self.path.is_file():
            return False
        with archive_errors(self.path), open(self.path, "rb") as file:
            return not _ARCHIVE.match(file.read(8))

    @property
    def name(self) -> str:
        return "standard input" if self.path == STANDARD_STREAM else str(self.path)

    def _open(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
        try:
            return archive.open(member.filename)
        except RuntimeError as error:  # a password, or a method that zipfile lacks
            raise W2VError(f"cannot read {self.path}: {error}; unpack it first") from None


class _Range(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, stop: int) -> None:
        self._file, self._stop = file, stop
        file.seek(start)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._file.read(min(len(buffer), self._stop - self._file.tell()))
        buffer[: len(data)] = data
        return len(data)


def find_sources(corpus: Iterable[Path], ignored: Iterable[Path | None] = ()) -> list[Source]:
    """The files named, and the visible files in the folders named, less what we wrote there."""
    skipped = {path.resolve() for path in ignored if path}
    found: list[Path] = []
    for path in corpus:
        if path != STANDARD_STREAM and not path.exists():
            raise W2VError(f"the corpus {path} does not exist")
        with archive_errors(path):
            inside = list(_walk(path.resolve(), path, skipped)) if path.is_dir() else [path]
        if not inside:
            raise W2VError(f"the folder {path} holds no text files")
        found += inside
    return [Source(path) for path in found]


def _walk(real: Path, folder: Path, skipped: set[Path]) -> Iterator[Path]:
    skipped.add(real)  # a link back to this folder must not loop
    with os.scandir(folder) as listing:
        entries = {entry.name: entry for entry in listing if not entry.name.startswith(".")}
    for name, entry in sorted(entries.items()):
        path = folder / name
        target = path.resolve() if entry.is_symlink() else real / name
        if target in skipped:
            continue
        if entry.is_dir():
            if not is_model(path):
                yield from _walk(target, path, skipped)
        elif not path.exists() or (entry.is_file() and not _is_output(path)):
            yield path  # a broken link is reported when it is opened


_ARCHIVE = re.compile(rb"\x1f\x8b|BZh|\xfd7zXZ|\x28\xb5\x2f\xfd|PK\x03\x04")
_CHECKPOINT = re.compile(r"\.checkpoint(-[\d-]+)?$")
_VECTOR_TEXT = re.compile(rb"(\d+ \d+\n)?(\S+( -?\d[\d.]*[.e][-+\de]+){2,}\n?){2}")


def _is_output(path: Path) -> bool:
    """Whether a file is what one of our commands writes, rather than text."""
    if _CHECKPOINT.search(path.name) or is_ours(path) or is_ours(tokenization_path(path)):
        return True
    for pair in WORD_LIST_SUFFIXES.items():
        for own, other in (pair, pair[::-1]):
            if path.name.endswith(own) and path.with_name(path.name[: -len(own)] + other).exists():
                return True
    with reading(path) as file:
        head = file.read(2**15)
    if path.suffix in (".png", ".svg"):
        return b"matplotlib" in head
    is_binary = plain_suffix(path) == ".bin"
    return bool(re.match(rb"\d+ \d+\n", head) if is_binary else _VECTOR_TEXT.match(head))
