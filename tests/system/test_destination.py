"""No output destroys an input, and what would stop a model's saving is found beforehand."""

import errno
import os
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, call, listing, snapshot, write

import w2vcli
from w2vcli.errors import W2VError
from w2vcli.store import destination, folder
from w2vcli.store.destination import Destination
from w2vcli.store.folder import open_model
from w2vcli.system.writing import synced, writing

PARAMETERS = {"input": np.zeros((9, 9), np.float32), "tree": np.zeros((8, 2), np.int32)}


@pytest.fixture
def copy(model):
    return Path(shutil.copytree(model, "m"))


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.posix
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("export m -o link.npy --limit 10", "part of a model"),
        ("export m -o hard.npy --limit 10", "is an input of this command (as m/vectors.npy)"),
        ("export m -o linked.npy", "linked.words.txt is part of a model"),
        ("export v.npy -o v.words.txt", "v.words.txt is an input"),
        ("export v.npy -o ./v.npy --limit 10", "v.npy is an input"),
        ("export m/vectors.npy -o m --format model", "is an input"),
        ("export v.npy -o m --format model", "would lose its trained matrices"),
        ("export m -o read-only.txt", "is read-only"),
        ("plot v.npy -o link.png", "is an input"),
    ],
)
def test_an_output_that_would_lose_something_is_refused(copy, arguments, message):
    call("export", "m", "-o", "v.npy")
    Path("link.npy").symlink_to("m/vectors.npy")
    Path("link.png").symlink_to("v.words.txt")
    Path("linked.words.txt").symlink_to("m/vocab.txt")
    Path("hard.npy").hardlink_to("m/vectors.npy")
    write("read-only.txt", "mine").chmod(0o444)
    before = everything()
    assert message in call(*arguments.split(), code=1).stderr
    assert everything() == before


@pytest.mark.parametrize("output", ["v.txt", "v.npy", "bare --format model"])
def test_an_earlier_export_is_replaced(model, output):
    for limit in (5, 3):
        call("export", model, "--limit", limit, "-o", *output.split())
    assert len(w2vcli.load(output.split()[0])) == 3


@pytest.mark.posix
def test_standard_output_is_appended_to_unless_it_is_the_input():
    def export_to(name):
        with open(name, "ab") as log:
            return subprocess.call([COMMAND, "export", "v", "-o", "/dev/stdout"], stdout=log)

    write("v", "a 0.5 1.5\n")
    assert (export_to(write("log", "earlier\n")), export_to("v")) == (0, 1)
    assert snapshot(".") == {"log": b"earlier\n1 2\na 0.5 1.5\n", "v": b"a 0.5 1.5\n"}


def test_a_model_may_replace_its_own_start_but_no_other_input(copy):
    with Destination(copy, init=copy / "vectors.npy"):
        pass
    with pytest.raises(W2VError, match="is an input"), Destination(copy, [copy / "vocab.txt"]):
        pass


@pytest.mark.posix
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_one_run_at_a_time_where_there_is_no_flock(model, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", refuse)
    with Destination(Path("m")):
        assert "another run" in call("export", model, "-o", "m", "--format=model", code=1).stderr
    call("export", model, "-o", "m", "--format=model")
    assert (listing(), len(w2vcli.load("m"))) == (["m"], 100)


def test_nothing_is_renamed_into_or_out_of_a_mount_point(model, monkeypatch):
    def within_mount(operation):
        def move(source, target):
            if len({mount in Path(path).absolute().parents for path in (source, target)}) > 1:
                raise OSError(errno.EXDEV, "Invalid cross-device link")
            operation(source, target)

        return move

    (mount := Path("m").absolute()).mkdir()
    monkeypatch.setattr(destination, "is_mount_point", lambda path: path == mount)
    for name in ("rename", "replace", "link"):
        monkeypatch.setattr(os, name, within_mount(getattr(os, name)))
    for limit in (5, 3):
        call("export", model, "-o", "m", "--format=model", "--limit", limit)
    assert (listing(), len(w2vcli.load("m"))) == (["m"], 3)
    assert [name for name in listing("m") if name.startswith(".")] == []


def test_a_failure_that_only_an_early_sync_hears_of_leaves_no_file(monkeypatch):
    heard = threading.Event()

    def fail_once(_):
        if not heard.is_set():
            heard.set()
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    monkeypatch.setattr(os, "fsync", fail_once)
    with pytest.raises(W2VError, match="cannot write v: Input/output"), writing(Path("v")):
        assert heard.wait(60)
    assert listing() == []


@pytest.mark.parametrize("name", ["input.npy", "vectors.npy", "vocab.txt"])
def test_a_file_that_fails_while_the_others_are_written_keeps_the_old_model(
    copy, monkeypatch, name
):
    def full_for_one(path):
        if path.name == name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return synced(path)

    before, old = snapshot(copy), open_model(copy)
    parts = old.vocabulary, None, (old.matrix, [old.matrix]), {}, old.trained
    monkeypatch.setattr("w2vcli.system.writing.synced", full_for_one)
    with pytest.raises(W2VError, match="cannot write m"), Destination(copy) as place:
        place.publish(lambda new: folder.write_model(new, *parts))
    assert (snapshot(copy), listing()) == (before, ["m"])


def test_a_full_disk_or_a_taken_name_is_found_from_the_parameters(copy, monkeypatch):
    usage = shutil.disk_usage(".")
    with Destination(copy) as place:
        place.expect(PARAMETERS)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=500))
        with pytest.raises(W2VError, match="make room"):
            place.expect(PARAMETERS)
        write("m/tree.npy", "mine")
        with pytest.raises(W2VError, match=r"tree\.npy is not part of the model"):
            place.expect(PARAMETERS)
