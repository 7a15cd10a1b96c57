"""The time and memory of a whole process."""

import os
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

# Some hosts set these to choose an old BLAS kernel, which would slow gensim and flatter us.
_SLOW_BLAS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


@dataclass
class Cost:
    seconds: float
    megabytes: float  # peak anonymous memory: mapped files can be evicted, so they do not count
    output: str


def measure(command: list[object], repeats: int = 1) -> Cost:
    """The run with the median time."""
    return median([_once(list(map(str, command))) for _ in range(repeats)])


def median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def _once(command: list[str]) -> Cost:
    env = {name: value for name, value in os.environ.items() if name not in _SLOW_BLAS}
    peak, finished = 0, threading.Event()

    def watch(process: psutil.Process) -> None:
        nonlocal peak
        with suppress(psutil.Error):
            while not finished.wait(0.02):
                memory = process.memory_info()
                peak = max(peak, memory.rss - getattr(memory, "shared", 0))

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(command, env=env, stdout=output, stderr=errors)
        threading.Thread(target=watch, args=[psutil.Process(process.pid)]).start()
        status = process.wait()
        seconds = time.perf_counter() - began
        finished.set()
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"{' '.join(command)} failed:\n{errors.read()}")
        return Cost(seconds, peak / 1e6, output.read())
