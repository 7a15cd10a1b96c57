"""The type of a SIMD block, and the means by which simd.py emits LLVM's instructions."""

import platform
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, models, register_model

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# The kernels are laid out for at least 16 registers of LANES floats. AVX2 has 16 of 8. Arm's NEON
# has 32 of 4, which LLVM uses in pairs, so 8 fills them too.
LANES = 16 if "+avx512f" in _FEATURES else 8
CONVERTS_FLOAT16 = "+f16c" in _FEATURES or platform.machine() in ("aarch64", "arm64")

INT32 = ir.IntType(32)
REGISTER = ir.VectorType(ir.FloatType(), LANES)
FUSE = ("contract", "reassoc")  # lets a multiply and an add become one instruction
_HALVES, _BITS = ir.VectorType(ir.HalfType(), LANES), ir.VectorType(INT32, LANES)
_BITS_LOST = 2**13 - 1  # when a float32 becomes a float16


class Block(types.Type):
    def __init__(self, height: int, width: int) -> None:
        self.height, self.width = height, width
        super().__init__(f"Block{height}x{width}")


@register_model(Block)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, block: Block) -> None:
        super().__init__(manager, block, ir.ArrayType(REGISTER, block.height * block.width))


def instruction(result_type: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Step `emit(builder, types, *values)` into a function that kernels can call.

    Tuples and blocks reach `emit` as flat lists, arrays as their data pointer and shape, and
    numbers as they are. It returns a list.
    """

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            kinds = list(signature.args[0])
            values = cgutils.unpack_tuple(builder, arguments[0])
            lowered = [lower(context, builder, *pair) for pair in zip(kinds, values, strict=True)]
            result = emit(builder, kinds, *lowered)
            return cgutils.pack_array(builder, result) if result else context.get_dummy_value()

        def typer(_: Any, *kinds: Any) -> Any:
            return result_type(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typer)

    return decorate


def lower(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value)
    if isinstance(kind, types.Float):
        return [splat(builder, context.cast(builder, value, kind, types.float32))]
    if isinstance(kind, types.Integer):
        return context.cast(builder, value, kind, types.int64)
    return cgutils.unpack_tuple(builder, value)


def shuffle(builder: Any, a: Any, b: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(INT32, LANES)(lanes))


def splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(REGISTER(None), number, INT32(0))
    return shuffle(builder, first, first, [0] * LANES)


def read(builder: Any, row: Any, column: Any) -> Any:
    found = builder.load(_register_at(builder, row, column), align=2)
    return builder.fpext(found, REGISTER) if found.type == _HALVES else found


def write(builder: Any, row: Any, column: Any, register: Any, dither: Any = None) -> None:
    """Float16 would round most small changes away. So with a `dither`, whose last bits are as good
    as random, a number goes up or down by chance, and is right on average."""
    place = _register_at(builder, row, column)
    if place.type.pointee == _HALVES:
        if dither is not None:
            bits, chance = (builder.bitcast(each, _BITS) for each in (register, dither))
            bits = builder.add(bits, builder.and_(chance, _BITS(_BITS_LOST)))
            register = builder.bitcast(builder.and_(bits, _BITS(~_BITS_LOST)), REGISTER)
        register = builder.fptrunc(register, _HALVES)
    builder.store(register, place, align=2)


def accumulate(builder: Any, row: Any, column: Any, change: Any) -> None:
    total = builder.fadd(change, read(builder, row, column), flags=FUSE)
    write(builder, row, column, total, dither=change)


def _register_at(builder: Any, row: Any, column: Any) -> Any:
    kind = _HALVES if row.type.pointee == ir.IntType(16) else REGISTER
    return builder.bitcast(builder.gep(row, [column]), kind.as_pointer())


def row_of(builder: Any, matrix: Any, index: Any) -> Any:
    return builder.gep(matrix.data, [builder.mul(index, builder.extract_value(matrix.shape, 1))])


def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return call(builder, f"llvm.fmuladd.v{LANES}f32", REGISTER, a, b, c)


def hidden_from_llvm(builder: Any, number: Any) -> Any:
    """The same number, through empty assembly."""
    return builder.asm(ir.FunctionType(number.type, [number.type]), "", "=r,0", [number], False)


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
