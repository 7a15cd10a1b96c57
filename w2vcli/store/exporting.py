"""Writing vectors for other tools. Every value reads back as exactly the same float32."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.arrays import checked_norms, reciprocals, row_blocks
from w2vcli.store.destination import Destination, check_outputs
from w2vcli.store.folder import Model, write_model
from w2vcli.store.formats import matrix, table, word2vec
from w2vcli.store.names import files_read, word_list_path
from w2vcli.system.reading import plain_suffix
from w2vcli.system.threads import one_ahead
from w2vcli.system.writing import is_replaceable, writing

_ALL_QUOTED = r'\A(".+"(\n|\Z))++\Z'  # a list of such words is read without its quotation marks
# The words that each format cannot hold, or that would read back as something else.
_UNFIT_WORD = {
    "text": r"[ \t\r\x0b\x0c]",
    "binary": r" ",
    "glove": r"\A\ufeff|^[ \t\r]|[\t\r\x0b\x0c]| $|\0"
    r"| ([-+.\d]*\d[-+.\deE]*|(?i:[-+]?(nan|inf|infinity)))( |$)",  # a part that is a number
    "csv": r"[\r\0]|^ | $",
    "npy": r"[\r\0\ufeff]|^[ \t]| $|" + _ALL_QUOTED,
    "projector": r"[\t\r\0\ufeff]|^ | $|" + _ALL_QUOTED,
    "model": r"(?!)",
}
FORMATS = list(_UNFIT_WORD)
_FORMAT_OF_SUFFIX = {".bin": "binary", ".csv": "csv", ".npy": "npy", ".tsv": "projector"}
# Such a name promises a format that we do not write. Any other name gets word2vec's text.
_FOREIGN_SUFFIX = re.compile(
    r"\.(json|jsonl|ndjson|ya?ml|xml|html?|parquet|pq|arrow|feather|orc|avro|xlsx?|ods|db|sqlite3?"
    r"|duckdb|npz|h5|hdf5|mat|rds|rdata|pkl|pickle|joblib|kv|pt|pth|safetensors|onnx|ftz|fifu"
    r"|magnitude|faiss|zip|tar|tgz|7z|rar|lz4|br|png|svg|pdf)"
)


def normalized(model: Model) -> Model:
    scales = reciprocals(checked_norms(model.matrix, model.vocabulary.word))
    return replace(model, matrix=model.matrix * scales[:, None])


def export(
    model: Model, output: Path, file_format: str | None, also_read: Iterable[Path] = ()
) -> list[Path]:
    """Write the vectors, and say where. `also_read` are inputs besides the model."""
    file_format = choose_format(output, file_format)
    checked_norms(model.matrix, model.vocabulary.word)
    _check_words(words := model.vocabulary.words, file_format)
    inputs = [file for path in (model.path, *also_read) for file in files_read(path)]
    if file_format == "model":
        _export_folder(model, output, inputs)
        return [output]
    if file_format in ("npy", "projector"):
        if not is_replaceable(output):
            raise SettingsError(f"the {file_format} format is two files: give -o a file name")
        suffix = ".npy" if file_format == "npy" else ".tsv"
        check_outputs([output, word_list := word_list_path(output, suffix)], inputs)
        with matrix.writing_pair(output, suffix, words) as file:
            matrix.write(file, suffix, row_blocks(model.matrix), model.matrix.shape)
        return [output, word_list]
    check_outputs([output], inputs)
    if file_format == "csv":
        pieces = table.encoded(words, model.matrix)
    else:
        pieces = word2vec.encoded(words, model.matrix, file_format)
    with writing(output) as file:
        file.writelines(one_ahead(pieces))  # one core formats, and another compresses and writes
    matrix.drop_word_list(output)
    return [output]


def export_growing(
    output: Path, blocks: Iterable[np.ndarray], dim: int, keys: list[str] | None, read: list[Path]
) -> None:
    """A matrix of yet unknown length. Its `keys`, if it has any, grow as the blocks come."""
    suffix = plain_suffix(output)
    outputs = [output] if keys is None else [output, word_list_path(output, suffix)]
    check_outputs(outputs, [file for path in read for file in files_read(path)])
    with matrix.writing_pair(output, suffix, [] if keys is None else keys) as file:
        matrix.write(file, suffix, blocks, (0, dim))
        _check_words(keys or [], _FORMAT_OF_SUFFIX[suffix], "-o NAME.parquet")


def choose_format(output: Path, file_format: str | None) -> str:
    """The format that was asked for, or else the one that the output's name promises."""
    if file_format and file_format not in FORMATS:
        raise SettingsError(f"the format must be one of {', '.join(FORMATS)}, not {file_format!r}")
    if not file_format and _FOREIGN_SUFFIX.fullmatch(suffix := plain_suffix(output)):
        raise SettingsError(
            f"w2vcli does not write {suffix} files: end the name in .txt, .bin, .csv, .npy or .tsv"
        )
    return file_format or _FORMAT_OF_SUFFIX.get(plain_suffix(output), "text")


def _check_words(words: list[str], file_format: str, other: str = "--format model") -> None:
    unfit = re.compile(_UNFIT_WORD[file_format], re.MULTILINE).search(listed := "\n".join(words))
    if unfit or listed.count("\n") >= len(words) > 0:
        row = listed.count("\n", 0, unfit.start()) if unfit else 0
        word = next((word for word in words if "\n" in word), None) or words[row]
        raise W2VError(f"the {file_format} format cannot hold the word {word!r}: try {other}")


def _export_folder(model: Model, output: Path, inputs: list[Path]) -> None:
    tokenization, blocks = model.tokenization(), (model.matrix, row_blocks(model.matrix))
    with Destination(output, inputs) as destination:
        if output / "input.npy" in files_read(output):
            raise W2VError(
                f"{output} is a trained model, and would lose its trained matrices: "
                "choose another output, or delete it first"
            )
        destination.publish(
            lambda folder: write_model(folder, model.vocabulary, tokenization, blocks, {}, {})
        )
