"""Sharing NumPy's work among the cores."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

from w2vcli.system.machine import usable_cores

_MOST_THREADS = 8  # each holds its own working arrays, and all share Python's lock

_lock = threading.Lock()
_holders = 0
_limit = contextlib.ExitStack()


@contextlib.contextmanager
def single_threaded_blas() -> Iterator[None]:
    """While our own threads fill the cores, those of BLAS would only get in their way.

    The limit is the whole process's, so the first to come sets it, and the last to leave lifts it.
    """
    global _holders
    with _lock:
        if _holders == 0:
            # threadpoolctl lets only the thread that set a limit lift it, so one is kept for both.
            keeper, held = _limit.enter_context(ThreadPoolExecutor(1)), contextlib.ExitStack()
            keeper.submit(lambda: held.enter_context(threadpool_limits(1))).result()
            _limit.callback(lambda: keeper.submit(held.close).result())
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _limit.close()


def in_threads[Part, Result](work: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
    """BLAS's own threads would share only the products, and leave all else to one core."""
    if len(parts := list(parts)) == 1:
        return [work(parts[0])]
    with ThreadPoolExecutor(min(_MOST_THREADS, usable_cores())) as pool, single_threaded_blas():
        return list(pool.map(work, parts))


def one_ahead[Result](results: Iterator[Result]) -> Iterator[Result]:
    """The same results, but each is worked out in a thread while the caller uses the last."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.map(lambda _: next(results, None), itertools.count(), buffersize=1)
        yield from itertools.takewhile(lambda result: result is not None, coming)
