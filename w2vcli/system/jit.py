"""How hot loops are compiled: by Numba, free of the GIL, and cached in the user's cache folder."""

import contextlib
import functools
import logging
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, config, event

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger(__name__)

# Kernels allocate nothing, so Numba's reference counting (an atomic per array per call) is off.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}


def inline(function: Function) -> Function:
    """Compile a helper into every kernel that calls it."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, **wrappers, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    if folder := _cache_folder():
        # Numba reads this global when it makes a cache. Other users of Numba get theirs back.
        theirs, config.CACHE_DIR = config.CACHE_DIR, folder
        try:
            compiled._cache = _KernelCache(function)
        finally:
            config.CACHE_DIR = theirs
    return cast(Function, compiled)


class _KernelCache(caching.FunctionCache):
    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # Numba would first load its whole compiler, which takes 0.3 s and cached code never needs.
        return self._load_overload(signature, target_context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk only means compiling again next time
            super().save_overload(signature, compiled)


@functools.cache
def _cache_folder() -> str:
    """A folder named after all kernel sources, as Numba misses edits to a helper's own file."""
    checksum = 0
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        if b"numba" in (source := path.read_bytes()) or b"w2vcli.system.jit" in source:
            checksum = zlib.crc32(source, checksum)
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("w2vcli")
    folder = Path(base, f"kernels-{checksum:08x}")
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        return str(folder)
    log.warning("cannot write to %s: set NUMBA_CACHE_DIR, or every run will compile", base)
    return ""


class _CompileNotice(event.Listener):
    """Explains the pause, once."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("w2vcli."):
            self.said = True
            log.info("compiling for this processor (first run only)")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
