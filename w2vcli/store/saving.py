"""Writing the files of a model. destination.py then puts them in place, all at once."""

import json
import zlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.store.arrays import write_npy
from w2vcli.store.folder import FORMAT
from w2vcli.store.tokenization import Tokenization
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.system.writing import synced
from w2vcli.version import __version__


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
    texts = {
        "vocab.txt": vocabulary.text,
        "model.json": json.dumps(head | record, indent=1).encode(),
    }
    if tokenization:
        texts["vocab.txt.json"] = tokenization.encode()
    # The disk takes the other files while this thread works out the vectors.
    with ThreadPoolExecutor() as pool:
        others = [pool.submit(_write_text, folder / name, text) for name, text in texts.items()]
        for name, array in trained.items():
            others.append(pool.submit(_write_array, folder / f"{name}.npy", array))
        _write_array(folder / "vectors.npy", like, blocks)
    for written in others:
        written.result()


def _write_text(path: Path, text: bytes) -> None:
    with synced(path) as file:
        file.write(text)


def _write_array(path: Path, like: np.ndarray, blocks: Iterable[np.ndarray] | None = None) -> None:
    with synced(path) as file:
        write_npy(file, like, blocks)
