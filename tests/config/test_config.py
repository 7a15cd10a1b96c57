import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from helpers import call, write

import w2vcli
from w2vcli.config import Job, Settings, preset_names
from w2vcli.config.job import PRESETS
from w2vcli.errors import SettingsError
from w2vcli.training.defaults import automatic_values


def test_flags_beat_the_file_and_the_file_beats_the_defaults():
    config = write("c.yaml", "dim: 50\nwindow: 3\nsample: 1e-4\nseed: 010\nphrases: yes\nlr:\n")
    given = Job.create("text", config=config, window="7", phrases=False, dim=None).given
    assert given == {"dim": 50, "window": 7, "sample": 1e-4, "seed": 10, "phrases": False}


@pytest.mark.parametrize("value", [1000, 1e3, "1e3", np.int64(1000), np.float32(1000)])
def test_a_whole_number_in_any_form(value):
    (number,) = Job.create("text", max_vocab=value).given.values()
    assert number == 1000 and type(number) is int


@pytest.mark.parametrize(
    "flag", [{"dim": True}, {"dim": 1e999}, {"lr": np.nan}, {"field": ["a"]}, {"init": 3}], ids=str
)
def test_a_python_value_of_the_wrong_kind(flag):
    with pytest.raises(SettingsError, match=f"{next(iter(flag))} must be"):
        Job.create("text", **flag)


def test_paths_in_a_file_are_relative_to_it():
    config = write("jobs/c.yaml", "corpus: [a.txt, '-']\noutput: 2024\nvocab: ../v.txt\n")
    job = Job.create(config=config)
    assert job.corpus == (Path("jobs/a.txt"), Path("-"))
    assert (job.output, job.given["vocab"]) == (Path("jobs/2024"), Path("jobs/../v.txt"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(encoding):
    config = write("c.yaml", "dim: 50\r\nmodel: skipgram\r\n".encode(encoding))
    assert Job.create("text", config=config).given == {"dim": 50, "model": "skipgram"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("min-count: 3", "unknown setting 'min-count'; did you mean min_count"),
        ("dim: 5\ndim: 6", r"dim is set twice \(line 2\)"),
        ("dim: 0", "dim must be a whole number from 1 to 10,000, not '0'"),
        ("dim: 2.5", "dim must be a whole number"),
        ("lr: .nan", "lr must be a number"),
        ("lr: nan", "lr must be a number"),
        ("model: glove", "model must be cbow or skipgram"),
        ("dim: [1, 2]", "dim must be a single value"),
        ("- dim", "expected lines of `key: value`"),
        ("dim: [", "c.yaml: .*line [12]"),
        pytest.param("word " * 300_000, "at most 500 KB", id="large"),
        pytest.param("dim: " + "[" * 100_000, "nest", id="deep"),
        ("corpus: [[a]]", "nested too deeply"),
        ("? &a [x, x]\n: 1\n? [*a, *a]\n: 2", "expected lines of `key: value`"),
        ("corpus: &a [*a]", "corpus must be a single value"),
        pytest.param("output: ~no-such-user/m", "no such user's home", marks=pytest.mark.posix),
        ('output: "a\\0b"', "output must be a path"),
        ("encoding: klingon", "unknown encoding 'klingon'"),
        ("encoding: hex", "unknown encoding 'hex'"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(SettingsError, match=message):
        w2vcli.train("c.yaml", config=write("c.yaml", text))


def test_an_unknown_preset_lists_the_others():
    with pytest.raises(SettingsError, match=r"neither a file nor a preset .*classic"):
        Job.create("text", config="clasic")


@pytest.mark.parametrize("name", preset_names())
def test_every_preset_reaches_the_model(name, planted):
    call("train", planted, "-o", "m", "--config", name, "--epochs=1", "--max-vocab=30")
    used = json.loads(Path("m/model.json").read_text())["settings"]
    stated = yaml.safe_load((PRESETS / f"{name}.yaml").read_text()) | {"epochs": 1}
    stated = {k: float(v) if k == "sample" else v for k, v in stated.items()}  # 1e-3 is text there
    assert {name: used[name] for name in stated} == stated


@pytest.mark.parametrize("model", ["cbow", "skipgram"])
def test_the_presets_to_copy_from_are_the_defaults(model):
    assert Settings(**Job.create("text", config=model).given) == Settings(model=model)


@pytest.mark.parametrize("model", ["cbow", "skipgram"])
def test_their_commented_values_are_the_automatic_ones(model):
    text = (PRESETS / f"{model}.yaml").read_text().partition("# Left out")[2]
    uncommented = "\n".join(re.findall(r"^# (\w+: .*)", text, re.MULTILINE))
    shown = Job.create("text", config=write("c.yaml", uncommented)).given
    assert {"window", "sample", "epochs", "lr"} <= shown.keys()

    zipf = 1 / np.arange(1, 68_000)
    counts = (17e6 * zipf / zipf.sum()).astype(np.int64)
    corpus = SimpleNamespace(counts=counts, line_lengths=np.bincount([1000]), is_shuffled=False)
    assert Settings(**shown, model=model) == Settings(
        **automatic_values({"model": model, "boundary": "line"}, corpus)
    )


@pytest.mark.parametrize("flag", ["--field", "--group-by", "--order-by"])
def test_a_column_flag_given_twice_is_refused(flag):
    said = call("train", "t.csv", "-o", "m", flag, "a", flag, "b", code=2).stderr
    assert f"{flag} takes one column" in said
