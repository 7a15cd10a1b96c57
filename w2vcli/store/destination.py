"""Where outputs may go. One run holds a model's folder at a time, and replaces it all at once."""

import contextlib
import os
import shutil
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.names import file_names, files_read, is_model, model_files, model_path
from w2vcli.system.machine import size
from w2vcli.system.portable import is_hidden
from w2vcli.system.reading import STANDARD_STREAM
from w2vcli.system.swapping import finish_swap, is_mount_point, swap_files
from w2vcli.system.writing import (
    held_folder,
    is_replaceable,
    real_path,
    refuse_read_only,
    write_errors,
)

_STDIN, _STDOUT = 0, 1


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Call this before writing anything: no output may replace an input, or a part of any model."""
    outputs = list(outputs)
    for output in outputs:
        for path in (output, Path(os.path.realpath(output))):
            if is_model(path.parent) and any(_is_same(path, f) for f in model_files(path.parent)):
                raise W2VError(f"{output} is part of a model: choose another output")
    _refuse_overwriting(outputs, inputs)


def _is_same(path: Path, other: Path) -> bool:
    """Names cannot tell, as many disks ignore letter case."""
    return path.exists() and other.exists() and path.samefile(other)


def _can_write_in(folder: Path) -> bool:
    """It has to be tried, as on Windows `os.access` is true of every folder."""
    with contextlib.suppress(OSError):
        (trial := folder / f".w2vcli-{os.urandom(8).hex()}").mkdir()
        trial.rmdir()
        return True
    return False


def _refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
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


class Destination:
    """Work in progress lies beside the folder, so that `make` never takes it for a new model."""

    def __init__(
        self, path: Path, inputs: Iterable[Path | None] = (), init: Path | None = None
    ) -> None:
        """No file of `inputs` may be replaced, nor one of `init` unless that is this very model."""
        if path == STANDARD_STREAM:
            raise W2VError("a model is a folder, and cannot go to standard output")
        with write_errors(path):
            self.name, self.folder = path, real_path(path)
        parent = self.folder.parent
        if self.folder.is_dir() and (is_mount_point(self.folder) or not _can_write_in(parent)):
            parent = self.folder
        self.work = parent / f".{self.folder.name}.w2vcli"
        self.checkpoint = parent / f"{self.folder.name}.checkpoint"
        self._inputs = list(inputs)
        if init and not _is_same(model_path(init), self.folder):
            self._inputs += files_read(init)

    def __enter__(self) -> Destination:
        with write_errors(self.name), contextlib.ExitStack() as held:
            held.enter_context(held_folder(self.work, self.name))
            finish_swap(self.folder, self.work)
            self._check_folder(file_names(()))
            _refuse_overwriting([*model_files(self.name), self.checkpoint], self._inputs)
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def expect(self, trained: dict[str, np.ndarray]) -> None:
        """Fail now, and not after training, if a model with these parameters would not go here."""
        self._check_folder(file_names(trained))
        needed = trained["input"].nbytes + sum(array.nbytes for array in trained.values())
        disk = shutil.disk_usage(self.work)
        if disk.total and needed > disk.free:  # some network file systems report no size
            raise W2VError(
                f"{self.name} needs {size(needed)}, but its disk has {size(disk.free)} free: "
                "make room, or choose another output"
            )

    def publish(self, write: Callable[[Path], None]) -> None:
        """Have `write` fill an empty folder, and make that the model."""
        staging = self.work / "swap"
        new = staging / "new"
        try:
            with write_errors(self.name):
                new.mkdir(parents=True)
                write(new)
                self._check_folder(os.listdir(new))
                old = [path.name for path in model_files(self.folder)]
                swap_files(self.folder, old, staging)
        finally:
            shutil.rmtree(staging, ignore_errors=True)  # a checkpoint may need the room

    def _check_folder(self, new_names: Iterable[str]) -> None:
        if not self.folder.exists():
            return
        if not self.folder.is_dir():
            raise W2VError(f"{self.name} is a file, and a model is a folder: choose another output")
        visible = [name for name in os.listdir(self.folder) if not is_hidden(name)]
        if any(self.checkpoint.name not in name for name in visible) and not is_model(self.folder):
            raise W2VError(f"{self.name} holds files and is not a model: choose another output")
        refuse_read_only(self.name)
        old = {path.name for path in model_files(self.folder)}
        for name in sorted(set(new_names) - old):
            if os.path.lexists(self.folder / name):
                raise W2VError(f"{self.name / name} is not part of the model there: move it away")
        for name in sorted(old):
            if is_mount_point(self.folder / name):
                raise W2VError(f"{self.name / name} is a mount point: mount its folder instead")
