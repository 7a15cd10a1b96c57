"""What a machine, container or batch job allows this process: cores, memory and time to save."""

import contextlib
import math
import os
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from w2vcli.errors import W2VError
from w2vcli.system.portable import TERMINATE

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
# Versions 2 and 1: the controller, its limit, and what the group holds that cannot be evicted.
_MEMORY_CONTROLLERS = (
    ("", "memory.max", ("anon", "shmem")),
    ("memory", "memory.limit_in_bytes", ("total_rss", "total_shmem")),
)


def usable_cores() -> int:
    quotas = [_fields(group / "cpu.max") for group in _groups("")]
    for group in _groups("cpu"):
        quotas.append(_fields(group / "cpu.cfs_quota_us") + _fields(group / "cpu.cfs_period_us"))
    shares = [int(q[0]) / int(q[1]) for q in quotas if q and q[0].isdigit()]  # else max, or -1
    return math.ceil(min([os.process_cpu_count() or 1, *shares]))


def free_memory() -> int:
    """Bytes that this process can still allocate without being killed."""
    import psutil  # late, as a query needs only the cores

    used = psutil.Process().memory_info()
    anonymous = used.rss - getattr(used, "shared", 0)  # mapped files can always be evicted
    memory = psutil.virtual_memory()
    free = [memory.available]
    if sys.platform == "darwin":  # it makes room by compressing what other programs hold
        free = [max(memory.available, memory.total - memory.wired - anonymous)]
    for controller, limit_file, held in _MEMORY_CONTROLLERS:
        for group in _groups(controller):
            if (allowed := "".join(_fields(group / limit_file))).isdigit():
                fields = _fields(group / "memory.stat")
                stat = dict(zip(fields[::2], map(int, fields[1::2]), strict=True))
                free.append(int(allowed) - max(anonymous, sum(stat.get(n, 0) for n in held)))
    if sys.platform == "linux":
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, anonymous)):
            if (limit := psutil.Process().rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                free.append(limit - taken)
    return max(0, int(min(free)))


def require_memory(needed: int, what: str, fix: str) -> None:
    if needed > 2**20 and needed > (free := free_memory()):
        raise W2VError(f"{what} needs {size(needed)} of memory, but {size(free)} is free: {fix}")


def size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


@contextlib.contextmanager
def held_signals() -> Iterator[list[int]]:
    """Note Ctrl-C, SIGTERM and their like in a list. The caller must act on them."""
    heard: list[int] = []
    numbers = [signal.SIGINT, TERMINATE]
    if sys.platform != "win32":
        numbers.append(signal.SIGHUP)
        if signal.getsignal(signal.SIGUSR1) == signal.SIG_DFL:  # a batch system's early warning
            numbers.append(signal.SIGUSR1)
    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                if (old := signal.getsignal(number)) not in (signal.SIG_IGN, None):
                    signal.signal(number, lambda number, _: heard.append(number))
                    restore.callback(signal.signal, number, old)
        yield heard


def _groups(controller: str) -> Iterator[Path]:
    """The folder of this process's control group, and of each one above it."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, place = line.split(":", 2)
        if controller in controllers.split(","):
            group = Path(place.lstrip("/"))
            yield from (CGROUPS / controller / folder for folder in (group, *group.parents))


def _fields(path: Path) -> list[str]:
    return path.read_text().split() if os.access(path, os.R_OK) else []
