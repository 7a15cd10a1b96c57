"""Reading another tool's vector file, whose content says which format it has."""

import codecs
import contextlib
import logging
import re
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
from w2vcli.system.portable import is_hidden
from w2vcli.system.reading import open_zip, reading
from w2vcli.system.signatures import refuse_binary

_FIXES = {
    "pickle": "it could run any code, so it is never opened. If gensim saved it, load it there "
    "and write its vectors with save_word2vec_format",
    "npy": "call it NAME.npy, and list its words in NAME.words.txt",
}
_MOST_MENDED = 0.01  # of the words. With more, the file has another encoding

log = logging.getLogger(__name__)


def read_vectors(path: Path) -> tuple[Vocabulary, np.ndarray]:
    """The header's row count is not trusted: memory grows with the rows that are really there."""
    if word_list := word_list_beside(path):
        words, vectors = matrix.read(path, word_list)
    else:
        words, numbers = [], bytearray()  # a bytearray grows in place
        for some, block in _blocks(path):
            words += some
            numbers += np.ascontiguousarray(block, np.float32).data
        if not any(words):
            raise W2VError(f"{path} holds no vectors")
        vectors = np.frombuffer(numbers, np.float32).reshape(len(words), -1)
    words = _as_utf8(words, path)
    if not (is_finite := np.isfinite(row_norms(vectors))).all():
        row = int(is_finite.argmin())
        raise W2VError(
            f"{path}, row {row + 1:,}: {words[row].decode()!r} has a value that is not finite"
        )
    if len(set(words) - {b""}) < len(words):
        rows = len(words)
        words, vectors = _first_rows(words, vectors)
        log.warning("%s: skipped the rows of empty or repeated words: %s", path, rows - len(words))
    return Vocabulary(b" 0\n".join([*words, b""])), vectors


def _as_utf8(words: list[bytes], path: Path) -> list[bytes]:
    """Published files have a few spoilt words, as word2vec.c cuts long ones inside a letter."""
    listed = b"\n".join(words)
    if listed.count(b"\n") >= len(words):
        row = next(row for row, word in enumerate(words, 1) if b"\n" in word)
        raise W2VError(f"{path}, row {row:,}: the word spans lines")
    if (mended := listed.decode(errors="replace").encode()) == listed:
        return words
    new_words = mended.split(b"\n")
    spoilt = [old for old, new in zip(words, new_words, strict=True) if old != new]
    if len(spoilt) > max(1, _MOST_MENDED * len(words)):
        raise W2VError(f"{path} has words such as {spoilt[0][:40]!r}: convert them to UTF-8")
    log.warning("%s: words in which \ufffd stands for what is not UTF-8: %s", path, len(spoilt))
    return new_words


def _first_rows(words: list[bytes], vectors: np.ndarray) -> Block:
    """The first row of each word that is not empty. They move up within `vectors`."""
    first_rows: dict[bytes, int] = {}
    for row, word in enumerate(words):
        first_rows.setdefault(word, row)
    first_rows.pop(b"", None)
    kept = np.array(list(first_rows.values()))
    for rows in row_slices(moved := vectors[: len(kept)]):
        moved[rows] = vectors[kept[rows]]
    return list(first_rows), moved


def _blocks(path: Path) -> Iterator[Block]:
    with _opened(path) as file:
        start = file.read(word2vec.MAX_ROW_BYTES).removeprefix(codecs.BOM_UTF8)
        if not word2vec.HEADER.match(start):
            refuse_binary(path, start, _FIXES)
            if b"\0" in start[:4096]:
                raise W2VError(f"{path} is no file of vectors: if it is text, save it as UTF-8")
            if re.match(rb'\s*(\{\s*"[^"]*"\s*:|\[\s*[\[{])', start):
                raise W2VError(
                    f"{path} is JSON: load it in Python, and convert it with "
                    'w2vcli.Vectors(words, matrix).save("vectors.bin")'
                )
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
        if "model.bin" in files:  # the NLPL repository's layout, which has them as text too
            files = {"model.bin": files["model.bin"]}
        if len(files) != 1:
            listed = ", ".join(list(files)[:5]) or "no file"
            raise W2VError(f"{path} holds {listed}: unpack the file of vectors that you want")
        with files.popitem()[1]() as member:
            yield member
