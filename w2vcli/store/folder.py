"""Opening and writing a model's folder. docs/files.md describes its files."""

import codecs
import json
import os
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store import damage
from w2vcli.store.arrays import write_npy
from w2vcli.store.damage import damaged
from w2vcli.store.names import model_path
from w2vcli.store.tokenization import Tokenization
from w2vcli.store.vocabulary import Selection, Vocabulary
from w2vcli.system.portable import map_array
from w2vcli.version import __version__

FORMAT = 2


@dataclass(frozen=True)
class Model:
    """Vectors, and what else is known of them. Another tool's file has only the vectors.

    What a query does not need is checked when it is first asked for.
    """

    path: Path
    vocabulary: Vocabulary
    matrix: np.ndarray
    tokenizer: str | None = None
    record: dict[str, Any] = field(default_factory=dict)  # model.json
    unchecked: dict[str, np.ndarray] = field(default_factory=dict)  # use `trained`, or `check`
    encoded_tokenization: bytes | None = None  # use `tokenization`
    resampled: np.ndarray | None = None  # after --resample, each run's own vectors

    @cached_property
    def trained(self) -> dict[str, np.ndarray]:
        """The trained parameters, by name."""
        self.check(*self.unchecked)
        return self.unchecked

    def check(self, *names: str) -> None:
        """Refuse a damaged parameter, among those of these that the model has."""
        for name in filter(self.unchecked.__contains__, names):
            damage.check_parameter(self.path, name, self.unchecked[name])

    @property
    def settings(self) -> dict[str, Any]:
        if not self.unchecked:
            return {}
        return damage.checked_settings(self.path, self.record, self.unchecked)

    @property
    def holds_items(self) -> bool:
        return bool(self.record.get("settings", {}).get("items"))

    def take(self, rows: Selection) -> Model:
        """The vectors of only these rows."""
        vocabulary, matrix = self.vocabulary.take(rows), self.matrix[rows]
        return replace(self, vocabulary=vocabulary, matrix=matrix, unchecked={}, resampled=None)

    def tokenization(self) -> Tokenization | None:
        if not self.tokenizer:
            return None
        if self.encoded_tokenization is None:
            raise damaged(self.path, "vocab.txt.json is missing")
        return Tokenization.decode(self.encoded_tokenization, self.path / "vocab.txt.json")


def open_model(path: Path) -> Model:
    """A model folder, memory-mapped, or any vector file."""
    if not os.path.lexists(path := model_path(path)):
        raise W2VError(f"{path} does not exist")
    if not path.is_dir():
        from w2vcli.store.importing import read_vectors

        return Model(path, *read_vectors(path))
    if not (description := path / "model.json").exists():
        raise W2VError(f"{path} is not a model: it has no model.json")
    while True:  # a run may replace the model while we open it
        version = description.stat().st_ino
        try:
            model = _open_folder(path)
        except W2VError:
            if description.stat().st_ino == version:
                raise
        else:
            if description.stat().st_ino == version:
                return model


def _open_folder(path: Path) -> Model:
    try:
        record = _read_record(path)
        vocabulary = _read_vocabulary(path, record)
        words, dim = record["words"], record["dim"]
        shapes = {"input": (words, dim), "output": (words, dim), "tree": (words - 1, 2)}
        matrix = _map(path, "vectors", (words, dim))
        trained = {
            name: _map(path, name, shapes.get(name, (None, dim))) for name in record["trained"]
        }
        runs = record.get("resampled")
        resampled = _map(path, "resampled", (runs, words, dim)) if runs else None
        beside = path / "vocab.txt.json"
        tokenization = beside.read_bytes() if beside.exists() else None
    except FileNotFoundError as error:
        raise damaged(path, f"{Path(error.filename).name} is missing") from None
    except OSError as error:
        raise W2VError(f"cannot read {error.filename or path}: {error.strerror}") from None
    return Model(
        path, vocabulary, matrix, record["tokenizer"], record, trained, tokenization, resampled
    )


def _read_record(path: Path) -> dict[str, Any]:
    try:
        record = json.loads((path / "model.json").read_bytes())
        is_newer = record["format"] > FORMAT
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(path, f"model.json is not as it was written ({error})") from None
    if is_newer:
        raise W2VError(
            f"{path} has format {record['format']}, and this release reads up to {FORMAT}: "
            "upgrade w2vcli"
        )
    damage.check_record(path, record)
    return record


def _read_vocabulary(path: Path, record: dict[str, Any]) -> Vocabulary:
    """What an editor or git may do to a text file is undone, as it changes no word."""
    text = (path / "vocab.txt").read_bytes()
    if record["tokenizer"]:  # another tool's first word may truly begin with this mark
        text = text.removeprefix(codecs.BOM_UTF8)
    if b"\r" in text or not text[-2:-1].isdigit() or not text.endswith(b"\n"):
        text = text.replace(b"\r\n", b"\n").rstrip() + b"\n"
    vocabulary = Vocabulary(text)
    damage.check_vocabulary(path, vocabulary, record)
    return vocabulary


def _map(path: Path, name: str, shape: tuple[int | None, ...]) -> np.ndarray:
    """An array of the model, with any number of rows if the shape's is None.

    The vectors are copied on writing, so a caller may change them, and the file stays as it is.
    """
    try:
        array = map_array(path / f"{name}.npy", "c" if name == "vectors" else "r")
    except ValueError, EOFError:
        raise damaged(path, f"{name}.npy is cut short, or is not an array") from None
    if array.shape[1:] != shape[1:] or shape[0] not in (None, len(array)):
        raise damaged(path, f"{name}.npy has the shape {array.shape}, not {shape}")
    kind = np.dtype(np.int32 if name == "tree" else np.float32)
    if array.dtype.kind != kind.kind:
        raise damaged(path, f"{name}.npy holds {array.dtype}, not {kind}")
    with np.errstate(over="ignore"):  # shows later, as a value that is not finite
        return np.asarray(array, kind)


def write_model(
    folder: Path,
    vocabulary: Vocabulary,
    tokenization: Tokenization | None,
    vectors: tuple[np.ndarray, Iterable[np.ndarray]],
    record: dict[str, Any],
    trained: dict[str, np.ndarray],
    resampled: np.ndarray | None = None,
) -> None:
    """Fill an empty folder. `vectors` is an array of the embeddings' shape, and their blocks."""
    from w2vcli.system.writing import synced  # late, as a query writes nothing

    like, blocks = vectors
    head = {
        "w2vcli": "model",
        "format": FORMAT,
        "release": __version__,
        "words": len(like),
        "dim": like.shape[1],
        "tokenizer": tokenization and tokenization.tokenizer,
        "vocabulary_crc32": zlib.crc32(vocabulary.text),
        "trained": list(trained),
    }
    if resampled is not None:
        head["resampled"], trained = len(resampled), trained | {"resampled": resampled}
    texts = {
        "vocab.txt": vocabulary.text,
        "model.json": json.dumps(head | record, indent=1).encode(),
    }
    if tokenization:
        texts["vocab.txt.json"] = tokenization.encode()
    for name, text in texts.items():
        with synced(folder / name) as file:
            file.write(text)
    for name, array in trained.items():
        with synced(folder / f"{name}.npy") as file:
            write_npy(file, array)
    with synced(folder / "vectors.npy") as file:
        write_npy(file, like, blocks)
