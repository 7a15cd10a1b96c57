"""What is learned: for each word w, an input vector v[w] and an output vector v'[w]."""

import numpy as np

Parameters = dict[str, np.ndarray]  # "input" and "output" are (words, dim); there may be more


def start(parameters: Parameters, random: np.random.Generator) -> None:
    """Input vectors start uniform in +-1/dim, so that words differ. Output vectors start at 0."""
    randomize(parameters["input"], 1 / parameters["input"].shape[1], random)
    parameters["output"][:] = 0


def randomize(matrix: np.ndarray, bound: float, random: np.random.Generator) -> None:
    for block in np.array_split(matrix, matrix.size // 2**18 + 1):  # never a second whole matrix
        block[:] = (random.random(block.shape, np.float32) * 2 - 1) * bound
