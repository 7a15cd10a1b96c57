"""The two matrices, laid out for the kernels."""

import math

import numpy as np

_CACHE_LINE = 64  # bytes
_PAGE = 4096


def aligned_zeros(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """An array that starts on a cache line, in pages of its own.

    Processors fetch the lines near those they use, so two threads' adjacent arrays would contend.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 3 * _PAGE, np.uint8)  # NumPy asks for huge pages by itself
    return raw[_PAGE + -raw.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def padded(dim: int, multiple: int = _CACHE_LINE // 4) -> int:
    return -(-dim // multiple) * multiple


class Weights:
    """Input and output vectors. Rows are padded with zeros, which no update ever changes."""

    def __init__(self, words: int, dim: int, spare_rows: int = 0, pad: bool = True) -> None:
        self.matrices = aligned_zeros(2, words + spare_rows, padded(dim) if pad else dim)
        self.input, self.output = self.matrices[:, :words, :dim]
        self.tree: np.ndarray | None = None  # if there is one, the output rows are its inner nodes

    def arrays(self) -> dict[str, np.ndarray]:
        tree = {} if self.tree is None else {"tree": self.tree}
        return {"input": self.input, "output": self.output} | tree

    def randomize(self, seed: int) -> None:
        """Input vectors start uniform in +-1/dim. Output vectors stay zero."""
        random, dim = np.random.default_rng(seed), self.input.shape[1]
        for block in np.array_split(self.input, self.input.size // 2**18 + 1):
            block[:] = (random.random(block.shape, np.float32) * 2 - 1) / dim
