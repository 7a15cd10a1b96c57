"""Writing files that appear whole or not at all, and scratch files that do not stay behind."""

import atexit
import contextlib
import errno
import os
import shutil
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from w2vcli.errors import W2VError
from w2vcli.system.portable import WINDOWS
from w2vcli.system.reading import COMPRESSED_SUFFIXES, STANDARD_STREAM

_SECONDS_BETWEEN_SYNCS = 0.05
_SECONDS_TO_GET_A_LOCK = 0.2  # filelock needs a second try to take over a dead process's mark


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
            with held_folder(target.with_name(f".{target.name}.w2vcli"), path) as work:
                partial = work / "partial"
                with synced(partial) as file, _compressing(file, path.suffix.lower()) as stream:
                    yield stream
                _replace(target, partial)


def _compressing(file: IO[bytes], suffix: str) -> Any:
    if suffix not in COMPRESSED_SUFFIXES:
        return contextlib.nullcontext(file)
    from xopen import xopen

    return xopen(file, "wb", threads=0, format=suffix[1:])


def _replace(old: Path, new: Path) -> None:
    if old.exists():
        shutil.copymode(old, new)  # a private file stays private
    try:
        new.replace(old)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        shutil.copyfile(new, old)  # a file that is mounted into a container can only be refilled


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
def write_errors(what: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or error
        if WINDOWS and isinstance(error, PermissionError) and error.filename2:  # from a rename
            cause = f"{Path(error.filename2).name} is in use: close the program that has it open"
        raise W2VError(f"cannot write {what}: {cause}") from None


def refuse_read_only(path: Path) -> None:
    """A rename would replace it all the same. The mode counts too, as root may write anything."""
    if WINDOWS and path.is_dir():  # there the mark protects nothing, and OneDrive sets it
        return
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise W2VError(f"{path} is read-only: choose another output, or make it writable")


def real_path(path: Path) -> Path:
    """Where a path leads, whether or not anything is there yet. A loop of links is an OSError."""
    return Path(os.path.realpath(path, strict=os.path.ALLOW_MISSING))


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
def held_folder(
    folder: Path, purpose: str | Path, wait: float = _SECONDS_TO_GET_A_LOCK
) -> Iterator[Path]:
    """A private folder for work in progress, which one process holds at a time.

    It is removed afterwards. If the holder is killed, the next one clears what it left.
    """
    import filelock  # late, as a query writes nothing

    lock: filelock.BaseFileLock = filelock.FileLock(f"{folder}.lock", thread_local=False)
    try:
        try:
            with warnings.catch_warnings(action="ignore"):  # that a file marks it, without flock
                lock.acquire(wait)
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            lock = filelock.SoftFileLock(f"{folder}.mark", thread_local=False)  # for NFS as well
            Path(f"{folder}.lock").unlink(missing_ok=True)
            lock.acquire(wait)
    except filelock.Timeout:
        raise W2VError(
            f"another run is writing {purpose}: wait, or choose another output. "
            f"If none is running, delete {lock.lock_file}"
        ) from None
    try:
        shutil.rmtree(folder, ignore_errors=True)
        # On Windows, a file would keep the folder's privacy when it left.
        folder.mkdir(0o777 if WINDOWS else 0o700, exist_ok=True)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if folder.exists():  # Windows deletes no file while it is mapped
            atexit.register(_clear_unless_held, folder)
        with contextlib.suppress(OSError):  # on Windows, releasing it deletes it
            os.unlink(lock.lock_file)
        lock.release()


def _clear_unless_held(folder: Path) -> None:
    with contextlib.suppress(W2VError, OSError), held_folder(folder, folder, wait=0):
        pass


def _scratch_place(near: Path | None) -> Path:
    """TMPDIR if that is set, else `near` the output, as /tmp is often memory.

    On Windows it never is, and a mapped scratch file would keep its folder from being removed.
    """
    near = None if WINDOWS else near
    return Path(os.environ.get("TMPDIR") or near or tempfile.gettempdir())


def scratch_name(near: Path | None) -> str:
    """What to call a scratch file in an error."""
    return f"a scratch file in {_scratch_place(near)} (set TMPDIR to put it elsewhere)"


@contextlib.contextmanager
def scratch_folder(near: Path | None) -> Iterator[Path]:
    """A folder for scratch files that need names. Those of killed runs are cleared first."""
    place, name = _scratch_place(near), scratch_name(near)
    for other in place.glob(".w2vcli-scratch-*/"):
        _clear_unless_held(other)
    with contextlib.ExitStack() as held:
        with write_errors(name):
            folder = place / f".w2vcli-scratch-{os.urandom(8).hex()}"
            held.enter_context(held_folder(folder, name))
        yield folder


@contextlib.contextmanager
def scratch_file(
    near: Path | None, chunks: Iterable[bytes | memoryview] = ()
) -> Iterator[IO[bytes]]:
    """A nameless file that holds these chunks. It cannot outlive the process."""
    name = scratch_name(near)
    with write_errors(name):
        file = tempfile.TemporaryFile(dir=_scratch_place(near))  # noqa: SIM115
    try:
        for chunk in chunks:  # an error in making one is not the disk's
            with write_errors(name):
                file.write(chunk)
                file.flush()
        file.seek(0)
        yield file
    finally:
        with contextlib.suppress(OSError):  # closing tries a failed write again
            file.close()
