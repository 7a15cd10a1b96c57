"""Where outputs may go. One run holds a model's folder at a time, and replaces it all at once."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from w2vcli.errors import W2VError
from w2vcli.store.names import file_names, files_read, is_model, model_files, model_path
from w2vcli.system.locks import held_folder
from w2vcli.system.machine import size
from w2vcli.system.reading import STANDARD_STREAM
from w2vcli.system.swapping import finish_swap, is_mount_point, swap_files
from w2vcli.system.writing import real_path, refuse_overwriting, refuse_read_only, write_errors


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Call this before writing anything: no output may replace an input, or a part of any model."""
    outputs = list(outputs)
    for output in outputs:
        for path in (output, Path(os.path.realpath(output))):
            if is_model(path.parent) and path in model_files(path.parent):
                raise W2VError(f"{output} is part of a model: choose another output")
    refuse_overwriting(outputs, inputs)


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
        if self.folder.is_dir() and (is_mount_point(self.folder) or not os.access(parent, os.W_OK)):
            parent = self.folder
        self.work = parent / f".{self.folder.name}.w2vcli"
        self.checkpoint = parent / f"{self.folder.name}.checkpoint"
        self._staging = self.work / "swap"
        self._inputs = list(inputs)
        if init and os.path.realpath(model_path(init)) != str(self.folder):
            self._inputs += files_read(init)

    def __enter__(self) -> Destination:
        busy = f"another run is writing {self.name}: wait, or choose another output"
        with write_errors(self.name), contextlib.ExitStack() as held:
            held.enter_context(held_folder(self.work, busy))
            held.callback(self._clear_work)
            finish_swap(self.folder, self._staging)
            self._clear_work()
            self._check_folder(file_names(()))
            refuse_overwriting([*model_files(self.name), self.checkpoint], self._inputs)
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
        new = self._staging / "new"
        try:
            with write_errors(self.name):
                new.mkdir(parents=True)
                write(new)
                self._check_folder(os.listdir(new))
                old = [path.name for path in model_files(self.folder)]
                swap_files(self.folder, old, self._staging)
        finally:
            self._clear_work()

    def _clear_work(self) -> None:
        shutil.rmtree(self._staging, ignore_errors=True)
        (self.work / "checkpoint").unlink(missing_ok=True)

    def _check_folder(self, new_names: Iterable[str]) -> None:
        if not self.folder.exists():
            return
        if not self.folder.is_dir():
            raise W2VError(f"{self.name} is a file, and a model is a folder: choose another output")
        names = set(os.listdir(self.folder))
        visible = [name for name in names if name[0] != "." and self.checkpoint.name not in name]
        if visible and not is_model(self.folder):
            raise W2VError(f"{self.name} holds files and is not a model: choose another output")
        refuse_read_only(self.name)
        old = {path.name for path in model_files(self.folder)}
        for name in sorted(names.intersection(new_names) - old):
            raise W2VError(f"{self.name / name} is not part of the model there: move it away")
        for name in sorted(old):
            if is_mount_point(self.folder / name):
                raise W2VError(f"{self.name / name} is a mount point: mount its folder instead")
