"""From the trained matrices to the one that is published."""

from collections.abc import Iterator

import numpy as np

from w2vcli.store.arrays import row_blocks, row_slices


def published(
    trained: dict[str, np.ndarray], kind: str, counts: np.ndarray
) -> Iterator[np.ndarray]:
    """The embeddings in blocks of rows: v, v', or v + v' less its mean over the vocabulary."""
    if kind != "sum":
        return row_blocks(trained[kind])
    inputs, outputs = trained["input"], trained["output"]
    mean = (inputs.mean(0, np.float64) + outputs.mean(0, np.float64)).astype(np.float32)
    return (inputs[rows] + outputs[rows] - mean for rows in row_slices(inputs))
