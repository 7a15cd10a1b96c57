"""Scratch files, for what would not fit in memory."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from w2vcli.system.writing import write_errors


def scratch_place(near: Path | None) -> tuple[Path, str]:
    """A folder for scratch files, and what to call them in an error.

    It is TMPDIR if that is set, else `near` the output, as /tmp is often memory.
    """
    folder = Path(os.environ.get("TMPDIR") or near or tempfile.gettempdir())
    return folder, f"a scratch file in {folder} (set TMPDIR to put it elsewhere)"


@contextlib.contextmanager
def scratch_file(
    near: Path | None, chunks: Iterable[bytes | memoryview] = ()
) -> Iterator[IO[bytes]]:
    """A nameless file that holds these chunks. It cannot outlive the process."""
    folder, what = scratch_place(near)
    with write_errors(what):
        file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
    try:
        for chunk in chunks:  # an error in making one is not the disk's
            with write_errors(what):
                file.write(chunk)
                file.flush()
        file.seek(0)
        yield file
    finally:
        with contextlib.suppress(OSError):  # closing tries a failed write again
            file.close()
