import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import write

from w2vcli.config import Job, Settings, preset_names
from w2vcli.config.job import PRESETS
from w2vcli.errors import SettingsError
from w2vcli.training.defaults import with_automatic_values


def test_flags_beat_the_file_and_the_file_beats_the_defaults():
    config = write("c.yaml", "dim: 50\nwindow: 3\nsample: 1e-4\nseed: 010\nphrases: yes\nlr:\n")
    settings = Job.create("text", config=config, window="7", phrases=False, dim=None).settings
    assert (settings.dim, settings.window, settings.sample, settings.seed) == (50, 7, 1e-4, 10)
    assert (settings.phrases, settings.min_count) == (False, 5)
    assert "lr" not in settings.given


def test_paths_in_a_file_are_relative_to_it():
    config = write("jobs/c.yaml", "corpus: [a.txt, '-']\noutput: 2024\nvocab: ../v.txt\n")
    job = Job.create(config=config)
    assert job.corpus == (Path("jobs/a.txt"), Path("-"))
    assert (job.output, job.settings.vocab) == (Path("jobs/2024"), Path("jobs/../v.txt"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(encoding):
    config = write("c.yaml", "dim: 50\r\nmodel: skipgram\r\n".encode(encoding))
    settings = Job.create("text", config=config).settings
    assert (settings.dim, settings.model) == (50, "skipgram")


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
        ("output: ~no-such-user/m", "no such user's home"),
        ('output: "a\\0b"', "output must be a path"),
        ("encoding: klingon", "unknown encoding 'klingon'"),
        ("encoding: hex", "unknown encoding 'hex'"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(SettingsError, match=message):
        Job.create("text", config=write("c.yaml", text))


def test_an_unknown_preset_lists_the_others():
    with pytest.raises(SettingsError, match=r"neither a file nor a preset .*classic"):
        Job.create("text", config="clasic")


@pytest.mark.parametrize("name", preset_names())
def test_every_preset_sets_something(name):
    assert Job.create("text", config=name).settings.given


@pytest.mark.parametrize("model", ["cbow", "skipgram"])
def test_the_presets_to_copy_from_are_the_defaults(model):
    assert Job.create("text", config=model).settings.as_json() == Settings(model=model).as_json()


@pytest.mark.parametrize("model", ["cbow", "skipgram"])
def test_their_commented_values_are_the_automatic_ones(model):
    text = (PRESETS / f"{model}.yaml").read_text().partition("# Left out")[2]
    uncommented = "\n".join(re.findall(r"^# (\w+: .*)", text, re.MULTILINE))
    shown = Job.create("text", config=write("c.yaml", uncommented)).settings
    assert {"window", "sample", "epochs", "lr"} <= shown.given

    zipf = 1 / np.arange(1, 68_000)
    counts = (17e6 * zipf / zipf.sum()).astype(np.int64)
    corpus = SimpleNamespace(counts=counts, line_lengths=np.bincount([1000]))
    chosen = with_automatic_values(Settings(model=model, boundary="line"), corpus)
    assert {name: getattr(shown, name) for name in shown.given} == {
        name: getattr(chosen, name) for name in shown.given
    }
