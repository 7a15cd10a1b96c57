"""Reading another tool's vector file, whose content says which format it has."""

import codecs
import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import row_norms, row_slices
from w2vcli.store.formats import matrix, table, word2vec
from w2vcli.store.formats.numbers import Block
from w2vcli.store.names import word_list_beside
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.system.reading import is_hidden, open_zip, reading
from w2vcli.system.signatures import refuse_binary

_FIXES = {
    "pickle": "it could run any code, so it is never opened. If gensim saved it, load it there "
    "and write its vectors with save_word2vec_format",
    "npy": "call it NAME.npy, and list its words in NAME.words.txt",
}
_SHORTEST_CUT = 48  # bytes; word2vec.c cuts a word at 50 to 100, in its various versions

log = logging.getLogger(__name__)


def read_vectors(path: Path) -> tuple[Vocabulary, np.ndarray]:
    """The header's row count is not trusted: memory grows with the rows that are really there."""
    rows = _Rows(path)
    if word_list := word_list_beside(path):
        words, vectors = matrix.read(path, word_list)
        rows.add(words, vectors)
    else:
        numbers = bytearray()  # which grows in place, unlike an array
        for words, block in _blocks(path):
            rows.add(words, block)
            numbers += np.ascontiguousarray(block, np.float32).data
        if not rows.words:
            raise W2VError(f"{path} holds no vectors")
        vectors = np.frombuffer(numbers, np.float32).reshape(len(rows.words), -1)
    if rows.cut:
        log.warning(
            "%s: words cut inside their last letter, which reads as \ufffd: %s", path, rows.cut
        )
    words, vectors = _without_repeats(rows.words, vectors)
    if repeats := len(rows.words) - len(words):
        log.warning("%s: skipped %s repeated words, and kept the first of each", path, repeats)
    return Vocabulary(b" 0\n".join([*words, b""])), vectors


class _Rows:
    """Checks a file's rows as they come, and keeps their words, in UTF-8."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.words: list[bytes] = []
        self.cut = 0  # words that had lost part of their last letter

    def add(self, words: list[bytes], block: np.ndarray) -> None:
        is_finite, listed = np.isfinite(row_norms(block)), b" ".join(words)
        is_utf8 = listed.decode(errors="replace").encode() == listed
        if is_finite.all() and all(words) and is_utf8 and b"\n" not in listed:
            self.words += words
            return
        for word, finite in zip(words, is_finite, strict=True):
            self.words.append(self._checked(word, finite).encode())

    def _checked(self, word: bytes, is_finite: bool) -> str:
        place = f"{self._path}, row {len(self.words) + 1:,}"
        try:
            text = word.decode()
        except UnicodeDecodeError as error:
            if not _is_cut(error):
                raise W2VError(
                    f"{place}: the word {word[:40]!r} is not UTF-8: convert the words to UTF-8"
                ) from None
            text = word.decode(errors="replace")
            self.cut += 1
        if not text or "\n" in text:
            raise W2VError(f"{place}: the word is missing, or spans lines")
        if not is_finite:
            raise W2VError(f"{place}: {text!r} has a value that is not finite")
        return text


def _without_repeats(words: list[bytes], vectors: np.ndarray) -> Block:
    """The first row of each word. They move up within `vectors`, which may be large."""
    if len(set(words)) == len(words):
        return words, vectors
    first_rows: dict[bytes, int] = {}
    for row, word in enumerate(words):
        first_rows.setdefault(word, row)
    kept = np.array(list(first_rows.values()))
    for rows in row_slices(moved := vectors[: len(kept)]):
        moved[rows] = vectors[kept[rows]]
    return list(first_rows), moved


def _is_cut(error: UnicodeDecodeError) -> bool:
    """Whether a word is UTF-8 that lost its end, and not, say, `café` in Latin-1."""
    whole = error.object[: error.start]
    is_plausible = len(whole) >= _SHORTEST_CUT or not whole.isascii()
    return error.reason == "unexpected end of data" and is_plausible


def _blocks(path: Path) -> Iterator[Block]:
    with _opened(path) as file:
        start = file.read(word2vec.MAX_ROW_BYTES).removeprefix(codecs.BOM_UTF8)
        if not word2vec.HEADER.match(start):
            refuse_binary(path, start, _FIXES)
            if b"\0" in start[:4096]:
                raise W2VError(f"{path} is no file of vectors: if it is text, save it as UTF-8")
            if separator := table.separator_of(start):
                yield from table.read(word2vec.line_blocks(start, file, path), separator, path)
                return
        yield from word2vec.read(start, file, path)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """The file, or the one file in a zip."""
    if path.suffix.lower() != ".zip":
        with reading(path) as file:
            yield file
        return
    with open_zip(path, path) as members:
        files = {name: open_member for name, open_member in members if not is_hidden(name)}
        if len(files) != 1:
            listed = ", ".join(list(files)[:5]) or "no file"
            raise W2VError(f"{path} holds {listed}: unpack the file of vectors that you want")
        with files.popitem()[1]() as member:
            yield member
