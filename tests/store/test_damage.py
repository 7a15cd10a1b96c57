"""A model that someone has edited gives right answers, or says that it is damaged."""

import gc
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES, call, listing, snapshot, write

import w2vcli


@pytest.fixture(params=["new", "format 1"])
def copy(request, model):
    source = model if request.param == "new" else FIXTURES / "format-1/model"
    return Path(shutil.copytree(source, "m"))


def edit_record(change):
    record = json.loads(Path("m/model.json").read_text())
    change(record)
    write("m/model.json", json.dumps(record))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rescaled_vectors_keep_their_cosines(copy, dtype):
    before = call("similar", copy, "a1").stdout
    matrix = np.load("m/vectors.npy")
    scales = 2.0 ** np.random.default_rng(0).integers(-9, 9, (len(matrix), 1))
    np.save("m/vectors.npy", np.asfortranarray(matrix * scales, dtype))
    assert call("similar", copy, "a1").stdout == before


def test_changing_the_matrix_in_memory_leaves_the_file(copy):
    before = snapshot(copy)
    w2vcli.load(copy).matrix[:] = 0
    assert snapshot(copy) == before


@pytest.mark.parametrize(
    "change",
    [sorted, lambda lines: [line.split()[0] for line in lines], lambda lines: lines[1:]],
    ids=["sorted", "no counts", "a line less"],
)
def test_a_changed_vocabulary_is_damage(copy, change):
    write("m/vocab.txt", "\n".join(change(Path("m/vocab.txt").read_text().splitlines())) + "\n")
    for command in (["similar", copy, "a1"], ["export", copy, "-o", "v.txt"]):
        assert "the model m is damaged: vocab.txt" in call(*command, code=1).stderr
    assert listing() == ["m"]


def test_what_an_editor_does_to_the_vocabulary_is_no_damage(copy):
    before = call("export", copy, "-o", "-").stdout
    write("m/vocab.txt", "\ufeff" + Path("m/vocab.txt").read_text().replace("\n", "\r\n").strip())
    assert call("export", copy, "-o", "-").stdout == before


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_not_finite_names_its_word(copy, value):
    word = w2vcli.load(copy).words[3]
    np.load("m/vectors.npy", "r+")[3, 1] = value
    for command in (["similar", copy, "a1"], ["export", copy, "-o", "v.txt"]):
        assert f"'{word}' has a value that is not finite" in call(*command, code=1).stderr


def test_a_damaged_parameter_stops_only_the_commands_that_use_it(copy):
    np.load("m/output.npy", "r+")[0, 0] = np.nan
    assert "damaged: output.npy" in call("predict", copy, "a1", code=1).stderr
    assert call("similar", copy, "a1", "-n1").stdout.startswith("a")


@pytest.mark.parametrize("window", [1, 50])
def test_position_weights_of_another_window_are_damage(window):
    shutil.copytree(FIXTURES / "format-2/model", "m")
    edit_record(lambda record: record["settings"].update(window=window))
    assert "does not fit positions.npy" in call("predict", "m", "a1", code=1).stderr


def test_a_tree_that_is_no_tree(planted):
    w2vcli.train(planted, "m", loss="hierarchical", epochs=1)
    whole = np.load("m/tree.npy")
    for tree in (np.zeros_like(whole), whole[::-1], whole - 1):
        gc.collect()  # Windows cannot overwrite a file that is still mapped
        np.save("m/tree.npy", tree)
        assert "damaged: tree.npy is not a tree" in call("predict", "m", "a1", code=1).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda record: record.pop("settings"), "lacks its 'settings'"),
        (lambda record: record["settings"].clear(), "lacks the setting"),
        (lambda record: record["settings"].update(window="wide"), "window must be"),
        (lambda record: record["settings"].update(loss="hierarchical"), "does not fit"),
        (lambda record: record.update(trained=["../x"]), "not a list of names"),
        (lambda record: record.update(epochs=[{}]), "lacks its number or its loss"),
        (lambda record: record.update(dim=7), "has the shape"),
    ],
    ids=range(7),
)
def test_a_changed_record_is_damage(copy, change, message):
    edit_record(change)
    error = call("predict", copy, "a1", code=1).stderr
    assert "the model m is damaged" in error and message in error


@pytest.mark.parametrize("text", ["[" * 100_000, "[]", '{"format": "2"}'], ids=range(3))
def test_a_record_that_is_no_record(copy, text):
    write("m/model.json", text)
    assert "the model m is damaged: model.json" in call("info", copy, code=1).stderr


@pytest.mark.parametrize(
    ("path", "message"), [("~nobody-here/m", "does not exist"), ("loop", "symbolic links")]
)
@pytest.mark.posix
def test_a_path_that_leads_nowhere(path, message):
    Path("loop").symlink_to("loop")
    with pytest.raises(w2vcli.W2VError, match=message):
        w2vcli.load(path)


def test_vectors_of_any_length_have_their_cosines():
    vectors = w2vcli.Vectors("abcd", np.float32([[1e-25], [1], [1e30], [0]]) * [3, 4])
    assert dict(vectors.similar([4, 3])) == pytest.approx({"a": 0.96, "b": 0.96, "c": 0.96, "d": 0})
