"""Files appear whole or not at all, and what a killed run leaves is cleared by the next."""

import subprocess
import sys
from pathlib import Path

import pytest
from helpers import call, listing, snapshot, write

from w2vcli.system.writing import scratch_folder, writing


@pytest.fixture(autouse=True)
def scratch_files_here(monkeypatch):
    monkeypatch.setenv("TMPDIR", ".")


def die_inside(block, step):
    """Run a step within a `with` block, in a process that then ends with no cleaning up."""
    script = f"""
import os, pathlib, w2vcli.system.writing as writing
with writing.{block} as held:
    {step}
    os._exit(9)
"""
    assert subprocess.call([sys.executable, "-c", script]) == 9


def test_a_kill_keeps_the_old_file_and_the_next_run_clears_the_partial_one(model):
    write("v.txt", "old")
    die_inside("writing(pathlib.Path('v.txt'))", "held.write(b'new'); held.flush()")
    assert Path("v.txt").read_text() == "old" and len(listing()) > 1
    call("export", model, "-o", "v.txt")
    assert listing() == ["v.txt"]


def test_a_second_writer_of_a_file_is_refused_and_spoils_nothing(model):
    with writing(Path("v.txt")) as file:
        file.write(b"first")
        assert "another run is writing v.txt" in call("export", model, "-ov.txt", code=1).stderr
    assert snapshot(".") == {"v.txt": b"first"}


def test_the_scratch_folders_of_dead_runs_are_cleared_and_no_others():
    die_inside("scratch_folder(pathlib.Path())", "(held / 'spilled').touch()")
    assert len(list(Path().rglob("spilled"))) == 1
    with scratch_folder(Path()) as first:
        assert list(Path().rglob("spilled")) == []
        write(first / "rows", "in use")
        with scratch_folder(Path()):
            assert (first / "rows").read_text() == "in use"
    assert listing() == []
