"""The model folder: its files, and how they are written and opened. docs/vectors.md lists them."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.arrays import row_norms, write_npy
from w2vcli.store.names import MODEL_FILES, is_model
from w2vcli.store.tokenization import Tokenization
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.system.writing import synced

FORMAT = 1


@dataclass(frozen=True)
class Model:
    """Vectors, and what else is known of them. Another tool's file has only the vectors."""

    path: Path
    vocabulary: Vocabulary
    matrix: np.ndarray
    tokenizer: str | None = None
    norms: np.ndarray | None = None
    record: dict[str, Any] = field(default_factory=dict)  # model.json
    trained: dict[str, np.ndarray] = field(default_factory=dict)  # the parameters, by name

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.record.get("settings", {}))

    def tokenization(self) -> Tokenization | None:
        return Tokenization.beside(self.path / "vocab.txt") if self.record else None


def write_model(
    folder: Path,
    vocabulary: Vocabulary,
    tokenization: Tokenization | None,
    vectors: tuple[np.ndarray, Iterable[np.ndarray]],
    record: dict[str, Any],
    trained: dict[str, np.ndarray],
) -> None:
    """Fill an empty folder. `vectors` is an array of the embeddings' shape, and their blocks."""
    like, blocks = vectors
    norms = []

    def measured() -> Iterator[np.ndarray]:
        for block in blocks:
            norms.append(row_norms(block))
            yield block

    with synced(folder / "vectors.npy") as file:
        write_npy(file, like, measured())
    for name, array in {"norms": np.concatenate(norms), **trained}.items():
        with synced(folder / f"{name}.npy") as file:
            write_npy(file, array)
    head = {"w2vcli": "model", "format": FORMAT, "words": len(like), "dim": like.shape[1]}
    head |= {"tokenizer": tokenization and tokenization.tokenizer, "trained": list(trained)}
    texts = {
        "vocab.txt": vocabulary.text,
        "model.json": json.dumps(head | record, indent=1).encode(),
    }
    for name, text in (
        texts | ({"vocab.txt.json": tokenization.encode()} if tokenization else {})
    ).items():
        with synced(folder / name) as file:
            file.write(text)


def model_files(folder: Path) -> list[Path]:
    """The files that are the model's, as against any that the user has put beside them."""
    names = set(MODEL_FILES)
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # damaged: assume them all
        trained = json.loads((folder / "model.json").read_bytes())["trained"]
        names -= {f"{name}.npy" for name in ("input", "output", "tree") if name not in trained}
    return [folder / name for name in names if (folder / name).exists()]


def open_model(path: Path) -> Model:
    """A model folder, memory-mapped, or any vector file."""
    if path.name == "vectors.npy" and is_model(path.parent):
        path = path.parent
    if not path.is_dir():
        if not path.exists():
            raise W2VError(f"{path} does not exist")
        from w2vcli.store.importing import read_vectors

        return Model(path, *read_vectors(path))
    if not (description := path / "model.json").exists():
        raise W2VError(f"{path} is not a model: it has no model.json")
    while True:  # a run may replace the model while we open it
        version = description.stat().st_ino
        try:
            model = _open_folder(path)
        except (OSError, ValueError, KeyError, TypeError, EOFError) as error:
            if description.stat().st_ino == version:
                raise W2VError(f"the model {path} is damaged: {_describe(error)}") from None
        else:
            if description.stat().st_ino == version:
                return model


def _describe(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{Path(error.filename or '').name}: {error.strerror}"
    if isinstance(error, json.JSONDecodeError | UnicodeError | KeyError | TypeError):
        return f"model.json is not as it was written ({error})"
    return str(error)


def _open_folder(path: Path) -> Model:
    record = json.loads((path / "model.json").read_bytes())
    if record["format"] > FORMAT:
        raise W2VError(
            f"{path} has format {record['format']}, and this release reads up to {FORMAT}: "
            "upgrade w2vcli"
        )
    words, dim = record["words"], record["dim"]

    def array(name: str, *shape: int) -> np.ndarray:
        try:
            mapped = np.load(path / f"{name}.npy", mmap_mode="r")
        except (ValueError, EOFError):
            raise ValueError(f"{name}.npy is cut short, or is not an array") from None
        if mapped.shape != shape:
            raise ValueError(f"{name}.npy has the shape {mapped.shape}, not {shape}")
        return np.asarray(mapped)

    vocabulary = Vocabulary((path / "vocab.txt").read_bytes())
    if len(vocabulary) != words:
        raise ValueError(f"vocab.txt has {len(vocabulary):,} lines, not {words:,}")
    shapes = {"input": (words, dim), "output": (words, dim), "tree": (words - 1, 2)}
    trained = {name: array(name, *shapes[name]) for name in record["trained"]}
    matrix, norms = array("vectors", words, dim), array("norms", words)
    return Model(path, vocabulary, matrix, record["tokenizer"], norms, record, trained)
