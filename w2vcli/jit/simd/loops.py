"""Loops that suit blocks: short, and over a few indices at a time."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl, lower_builtin
from numba.extending import intrinsic, models, register_model

from w2vcli.jit import inline
from w2vcli.jit.simd.emitting import hidden_from_llvm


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
def opaque(_: Any, number: Any) -> Any:
    """The same integer, of which LLVM may assume nothing."""
    return number(number), lambda context, builder, kinds, given: hidden_from_llvm(builder, *given)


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
