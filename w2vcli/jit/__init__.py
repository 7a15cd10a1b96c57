"""How hot loops are compiled: by Numba, free of the GIL, and cached in the user's cache folder."""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import caching, compiler, event, serialize

Function = TypeVar("Function", bound=Callable[..., Any])
log = logging.getLogger(__name__)

# Kernels allocate nothing, so Numba's reference counting (an atomic per array per call) is off.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_IMPORT = re.compile(r"^from (w2vcli[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_DIGEST_SIZE = 32


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into every kernel that calls it."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, **wrappers, **_OPTIONS)(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    if folder := _cache_folder():
        compiled._cache = _KernelCache(function, folder)
    return cast(Function, compiled)


class _KernelCache(caching.NullCache):
    """A file for each compiled kernel, named after all that its code depends on.

    Numba's own cache will not do. It misses edits to a helper in another file, processors that
    compile at the same time race for its index, and loading from it starts the whole compiler.
    """

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self._function, self._folder = function, folder

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        with contextlib.suppress(OSError):
            stored = self._path(signature, target_context.codegen()).read_bytes()
            digest, code = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
            if hashlib.sha256(code).digest() == digest:  # a damaged entry is a miss
                return compiler.CompileResult._rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        code = serialize.dumps(compiled._reduce())
        # A full disk only means compiling again next time.
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=self._folder) as work:
            Path(work, "new").write_bytes(hashlib.sha256(code).digest() + code)
            Path(work, "new").replace(self._path(signature, compiled.codegen))

    def _path(self, signature: Any, codegen: Any) -> Path:
        processor, versions = codegen.magic_tuple(), (sys.version, numba.__version__)
        sources = [_source(module) for module in sorted(imported_by(self._function.__module__))]
        key = repr((self._function.__qualname__, signature, processor, versions, sources))
        return (
            self._folder / f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()}"
        )


@functools.cache
def imported_by(module: str) -> set[str]:
    """The module, and all of ours that it imports, directly or not."""
    found, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in found and _source(name):
            found.add(name)
            for package, names in _IMPORT.findall(_source(name)):
                waiting += [package, *(f"{package}.{n}" for n in re.findall(r"\w+", names))]
    return found


@functools.cache
def _source(module: str) -> str:
    """Nothing if the name is not that of a module."""
    path = getattr(sys.modules.get(module), "__file__", None)
    return Path(path).read_text("utf-8") if path else ""


@functools.cache
def _cache_folder() -> Path | None:
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("w2vcli")
    folder = Path(base, "kernels")
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        return folder
    log.warning("cannot write to %s: set NUMBA_CACHE_DIR, or every run will compile", base)
    return None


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
