"""Large matrices, a block of rows at a time, so that nothing needs a second copy."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO

import numpy as np

from w2vcli.errors import W2VError

NO_LENGTH = 1e-30  # a shorter vector counts as zeros
_NUMBERS_FOR_ONE_THREAD = 2**24


def row_slices(matrix: np.ndarray, numbers: int = 2**17) -> Iterator[slice]:
    step = max(1, numbers // max(1, matrix[:1].size))
    return (slice(start, start + step) for start in range(0, len(matrix), step))


def row_blocks(matrix: np.ndarray) -> Iterator[np.ndarray]:
    return (np.ascontiguousarray(matrix[rows]) for rows in row_slices(matrix))


def joined(blocks: Iterable[np.ndarray], like: np.ndarray) -> np.ndarray:
    """The matrix that these blocks of rows make up. np.concatenate would hold it twice."""
    matrix, filled = np.empty(like.shape, like.dtype), 0
    for block in blocks:
        matrix[filled : filled + len(block)] = block
        filled += len(block)
    return matrix


def row_norms(matrix: np.ndarray) -> np.ndarray:
    """Each row's length. It is not finite if one of the row's values is not."""
    with np.errstate(over="ignore", invalid="ignore"):
        norms = np.sqrt(_row_squares(matrix), dtype=np.float32)
        # Few rows are so short or so long that their squares need float64.
        extreme = np.flatnonzero((norms < 1e-15) | (norms == np.inf))
        for start in range(0, len(extreme), 1000):
            rows = extreme[start : start + 1000]
            norms[rows] = np.linalg.norm(matrix[rows].astype(np.float64), axis=1)
    return norms


def _row_squares(matrix: np.ndarray) -> np.ndarray:
    """einsum makes no copy, and is as fast on a matrix by columns, which is how pandas has it."""
    if matrix.size <= _NUMBERS_FOR_ONE_THREAD:
        return np.einsum("ij,ij->i", matrix, matrix)
    from concurrent.futures import ThreadPoolExecutor

    parts = [matrix[rows] for rows in row_slices(matrix, _NUMBERS_FOR_ONE_THREAD)]
    with ThreadPoolExecutor(4) as pool:  # more would only wait for the memory
        return np.concatenate(list(pool.map(_row_squares, parts)))


def checked_norms(matrix: np.ndarray, word: Callable[[int], str]) -> np.ndarray:
    """Each row's length, or an error that names the word whose vector has none."""
    if not (is_finite := np.isfinite(norms := row_norms(matrix))).all():
        first = word(int(is_finite.argmin()))
        raise W2VError(f"the vectors are damaged: {first!r} has a value that is not finite")
    return norms


def reciprocals(norms: np.ndarray) -> np.ndarray:
    """1 / norm, and 0 for a zero vector, which then has cosine 0 with everything."""
    return np.divide(1, norms, out=np.zeros_like(norms), where=norms > NO_LENGTH)


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(matrix * reciprocals(row_norms(matrix))[:, None])


def nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """Of a.T @ b, it is the R that brings a @ R nearest to b (orthogonal Procrustes)."""
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    return left @ right


def write_npy(
    file: IO[bytes], like: np.ndarray, blocks: Iterable[np.ndarray] | None = None
) -> None:
    """An array as .npy, or else the blocks of one with the same shape and type."""
    write_npy_header(file, like.dtype, like.shape)
    for block in row_blocks(like) if blocks is None else blocks:
        file.write(block.ravel().view(np.uint8).data)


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
