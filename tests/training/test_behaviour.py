import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import group_purity, listing, planted_text, snapshot, write
from numpy.testing import assert_allclose
from threadpoolctl import ThreadpoolController

import w2vcli
from w2vcli.api import run_job
from w2vcli.config import Job
from w2vcli.errors import W2VError
from w2vcli.progress import Progress
from w2vcli.store.folder import open_model
from w2vcli.training import defaults

MODELS = pytest.mark.parametrize("model", ["cbow", "skipgram"])
LOSSES = pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])


def history(folder):
    return json.loads(Path(folder, "model.json").read_text())["epochs"]


def zipf_text(tokens, words=3000, topics=20):
    """Common words everywhere, and each of the others mostly in its own topic."""
    random = np.random.default_rng(0)
    weights = 1 / np.arange(1, words + 1)
    lines = random.choice(words, (tokens // 20, 20), p=weights / weights.sum())
    topical = lines // topics * topics + random.integers(topics, size=(len(lines), 1))
    lines = np.where((lines >= topics) & (random.random(lines.shape) < 0.8), topical, lines)
    return "\n".join(" ".join(f"{chr(97 + w % topics)}{w}" for w in line) for line in lines)


@MODELS
@LOSSES
def test_the_defaults_recover_planted_groups(planted, model, loss):
    epochs = 10 if loss == "softmax" else None
    assert group_purity(w2vcli.train(planted, model=model, loss=loss, epochs=epochs)) > 0.99


@MODELS
@pytest.mark.parametrize("loss", ["negative", "hierarchical"])
def test_many_threads_learn_as_well_as_one(model, loss):
    corpus = write("c.txt", zipf_text(300_000))
    last = {}
    for threads in (1, 2, 16):
        settings = {"model": model, "loss": loss, "sample": 1e-3, "dim": 32, "epochs": 4, "runs": 1}
        vectors = w2vcli.train(corpus, "m", threads=threads, **settings)
        assert group_purity(vectors, vectors.words[40:200], n=5) > 0.95
        last[threads] = history("m")[-1]
    assert last[1]["predictions"] == last[2]["predictions"] == last[16]["predictions"]
    assert_allclose([last[2]["loss"], last[16]["loss"]], last[1]["loss"], rtol=0.05)


@MODELS
def test_the_default_softmax_converges_on_zipfian_text(model):
    corpus = write("c.txt", zipf_text(30_000, words=600))
    vectors = w2vcli.train(corpus, "m", config=f"textbook-{model}", dim=32, epochs=6)
    counts = vectors.vocabulary.counts
    unigram_entropy = -np.average(np.log(counts / counts.sum()), weights=counts)
    losses = [epoch["loss"] for epoch in history("m")]
    assert losses == sorted(losses, reverse=True)
    assert losses[-1] < unigram_entropy - 0.1
    w2vcli.train(corpus, "m", config=f"textbook-{model}", dim=32, epochs=6, batch_size=16)
    assert losses[-1] < history("m")[-1]["loss"] + 0.02


@MODELS
def test_the_default_softmax_survives_a_passage_that_repeats_a_few_words(model):
    table = "\n".join(["a500 b501 a500 c502 a500 b501 d503"] * 150)
    corpus = write("c.txt", f"{zipf_text(60_000, words=600)}\n{table}")
    w2vcli.train(corpus, "m", model=model, loss="softmax", dim=32, epochs=3)
    losses = [epoch["loss"] for epoch in history("m")]
    assert losses == sorted(losses, reverse=True) and losses[0] < np.log(600)


@pytest.mark.parametrize("threads", [1, 3])
def test_every_token_of_a_long_line_is_trained_once_an_epoch(threads):
    corpus = write("c.txt", planted_text(50_000).replace("\n", " "))
    w2vcli.train(corpus, "m", sample=0, epochs=2, runs=1, threads=threads)
    assert [epoch["predictions"] for epoch in history("m")] == [50_000, 50_000]


@LOSSES
def test_a_seed_repeats_a_run(planted, loss):
    first, again, other = (
        w2vcli.train(planted, loss=loss, epochs=1, seed=seed).matrix.tobytes() for seed in (5, 5, 6)
    )
    assert first == again != other


@LOSSES
@pytest.mark.parametrize("sample", [0, 0.02])
def test_the_one_word_model_learns_bigram_probabilities(loss, sample):
    table = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.8, 0.05, 0.15]])
    lines = [
        f"{a} {b}"
        for a, row in zip("abc", table, strict=True)
        for b, p in zip("xyz", row, strict=True)
        for _ in range(round(4000 * p))
    ]
    corpus = write("c.txt", "\n".join(np.random.default_rng(0).permutation(lines)))
    settings = {"loss": loss, "sample": sample, "dim": 16, "epochs": 20}
    w2vcli.train(corpus, "m", config="textbook-one-word", **settings)
    for word, expected in zip("abc", table, strict=True):
        probabilities = dict(w2vcli.load("m").predict(f"{word} _", n=100))
        assert sum(probabilities.values()) == pytest.approx(1)
        found = [probabilities[follower] for follower in "xyz"]
        assert_allclose(found, expected, atol=0.04)


def test_textbook_cbow_fills_any_blank_in_three_sentences():
    sentences = [
        "the cat sat on the mat",
        "a dog ran in the park",
        "paris is the capital of france",
    ]
    vectors = w2vcli.train(write("c.txt", "\n".join(sentences)), "m", config="textbook-cbow")
    for words in map(str.split, sentences):
        for at, word in enumerate(words):
            text = " ".join([*words[:at], "_", *words[at + 1 :]])
            assert vectors.predict(text)[0].word == word


@MODELS
@LOSSES
@pytest.mark.parametrize("context", ["left", "right"])
def test_a_one_sided_context_predicts_the_right_way(model, loss, context):
    corpus = write("c.txt", "a b c d e\n" * 100)
    settings = {"model": model, "loss": loss, "context": context, "window": 1, "epochs": 30}
    vectors = w2vcli.train(corpus, "m", **settings)
    # CBOW predicts a word from its context, and skip-gram a context from its word.
    expected = "d" if (model == "cbow") == (context == "left") else "b"
    for text in ("c", "c _ a" if expected == "d" else "e _ c"):
        assert vectors.predict(text)[0].word == expected


def test_the_published_vectors(planted):
    for kind in ("sum", "input", "output"):
        w2vcli.train(planted, "m", vectors=kind, epochs=1, runs=1)
        inputs, outputs = np.load("m/input.npy"), np.load("m/output.npy")
        centred = inputs + outputs - (inputs + outputs).mean(axis=0)
        expected = {"sum": centred, "input": inputs, "output": outputs}[kind]
        assert_allclose(np.load("m/vectors.npy"), expected, atol=1e-6)


@MODELS
def test_wide_windows_and_many_negatives_do_not_diverge(model):
    corpus = write("c.txt", zipf_text(20_000, words=60).replace("\n", " "))
    w2vcli.train(corpus, "m", model=model, window=60, negative=40, epochs=3, dim=16, runs=1)
    assert history("m")[-1]["loss"] < history("m")[0]["loss"]


@LOSSES
def test_a_diverged_run_leaves_the_earlier_model(planted, loss):
    w2vcli.train(planted, "m", epochs=1)
    before = snapshot("m")
    with pytest.raises(W2VError, match=r"diverged in epoch 1.*--lr"):
        w2vcli.train(planted, "m", loss=loss, lr=50)
    assert (snapshot("m"), listing()) == (before, ["m"])


def test_a_model_too_large_is_refused(planted, monkeypatch):
    monkeypatch.setattr("w2vcli.system.machine.free_memory", lambda: 5 * 10**6)
    with pytest.raises(W2VError, match=r"10,000 dimensions needs 8 MB.*--dim.*--max-vocab"):
        w2vcli.train(write("c.txt", planted_text(3000)), dim=10_000)


def test_a_long_softmax_run_is_announced(planted, caplog):
    class Announced(Exception):
        pass

    def stop(record):
        raise Announced(record.getMessage())

    logger = logging.getLogger("w2vcli.engine.softmax")
    logger.addFilter(stop)
    try:
        with pytest.raises(Announced, match=r"will take about \d+ (hours|days).*--loss negative"):
            w2vcli.train(planted, loss="softmax", epochs=10**6)
    finally:
        logger.removeFilter(stop)


@LOSSES
@pytest.mark.parametrize(
    ("setting", "advice"), [({"sample": 1e-6}, "pass --sample 0"), ({"lr": 1e-8}, "raise --lr")]
)
def test_a_run_that_learned_nothing_is_an_error(planted, loss, setting, advice):
    with pytest.raises(W2VError, match=f"learned nothing.*{advice}"):
        w2vcli.train(planted, "m", loss=loss, epochs=2, **setting)
    assert listing() == []


def test_a_low_rate_that_we_chose_is_not_blamed_on_the_user(planted, monkeypatch):
    monkeypatch.setitem(defaults.TEXT, ("cbow", "negative"), defaults.Recipe(lr=1e-8))
    assert len(w2vcli.train(planted, epochs=2)) == 100


def test_overlapping_runs_give_blas_its_threads_back(planted):
    (blas,) = (c for c in ThreadpoolController().lib_controllers if "numpy" in c.filepath)
    entered, first_done = threading.Barrier(2), threading.Event()

    class Waiting(Progress):
        def __init__(self, event):
            self.event = event

        def start(self, task, *_):
            if task == "training":
                entered.wait(60)
                assert self.event is None or self.event.wait(60)
                assert blas.num_threads == 1

    before = blas.num_threads
    with ThreadPoolExecutor(2) as pool:
        job = Job.create(planted, epochs=1)
        runs = [pool.submit(run_job, job, Waiting(event)) for event in (None, first_done)]
        runs[0].result()
        first_done.set()
        runs[1].result()
    assert blas.num_threads == before


def test_a_rate_of_our_choosing_is_lowered_until_it_works(planted, monkeypatch, caplog):
    monkeypatch.setitem(defaults.TEXT, ("cbow", "negative"), defaults.Recipe(lr=90))
    vectors = w2vcli.train(planted, "m", epochs=8, dim=21, threads=2, runs=1, checkpoint_every=0)
    assert "lr 90 diverged in epoch 1; starting again at 30" in caplog.text
    assert open_model(Path("m")).settings["lr"] < 10 and group_purity(vectors) > 0.95


def test_positions_tell_the_sides_of_a_blank_apart():
    corpus = write("c.txt", "a x b\nb y a\n" * 200)
    w2vcli.train(corpus, "m", dim=16, positions=True)
    w2vcli.train(corpus, "wider", init="m", window=15, epochs=1, lr=1e-9)
    for model in map(w2vcli.load, ("m", "wider")):
        assert dict(model.predict("a _ b"))["x"] > 0.8
        assert dict(model.predict("b _ a"))["y"] > 0.8
