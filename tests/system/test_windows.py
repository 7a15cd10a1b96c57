"""What happens only on Windows. No other system collects these."""

import ctypes
import shutil

import numpy as np
from helpers import call, snapshot, write

import w2vcli


def test_a_model_that_another_program_holds_stays_whole_and_the_run_is_kept(planted, model):
    shutil.copytree(model, "m")
    job = ["train", planted, "-o", "m", "--dim=5", "--epochs=1"]
    held = np.load("m/vectors.npy", "r")  # as other programs open it, so that it cannot move
    refusal = call(*job, code=1).stderr
    assert "vectors.npy is in use: close the program" in refusal and "--resume" in refusal
    assert snapshot("m") == snapshot(model)
    del held
    assert "resuming after 1.00" in call(*job, "--resume").stderr
    assert w2vcli.load("m").dim == 5


def test_a_file_that_another_program_has_open_is_kept(model):
    with open(write("v.csv", "old")):
        assert "v.csv is in use: close" in call("export", model, "-o", "v.csv", code=1).stderr
        assert snapshot(".") == {"v.csv": b"old"}
    call("export", model, "-o", "v.csv")
    assert len(w2vcli.load("v.csv")) == 100


def test_a_file_with_the_hidden_attribute_is_skipped():
    write("texts/seen.txt", "it is\n")
    assert ctypes.windll.kernel32.SetFileAttributesW(str(write("texts/a.txt", "secret\n")), 2)
    assert call("build-vocab", "texts", "--min-count=1", "-o-").stdout == "is 1\nit 1\n"


def test_a_users_file_is_not_taken_for_a_new_one_of_the_models(planted, model):
    shutil.copytree(model, "m")
    write("m/TREE.NPY", "mine")
    assert "move it away" in call("train", planted, "-om", "--loss=hierarchical", code=1).stderr


def test_nul_takes_an_output(model):
    call("export", model, "-o", "NUL")
    assert snapshot(".") == {}
