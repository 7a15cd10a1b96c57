"""Holding back the signals that would end the process, so that it can save first."""

import contextlib
import signal
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def held_signals() -> Iterator[list[int]]:
    """Note Ctrl-C, SIGTERM and their like in a list. The caller must act on them."""
    heard: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    if signal.getsignal(signal.SIGUSR1) == signal.SIG_DFL:  # a batch system's early warning
        numbers.append(signal.SIGUSR1)
    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                if (old := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    signal.signal(number, lambda number, _: heard.append(number))
                    restore.callback(signal.signal, number, old)
        yield heard
