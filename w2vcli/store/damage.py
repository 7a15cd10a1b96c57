"""People edit a model's files. These checks find the edits that would make its answers wrong."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.arrays import row_norms
from w2vcli.store.vocabulary import Vocabulary

_FIELDS = {"words": int, "dim": int, "tokenizer": str | None, "trained": list}
_TRAINING_FIELDS = {"settings": dict, "corpus": dict, "epochs": list}
# Every release has recorded these, and `predict` or `--init` cannot do without them.
_NEEDED_SETTINGS = (
    *("tokenizer", "model", "loss", "window", "fixed_window", "context"),
    *("negative", "ns_exponent", "sample", "vectors"),
)


def damaged(model: Path, cause: str) -> W2VError:
    return W2VError(f"the model {model} is damaged: {cause}")


def check_record(model: Path, record: dict[str, Any]) -> None:
    """The layout of model.json. Its settings can wait until something needs them."""
    trained = record.get("trained")
    for name, kind in (_FIELDS | (_TRAINING_FIELDS if trained else {})).items():
        if name not in record or not isinstance(record[name], kind):
            raise damaged(model, f"model.json lacks its {name!r}")
    names = record["trained"]
    if not all(isinstance(name, str) and name.isidentifier() for name in names):
        raise damaged(model, "model.json's 'trained' is not a list of names")
    if names and not {"input", "output"} <= set(names):
        raise damaged(model, "model.json's 'trained' lacks 'input' or 'output'")
    for epoch in record["epochs"] if trained else ():
        numbers = [epoch.get("epoch"), epoch.get("loss")] if isinstance(epoch, dict) else [None]
        if not all(isinstance(number, int | float) for number in numbers):
            raise damaged(model, "one of model.json's 'epochs' lacks its number or its loss")


def checked_settings(
    model: Path, record: dict[str, Any], trained: dict[str, np.ndarray]
) -> dict[str, Any]:
    """The settings of a trained model, each of its proper type."""
    from w2vcli.config import OPTIONS  # late, as queries need no settings
    from w2vcli.word2vec.train import LOSSES

    settings = dict(record["settings"])
    for name in _NEEDED_SETTINGS:
        if settings.get(name) is None:
            raise damaged(model, f"model.json lacks the setting {name!r}")
    for name, option in OPTIONS.items():
        if settings.get(name) is not None and not option.is_path:
            try:
                settings[name] = option.convert(name, settings[name])
            except SettingsError as error:
                raise damaged(model, f"in model.json, {error}") from None
    if LOSSES[settings["loss"]].rows_are_words == ("tree" in trained):
        raise damaged(model, f"model.json's loss {settings['loss']} does not fit its 'trained'")
    if "positions" in trained and len(trained["positions"]) != 2 * settings["window"] + 1:
        raise damaged(model, f"model.json's window {settings['window']} does not fit positions.npy")
    return settings


def check_vocabulary(model: Path, vocabulary: Vocabulary, record: dict[str, Any]) -> None:
    """Line i must still name row i."""
    if len(vocabulary) != record["words"]:
        raise damaged(model, f"vocab.txt has {len(vocabulary):,} lines, not {record['words']:,}")
    if record["format"] > 1:
        unchanged = zlib.crc32(vocabulary.text) == record.get("vocabulary_crc32")
    else:  # with no checksum, all we know is that training sorted the words, unless given a list
        was_sorted = record["trained"] and not record["settings"].get("vocab")
        unchanged = vocabulary.counts.min() >= 0 and (not was_sorted or _is_sorted(vocabulary))
    if not unchanged:
        raise damaged(
            model,
            "vocab.txt was changed, and may no longer name the rows of vectors.npy. Restore it, "
            "or copy vectors.npy to NAME.npy and list its words in NAME.words.txt",
        )


def _is_sorted(vocabulary: Vocabulary) -> bool:
    """Whether the counts fall, and a sample of the words with equal counts is in byte order."""
    counts = vocabulary.counts
    ties = np.flatnonzero((counts[:-1] == counts[1:]) & (counts[1:] > 0))
    sample = ties[:: len(ties) // 100 + 1].tolist()
    in_order = all(vocabulary.word(row) < vocabulary.word(row + 1) for row in sample)
    return in_order and bool(np.all(counts[:-1] >= counts[1:]))


def check_parameter(model: Path, name: str, array: np.ndarray) -> None:
    if name == "tree":
        # Each word and each node but the root is a child once, and a node comes after its parent.
        words = len(array) + 1
        expected = np.delete(np.arange(-words, words - 1), words)
        descends = (array < 0) | (array > np.arange(len(array))[:, None])
        if not (descends.all() and np.array_equal(np.sort(array, axis=None), expected)):
            raise damaged(model, "tree.npy is not a tree of the words")
    elif not np.isfinite(row_norms(array)).all():
        raise damaged(model, f"{name}.npy has a value that is not finite")
