"""The names of the files that we write, and how to tell them."""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from w2vcli.system.reading import COMPRESSED_SUFFIXES, plain_suffix

WORD_LIST_SUFFIXES = {".npy": ".words.txt", ".tsv": ".labels.tsv"}  # beside a bare matrix
# As TensorFlow's tutorials and TensorBoard name the two.
_PROJECTOR_NAMES = {"vecs.tsv": "meta.tsv"} | dict.fromkeys(
    ["vectors.tsv", "tensors.tsv"], "metadata.tsv"
)


def is_ours(path: Path) -> bool:
    """Whether this is one of our JSON files, which all begin with the key "w2vcli"."""
    if path.suffix != ".json" or not path.is_file():
        return False
    with open(path, "rb") as file:
        return b'"w2vcli"' in file.read(32)


def is_model(folder: Path) -> bool:
    return is_ours(folder / "model.json")


def model_path(path: Path) -> Path:
    """A model's vectors.npy stands for its folder."""
    return path.parent if path.name == "vectors.npy" and is_model(path.parent) else path


def file_names(arrays: Iterable[str]) -> list[str]:
    """The files of a model that has these arrays besides its vectors."""
    texts = ["model.json", "vocab.txt", "vocab.txt.json"]
    return texts + [f"{name}.npy" for name in ("vectors", *arrays)]


def model_files(folder: Path) -> list[Path]:
    """The files that are the model's, as against any that the user has put beside them."""
    arrays = ["input", "output"]  # all that is safe to assume of a damaged model
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        record = json.loads((folder / "model.json").read_bytes())
        arrays = [*record["trained"], *["norms"] * (record["format"] == 1)]
        arrays += ["resampled"] * ("resampled" in record)
    present = os.listdir(folder) if os.path.exists(folder / "model.json") else []
    return [folder / name for name in file_names(arrays) if name in present]


def word_list_path(matrix: Path, suffix: str) -> Path:
    """The file that names the rows of an .npy or .tsv matrix. It is compressed if that is."""
    compression = matrix.suffix if matrix.suffix.lower() in COMPRESSED_SUFFIXES else ""
    stem = Path(matrix.name.removesuffix(compression)).stem
    return matrix.with_name(stem + WORD_LIST_SUFFIXES[suffix] + compression)


def word_list_beside(path: Path) -> Path | None:
    """The word list of a bare matrix, if there is one."""
    if (suffix := plain_suffix(path)) not in WORD_LIST_SUFFIXES:
        return None
    alike = word_list_path(path, suffix)
    plain = word_list_path(path.with_suffix(""), suffix) if path.suffix != suffix else alike
    usual = path.with_name(_PROJECTOR_NAMES.get(path.name, alike.name))
    return next(filter(os.path.exists, (alike, plain, usual)), None)


def files_read(model: Path) -> list[Path]:
    """The files behind a MODEL argument."""
    if os.path.isdir(model := model_path(model)):
        return model_files(model)
    return [model, *filter(None, [word_list_beside(model)])]
