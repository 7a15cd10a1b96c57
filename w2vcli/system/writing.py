"""Writing files that appear whole or not at all, and never in place of what a command reads."""

import contextlib
import errno
import os
import shutil
import stat
import sys
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from w2vcli.errors import W2VError
from w2vcli.system.reading import COMPRESSED_SUFFIXES, STANDARD_STREAM

_STDIN, _STDOUT = 0, 1
_SECONDS_BETWEEN_SYNCS = 0.05


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Stop if an output is one of the inputs under any name, or is read-only.

    `-` stands for the file, if any, that the shell put on standard input or output.
    """
    written: dict[tuple[int, int], Path] = {}
    for output in outputs:
        with write_errors(output):
            if identity := _identity(output, _STDOUT):
                if written.setdefault(identity, output) != output:
                    raise W2VError(f"{output} and {written[identity]} are one file: remove one")
                if is_replaceable(output):
                    refuse_read_only(output)
    for path in filter(None, inputs) if written else ():
        if (identity := _identity(path, _STDIN)) in written:
            name = written[identity] if written[identity] != STANDARD_STREAM else path
            alias = "" if name == path else f" (as {path})"
            raise W2VError(f"{name} is an input of this command{alias}: choose another output")


def _identity(path: Path, standard_stream: int) -> tuple[int, int] | None:
    """What tells a regular file from all others. Pipes and terminals have nothing to lose."""
    try:
        status = os.stat(standard_stream if path == STANDARD_STREAM else path)
    except OSError:  # whoever opens it will say why
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def refuse_read_only(path: Path) -> None:
    """A rename would replace it all the same. The mode counts too, as root may write anything."""
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise W2VError(f"{path} is read-only: choose another output, or make it writable")


def real_path(path: Path) -> Path:
    """Where a path leads, whether or not anything is there yet. A loop of links is an OSError."""
    with contextlib.suppress(FileNotFoundError):
        path.stat()
    return Path(os.path.realpath(path))


def is_replaceable(path: Path) -> bool:
    """Whether an output is a file with a place of its own, and not a stream, pipe or device."""
    if path == STANDARD_STREAM or _descriptor(path) is not None:
        return False
    return os.path.isfile(path) or not os.path.exists(path)


def _descriptor(path: Path) -> int | None:
    """The number of the open file that a name such as /dev/stdout or /dev/fd/3 stands for."""
    if not os.path.exists(path):
        return None
    while os.path.realpath(path.parent) != os.path.realpath("/dev/fd"):
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)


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
    """A new file that is on the disk when the block ends.

    Left alone, the system would hold gigabytes back until then. So a thread keeps the disk busy.
    """
    finished = threading.Event()

    def keep_syncing() -> None:
        while not finished.wait(_SECONDS_BETWEEN_SYNCS):
            os.fsync(file.fileno())

    with open(path, "wb") as file:
        with ThreadPoolExecutor(1) as pool:
            syncing = pool.submit(keep_syncing)
            try:
                yield file
            finally:
                finished.set()
        syncing.result()  # a failed write is reported to only one fsync
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Replace a file all at once, compressed if its name says so. `-` is standard output."""
    with write_errors(path):
        if path == STANDARD_STREAM:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif not is_replaceable(path):
            number = _descriptor(path)  # opened anew, the log in `>> log` would be emptied
            with open(path if number is None else os.dup(number), "wb") as device:
                yield device
        else:
            target = real_path(path)
            refuse_read_only(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
            try:
                with synced(partial) as file, _compressing(file, path.suffix.lower()) as stream:
                    yield stream
                _replace(target, partial)
            finally:
                partial.unlink(missing_ok=True)


def _compressing(file: IO[bytes], suffix: str) -> Any:
    if suffix not in COMPRESSED_SUFFIXES:
        return contextlib.nullcontext(file)
    from xopen import xopen

    return xopen(file, "wb", threads=0, format=suffix[1:])


def _replace(old: Path, new: Path) -> None:
    copy_permissions(old, new)
    try:
        new.replace(old)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        shutil.copyfile(new, old)  # a file that is mounted into a container can only be refilled


def copy_permissions(old: Path, new: Path) -> None:
    """A file that was private stays private when it is replaced."""
    if old.exists():
        new.chmod(stat.S_IMODE(old.stat().st_mode))
