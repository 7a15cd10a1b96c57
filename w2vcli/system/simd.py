"""Small matrices that live in SIMD registers, for Numba kernels. There is no word2vec here.

A `Block` is an r x c matrix whose every entry is a register of LANES floats. Arithmetic acts on
each lane alone, so `a @ b` is LANES matrix products at once. Shapes are known at compile time,
and LLVM lowers the result to AVX-512, AVX2 or NEON.

    rows(matrix, indices)       pointers to the rows with a tuple of n indices
    load(rows, d)               the n x 1 block of those rows' columns d to d + LANES
    store(rows, d, block)       the reverse; `add` accumulates, so a repeated row gets every update
    + - * / @ .T                as in NumPy; a number or a 1 x 1 block is broadcast
"""

import functools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.core.imputils import RefType, iternext_impl, lower_builtin
from numba.extending import intrinsic, models, overload, overload_attribute, register_model

from w2vcli.system.jit import inline

_FEATURES = getattr(config, "CPU_FEATURES", None) or codegen.get_host_cpu_features()
LANES = 16 if "+avx512f" in _FEATURES else 8

_I32 = ir.IntType(32)
_REGISTER = ir.VectorType(ir.FloatType(), LANES)
_FUSE = ("contract", "reassoc")  # lets a multiply and an add become one instruction


class Block(types.Type):
    def __init__(self, height: int, width: int) -> None:
        self.height, self.width = height, width
        super().__init__(f"Block{height}x{width}")


@register_model(Block)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, block: Block) -> None:
        super().__init__(manager, block, ir.ArrayType(_REGISTER, block.height * block.width))


def _instruction(result_type: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, types, *values)` into a function that kernels can call.

    Tuples and blocks reach `emit` as flat lists, arrays as their data pointer and shape, and
    numbers as they are. It returns a list.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            kinds = list(signature.args[0])
            values = cgutils.unpack_tuple(builder, arguments[0])
            lowered = [_lower(context, builder, *pair) for pair in zip(kinds, values, strict=True)]
            result = emit(builder, kinds, *lowered)
            return cgutils.pack_array(builder, result) if result else context.get_dummy_value()

        def typer(_: Any, *kinds: Any) -> Any:
            return result_type(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typer)

    return decorate


def _lower(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value)
    if isinstance(kind, types.Float):
        return [_splat(builder, context.cast(builder, value, kind, types.float32))]
    if isinstance(kind, types.Integer):
        return context.cast(builder, value, kind, types.int64)
    return cgutils.unpack_tuple(builder, value)


def _shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_I32, LANES)(lanes))


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_REGISTER(None), number, _I32(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _at(builder: Any, row: Any, column: Any) -> Any:
    return builder.bitcast(builder.gep(row, [column]), _REGISTER.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


# Loops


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
    identity = ir.FunctionType(at.type, [at.type])  # empty assembly hides the count from LLVM
    builder.store(builder.asm(identity, "", "=r,0", [builder.add(at, loop.step)], False), loop.next)


def in_pairs(body: Callable[..., None]) -> Callable[..., None]:
    """Turn body(js, ...) into loop(start, stop, ...), which passes it two indices at a time.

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


# Memory


@_instruction(lambda matrix, indices: types.UniTuple(types.CPointer(matrix.dtype), len(indices)))
def rows(builder: Any, kinds: Any, matrix: Any, indices: Any) -> Any:
    width = builder.extract_value(matrix.shape, 1)
    return [builder.gep(matrix.data, [builder.mul(index, width)]) for index in indices]


@_instruction(lambda ids, at, offsets: types.UniTuple(types.int64, len(offsets)))
def take(builder: Any, kinds: Any, ids: Any, at: Any, offsets: Any) -> Any:
    """ids[at + offset] for each offset in a tuple."""
    places = [builder.gep(ids.data, [builder.add(at, offset)]) for offset in offsets]
    return [builder.zext(builder.load(place), at.type) for place in places]


@_instruction(lambda rows, d: Block(len(rows), 1))
def load(builder: Any, kinds: Any, rows: Any, d: Any) -> Any:
    return [builder.load(_at(builder, row, d), align=4) for row in rows]


@_instruction(lambda rows, d, offsets: Block(len(rows), len(offsets)))
def spread(builder: Any, kinds: Any, rows: Any, d: Any, offsets: Any) -> Any:
    """The rows' numbers in the columns d + offset, each copied to all lanes of an entry."""
    columns = [builder.add(d, offset) for offset in offsets]
    return [_splat(builder, builder.load(builder.gep(row, [c]))) for row in rows for c in columns]


@_instruction(lambda rows, d, block: types.void)
def store(builder: Any, kinds: Any, rows: Any, d: Any, block: Any) -> None:
    for i, row in enumerate(rows):
        builder.store(block[i % len(block)], _at(builder, row, d), align=4)


@_instruction(lambda rows, d, block: types.void)
def add(builder: Any, kinds: Any, rows: Any, d: Any, block: Any) -> None:
    for i, row in enumerate(rows):
        old = builder.load(place := _at(builder, row, d), align=4)
        builder.store(builder.fadd(block[i % len(block)], old, flags=_FUSE), place, align=4)


def _prefetcher(to_write: bool) -> Any:
    @_instruction(lambda rows, d: types.void)
    def prefetch(builder: Any, kinds: Any, rows: Any, d: Any) -> None:
        for row in rows:
            place = builder.bitcast(builder.gep(row, [d]), cgutils.voidptr_t)
            hints = _I32(int(to_write)), _I32(3), _I32(1)
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), place, *hints)

    return prefetch


# These start fetching the rows' cache line at column d. To write, a core takes it from all others.
prefetch, prefetch_to_write = _prefetcher(to_write=False), _prefetcher(to_write=True)


# Arithmetic


@_instruction(lambda a, b: Block(len(a), len(b)))
def zeros(builder: Any, kinds: Any, a: Any, b: Any) -> Any:
    """A block with an entry for each pair of a row in `a` and a row in `b`."""
    return [_REGISTER(None)] * (len(a) * len(b))


@_instruction(lambda block: Block(block.height, 1))
def lane_sums(builder: Any, kinds: Any, block: Any) -> Any:
    """Pack each row of a block into one register: lane j is the sum of entry j's lanes."""

    def fold(a: Any, b: Any, gap: int) -> Any:
        own = [lane + LANES * bool(lane & gap) for lane in range(LANES)]
        partner = [lane ^ gap for lane in own]
        return builder.fadd(_shuffle(builder, a, b, own), _shuffle(builder, a, b, partner))

    def pack(row: list[Any], gap: int = 1) -> Any:
        if gap == LANES:
            return row[0]
        pairs = zip(row[::2], [*row[1::2], row[-1]], strict=False)
        return pack([fold(a, b, gap) for a, b in pairs], 2 * gap)

    width = kinds[0].width
    return [pack(block[at : at + width]) for at in range(0, len(block), width)]


@_instruction(lambda column: Block(1, 1))
def column_sums(builder: Any, kinds: Any, column: Any) -> Any:
    """The sum of the entries of an n x 1 block."""
    return [functools.reduce(builder.fadd, column)]


@_instruction(lambda a, b: Block(a.height, b.width))
def _matmul(builder: Any, kinds: Any, a: Any, b: Any) -> Any:
    inner, width = kinds[0].width, kinds[1].width

    def entry(i: int, j: int) -> Any:
        total = builder.fmul(a[i * inner], b[j], flags=_FUSE)
        for k in range(1, inner):
            product = builder.fmul(a[i * inner + k], b[k * width + j], flags=_FUSE)
            total = builder.fadd(product, total, flags=_FUSE)
        return total

    return [entry(i, j) for i in range(kinds[0].height) for j in range(width)]


@_instruction(lambda block: Block(block.width, block.height))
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

    return _instruction(largest)(each)


def _define(python_operator: Any, instruction: Any) -> None:
    @overload(python_operator, jit_options={"forceinline": True})
    def _(a, b):  # type: ignore[no-untyped-def]  # Numba wants the two signatures identical
        if isinstance(a, Block) or isinstance(b, Block):
            return lambda a, b: instruction(a, b)


maximum = _entrywise(lambda to, a, b: to.select(to.fcmp_ordered("<", a, b), b, a))  # a's NaN stays
absolute = _entrywise(lambda to, a: _call(to, f"llvm.fabs.v{LANES}f32", _REGISTER, a))
if_negative = _entrywise(lambda to, x, a, b: to.select(to.fcmp_ordered("<", x, x.type(None)), a, b))
_define(operator.add, _entrywise(lambda to, a, b: to.fadd(a, b, flags=_FUSE)))
_define(operator.sub, _entrywise(lambda to, a, b: to.fsub(a, b, flags=_FUSE)))
_define(operator.mul, _entrywise(lambda to, a, b: to.fmul(a, b, flags=_FUSE)))
_define(operator.truediv, _entrywise(lambda to, a, b: to.fdiv(a, b)))
_define(operator.matmul, _matmul)


@overload_attribute(Block, "T", jit_options={"forceinline": True})
def _(block):  # type: ignore[no-untyped-def]
    return lambda block: _transpose(block)


@intrinsic
def take_ticket(_: Any, counter: Any) -> Any:
    """Add 1 to counter[0] and return its old value, atomically: no two threads get the same."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _lower(context, builder, signature.args[0], arguments[0]).data
        return builder.atomic_rmw("add", place, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), generate
