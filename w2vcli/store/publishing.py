"""From the trained matrices to the one that is published."""

from collections.abc import Iterator

import numpy as np

from w2vcli.errors import SettingsError
from w2vcli.store.arrays import row_blocks, row_slices
from w2vcli.word2vec.loss import Loss


def check_kind(kind: str, loss: type[Loss]) -> None:
    if kind != "input" and not loss.rows_are_words:
        raise SettingsError(
            "hierarchical softmax has no output vector per word: use --vectors input"
        )


def published(
    trained: dict[str, np.ndarray], kind: str, counts: np.ndarray
) -> Iterator[np.ndarray]:
    """The embeddings in blocks of rows: v, v', or v + v' less its mean over the vocabulary."""
    if kind != "sum":
        return row_blocks(trained[kind])
    inputs, outputs = trained["input"], trained["output"]
    mean = (inputs.mean(0, np.float64) + outputs.mean(0, np.float64)).astype(np.float32)
    return (inputs[rows] + outputs[rows] - mean for rows in row_slices(inputs))
