"""A model is replaced all at once, whatever stops the replacement."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from helpers import call, listing, snapshot

import w2vcli
from w2vcli.store.destination import Destination


@pytest.fixture
def no_links(monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)


@pytest.fixture
def versions(planted):
    """The files of an old model and of a new one, which has no tree."""
    w2vcli.train(planted, "old", loss="hierarchical", epochs=1)
    w2vcli.train(planted, "new", dim=5, epochs=1)
    return [snapshot("old"), snapshot("new")]


def moments_of_a_swap(monkeypatch):
    """Copies of what a kill would leave before each step. Each holds the model, as `m`."""
    moments, copying = [], []

    def copying_first(operation):
        def step(*arguments, **options):
            if not copying:
                copying.append(True)
                moments.append(shutil.copytree("live", f"moment{len(moments)}", symlinks=True))
                copying.clear()
            return operation(*arguments, **options)

        return step

    shutil.copytree("old", "live/m")
    with Destination(Path("live/m")) as destination, monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "symlink", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        destination.publish(lambda folder: shutil.copytree("new", folder, dirs_exist_ok=True))
    return [Path(moment, "m") for moment in moments]


def recovered(model):
    """The model's files, once the next run has begun."""
    with Destination(model):
        pass
    assert listing(model.parent) == ["m"]
    assert all(path.is_file() and not path.is_symlink() for path in model.iterdir())
    return snapshot(model)


@pytest.mark.posix
def test_a_kill_at_any_step_leaves_one_whole_model(versions, monkeypatch):
    moments = moments_of_a_swap(monkeypatch)
    seen = [versions.index(snapshot(model)) for model in moments]
    assert seen == sorted(seen) and seen.count(0) > 8 and seen.count(1) > 8
    assert all(recovered(model) in versions for model in moments)


def test_without_links_the_models_never_mix_and_one_comes_back(versions, no_links, monkeypatch):
    moments = moments_of_a_swap(monkeypatch)
    for model in moments:
        assert any(snapshot(model).items() <= version.items() for version in versions)
    seen = [versions.index(recovered(model)) for model in moments]
    assert seen == sorted(seen) and seen.count(0) > 6 and seen.count(1) > 6


def test_a_file_that_cannot_move_keeps_the_old_model_and_the_run(planted, no_links, monkeypatch):
    def rename(source, target, real=os.rename):
        if Path(source).name == "output.npy":
            raise PermissionError(13, "Permission denied", str(source))
        real(source, target)

    call("train", planted, "-o", "m", "--epochs=1")
    before, again = snapshot("m"), ["train", planted, "-o", "m", "--epochs=1", "--dim=5"]
    with monkeypatch.context() as patch:
        patch.setattr(os, "rename", rename)
        assert "--resume" in call(*again, code=1).stderr
    assert (snapshot("m"), listing("m")) == (before, sorted(before))
    assert "resuming after 1.00" in call(*again, "--resume").stderr
    assert (w2vcli.load("m").dim, listing()) == (5, ["m"])


def test_a_bind_mount_is_known_from_the_table_of_mounts(model, monkeypatch):
    call("export", model, "-o", "m", "--format=model")
    mounts = [SimpleNamespace(mountpoint=str(Path("m/vectors.npy").resolve()))]
    monkeypatch.setattr(psutil, "LINUX", True)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts * all)
    refusal = call("export", model, "-o", "m", "--format=model", code=1).stderr
    assert "vectors.npy is a mount point" in refusal
