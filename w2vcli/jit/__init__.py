"""How hot loops are compiled: by Numba, free of the GIL, and only once.

Building the package compiles the usual kernels, and ships them in `SHIPPED`. Any other kernel, or
any other processor, compiles at its first use, into the user's cache folder.
"""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, cast

import llvmlite
import numba
import platformdirs
from numba.core import caching, compiler, event, serialize

SHIPPED = Path(__file__).with_name("compiled")
# Kernels allocate nothing, so Numba's reference counting (an atomic per array per call) is off.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_DIGEST_SIZE = 32

log = logging.getLogger(__name__)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a helper into every kernel that calls it."""
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, **wrappers, **_OPTIONS)(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


class _KernelCache(caching.NullCache):
    """A file for each compiled kernel, named after all that its code depends on.

    Numba's own cache will not do. It misses edits to a helper in another file, processors that
    compile at the same time race for its index, and loading from it starts the whole compiler.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        name = self._file_name(signature, target_context.codegen())
        for folder in (SHIPPED, _cache_folder()):
            with contextlib.suppress(OSError):
                stored = (folder / name).read_bytes()
                digest, code = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
                if hashlib.sha256(code).digest() == digest:  # a damaged entry is a miss
                    return compiler.CompileResult._rebuild(target_context, *pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        code, folder = serialize.dumps(compiled._reduce()), _cache_folder()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder) as work:
                Path(work, "new").write_bytes(hashlib.sha256(code).digest() + code)
                Path(work, "new").replace(folder / self._file_name(signature, compiled.codegen))
        except OSError:
            _say_once(f"cannot write to {folder}: set NUMBA_CACHE_DIR, or every run will compile")

    def _file_name(self, signature: Any, codegen: Any) -> str:
        processor = codegen.magic_tuple()
        versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        sources = [path.read_text("utf-8") for path in sorted(SHIPPED.parent.glob("*.py"))]
        code = list(_ingredients(self._function, set()))
        key = repr((processor, versions, sources, code, signature, list(_layouts(signature))))
        return f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:32]}"


def _ingredients(function: Any, seen: set[Any]) -> Iterator[Any]:
    """A function's bytecode, and that of the helpers it calls, and the constants they use.

    So editing anything else, even in the same file, recompiles nothing.
    """
    seen.add(function)
    code: CodeType = function.__code__
    yield function.__module__, function.__qualname__, code.co_code, code.co_names, code.co_consts
    used = [function.__globals__.get(name) for name in code.co_names]
    for module in [value for value in used if isinstance(value, ModuleType)]:
        used += [vars(module).get(name) for name in code.co_names]
    for value in [*used, *(cell.cell_contents for cell in function.__closure__ or ())]:
        if hasattr(value, "py_func"):
            if value.py_func not in seen:
                yield from _ingredients(value.py_func, seen)
        elif isinstance(value, type) and issubclass(value, tuple):
            yield getattr(value, "_fields", ())
        elif callable(value) or isinstance(value, ModuleType):
            yield getattr(value, "__name__", None)  # Numba's, NumPy's, or from this folder
        elif hasattr(value, "tobytes"):  # NumPy's repr leaves out part of a long array
            yield value.dtype.str, value.shape, value.tobytes()
        elif isinstance(value, int | float | str | bytes | tuple):
            yield value


def _layouts(kinds: Any) -> Iterator[Any]:
    """The fields of the named tuples among these types, which their repr does not show."""
    for kind in kinds:
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield kind.instance_class.__module__, kind.fields
            yield from _layouts(kind)


def _cache_folder() -> Path:
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("w2vcli")
    return Path(base, "kernels")


@functools.cache
def _say_once(message: str, level: int = logging.WARNING) -> None:
    log.log(level, "%s", message)


class _CompileNotice(event.Listener):
    """Explains the pause."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].__module__.startswith("w2vcli."):
            _say_once("compiling for this processor (first run only)", logging.INFO)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
