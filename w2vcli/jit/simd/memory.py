"""Between rows in memory and blocks in registers."""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from w2vcli.jit.simd.emitting import (
    INT32,
    Block,
    accumulate,
    call,
    instruction,
    lower,
    multiply_add,
    read,
    row_of,
    splat,
    write,
)


@instruction(lambda matrix, indices: types.UniTuple(types.CPointer(matrix.dtype), len(indices)))
def rows(builder: Any, kinds: Any, matrix: Any, indices: Any) -> Any:
    return [row_of(builder, matrix, index) for index in indices]


@instruction(lambda vector: types.UniTuple(types.CPointer(vector.dtype), 1))
def whole(builder: Any, kinds: Any, vector: Any) -> Any:
    """A vector, as the one row of a matrix."""
    return [vector.data]


@instruction(lambda ids, at, offsets: types.UniTuple(types.int64, len(offsets)))
def take(builder: Any, kinds: Any, ids: Any, at: Any, offsets: Any) -> Any:
    """ids[at + offset] for each offset in a tuple."""
    places = [builder.gep(ids.data, [builder.add(at, offset)]) for offset in offsets]
    return [builder.zext(builder.load(place), at.type) for place in places]


@instruction(lambda rows, d: Block(len(rows), 1))
def load(builder: Any, kinds: Any, rows: Any, d: Any) -> Any:
    return [read(builder, row, d) for row in rows]


@instruction(lambda matrix, at, d, a, b: Block(len(a), len(b)))
def load_band(builder: Any, kinds: Any, matrix: Any, at: Any, d: Any, a: Any, b: Any) -> Any:
    """A block as high as `a` and as wide as `b` are long. Entry (i, j) is from row at + j - i."""

    @functools.cache
    def diagonal(k: int) -> Any:
        row = row_of(builder, matrix, builder.add(at, at.type(k)))
        return read(builder, row, d)

    return [diagonal(j - i) for i in range(len(a)) for j in range(len(b))]


@instruction(lambda rows, d, offsets: Block(len(rows), len(offsets)))
def spread(builder: Any, kinds: Any, rows: Any, d: Any, offsets: Any) -> Any:
    """The rows' numbers in the columns d + offset, each copied to all lanes of an entry."""
    columns = [builder.add(d, offset) for offset in offsets]
    return [splat(builder, builder.load(builder.gep(row, [c]))) for row in rows for c in columns]


@instruction(lambda rows, d, block: types.void)
def store(builder: Any, kinds: Any, rows: Any, d: Any, block: Any) -> None:
    for i, row in enumerate(rows):
        write(builder, row, d, block[i % len(block)])


@instruction(lambda rows, d, block: types.void)
def add(builder: Any, kinds: Any, rows: Any, d: Any, block: Any) -> None:
    for i, row in enumerate(rows):
        accumulate(builder, row, d, block[i % len(block)])


@instruction(lambda *_: Block(1, 1))
def weigh_and_add(
    builder: Any, kinds: Any, rows: Any, d: Any, total: Any, a: Any, b: Any, x: Any
) -> Any:
    """Return total + a @ load(rows, d), and add(rows, d, b.T @ x), with one load of each row.

    A row may come again only with a and b of 0. x is also the dither for float16 rows.
    """
    (result,) = total
    for row, weight, step in zip(rows, a, b, strict=True):
        before = read(builder, row, d)
        result = multiply_add(builder, weight, before, result)
        write(builder, row, d, multiply_add(builder, step, x[0], before), dither=x[0])
    return [result]


def _prefetcher(to_write: bool) -> Any:
    @instruction(lambda rows, d: types.void)
    def prefetch(builder: Any, kinds: Any, rows: Any, d: Any) -> None:
        for row in rows:
            place = builder.bitcast(builder.gep(row, [d]), cgutils.voidptr_t)
            hints = INT32(int(to_write)), INT32(3), INT32(1)
            call(builder, "llvm.prefetch.p0", ir.VoidType(), place, *hints)

    return prefetch


# These start fetching the rows' cache line at column d. To write, a core takes it from all others.
prefetch, prefetch_to_write = _prefetcher(to_write=False), _prefetcher(to_write=True)


@intrinsic
def take_ticket(_: Any, counter: Any) -> Any:
    """Add 1 to counter[0] and return its old value, atomically: no two threads get the same."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = lower(context, builder, signature.args[0], arguments[0]).data
        return builder.atomic_rmw("add", place, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), generate
