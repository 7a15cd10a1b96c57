import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import COMMAND, FIXTURES, group_purity, listing, planted_text, run, snapshot, write

import w2vcli
from w2vcli.api import run_job
from w2vcli.config import Job
from w2vcli.engine.fast import FastEngine
from w2vcli.errors import Interrupted, W2VError
from w2vcli.progress import Progress
from w2vcli.store.folder import open_model
from w2vcli.system.portable import TERMINATE
from w2vcli.training import defaults


def interrupt(corpus, output, rounds=7, **settings):
    """Train until a signal arrives, some rounds in."""

    class Impatient(Progress):
        left = rounds

        def advance(self, amount, loss=None):
            self.left -= loss is not None
            if self.left == 0:
                signal.raise_signal(TERMINATE)

    with pytest.raises(Interrupted):
        run_job(Job.create(corpus, output, **settings), Impatient())


@pytest.mark.parametrize("model", ["cbow", "skipgram"])
@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_a_resumed_run_equals_one_left_alone(planted, model, loss, caplog):
    settings = {"model": model, "loss": loss, "epochs": 3, "threads": 1, "sample": 0.003}
    caplog.set_level("INFO")
    w2vcli.train(planted, "alone", **settings)
    interrupt(planted, "m", 4, resume=True, **settings)
    interrupt(planted, "m", 9, resume=True, **settings)
    assert listing() == ["alone", "m.checkpoint"]
    w2vcli.train(planted, "m", resume=True, **settings)
    assert caplog.text.count("resuming after") == 2
    assert snapshot("m")["vectors.npy"] == snapshot("alone")["vectors.npy"]
    assert listing() == ["alone", "m"]


def test_a_run_resumes_as_it_began_after_the_defaults_have_changed(planted, monkeypatch):
    alone = w2vcli.train(planted, dim=8)
    interrupt(planted, "m", 9, dim=8)
    other = defaults.Recipe(lr=0.1, window=2, sample=1e-2, epochs=2)
    monkeypatch.setitem(defaults.TEXT, ("cbow", "negative"), other)
    assert np.array_equal(w2vcli.train(planted, "m", dim=8, resume=True).matrix, alone.matrix)


@pytest.mark.parametrize(
    "typed",
    [
        {"dim": 8, "window": 3, "model": "skipgram", "vectors": "input"},
        {"min_count": 200, "tokenizer": "words", "boundary": "file"},
        {"config": "items", "epochs": 3},
    ],
    ids=str,
)
def test_the_checkpoint_supplies_what_is_not_typed_again(planted, typed):
    alone = w2vcli.train(planted, **typed)
    interrupt(planted, "m", 3, **typed)
    interrupt(planted, "m", 3, resume=True)
    assert np.array_equal(w2vcli.train(planted, "m", resume=True).matrix, alone.matrix)
    assert listing() == ["m"]


@pytest.mark.parametrize("other", ["settings", "text"])
def test_another_run_takes_no_settings_from_a_checkpoint(planted, other):
    corpus = planted if other == "settings" else write("c.txt", planted_text(seed=1))
    interrupt(corpus, "m", 9, dim=9 if other == "settings" else 8, window=3)
    vectors = w2vcli.train(planted, "m", dim=8, resume=True)
    assert np.array_equal(vectors.matrix, w2vcli.train(planted, dim=8).matrix)


def test_another_text_is_not_read_as_the_checkpoints_was(planted):
    interrupt(write("c.txt", planted_text(seed=1)), "m", 2, max_vocab=50)
    with pytest.raises(W2VError, match="run this again"):
        w2vcli.train(planted, "m", resume=True)
    assert len(w2vcli.train(planted, "m", resume=True, epochs=1)) == 100


def test_resuming_with_another_thread_count(planted, caplog):
    caplog.set_level("INFO")
    interrupt(planted, "m", 15, epochs=10, threads=2, runs=1)
    assert group_purity(w2vcli.train(planted, "m", epochs=10, threads=3, resume=True)) == 1
    assert "resuming after" in caplog.text


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("not asked", "--resume was not given"),
        ("settings", "dim 100 (now 8)"),
        ("order", "another corpus"),
        ("cut", "it is damaged"),
        ("flipped", "it is damaged"),
    ],
)
def test_an_unfit_checkpoint_is_set_aside(case, reason, caplog):
    corpus = write("c.txt", planted_text(4000))
    interrupt(corpus, "m", 2, epochs=2)
    saved = Path("m.checkpoint").read_bytes()
    saved = {"cut": saved[:-999], "flipped": saved[:-999] + b"1234" + saved[-995:]}.get(case, saved)
    write("m.checkpoint", saved)
    if case == "order":
        write(corpus, "\n".join(reversed(corpus.read_text().splitlines())))
    settings = {"epochs": 2, "dim": 8 if case == "settings" else 100}
    vectors = w2vcli.train(corpus, "m", resume=case != "not asked", **settings)
    (aside,) = Path().glob("m.checkpoint-*")
    assert reason in caplog.text and aside.name in caplog.text
    assert aside.read_bytes() == saved
    assert np.array_equal(vectors.matrix, w2vcli.train(corpus, **settings).matrix)


@pytest.mark.posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_says_how_to_go_on(planted, number):
    arguments = ["train", planted, "-o", "my model", "--epochs", "1000000"]
    with subprocess.Popen([COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("epoch"))
        second = run(*arguments, code=1)
        process.send_signal(number)
        assert process.stderr.read().endswith("-o 'my model' --epochs 1000000 --resume\n")
    assert process.returncode == 128 + number
    assert "another run is writing my model" in second.stderr
    assert listing() == ["my model.checkpoint"]


@pytest.mark.posix
@pytest.mark.parametrize("step", ["write_npy", "swap_files"])
def test_a_kill_while_saving_loses_nothing(planted, step):
    """The process dies without warning, in its second checkpoint or just before publishing."""
    module = "training.checkpoint" if step == "write_npy" else "store.destination"
    script = f"""
import os, w2vcli, w2vcli.{module} as module
real = module.{step}
module.{step} = lambda *a: os.kill(os.getpid(), 9) if os.path.exists("m.checkpoint") else real(*a)
w2vcli.train({str(planted)!r}, "m", epochs=3, checkpoint_every=0)
"""
    w2vcli.train(planted, "m", epochs=1)
    before = snapshot("m")
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert snapshot("m") == before
    resumed = w2vcli.train(planted, "m", epochs=3, resume=True)
    assert np.array_equal(resumed.matrix, w2vcli.train(planted, epochs=3).matrix)
    assert listing() == ["m"]


@pytest.mark.parametrize("when", ["last round", "saving"])
def test_a_late_signal_is_raised_once_the_model_is_saved(planted, when, monkeypatch):
    class Late(Progress):
        def epoch(self, result, epochs):
            if when == "last round" and result["epoch"] == epochs:
                signal.raise_signal(signal.SIGINT)

    if when == "saving":
        monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt, match="only after m was saved"):
        run_job(Job.create(planted, "m", epochs=2), Late())
    assert listing() == ["m"] and len(w2vcli.load("m")) == 100


def fill_disk(monkeypatch, name):
    """Make files of this name fail as on a full disk."""

    def fsync(descriptor):
        if any(os.path.samestat(os.fstat(descriptor), p.stat()) for p in Path().rglob(name)):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize("name", ["vectors.npy", "output.npy", "vocab.txt", "model.json"])
def test_a_full_disk_while_saving_keeps_both_the_old_model_and_the_run(planted, monkeypatch, name):
    w2vcli.train(planted, "m", epochs=1)
    before = snapshot("m")
    with monkeypatch.context() as full, pytest.raises(W2VError, match=r"No space left.*--resume"):
        fill_disk(full, name)
        w2vcli.train(planted, "m", epochs=2)
    assert (snapshot("m"), listing()) == (before, ["m", "m.checkpoint"])
    resumed = w2vcli.train(planted, "m", epochs=2, resume=True)
    assert np.array_equal(resumed.matrix, w2vcli.train(planted, epochs=2).matrix)


def test_a_checkpoint_that_does_not_fit_does_not_end_the_run(planted, monkeypatch, caplog):
    fill_disk(monkeypatch, "checkpoint")
    assert len(w2vcli.train(planted, "m", epochs=1, checkpoint_every=0)) == 100
    assert "No space left on device; training goes on" in caplog.text


def resume_stored(version):
    shutil.copy(FIXTURES / version / "model.checkpoint", "m.checkpoint")
    return w2vcli.train(output="m", config=FIXTURES / version / "run.yaml", resume=True)


@pytest.mark.parametrize("version", ["format-1", "format-2"])
def test_a_stored_checkpoint_resumes_whole(version, caplog, monkeypatch):
    caplog.set_level("INFO")
    begin, loaded = FastEngine.begin, {}

    def noting_begin(engine):
        loaded.update({name: array.copy() for name, array in engine.parameters.items()})
        begin(engine)

    monkeypatch.setattr(FastEngine, "begin", noting_begin)
    resume_stored(version)
    assert "resuming after" in caplog.text
    with np.load(FIXTURES / version / "model.checkpoint") as stored:
        np.testing.assert_equal(loaded, {n: stored[n] for n in stored if n != "state.json"})
    losses = [
        [epoch["loss"] for epoch in open_model(folder).record["epochs"]]
        for folder in (Path("m"), FIXTURES / version / "model")
    ]
    assert losses[0] == pytest.approx(losses[1], rel=0.05)


def test_a_format_1_run_ends_where_its_own_release_did():
    expected = np.load(FIXTURES / "format-1/model/vectors.npy")
    np.testing.assert_allclose(resume_stored("format-1").matrix, expected, atol=1e-3)


def test_a_format_1_run_keeps_the_preset_that_it_began_with(caplog):
    caplog.set_level("INFO")
    shutil.copy(FIXTURES / "format-1/fast.checkpoint", "m.checkpoint")  # --config fast --dim 6
    corpus = FIXTURES / "format-1/corpus.txt"
    interrupt(corpus, "m", 1, config="fast", dim=6, resume=True)
    w2vcli.train(corpus, "m", config="fast", dim=6, resume=True)
    assert caplog.text.count("resuming after") == 2
    settings = open_model(Path("m")).settings
    assert [settings[k] for k in ("window", "epochs", "positions", "vectors")] == [
        6,
        3,
        False,
        "sum",
    ]


def test_another_preset_is_another_run(planted, caplog):
    interrupt(planted, "m", 2, config="fast", dim=6)
    w2vcli.train(planted, "m", config="best", dim=6, epochs=2, resume=True)
    assert "starting afresh" in caplog.text


@pytest.mark.parametrize(
    ("signature", "offset", "value"),
    [(b"PK\1\2", 6, 200), (b"PK\1\2", 8, 1), (b"PK\1\2", 10, 8), (b"PK\5\6", 19, 127)],
    ids=["version", "encrypted", "compressed", "place"],
)
def test_a_wrong_byte_in_the_zip_directory_is_damage(planted, signature, offset, value, caplog):
    interrupt(planted, "m", 2, epochs=1, dim=4)
    data = bytearray(Path("m.checkpoint").read_bytes())
    data[data.rindex(signature) + offset] = value
    write("m.checkpoint", bytes(data))
    w2vcli.train(planted, "m", epochs=1, dim=4, resume=True)
    assert "as it is damaged" in caplog.text
