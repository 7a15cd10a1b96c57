"""What model.json says of a run's inputs, so that `--config model/model.json` can repeat it."""

import hashlib
import logging
import os
import platform
import sys
from pathlib import Path
from typing import Any

from w2vcli.config import OPTIONS, Job, Settings
from w2vcli.sources import Source
from w2vcli.store.names import files_read
from w2vcli.version import __version__

_LIBRARIES = ("numpy", "numba", "llvmlite", "duckdb", "orjson", "mpi4py")
_MOST_FILES = 1000  # every query parses model.json, so the others share one entry

log = logging.getLogger(__name__)


def provenance(job: Job, sources: list[Source], settings: Settings, folder: Path) -> dict[str, Any]:
    """Its paths start from the model's folder, as those in any configuration file do."""
    paths = {name: path for name in OPTIONS if isinstance(path := getattr(settings, name), Path)}
    inputs = [source.path for source in sources if source.size is not None]
    inputs += [file for path in paths.values() for file in files_read(path) if file.is_file()]
    # One machine would take longer over the checksums than all of them over an epoch.
    files = [_entry(path, folder, not settings.distributed) for path in inputs]
    if others := files[_MOST_FILES:]:
        digest = hashlib.sha256("".join(str(each["sha256"]) for each in others).encode())
        rest = {"size": sum(each["size"] for each in others), "sha256": digest.hexdigest()}
        files[_MOST_FILES:] = [{"path": f"{len(others):,} more files"} | rest]
    _warn_of_changes(job.recorded_files, files)

    repeat: dict[str, Any] = {name: _relative(path, folder) for name, path in paths.items()}
    repeat["corpus"] = [_relative(path, folder) for path in job.corpus]
    if "phrase_threshold" not in settings.given:  # some rules heed it only if it is given
        repeat["phrase_threshold"] = None
    used = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    versions = {"w2vcli": __version__, "python": platform.python_version()} | used
    return {"files": files, "versions": versions, "repeat": repeat}


def _entry(path: Path, folder: Path, with_checksum: bool) -> dict[str, Any]:
    with open(path, "rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest() if with_checksum else None
    return {"path": _relative(path, folder), "size": path.stat().st_size, "sha256": checksum}


def _relative(path: Path, folder: Path) -> str:
    if str(path) == "-" or path.is_fifo():  # a pipe's name dies with it
        return "-"
    whole = Path(os.path.realpath(path.parent), path.name)
    is_same_drive = whole.anchor == folder.anchor
    return Path(os.path.relpath(whole, folder) if is_same_drive else whole).as_posix()


def _warn_of_changes(recorded: list[Any], files: list[dict[str, Any]]) -> None:
    then, now = (
        {(each["size"], each["sha256"]): each["path"] for each in f} for f in (recorded, files)
    )
    changed = [(then | now)[content] for content in then.keys() ^ now.keys()]
    if recorded and changed:
        log.warning("this run will differ from the recorded one, as %s has changed", min(changed))
