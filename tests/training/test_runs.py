"""--runs, --resample, and repeating a run from its record."""

import hashlib
import json
import platform
from pathlib import Path

import numpy as np
import pytest
from helpers import FIXTURES, call, group_purity, listing, planted_text, snapshot, write

import w2vcli
from w2vcli.training import record

QUICK = {"dim": 16, "epochs": 4}


def record_of(folder):
    return json.loads(Path(folder, "model.json").read_text())


def test_a_small_corpus_gives_the_same_bytes_on_any_number_of_threads(planted):
    one, two, eight = (w2vcli.train(planted, threads=n, **QUICK).matrix for n in (1, 2, 8))
    assert one.tobytes() == two.tobytes() == eight.tobytes()


def test_seeds_agree_better_over_several_runs(planted):
    def disagreement(runs):
        first, second = (
            w2vcli.train(planted, runs=runs, seed=seed, window=5, **QUICK) for seed in (1, 2)
        )
        return np.std([first.similarity("a0", w) - second.similarity("a0", w) for w in first])

    assert disagreement(8) < 0.7 * disagreement(1)


@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_every_run_is_stored_and_init_continues_them_all(planted, loss):
    call("train", planted, "-o", "m", "--runs=2", "--loss", loss, "--dim=16", "--epochs=6")
    inputs, second = np.load("m/input.npy"), np.load("m/input_2.npy")
    assert inputs.shape == second.shape == (100, 16) and not np.allclose(inputs, second)
    assert call("predict", "m", "a1 _ a2", "-n1").stdout[0] == "a"
    more = w2vcli.train(planted, "more", init="m", runs=2, epochs=1, lr=1e-9)
    assert group_purity(more) == 1
    np.testing.assert_allclose(np.load("more/input_2.npy"), second, atol=1e-4)


def test_fewer_runs_leave_no_files_of_the_earlier_ones(planted):
    w2vcli.train(planted, "m", resample=True, runs=3, **QUICK)
    w2vcli.train(planted, "m", runs=1, **QUICK)
    assert [name for name in listing("m") if "_" in name or "resampled" in name] == []


def test_resampling_shows_the_doubt_that_seeds_hide():
    """Whether x goes with the a's or the b's depends on which passages are drawn."""
    passages = [planted_text(500, "ab"[n % 2], seed=n) for n in range(24)]
    passages[:2] = [text.replace("a0", "x").replace("b0", "x") for text in passages[:2]]
    vectors = w2vcli.train(write("c.txt", "".join(passages)), "m", resample=True, dim=16)
    runs = np.load("m/resampled.npy")
    assert runs.shape == (8, 21, 16)
    units = runs / np.linalg.norm(runs, axis=2, keepdims=True)
    doubt = np.std(units @ units[:, vectors.row("a1"), :, None], axis=0)
    assert doubt[vectors.row("x")] > 2 * doubt[vectors.row("a2")]


@pytest.mark.parametrize(
    "flags",
    [
        ["--phrases", "--rules=none"],
        ["--vocab=data/v.txt", "--loss=hierarchical", "--runs=1", "--threads=2"],
        ["--init=old", "--resample", "--runs=2"],
    ],
    ids=" ".join,
)
def test_a_models_record_repeats_its_run_from_any_folder(flags, monkeypatch):
    write("data/texts/c.txt", planted_text(12_000))
    call("build-vocab", "data/texts", "-o", "data/v.txt", "--max-vocab=50")
    call("train", "data/texts", "-o", "old", "--dim=8", "--epochs=1", "--runs=2")
    call("train", "data/texts", "-o", "m", "--dim=8", "--epochs=2", "--seed=7", *flags)
    monkeypatch.chdir("data")
    assert "differ" not in call("train", "--config", "../m/model.json", "-o", "again").stderr
    assert snapshot("again")["vectors.npy"] == snapshot("../m")["vectors.npy"]


def test_a_table_of_events_repeats():
    rows = (
        f"{n},{w}" for n, line in enumerate(planted_text(3000).splitlines()) for w in line.split()
    )
    table = write("t.csv", "order,item\n" + "\n".join(rows))
    first = w2vcli.train(table, "m", field="item", group_by="order", **QUICK)
    assert np.array_equal(w2vcli.train(config="m/model.json").matrix, first.matrix)


def test_the_record_names_files_and_versions_and_a_change_is_noticed(monkeypatch):
    monkeypatch.setattr(record, "_MOST_FILES", 1)
    paths = [write(f"texts/{n}.txt", planted_text(1000, seed=n)) for n in range(3)]
    w2vcli.train("texts", "m", **QUICK)
    first, others = record_of("m")["files"]
    checksum = hashlib.sha256(paths[0].read_bytes()).hexdigest()
    assert first == {"path": "../texts/0.txt", "size": 3000, "sha256": checksum}
    assert (others["path"], others["size"]) == ("2 more files", 6000)
    versions = record_of("m")["versions"]
    assert (versions["python"], versions["numpy"]) == (platform.python_version(), np.__version__)
    write(paths[0], planted_text(1000, seed=9))
    said = call("train", "--config", "m/model.json", "-o", "again").stderr
    assert "../texts/0.txt has changed" in said
    assert (
        "changed" not in call("train", paths[1], "--config", "m/model.json", "-o", "again").stderr
    )


def test_an_old_record_repeats_once_its_corpus_is_named():
    folder = FIXTURES / "format-1"
    vectors = w2vcli.train(folder / "corpus.txt", config=folder / "model/model.json")
    np.testing.assert_allclose(vectors.matrix, np.load(folder / "model/vectors.npy"), atol=1e-3)


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"settings": {}, "repeat": {"corpus": 3}}'])
def test_another_file_of_that_name_is_refused(text):
    said = call("train", "-o", "m", "--config", write("model.json", text), code=2).stderr
    assert "not the record of a training run" in said
