"""Small matrices that live in SIMD registers, for Numba kernels. There is no word2vec here.

A `Block` is an r x c matrix whose every entry is a register of LANES floats. Arithmetic acts on
each lane alone, so `a @ b` is LANES matrix products at once. Shapes are known at compile time,
and LLVM lowers the result to AVX-512, AVX2 or NEON.

    rows(matrix, indices)       pointers to the rows with a tuple of n indices
    load(rows, d)               the n x 1 block of those rows' columns d to d + LANES
    store(rows, d, block)       the reverse; `add` accumulates, so a repeated row gets every update
    + - * / @ .T                as in NumPy; a number or a 1 x 1 block is broadcast

Rows in memory are float32, or float16 in the guise of uint16, as Numba has no such type.
"""

from w2vcli.jit.simd.arithmetic import (
    absolute,
    column_sums,
    if_negative,
    lane_sums,
    maximum,
    zeros,
)
from w2vcli.jit.simd.emitting import CONVERTS_FLOAT16, LANES
from w2vcli.jit.simd.loops import in_fours, in_pairs, opaque, steps
from w2vcli.jit.simd.memory import (
    add,
    load,
    load_band,
    prefetch,
    prefetch_to_write,
    rows,
    spread,
    store,
    take,
    take_ticket,
    weigh_and_add,
    whole,
)
from w2vcli.jit.simd.strips import add_to_rows, sum_rows

__all__ = [
    "CONVERTS_FLOAT16",
    "LANES",
    "absolute",
    "add",
    "add_to_rows",
    "column_sums",
    "if_negative",
    "in_fours",
    "in_pairs",
    "lane_sums",
    "load",
    "load_band",
    "maximum",
    "opaque",
    "prefetch",
    "prefetch_to_write",
    "rows",
    "spread",
    "steps",
    "store",
    "sum_rows",
    "take",
    "take_ticket",
    "weigh_and_add",
    "whole",
    "zeros",
]
