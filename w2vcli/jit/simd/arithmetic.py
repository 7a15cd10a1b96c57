"""Arithmetic on blocks."""

import functools
import operator
from collections.abc import Callable
from typing import Any

from numba.extending import overload, overload_attribute

from w2vcli.jit.simd.emitting import (
    FUSE,
    LANES,
    REGISTER,
    Block,
    call,
    instruction,
    shuffle,
)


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
