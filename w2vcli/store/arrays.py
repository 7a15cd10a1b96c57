"""Large matrices, a block of rows at a time, so that nothing needs a second copy."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO

import numpy as np

from w2vcli.errors import W2VError

_NUMBERS_FOR_A_THREAD = 2**25
_READING_THREADS = 4  # enough to read as fast as memory allows


def row_slices(matrix: np.ndarray) -> Iterator[slice]:
    step = max(1, 2**17 // max(1, matrix[:1].size))
    return (slice(start, start + step) for start in range(0, len(matrix), step))


def row_blocks(matrix: np.ndarray) -> Iterator[np.ndarray]:
    return (np.ascontiguousarray(matrix[rows]) for rows in row_slices(matrix))


def row_norms(matrix: np.ndarray) -> np.ndarray:
    """Each row's length. It is not finite if one of the row's values is not."""
    if matrix.size <= _NUMBERS_FOR_A_THREAD:
        return _row_norms(matrix)
    # Every query waits for this. system/threads.py would take longer to import than it saves.
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_READING_THREADS) as pool:
        return np.concatenate(list(pool.map(_row_norms, np.array_split(matrix, _READING_THREADS))))


def _row_norms(matrix: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        norms = np.sqrt(np.vecdot(matrix, matrix), dtype=np.float32)
        # Few rows are so short or so long that their squares need float64.
        extreme = np.flatnonzero((norms < 1e-15) | (norms == np.inf))
        for rows in np.array_split(extreme, len(extreme) // 1000 + 1):
            norms[rows] = np.linalg.norm(matrix[rows].astype(np.float64), axis=1)
    return norms


def checked_norms(matrix: np.ndarray, word: Callable[[int], str]) -> np.ndarray:
    """Each row's length, or an error that names the word whose vector has none."""
    norms = row_norms(matrix)
    for row in np.flatnonzero(~np.isfinite(norms))[:1].tolist():
        raise W2VError(f"the vectors are damaged: {word(row)!r} has a value that is not finite")
    return norms


def reciprocals(norms: np.ndarray) -> np.ndarray:
    """1 / norm, and 0 for a zero vector, which then has cosine 0 with everything."""
    return np.divide(1, norms, out=np.zeros_like(norms), where=norms > 1e-30)


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(matrix * reciprocals(row_norms(matrix))[:, None])


def write_npy(
    file: IO[bytes], like: np.ndarray, blocks: Iterable[np.ndarray] | None = None
) -> None:
    """An array as .npy, or else the blocks of one with the same shape and type."""
    write_npy_header(file, like.dtype, like.shape)
    for block in row_blocks(like) if blocks is None else blocks:
        file.write(block.tobytes())


def write_npy_header(file: IO[bytes], dtype: np.dtype, shape: tuple[int, ...]) -> None:
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)


def read_npy_into(file: IO[bytes], matrix: np.ndarray) -> None:
    """Fill a matrix from what `write_npy` wrote of one like it."""
    np.lib.format.read_magic(file)
    if np.lib.format.read_array_header_1_0(file) != (matrix.shape, False, matrix.dtype):
        raise ValueError("the array has another shape or type")
    for rows in row_slices(matrix):
        block = matrix[rows]
        block[:] = np.frombuffer(file.read(block.nbytes), block.dtype).reshape(block.shape)
