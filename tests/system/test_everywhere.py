"""Whole jobs that must work alike on every system. Wine and qemu run these too."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pytest
from helpers import (
    COMMAND,
    FIXTURES,
    call,
    group_purity,
    listing,
    planted_text,
    run,
    snapshot,
    write,
)

import w2vcli
from w2vcli.system.portable import TERMINATE, command_line
from w2vcli.word2vec import train as book
from w2vcli.word2vec.windows import Reach, windows

SCRIPTS = ["café", "привет", "λόγος", "中文", "😀"]


@pytest.mark.parametrize("kind", ["cbow", "skipgram"])
def test_two_threads_reach_the_loss_that_the_equations_do(kind):
    text = planted_text(6000, groups="abcde")
    settings = {"dim": 16, "window": 3, "sample": 0, "epochs": 3, "lr": 0.05}
    vectors = w2vcli.train(
        write("c.txt", text), "m", config="classic", model=kind, threads=2, **settings
    )
    lines = [np.array([vectors.row(word) for word in line.split()]) for line in text.splitlines()]

    def loss_of(parameters):
        loss = book.make_loss("negative", np.bincount(np.concatenate(lines)))
        examples = [each for line in lines[:50] for each in windows(line, Reach(3, 3, True), None)]
        return sum(book.MODELS[kind].step(parameters, each, loss, 0) for each in examples)

    ours = {name: np.load(f"m/{name}.npy") for name in ("input", "output")}
    assert loss_of(ours) == pytest.approx(loss_of(book.train(lines, kind, **settings)), rel=0.05)
    assert group_purity(vectors) == 1


@pytest.mark.parametrize("kind", ["cbow", "skipgram"])
def test_the_defaults_learn_on_two_threads(planted, kind):
    assert group_purity(w2vcli.train(planted, model=kind, runs=1, threads=2, epochs=8)) == 1


@pytest.mark.parametrize("name", ["my orders [1].csv", "заказы.parquet"])
def test_a_table_of_events_under_an_awkward_name(name):
    baskets = enumerate(planted_text(5000).splitlines())
    rows = sorted((item, basket) for basket, line in baskets for item in line.split())
    write("t.csv", "product,order\r\n" + "".join(f"{item},{basket}\r\n" for item, basket in rows))
    if name.endswith(".parquet"):
        duckdb.sql("COPY (FROM 't.csv') TO 't.parquet'")
    table = Path("t" + Path(name).suffix).rename(name).absolute()
    write("my orders 1.csv", "product,order\nwrong,1\n")  # the first name, taken as a pattern
    call("train", table, "--field=product", "--group-by=order", "--dim=16", "-o", "my products")
    assert group_purity(w2vcli.load("my products")) > 0.9


@pytest.mark.parametrize("number", [signal.SIGINT, TERMINATE])
def test_an_interrupted_run_saves_and_resumes(planted, number, monkeypatch):
    job = ["train", planted, "--dim=8", "--epochs=3", "--runs=1", "--checkpoint-every=0", "-o"]
    call(*job, "alone")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: signal.raise_signal(number))
        assert "--resume" in call(*job, "m", code=128 + number).stderr
    assert "resuming after" in call(*job, "m", "--resume").stderr
    assert snapshot("m")["vectors.npy"] == snapshot("alone")["vectors.npy"]
    assert listing() == ["alone", "m"]


def test_a_model_continues_in_its_own_place(planted, model):
    shutil.copytree(model, "m")
    run("train", write("more.txt", planted_text(groups="az")), "--init=m", "-o", "m")
    assert {"b1", "z1"} <= set(w2vcli.load("m").words)
    assert listing() == ["m", "more.txt"]


def test_a_model_is_replaced_while_earlier_ones_are_in_use(planted):
    """As when a notebook's cell is run again."""
    kept = [w2vcli.train(planted, "m", dim=dim, epochs=1) for dim in (4, 5, 6)]
    assert [vectors["a1"].shape for vectors in kept] == [(4,), (5,), (6,)]
    assert w2vcli.load("m").dim == 6 and listing("m") == sorted(snapshot("m"))


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.csv", "v.npy", "v.tsv", "v.txt.gz"])
def test_an_export_reads_back_and_is_replaced(name):
    matrix = np.random.default_rng(0).standard_normal((len(SCRIPTS), 4), np.float32)
    for scale in (1, 2):
        w2vcli.Vectors(SCRIPTS, scale * matrix).save(name)
        back = w2vcli.load(name)
        assert list(back.words) == SCRIPTS and np.array_equal(back.matrix, scale * matrix)


def test_models_have_the_same_form_on_every_system(model):
    assert group_purity(w2vcli.load(FIXTURES / "format-2/model"), n=3) == 1
    for name in ("model.json", "vocab.txt", "vocab.txt.json"):
        assert b"\r" not in (model / name).read_bytes()


def test_any_script_passes_through_arguments_and_pipes():
    w2vcli.Vectors(SCRIPTS, np.eye(5) + 1).save("v.txt")
    done = subprocess.run([COMMAND, "similar", "v.txt", "привет"], capture_output=True)
    assert sorted(line.split(b"\t")[0].decode() for line in done.stdout.splitlines()) == sorted(
        set(SCRIPTS) - {"привет"}
    )
    assert b"\r" not in done.stdout
    assert "'мир'" in run("similar", "v.txt", "--batch", "-", input="мир\n", code=1).stderr


def test_a_closed_pipe_is_no_failure():
    w2vcli.Vectors([f"w{n}" for n in range(5000)], np.ones((5000, 50))).save("v.bin")
    pipe = subprocess.PIPE
    with subprocess.Popen([COMMAND, "export", "v.bin", "-qo-"], stdout=pipe, stderr=pipe) as export:
        export.stdout.close()
        assert (export.stderr.read(), export.wait()) == (b"", 0)


def test_wildcards_count_in_the_corpus_and_nowhere_else():
    for name in ("a.txt", "b.txt", "zebra"):  # the pattern below would match the last
        write(name, f"{name[0]}9word\n")
    words = run("build-vocab", "*.txt", "--token-pattern", "[a-z]*[a-z]", "--min-count=1", "-o-")
    assert words.stdout.split() == ["word", "2", "a", "1", "b", "1"]


def test_the_files_that_windows_leaves_in_a_folder_are_skipped():
    write("texts/notes.txt", "one word\n")
    for name in ("Thumbs.db", "desktop.ini", "~$notes.docx"):
        write(f"texts/{name}", b"\xff\xfe\0\0")
    assert call("build-vocab", "texts", "--min-count=1", "-o-").stdout == "one 1\nword 1\n"


def test_letter_case_does_not_defeat_the_guards_on_outputs(planted, model):
    def ignoring_case(name):
        """Where the disk heeds case, a hard link does what the others do."""
        if not os.path.exists(other := f"m/{name.upper()}"):
            os.link(f"m/{name}", other)
        return other

    shutil.copytree(model, "m")
    refusal = call("export", model, "-o", ignoring_case("vocab.txt"), code=1).stderr
    assert "part of a model" in refusal
    write("m/corpus.txt", "a b")
    refusal = call("build-vocab", "m/corpus.txt", "-o", ignoring_case("corpus.txt"), code=1).stderr
    assert "is an input" in refusal


def test_the_shell_reads_a_printed_command_as_it_was_meant():
    words = ["a b", "x&y", "[a-z]*|<^>", 'say"so', "C:\\my dir\\", "it's"]
    w2vcli.Vectors(words, np.eye(6)).save("m", "model")
    line = command_line([COMMAND, "vector", "m", "--json", *words])
    printed = subprocess.check_output(line, shell=True, encoding="utf-8")
    assert all(json.dumps(word) in printed for word in words)
