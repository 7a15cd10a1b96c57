"""Finding the files of a corpus. Nothing in a folder is left out without a word."""

import glob
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from w2vcli.errors import W2VError
from w2vcli.sources.files import Source, is_included
from w2vcli.store.names import WORD_LIST_SUFFIXES, is_model, is_ours, word_list_beside
from w2vcli.store.tokenization import tokenization_path
from w2vcli.system.portable import is_hidden
from w2vcli.system.reading import STANDARD_STREAM, archive_errors, chunks_of, reading

log = logging.getLogger(__name__)

_NAMED_IN_A_MESSAGE = 10
_HEAD_BYTES = 2**16  # holds two rows of 2,000 numbers
_CHECKPOINT = re.compile(r"\.checkpoint(-[\d-]+)?$")
_FLOAT = rb"-?\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]?\d+)"
_VECTOR = re.compile(rb"\S+((?: %s)++) ?\r?$" % _FLOAT, re.MULTILINE)
_BARE_MATRIX = re.compile(rb"\x93NUMPY|%s(?:\t%s)*+\n" % (_FLOAT, _FLOAT))


def find_sources(
    corpus: Sequence[Path], ignored: Iterable[Path | None] = (), include: str | None = None
) -> list[Source]:
    """The files named, and those in the folders named, less the `ignored` ones there."""
    found: list[Path] = []
    for path in [match for name in corpus for match in _matches(name)]:
        if path == STANDARD_STREAM or not path.is_dir():
            found.append(path)
            continue
        walk = _Walk({os.path.realpath(other) for other in ignored if other}, include)
        with archive_errors(path):
            inside = list(walk.files(path, os.path.realpath(path)))
        if skipped := walk.skipped:
            more = len(skipped) - _NAMED_IN_A_MESSAGE
            names = ", ".join(skipped[:_NAMED_IN_A_MESSAGE])
            log.info("skipped %s%s", names, f" and {more:,} more" if more > 0 else "")
        if walk.left_out:
            log.info("%s: left out by --include: %s files", path, f"{walk.left_out:,}")
        elif not inside:
            raise W2VError(f"the folder {path} holds no text files")
        found += inside
    if include and corpus and not found:
        raise W2VError(f"--include {include!r} matches no file. A pattern is like '*.txt'")
    return [Source(path) for path in found]


def _matches(path: Path) -> list[Path]:
    """The path, or else what its wildcards match, as Windows's shells leave those to us."""
    if path == STANDARD_STREAM or os.path.lexists(path):
        return [path]
    matches = map(Path, sorted(glob.glob(str(path).replace("[", "[[]"))))
    if not (visible := [match for match in matches if not is_hidden(match.name)]):
        raise W2VError(f"the corpus {path} does not exist")
    return visible


class _Walk:
    def __init__(self, ignored: set[str], include: str | None) -> None:
        self.skipped: list[str] = []
        self.left_out = 0
        self._ignored, self._include = ignored, include
        self._entered: set[str] = set()

    def files(self, folder: Path, real_folder: str) -> Iterator[Path]:
        self._entered.add(real_folder)
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            path = folder / entry.name
            is_link = entry.is_symlink()
            real = os.path.realpath(path) if is_link else os.path.join(real_folder, entry.name)
            if not entry.is_dir() and not is_included(str(path), self._include):
                self.left_out += 1
            elif reason := self._reason_to_skip(entry, path, real):
                self.skipped.append(f"{path} ({reason})")
            elif entry.is_dir():
                yield from self.files(path, real)
            else:
                yield path

    def _reason_to_skip(self, entry: os.DirEntry[str], path: Path, real: str) -> str | None:
        if is_hidden(entry.name, entry):
            return "hidden"
        if real in self._ignored:
            return "named by another option"
        if real in self._entered:
            return "a folder that is read already"
        if entry.is_dir():
            return "a model" if is_model(path) else None
        if entry.is_file():
            return _our_output(path)
        return "not a file" if path.exists() else None  # a broken link fails when it is opened


def _our_output(path: Path) -> str | None:
    """What a file is, if its content proves that it is one of our outputs and no text."""
    head = _head(path)
    if is_ours(path):
        return "a vocabulary's tokenizer"
    if re.match(rb"(\S+ \d+\r?\n)+\S* ?\d*\Z", head[: 2**12]) and is_ours(tokenization_path(path)):
        return "a vocabulary"
    if _CHECKPOINT.search(path.name) and b"\0" in head:
        return "a checkpoint"
    if head.startswith((b"\x89PNG", b"%PDF", b"<?xml")) and _is_plot(path):
        return "a plot"
    if _is_word2vec_file(head) or _is_half_of_a_pair(path) or re.match(rb'word(,x\d+)+\n"', head):
        return "word vectors"
    rows = [_VECTOR.fullmatch(line) for line in head.split(b"\n", 3)[:-1]]
    widths = {row[1].count(b" ") if row else 0 for row in rows}
    if len(rows) > 1 and len(widths) == 1 and min(widths) > 1:  # as in GloVe's format
        raise W2VError(
            f"{path} may be word vectors and not text: move it out of the folder, "
            "or name the corpus's files one by one"
        )
    return None


def _is_plot(path: Path) -> bool:
    with reading(path) as file:
        return any(b"matplotlib" in chunk.lower() for chunk in chunks_of(file))


def _is_word2vec_file(head: bytes) -> bool:
    """Whether its first row has the number of dimensions that its first line announces."""
    if not (header := re.match(rb"\d{1,12} (\d{1,6})\n", head)):
        return False
    dim = int(header[1])
    if first := _VECTOR.match(head, header.end()):
        return first[1].count(b" ") == dim
    numbers = head.find(b" ", header.end()) + 1
    ends_there = head[numbers + 4 * dim :].startswith(b"\n")
    return ends_there and bool(re.search(rb"[\0-\x08]|[ -~][\xb0-\xbf]", head))  # never in UTF-8


def _is_half_of_a_pair(path: Path) -> bool:
    """Whether it is a bare matrix beside its word list, or that list."""
    name = path.name
    for suffix, list_suffix in WORD_LIST_SUFFIXES.items():
        name = name.replace(list_suffix, suffix)
    if not (word_list_beside(matrix := path.with_name(name)) and matrix.is_file()):
        return False
    return bool(_BARE_MATRIX.match(_head(matrix)))


def _head(path: Path) -> bytes:
    with reading(path) as file:
        return file.read(_HEAD_BYTES)
