"""Sharing NumPy's work among the cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from w2vcli.system.machine import usable_cores

Part = TypeVar("Part")
Result = TypeVar("Result")
_MOST_THREADS = 8  # each holds its own working arrays, and all share Python's lock


def in_threads(work: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
    """BLAS's own threads would share only the products, and leave all else to one core."""
    with ThreadPoolExecutor(min(_MOST_THREADS, usable_cores())) as pool, threadpool_limits(1):
        return list(pool.map(work, parts))
