"""A folder that one process holds at a time."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

from w2vcli.errors import W2VError

_PATIENCE = 0.2  # seconds: clearing a dead process's mark takes filelock a second try


@contextlib.contextmanager
def held_folder(folder: Path, busy: str) -> Iterator[None]:
    """Make the folder, and remove it afterwards if it is empty. `busy` is the error if it is held.

    Where the file system has no flock, filelock marks the lock with a file. It takes over the mark
    of a process that died on this machine, but cannot tell if one on another machine did.
    """
    import filelock  # late, as only writers of models need it

    path = folder / "lock"
    folder.mkdir(0o700, parents=True, exist_ok=True)  # what goes into it may be private
    lock: filelock.BaseFileLock = filelock.FileLock(path, thread_local=False)
    try:
        try:
            with warnings.catch_warnings(action="ignore"):  # that it falls back on a mark
                lock.acquire(timeout=_PATIENCE)
        except filelock.Timeout:
            raise
        except OSError, NotImplementedError:  # filelock falls back on ENOSYS, but NFS says ENOLCK
            lock = filelock.SoftFileLock(folder / "mark", thread_local=False)
            lock.acquire(timeout=_PATIENCE)
    except filelock.Timeout:
        raise W2VError(f"{busy}. If none is running, delete {lock.lock_file}") from None
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        lock.release()
        with contextlib.suppress(OSError):  # the next holder may have moved in already
            folder.rmdir()
