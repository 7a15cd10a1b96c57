"""What is learned: for each word w, an input vector v[w] and an output vector v'[w]."""

import numpy as np

Parameters = dict[str, np.ndarray]  # "input" and "output", each of shape (words, dim)


def start(parameters: Parameters, random: np.random.Generator) -> None:
    """Input vectors start uniform in +-1/dim, so that words differ. Output vectors start at 0."""
    inputs = parameters["input"]
    for block in np.array_split(inputs, inputs.size // 2**18 + 1):  # never a second whole matrix
        block[:] = (random.random(block.shape, np.float32) * 2 - 1) / inputs.shape[1]
    parameters["output"][:] = 0
