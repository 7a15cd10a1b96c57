"""Many rows at once. As much of a row as fits stays in the registers, while the rows go by."""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import cgutils

from w2vcli.jit.simd.emitting import (
    LANES,
    REGISTER,
    accumulate,
    hidden_from_llvm,
    instruction,
    read,
    row_of,
    write,
)

_LONGEST_STRIP = 14  # registers, of AVX2's sixteen


@instruction(lambda matrix, ids, width, total: types.void)
def sum_rows(builder: Any, kinds: Any, matrix: Any, ids: Any, width: Any, total: Any) -> None:
    """total = matrix[ids, :width].sum(axis=0)"""
    for columns in _strips(builder, width):
        sums = [cgutils.alloca_once_value(builder, REGISTER(None)) for _ in columns]
        for row in _each_row(builder, matrix, ids):
            for so_far, d in zip(sums, columns, strict=True):
                builder.store(builder.fadd(builder.load(so_far), read(builder, row, d)), so_far)
        for so_far, d in zip(sums, columns, strict=True):
            write(builder, total[0], d, builder.load(so_far))


@instruction(lambda matrix, ids, width, change: types.void)
def add_to_rows(builder: Any, kinds: Any, matrix: Any, ids: Any, width: Any, change: Any) -> None:
    """np.add.at(matrix[:, :width], ids, change)"""
    for columns in _strips(builder, width):
        changes = [read(builder, change[0], d) for d in columns]
        for row in _each_row(builder, matrix, ids):
            for part, d in zip(changes, columns, strict=True):
                accumulate(builder, row, d, part)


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
    yield row_of(builder, matrix, builder.zext(builder.load(builder.gep(ids.data, [at])), at.type))
    builder.store(at := hidden_from_llvm(builder, builder.add(at, at.type(1))), done)
    builder.cbranch(builder.icmp_signed("<", at, count), body, end := builder.append_basic_block())
    builder.position_at_end(end)
