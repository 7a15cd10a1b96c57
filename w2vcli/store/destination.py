"""Where a model goes. One run holds it at a time, and replaces the model there all at once."""

import contextlib
import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from w2vcli.errors import W2VError
from w2vcli.store.folder import model_files
from w2vcli.store.names import is_model
from w2vcli.system.reading import STANDARD_STREAM
from w2vcli.system.writing import copy_permissions, write_errors

_SWAP = ".w2vcli-swap"


class Destination:
    """Work in progress lies beside the folder, so that `make` never takes it for a new model."""

    def __init__(self, path: Path) -> None:
        if path == STANDARD_STREAM:
            raise W2VError("a model is a folder, and cannot go to standard output")
        self.name, self.folder = path, path.resolve()
        parent = self.folder.parent
        if self.folder.is_dir() and (self.folder.is_mount() or not os.access(parent, os.W_OK)):
            parent = self.folder
        self.work = parent / f".{self.folder.name}.w2vcli"
        self.checkpoint = parent / f"{self.folder.name}.checkpoint"

    def __enter__(self) -> "Destination":
        with write_errors(self.name):
            self._lock = self._take_lock()
            try:
                self._finish_swap()
                self._clear_work()
                self._check_folder()
            except BaseException:
                self.__exit__()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        self._clear_work()
        (self.work / "lock").unlink(missing_ok=True)
        os.close(self._lock)
        with contextlib.suppress(OSError):  # the next run may have moved in already
            self.work.rmdir()

    def publish(self, write: Callable[[Path], None]) -> None:
        """Have `write` fill an empty folder, and make that the model."""
        swap = self.work / "swap"
        try:
            with write_errors(self.name):
                (swap / "new").mkdir(parents=True)
                write(swap / "new")
                self._check_folder()
                if self.folder.exists():
                    self._prepare_swap(swap)
                    swap.rename(self.folder / _SWAP)
                    self._finish_swap()
                else:
                    (swap / "new").rename(self.folder)
                _sync(self.folder)
                _sync(self.folder.parent)
        finally:
            self._clear_work()

    def _take_lock(self) -> int:
        while True:  # until the file we locked is still the one that has the name
            self.work.mkdir(0o700, parents=True, exist_ok=True)  # the model may be private
            with contextlib.suppress(FileNotFoundError), contextlib.ExitStack() as undo:
                lock = os.open(self.work / "lock", os.O_CREAT | os.O_RDWR, 0o666)
                undo.callback(os.close, lock)
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise W2VError(
                        f"another run is writing {self.name}: wait, or choose another output"
                    ) from None
                if os.path.samestat(os.fstat(lock), (self.work / "lock").stat()):
                    undo.pop_all()
                    return lock

    def _clear_work(self) -> None:
        shutil.rmtree(self.work / "swap", ignore_errors=True)
        (self.work / "checkpoint").unlink(missing_ok=True)

    def _check_folder(self) -> None:
        if not self.folder.exists():
            return
        if not self.folder.is_dir():
            raise W2VError(f"{self.name} is a file, and a model is a folder: choose another output")
        visible = [
            p
            for p in self.folder.iterdir()
            if p.name[0] != "." and self.checkpoint.name not in p.name
        ]
        if visible and not is_model(self.folder):
            raise W2VError(f"{self.name} holds files and is not a model: choose another output")
        if not os.access(self.folder, os.W_OK):
            raise W2VError(f"cannot write {self.name}: Permission denied")

    # No system call replaces several files at once, and the folder itself has to stay: it may hold
    # the user's files, or be a mount point. So each file first becomes a link, through `live`, to
    # its old content. One rename points `live` at the new content, and the links become files
    # again. At every moment all names show one model, and the next run finishes a killed swap.

    def _prepare_swap(self, swap: Path) -> None:
        (swap / "old").mkdir()
        present = [path.name for path in model_files(self.folder)]
        for name in os.listdir(swap / "new"):
            if name not in present and (self.folder / name).exists():
                raise W2VError(f"{self.name / name} is not part of the model there: move it away")
            copy_permissions(self.folder / name, swap / "new" / name)
        with contextlib.suppress(OSError):  # where there are no links, renames alone must do
            for name in present:
                (swap / "old" / name).hardlink_to((self.folder / name).resolve())
            (swap / "live").symlink_to("old")
        _sync(swap / "new")

    def _finish_swap(self) -> None:
        if not (swap := self.folder / _SWAP).is_dir():
            return
        new, old = os.listdir(swap / "new"), os.listdir(swap / "old")

        def link(name: Path, target: str) -> None:
            (swap / "link").unlink(missing_ok=True)
            (swap / "link").symlink_to(target)
            (swap / "link").replace(name)

        if (swap / "live").is_symlink() and (swap / "live").readlink().name == "old":
            for name in {*new, *old}:
                link(self.folder / name, f"{_SWAP}/live/{name}")
            link(swap / "live", "new")
        for name in new:
            (swap / "new" / name).replace(self.folder / name)
        for name in old:
            if (self.folder / name).is_symlink():
                (self.folder / name).unlink()
        self._clear_work()
        swap.rename(self.work / "swap")


def _sync(folder: Path) -> None:
    with contextlib.suppress(OSError):  # not every file system can sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
