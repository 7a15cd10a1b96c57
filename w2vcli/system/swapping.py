"""Replacing several files of a folder all at once.

No system call does that, and the folder itself has to stay: it may hold the user's files, or be a
mount point. So each file first becomes a link, through `live`, to its old content. One rename
points `live` at the new content, and the links become files again. At every moment all names show
one version, and a swap that was killed can be finished.

Where there are no links, the old files go before the new ones come, so that the two never mix.
"""

import contextlib
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from w2vcli.system.writing import copy_permissions

_SWAP = ".w2vcli-swap"


def swap_files(folder: Path, old: Iterable[str], staging: Path) -> None:
    """Put the files of `staging`/new in the place of those called `old`. It uses up `staging`."""
    if folder.exists():
        _prepare(folder, list(old), staging)
        staging.rename(folder / _SWAP)
        finish_swap(folder, staging)
    else:
        (staging / "new").rename(folder)
    _sync(folder)
    _sync(folder.parent)


def _prepare(folder: Path, old: list[str], staging: Path) -> None:
    for name in os.listdir(staging / "new"):
        copy_permissions(folder / name, staging / "new" / name)
    (staging / "old").mkdir()
    try:
        for name in old:
            (staging / "old" / name).hardlink_to((folder / name).resolve())
        (staging / "live").symlink_to("old")
    except OSError:  # no links: note only the names
        for name in set(old) - set(os.listdir(staging / "old")):
            (staging / "old" / name).touch()
    _sync(staging / "new")


def finish_swap(folder: Path, staging: Path) -> None:
    """Finish the swap that was begun in a folder, if any. Each step can be repeated."""
    if (swap := folder / _SWAP).is_dir():
        if (swap / "live").is_symlink():
            _switch_links(folder, swap)
        else:
            for name in os.listdir(swap / "old"):
                (folder / name).unlink(missing_ok=True)
                (swap / "old" / name).unlink()
        for name in os.listdir(swap / "new"):
            (swap / "new" / name).replace(folder / name)
        for name in os.listdir(swap / "old"):
            if (folder / name).is_symlink():  # no new file has taken this name
                (folder / name).unlink()
        shutil.rmtree(staging, ignore_errors=True)
        swap.rename(staging)
    shutil.rmtree(staging, ignore_errors=True)


def _switch_links(folder: Path, swap: Path) -> None:
    def link(name: Path, target: str) -> None:
        (swap / "link").unlink(missing_ok=True)
        (swap / "link").symlink_to(target)
        (swap / "link").replace(name)

    if (swap / "live").readlink().name == "old":
        for name in {*os.listdir(swap / "new"), *os.listdir(swap / "old")}:
            link(folder / name, f"{_SWAP}/live/{name}")
        link(swap / "live", "new")


def is_mount_point(path: Path) -> bool:
    """Whether a real path is mounted, so that nothing can be renamed to it or across it."""
    import psutil

    # A bind mount from the same disk shows only in the table of mounts.
    return path.is_mount() or any(
        mount.mountpoint == str(path) for mount in psutil.disk_partitions(all=True)
    )


def _sync(folder: Path) -> None:
    with contextlib.suppress(OSError):  # not every file system can sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
