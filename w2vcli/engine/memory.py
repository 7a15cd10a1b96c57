"""Arrays laid out for the kernels."""

import math

import numpy as np

from w2vcli.system.machine import require_memory
from w2vcli.word2vec.parameters import Parameters

TO_SHRINK_A_MODEL = "lower --dim, or shrink the vocabulary with --min-count or --max-vocab"
_CACHE_LINE = 64  # bytes
_PAGE = 4096


def aligned_zeros(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """An array that starts on a cache line, in pages of its own.

    Processors fetch the lines near those they use, so two threads' adjacent arrays would contend.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 3 * _PAGE, np.uint8)  # NumPy asks for huge pages by itself
    return raw[_PAGE + -raw.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def aligned_ones(*shape: int) -> np.ndarray:
    ones = aligned_zeros(*shape)
    ones[:] = 1
    return ones


def padded(dim: int, multiple: int = _CACHE_LINE // 4) -> int:
    return -(-dim // multiple) * multiple


def for_kernels(array: np.ndarray) -> np.ndarray:
    """Numba has no float16, so kernels take its bits."""
    return array.view(np.uint16) if array.dtype == np.float16 else array


def allocate(words: int, dim: int, width: int, spare_rows: int = 0) -> Parameters:
    """The two matrices, with rows `width` long. Padding is zero, and stays so."""
    require_memory(
        2 * 4 * (words + spare_rows) * width,
        f"a model of {words:,} words and {dim:,} dimensions",
        TO_SHRINK_A_MODEL,
    )
    return {name: aligned_zeros(words + spare_rows, width) for name in ("input", "output")}
