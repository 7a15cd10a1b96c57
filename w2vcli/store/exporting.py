"""Writing vectors for other tools. Every value reads back as exactly the same float32."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import orjson

from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.arrays import row_blocks, row_slices, unit_rows, write_npy
from w2vcli.store.destination import Destination
from w2vcli.store.folder import Model, write_model
from w2vcli.store.names import check_outputs, files_read, word_list_path
from w2vcli.store.publishing import published
from w2vcli.system.reading import STANDARD_STREAM, plain_suffix
from w2vcli.system.writing import writing

# The words that each format cannot hold, or that would read back as something else.
_UNFIT_WORD = {
    "text": r"[ \t\r\x0b\x0c]",
    "binary": r" ",
    "glove": r"\A\ufeff|^[ \t\r]|[\t\r\x0b\x0c]| $|\0"
    r"| ([-+.\d]*\d[-+.\deE]*|(?i:[-+]?(nan|inf|infinity)))( |$)",  # a part that is a number
    "npy": r"[\r\0\ufeff]",
    "projector": r"[\t\r\0\ufeff]",
    "model": r"(?!)",
}
FORMATS = list(_UNFIT_WORD)
_FORMAT_OF_SUFFIX = {".bin": "binary", ".npy": "npy", ".tsv": "projector"}


def select(model: Model, kind: str | None, normalize: bool, limit: int | None) -> Model:
    """The model's published vectors or another kind, of the first `limit` words."""
    matrix = model.matrix
    if kind:
        if not model.trained:
            raise W2VError(f"{model.path} holds only one set of vectors: leave out --vectors")
        if kind != "input" and "tree" in model.trained:
            raise W2VError(
                "hierarchical softmax has no output vector per word: use --vectors input"
            )
        matrix = np.concatenate(list(published(model.trained, kind, model.vocabulary.counts)))
    matrix = unit_rows(matrix[:limit]) if normalize else matrix[:limit]
    return replace(model, vocabulary=model.vocabulary.head(len(matrix)), matrix=matrix)


def export(model: Model, output: Path, file_format: str | None) -> list[Path]:
    """Write the vectors, and say where."""
    file_format = file_format or _FORMAT_OF_SUFFIX.get(plain_suffix(output), "text")
    inputs = files_read(model.path)
    listed = "\n".join(model.vocabulary.words)
    if unfit := re.search(_UNFIT_WORD[file_format], listed, re.MULTILINE):
        word = model.vocabulary.words[listed.count("\n", 0, unfit.start())]
        raise W2VError(
            f"the {file_format} format cannot hold the word {word!r}: try --format model"
        )

    if file_format == "model":
        with Destination(output, inputs) as destination:
            blocks = model.matrix, row_blocks(model.matrix)
            destination.publish(
                lambda folder: write_model(
                    folder, model.vocabulary, model.tokenization(), blocks, {}, {}
                )
            )
    elif file_format in ("npy", "projector"):
        if output == STANDARD_STREAM:
            raise SettingsError(f"the {file_format} format is two files: give -o a file name")
        words_path = word_list_path(output, ".npy" if file_format == "npy" else ".tsv")
        check_outputs([output, words_path], inputs)
        with writing(words_path) as words, writing(output) as file:
            words.write(listed.encode() + b"\n")
            words.flush()
            if file_format == "npy":
                write_npy(file, model.matrix)
            else:
                file.writelines(b"\n".join([*rows, b""]) for _, rows in _as_text(model, b"\t"))
        return [output, words_path]
    else:
        check_outputs([output], inputs)
        with writing(output) as file:
            _write_words_and_vectors(file, model, file_format)
    return [output]


def _write_words_and_vectors(file: IO[bytes], model: Model, file_format: str) -> None:
    if file_format != "glove":
        file.write(b"%d %d\n" % model.matrix.shape)
    for words, rows in _as_binary(model) if file_format == "binary" else _as_text(model, b" "):
        lines = [b"%s %s\n" % (word.encode(), row) for word, row in zip(words, rows, strict=True)]
        file.write(b"".join(lines))


def _as_text(model: Model, separator: bytes) -> Iterator[tuple[list[str], list[bytes]]]:
    for rows in row_slices(model.matrix):
        # orjson writes each float32 in the fewest digits that identify it, at compiled speed.
        block = np.ascontiguousarray(model.matrix[rows])
        text = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY).translate(
            bytes.maketrans(b",", separator)
        )
        yield model.vocabulary.words[rows], [row[2:] for row in text.split(b"]")[:-2]]


def _as_binary(model: Model) -> Iterator[tuple[list[str], list[bytes]]]:
    for rows in row_slices(model.matrix):
        yield (
            model.vocabulary.words[rows],
            [row.tobytes() for row in model.matrix[rows].astype("<f4")],
        )
