"""Replacing several files of a folder all at once.

No system call does that, and the folder itself has to stay: it may hold the user's files, or be a
mount point. So each file first becomes a link, through `live`, to its old content. One rename
points `live` at the new content, and the links become files again. At every moment all names show
one version, and a swap that was killed can be finished.

Where there are no links, and on Windows, all old files move aside before any new one comes, so the
two never mix. If one cannot move, or the swap is killed before they all have, they come back.
"""

import contextlib
import os
import shutil
from pathlib import Path

from w2vcli.system.portable import WINDOWS

_SWAP = ".w2vcli-swap"


def swap_files(folder: Path, old: list[str], staging: Path) -> None:
    """Put the files of `staging`/new in the place of those called `old`. It uses up `staging`."""
    _sync(staging / "new")
    if not folder.exists():
        (staging / "new").rename(folder)
    else:
        for new in staging.glob("new/*"):
            if new.name in old:
                shutil.copymode(folder / new.name, new)  # a private file stays private
        has_links = not WINDOWS and _link_old_files(folder, old, staging)
        if not has_links:
            (staging / "aside").mkdir()
            (staging / "undo").touch()
        swap = staging.rename(folder / _SWAP)
        try:
            if not has_links:
                for name in old:
                    (folder / name).rename(swap / "aside" / name)
                (swap / "undo").unlink()
        finally:
            finish_swap(folder, staging.parent)
    _sync(folder)
    _sync(folder.parent)


def _link_old_files(folder: Path, old: list[str], staging: Path) -> bool:
    (staging / "old").mkdir()
    with contextlib.suppress(OSError):
        for name in old:
            (staging / "old" / name).hardlink_to((folder / name).resolve())
        (staging / "live").symlink_to("old")
        return True
    return False


def finish_swap(folder: Path, trash: Path) -> None:
    """Finish or undo the swap that was begun in a folder, if any. Each step can be repeated."""
    swap = folder / _SWAP
    if (swap / "live").is_symlink() and (swap / "live").readlink().name == "old":
        for name in {file.name for file in (*swap.glob("old/*"), *swap.glob("new/*"))}:
            _link(folder / name, f"{_SWAP}/live/{name}", swap)
        _link(swap / "live", "new", swap)
    if (swap / "undo").exists():
        for file in swap.glob("new/*"):
            file.unlink()
    for file in swap.glob("aside/*" if (swap / "undo").exists() else "new/*"):
        file.replace(folder / file.name)
    for file in swap.glob("old/*"):
        if (link := folder / file.name).is_symlink() and _SWAP in link.readlink().parts:
            link.unlink()  # no new file has taken this name
    for file in swap.glob("aside/*"):  # Windows may not delete a mapped file until later
        file.rename(trash / os.urandom(8).hex())
    shutil.rmtree(swap, ignore_errors=True)


def _link(name: Path, target: str, swap: Path) -> None:
    (swap / "link").unlink(missing_ok=True)
    (swap / "link").symlink_to(target)
    (swap / "link").replace(name)


def is_mount_point(path: Path) -> bool:
    """Whether a real path is mounted, so that nothing can be renamed to it or across it."""
    import psutil

    # On Linux, a bind mount from the same disk shows only in the table of mounts.
    mounts = psutil.disk_partitions(all=True) if psutil.LINUX else []
    return path.is_mount() or str(path) in {mount.mountpoint for mount in mounts}


def _sync(folder: Path) -> None:
    with contextlib.suppress(OSError):  # not every file system can sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
