# STUB
from pathlib import Path

from w2vcli.system.writing import _scratch_place, scratch_name
from w2vcli.system.writing import scratch_file as scratch_file


def scratch_place(near: Path | None) -> tuple[Path, str]:
    return _scratch_place(near), scratch_name(near)
