"""The names of the files that we write, and how to tell them."""

from pathlib import Path

from w2vcli.errors import W2VError

MODEL_FILES = (
    *("model.json", "vocab.txt", "vocab.txt.json"),
    *("vectors.npy", "norms.npy", "input.npy", "output.npy", "tree.npy"),
)
WORD_LIST_SUFFIXES = {".npy": ".words.txt", ".tsv": ".labels.tsv"}  # beside a bare matrix


def is_ours(path: Path) -> bool:
    """Whether this is one of our JSON files, which all begin with the key "w2vcli"."""
    if path.suffix != ".json" or not path.is_file():
        return False
    with open(path, "rb") as file:
        return b'"w2vcli"' in file.read(32)


def is_model(folder: Path) -> bool:
    return is_ours(folder / "model.json")


def refuse_overwriting_model(output: Path) -> None:
    if output.name in MODEL_FILES and is_model(output.parent):
        raise W2VError(f"{output} is part of a model: choose another output")
