"""Writing files that appear whole or not at all."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from w2vcli.errors import W2VError
from w2vcli.system.reading import COMPRESSED_SUFFIXES, STANDARD_STREAM


@contextlib.contextmanager
def write_errors(what: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise W2VError(f"cannot write {what}: {error.strerror or error}") from None


@contextlib.contextmanager
def synced(path: Path) -> Iterator[IO[bytes]]:
    """A new file that is on the disk when the block ends."""
    with open(path, "wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Replace a file all at once, compressed if its name says so. `-` is standard output."""
    with write_errors(path):
        if path == STANDARD_STREAM:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            with open(path, "wb") as device:
                yield device
        else:
            target = path.resolve()
            target.parent.mkdir(parents=True, exist_ok=True)
            partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
            try:
                with synced(partial) as file, _compressing(file, path.suffix) as stream:
                    yield stream
                copy_permissions(target, partial)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)


def _compressing(file: IO[bytes], suffix: str) -> Any:
    if suffix not in COMPRESSED_SUFFIXES:
        return contextlib.nullcontext(file)
    from xopen import xopen

    return xopen(file, "wb", threads=0, format=suffix[1:])


def copy_permissions(old: Path, new: Path) -> None:
    """A file that was private stays private when it is replaced."""
    if old.exists():
        new.chmod(stat.S_IMODE(old.stat().st_mode))


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Stop if a file that a command will write is one that it reads."""
    read = [path for path in inputs if path and path.is_file()]
    for output in outputs:
        if output.is_file() and any(map(output.samefile, read)):
            raise W2VError(f"{output} is an input of this command: choose another output")
