"""The cores and memory that this process may use, inside a container or batch job too."""

import math
import os
import resource
from collections.abc import Iterator
from pathlib import Path

import psutil

from w2vcli.errors import W2VError

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [int(quota) / int(period) for quota, period in _cgroup_limits("cpu.max", "")]
    return math.ceil(min([cores or 1, *quotas]))


def free_memory() -> int:
    """Bytes that this process can still allocate without being killed."""
    used = psutil.Process().memory_info()
    anonymous = used.rss - getattr(used, "shared", 0)  # mapped files can always be evicted
    free = [psutil.virtual_memory().available]
    for name, controller in (("memory.max", ""), ("memory.limit_in_bytes", "memory")):
        free += [int(limit) - anonymous for (limit,) in _cgroup_limits(name, controller)]
    for kind, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, anonymous)):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            free.append(limit - taken)
    return max(0, int(min(free)))


def require_memory(needed: int, what: str, fix: str) -> None:
    if needed > 2**20 and needed > (free := free_memory()):
        raise W2VError(f"{what} needs {size(needed)} of memory, but {size(free)} is free: {fix}")


def size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def _cgroup_limits(name: str, controller: str) -> Iterator[list[str]]:
    """The fields of a limit file, in this process's control group and each one above it."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, place = line.split(":", 2)
        if controllers == controller:
            group = Path(place.lstrip("/"))
            for folder in (group, *group.parents):
                path = CGROUPS / controller / folder / name
                if os.access(path, os.R_OK) and (values := path.read_text().split())[0] != "max":
                    yield values
