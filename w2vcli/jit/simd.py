"""Small matrices that live in SIMD registers, for Numba kernels. There is no word2vec here.

A `Block` is an r x c matrix whose every entry is a register of LANES floats. Arithmetic acts on
each lane alone, so `a @ b` is LANES matrix products at once. Shapes are known at compile time,
and LLVM lowers the result to AVX-512, AVX2 or NEON.

    rows(matrix, indices)       pointers to the rows with a tuple of n indices
    load(rows, d)               the n x 1 block of those rows' columns d to d + LANES
    store(rows, d, block)       the reverse; `add` accumulates, so a repeated row gets every update
    + - * / @ .T                as in NumPy; a number or a 1 x 1 block is broadcast

Rows in memory are float32, or float16, stored as uint16 because Numba has no float16.
"""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl, lower_builtin
from numba.extending import intrinsic, models, overload, overload_attribute, register_model

from w2vcli.jit import inline
from w2vcli.jit.emitting import (
    FUSE,
    INT32,
    REGISTER,
    Block,
    accumulate,
    call,
    hidden_from_llvm,
    instruction,
    multiply_add,
    read,
    row_of,
    shuffle,
    splat,
    write,
)
from w2vcli.jit.emitting import LANES as LANES


@instruction(lambda a, b: Block(len(a), len(b)))
def zeros(builder: Any, kinds: Any, a: Any, b: Any) -> Any:
    """A block with an entry for each pair of a row in `a` and a row in `b`."""
    return [REGISTER(None)] * (len(a) * len(b))


@instruction(lambda block: Block(block.height, 1))
def lane_sums(builder: Any, kinds: Any, block: Any) -> Any:
    """Pack each row of a block into one register: lane j is the sum of entry j's lanes."""

    def fold(a: Any, b: Any, gap: int) -> Any:
        own = [lane + LANES * bool(lane & gap) for lane in range(LANES)]
        partner = [lane ^ gap for lane in own]
        return builder.fadd(shuffle(builder, a, b, own), shuffle(builder, a, b, partner))

    def pack(row: list[Any], gap: int = 1) -> Any:
        if gap == LANES:
            return row[0]
        pairs = zip(row[::2], [*row[1::2], row[-1]], strict=False)
        return pack([fold(a, b, gap) for a, b in pairs], 2 * gap)

    width = kinds[0].width
    return [pack(block[at : at + width]) for at in range(0, len(block), width)]


@instruction(lambda column: Block(1, 1))
def column_sums(builder: Any, kinds: Any, column: Any) -> Any:
    """The sum of the entries of an n x 1 block."""
    return [functools.reduce(builder.fadd, column)]


@instruction(lambda a, b: Block(a.height, b.width))
def _matmul(builder: Any, kinds: Any, a: Any, b: Any) -> Any:
    inner, width = kinds[0].width, kinds[1].width

    def entry(i: int, j: int) -> Any:
        total = builder.fmul(a[i * inner], b[j], flags=FUSE)
        for k in range(1, inner):
            product = builder.fmul(a[i * inner + k], b[k * width + j], flags=FUSE)
            total = builder.fadd(product, total, flags=FUSE)
        return total

    return [entry(i, j) for i in range(kinds[0].height) for j in range(width)]


@instruction(lambda block: Block(block.width, block.height))
def _transpose(builder: Any, kinds: Any, block: Any) -> Any:
    width = kinds[0].width
    return [entry for j in range(width) for entry in block[j::width]]


def _entrywise(emit: Callable[..., Any]) -> Any:
    def largest(*kinds: Any) -> Block:
        blocks = [kind for kind in kinds if isinstance(kind, Block)]
        return max(blocks, key=lambda block: block.height * block.width)

    def each(builder: Any, kinds: Any, *blocks: Any) -> Any:
        size = max(map(len, blocks))
        return [emit(builder, *(block[i % len(block)] for block in blocks)) for i in range(size)]

    return instruction(largest)(each)


def _define(python_operator: Any, operation: Any) -> None:
    @overload(python_operator, jit_options={"forceinline": True})
    def _(a, b):  # type: ignore[no-untyped-def]  # Numba wants the two signatures identical
        if isinstance(a, Block) or isinstance(b, Block):
            return lambda a, b: operation(a, b)


maximum = _entrywise(lambda to, a, b: to.select(to.fcmp_ordered("<", a, b), b, a))  # a's NaN stays
absolute = _entrywise(lambda to, a: call(to, f"llvm.fabs.v{LANES}f32", REGISTER, a))
if_negative = _entrywise(lambda to, x, a, b: to.select(to.fcmp_ordered("<", x, x.type(None)), a, b))
_define(operator.add, _entrywise(lambda to, a, b: to.fadd(a, b, flags=FUSE)))
_define(operator.sub, _entrywise(lambda to, a, b: to.fsub(a, b, flags=FUSE)))
_define(operator.mul, _entrywise(lambda to, a, b: to.fmul(a, b, flags=FUSE)))
_define(operator.truediv, _entrywise(lambda to, a, b: to.fdiv(a, b)))
_define(operator.matmul, _matmul)


@overload_attribute(Block, "T", jit_options={"forceinline": True})
def _(block):  # type: ignore[no-untyped-def]
    return lambda block: _transpose(block)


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
def broadcast(builder: Any, kinds: Any, rows: Any, d: Any, offsets: Any) -> Any:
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


# Over many rows, as much of a row as fits (a strip) stays in the registers while the rows go by.
_LONGEST_STRIP = 14  # registers, of sixteen


@instruction(lambda matrix, ids, width, total: types.void)
def sum_rows(builder: Any, kinds: Any, matrix: Any, ids: Any, width: Any, total: Any) -> None:
    """total = matrix[ids, :width].sum(axis=0)"""
    for columns in _strips(builder, width):
        sums = [cgutils.alloca_once_value(builder, REGISTER(None)) for _ in columns]
        for _, row in _each_row(builder, matrix, ids):
            for so_far, d in zip(sums, columns, strict=True):
                builder.store(builder.fadd(builder.load(so_far), read(builder, row, d)), so_far)
        for so_far, d in zip(sums, columns, strict=True):
            write(builder, total[0], d, builder.load(so_far))


@instruction(lambda *_: types.void)
def add_to_rows(
    builder: Any, kinds: Any, matrix: Any, ids: Any, width: Any, change: Any, scales: Any = None
) -> None:
    """np.add.at(matrix[:, :width], ids, change), times a scale for each id if there are any."""
    for columns in _strips(builder, width):
        changes = [read(builder, change[0], d) for d in columns]
        for at, row in _each_row(builder, matrix, ids):
            scale = (
                None
                if scales is None
                else splat(builder, builder.load(builder.gep(scales.data, [at])))
            )
            for part, d in zip(changes, columns, strict=True):
                accumulate(
                    builder,
                    row,
                    d,
                    part if scale is None else builder.fmul(part, scale, flags=FUSE),
                )


def _strips(builder: Any, width: Any) -> Iterator[list[Any]]:
    """Emit a loop over a row's strips. The caller emits its body, once for each length of strip."""
    number, longest = width.type, width.type(_LONGEST_STRIP * LANES)
    with cgutils.for_range_slice(builder, number(0), width, longest) as (start, _):
        rest = builder.sub(width, start)
        strip = builder.select(builder.icmp_signed("<", rest, longest), rest, longest)
        choice = builder.switch(strip, end := builder.append_basic_block())
        for length in range(LANES, _LONGEST_STRIP * LANES + 1, LANES):
            choice.add_case(number(length), case := builder.append_basic_block())
            builder.position_at_end(case)
            yield [builder.add(start, number(d)) for d in range(0, length, LANES)]
            builder.branch(end)
        builder.position_at_end(end)


def _each_row(builder: Any, matrix: Any, ids: Any) -> Iterator[Any]:
    """Emit a loop over matrix[ids], around the body that the caller emits. There must be a row."""
    count = ids.nitems
    done, body = cgutils.alloca_once_value(builder, count.type(0)), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    at = builder.load(done)
    index = builder.zext(builder.load(builder.gep(ids.data, [at])), at.type)
    yield at, row_of(builder, matrix, index)
    builder.store(at := hidden_from_llvm(builder, builder.add(at, at.type(1))), done)
    builder.cbranch(builder.icmp_signed("<", at, count), body, end := builder.append_basic_block())
    builder.position_at_end(end)


class _Steps(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("Steps", types.int64)


@register_model(_Steps)
class _StepsModel(models.StructModel):
    def __init__(self, manager: Any, kind: _Steps) -> None:
        members = [("next", types.EphemeralPointer(types.int64))]
        super().__init__(manager, kind, [*members, ("stop", types.int64), ("step", types.int64)])


@intrinsic
def steps(_: Any, stop: Any, step: Any) -> Any:
    """range(0, stop, step) for a stop above 0, in a form that LLVM does not unroll.

    These loops are short and use nearly every register, so unrolling them halves their speed.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loop = context.make_helper(builder, signature.return_type)
        loop.next = cgutils.alloca_once_value(builder, arguments[0].type(0))
        loop.stop, loop.step = arguments
        builder.assume(builder.icmp_signed(">", loop.stop, loop.stop.type(0)))
        return loop._getvalue()

    return _Steps()(types.int64, types.int64), generate


@lower_builtin("iternext", _Steps)
@iternext_impl(RefType.UNTRACKED)
def _next_step(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    loop = context.make_helper(builder, signature.args[0], arguments[0])
    at = builder.load(loop.next)
    result.set_valid(builder.icmp_signed("<", at, loop.stop))
    result.yield_(at)
    builder.store(hidden_from_llvm(builder, builder.add(at, loop.step)), loop.next)


@intrinsic
def optimizer_barrier(_: Any, number: Any) -> Any:
    """The same integer, of which LLVM may assume nothing."""
    return number(number), lambda context, builder, kinds, given: hidden_from_llvm(builder, *given)


def in_pairs(body: Callable[..., None]) -> Callable[..., None]:
    """Step body(js, ...) into loop(start, stop, ...), which passes it two indices at a time.

    An odd index at the end goes alone, and the body is compiled for both sizes.
    """
    compiled = inline(body)

    def loop(start: int, stop: int, *arguments: Any) -> None:
        if stop - start > 1:
            for j in steps(stop - start - 1, 2):
                compiled((start + j, start + j + 1), *arguments)
        if (stop - start) % 2:
            compiled((stop - 1,), *arguments)

    loop.__qualname__ = f"{body.__qualname__}_in_pairs"
    return inline(loop)


def in_fours(body: Callable[..., None]) -> Callable[..., None]:
    """As `in_pairs`, but four indices at a time while there are that many."""
    compiled, rest = inline(body), in_pairs(body)

    def loop(start: int, stop: int, *arguments: Any) -> None:
        if stop - start > 3:
            for j in steps(stop - start - 3, 4):
                j += start
                compiled((j, j + 1, j + 2, j + 3), *arguments)
        rest(stop - (stop - start) % 4, stop, *arguments)

    loop.__qualname__ = f"{body.__qualname__}_in_fours"
    return inline(loop)
