"""What Windows does in another way, behind calls that work everywhere."""

import errno
import io
import os
import re
import shlex
import signal
import stat
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

WINDOWS = sys.platform == "win32"
# Ctrl-Break is Windows's request to stop: there, SIGTERM cannot be caught.
TERMINATE: int = getattr(signal, "SIGBREAK", signal.SIGTERM)
_NOT_ENOUGH_MEMORY = 8  # which Windows says of a mapping that is longer than its file
# A copy or an archive of a folder keeps the names of Windows's own files, but not their attributes.
_HIDDEN_NAME = re.compile(r"(^|/)(\.(?!\.?/)|~\$|(thumbs\.db|desktop\.ini)$)", re.IGNORECASE)


def set_up_standard_streams() -> None:
    """UTF-8 and LF whatever the locale, and BrokenPipeError when the reader of the output goes."""
    if WINDOWS and sys.stdout and not sys.stdout.isatty():
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(_Pipe(sys.stdout.fileno(), "w", False)))
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8", errors="replace")
    for stream, errors in ((sys.stdout, "replace"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            raise BrokenPipeError if error.errno == errno.EINVAL else error from None


def edit_lines(complete: Callable[[str, int], str | None]) -> None:
    """Give `input` a history and completion. Windows's console has the first, and only that."""
    if sys.platform == "win32":
        return
    import readline

    readline.set_completer(complete)
    readline.set_completer_delims(" ")
    is_libedit = readline.backend == "editline"
    readline.parse_and_bind("bind ^I rl_complete" if is_libedit else "tab: complete")


def command_line(arguments: Iterable[str]) -> str:
    """The arguments as one would type them into this system's shell."""
    return " ".join(map(_quoted_for_windows if WINDOWS else shlex.quote, arguments))


def _quoted_for_windows(argument: str) -> str:
    """subprocess.list2cmdline would leave & and | bare, for cmd.exe to act on."""
    if re.fullmatch(r"[\w./\\:=+-]+", argument):
        return argument
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", argument).replace('"', '""') + '"'


def is_hidden(name: str, entry: os.DirEntry[str] | None = None) -> bool:
    """Whether a file is a program's own: by a part of its name, or its attribute."""
    if sys.platform == "win32" and entry:
        attributes = entry.stat(follow_symlinks=False).st_file_attributes
        if attributes & stat.FILE_ATTRIBUTE_HIDDEN:
            return True
    return bool(_HIDDEN_NAME.search(name))


def map_array(path: Path, mode: Literal["r", "c"]) -> Any:
    """An .npy file, mapped into memory in a way that lets the file be replaced meanwhile."""
    import numpy as np  # late, as --help needs none

    try:
        array = np.lib.format.open_memmap(path, mode)
    except OSError as error:
        if getattr(error, "winerror", None) == _NOT_ENOUGH_MEMORY:
            raise ValueError("the file is shorter than its header says") from None
        raise
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        share_all = 7  # to read, write and move it. `open` never allows the last.
        handle = _winapi.CreateFile(
            str(path), _winapi.GENERIC_READ, share_all, 0, _winapi.OPEN_EXISTING, 0, 0
        )
        with open(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb") as file:
            order: Literal["F", "C"] = "F" if np.isfortran(array) else "C"
            array = np.memmap(file, array.dtype, mode, array.offset, array.shape, order)
    return array
