import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES, group_purity, listing, run, write

import w2vcli
from w2vcli.errors import W2VError


@pytest.fixture
def copy(model):
    return Path(shutil.copytree(model, "m"))


@pytest.mark.posix
def test_replacing_a_model_keeps_the_users_files_and_permissions(planted):
    w2vcli.train(planted, "m", loss="hierarchical", epochs=1)
    write("m/notes.txt", "mine")
    write("m/plots/a.txt", "also mine")
    Path("m/vectors.npy").chmod(0o600)
    assert w2vcli.train(planted, "m", dim=5, epochs=1).matrix.shape == (100, 5)
    assert Path("m/notes.txt").read_text() + Path("m/plots/a.txt").read_text() == "minealso mine"
    assert "tree.npy" not in listing("m")
    assert Path("m/vectors.npy").stat().st_mode & 0o777 == 0o600


def test_a_users_file_with_one_of_our_names_is_not_lost(planted, copy):
    write("m/tree.npy", "mine")
    w2vcli.train(planted, "m", epochs=1)
    with pytest.raises(W2VError, match=r"m.tree\.npy is not part of the model"):
        w2vcli.train(planted, "m", epochs=1, loss="hierarchical")
    assert Path("m/tree.npy").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "message"),
    [("m/thesis.txt", "is not a model"), ("m/model.json", "is not a model"), ("m", "is a file")],
)
def test_what_is_not_a_model_is_never_overwritten(planted, name, message):
    write(name, "{}")
    with pytest.raises(W2VError, match=message):
        w2vcli.train(planted, "m")
    assert (Path(name).read_text(), listing()) == ("{}", ["m"])


def test_an_unwritable_output_fails_before_reading():
    write("file", "")
    with pytest.raises(W2VError, match=r"cannot write file.m"):
        w2vcli.train(write("c.txt", b"\0"), "file/m")


def test_the_current_folder_can_be_the_output(planted, monkeypatch):
    Path("m").mkdir()
    monkeypatch.chdir("m")
    for dim in (3, 4):
        w2vcli.train(planted, ".", dim=dim, epochs=1)
        assert np.load("vectors.npy").shape == (100, dim)


@pytest.mark.parametrize("name", ["vectors.npy", "input.npy", "vocab.txt", "model.json"])
@pytest.mark.parametrize("size", [0, 150])
def test_a_damaged_model_names_the_file(copy, name, size):
    os.truncate(copy / name, size)
    with pytest.raises(W2VError, match=f"the model m is damaged: {name}"):
        w2vcli.load(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    write(copy / "model.json", json.dumps({"w2vcli": "model", "format": 3}))
    with pytest.raises(W2VError, match=r"has format 3.*upgrade"):
        w2vcli.load(copy)


@pytest.mark.parametrize("version", ["format-1", "format-2"])
def test_a_stored_model_still_opens_whole(version):
    stored = FIXTURES / version / "model"
    assert group_purity(w2vcli.load(stored), n=3) == 1
    assert run("predict", stored, "a1 _ a2", "-n1").stdout.startswith("a")
    assert json.loads(run("info", stored, "--json").stdout)["settings"]["dim"] == 6
    w2vcli.train(FIXTURES / "format-1/corpus.txt", "m", init=stored, epochs=1, lr=1e-9)
    for name in ("input.npy", "output.npy"):
        np.testing.assert_allclose(np.load(Path("m", name)), np.load(stored / name), atol=1e-4)
