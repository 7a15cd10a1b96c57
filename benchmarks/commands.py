"""Everything but training: reading corpora, and using vectors."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import w2vcli
from benchmarks.bench import GENSIM, W2VCLI, Bench
from benchmarks.measure import Cost, measure
from w2vcli.vectors.questions import Analogies, read_questions

SEARCHES = Path(__file__).with_name("searches.py")
QUERIES, TIMED_IN_GENSIM = 10_000, 200
TIMED_OF_ALL = 16_384  # words, where finding every word's neighbours would take hours


class Subject(NamedTuple):
    """The same vectors as our model folder and as gensim's own file."""

    label: str
    ours: Path
    theirs: Path
    words: list[str]  # some of them, drawn at random


def run(bench: Bench) -> None:
    _reading(bench)
    jobs = [_vector, _similarity, _similar_all, _embed, _compare, _align, _cluster]
    for label, tasks in {
        "trained": [_similar, _batch, _export, _import, _evaluate, _others, *jobs],
        "400,000 × 300": [_export, _import],
        "1,000,000 × 300": [_similar, _batch, *jobs],
    }.items():
        cases = {f"{task.__name__[1:].replace('_', ' ')}, {label}": task for task in tasks}
        if wanted := list(filter(bench.wants, cases)):
            subject = _prepare(bench, label)
            for name in wanted:
                cases[name](bench, name, subject)


def _pair(
    bench: Bench, name: str, ours: list[object], theirs: list[object], repeats: int = 1
) -> None:
    cost = measure([*W2VCLI, *ours], max(3, repeats))
    bench.report(name, "w2vcli", cost)
    bench.report(name, "gensim", measure([*GENSIM, *theirs], repeats), cost)


def _reading(bench: Bench) -> None:
    def command(corpus: Path, *flags: str) -> list[object]:
        return [
            "build-vocab",
            corpus,
            "-o",
            bench.folder / "v",
            f"--threads={bench.threads}",
            *flags,
        ]

    for label, corpus in {"": bench.corpus, ", raw text": bench.raw}.items():
        for tokenizer in ("whitespace", "words"):
            if corpus and bench.wants(name := f"build-vocab, {tokenizer}{label}"):
                _pair(
                    bench,
                    name,
                    command(corpus, f"--tokenizer={tokenizer}"),
                    ["build_vocab", corpus],
                )
    if bench.wants(name := "build-vocab, phrases"):
        bench.report(
            name, "w2vcli", ours := measure(W2VCLI + command(bench.corpus, "--phrases"), 3)
        )
        theirs = measure([*GENSIM, "phrases", bench.corpus])
        bench.report(
            name, "gensim", theirs, ours, note=f"(`Phrases` alone {float(theirs.output):.1f} s)"
        )
    for variant in ("1 GB", "1 GB in one line"):
        if bench.wants(name := f"build-vocab, {variant}"):
            bench.report(name, "w2vcli", measure(W2VCLI + command(bench.variant(variant))))


def _ours(bench: Bench, name: str, arguments: list[object], repeats: int = 3) -> None:
    bench.report(name, "w2vcli", measure([*W2VCLI, *arguments], repeats))


def _prepare(bench: Bench, label: str) -> Subject:
    ours, theirs = _model(bench, label, seed=1), bench.folder / "theirs"
    measure([*W2VCLI, "export", ours, "-o", common := bench.folder / "common.bin"])
    measure([*GENSIM, "convert", common, theirs])
    words = np.random.default_rng(0).choice(w2vcli.load(ours).words, QUERIES).tolist()
    return Subject(label, ours, theirs, words)


def _model(bench: Bench, label: str, seed: int) -> Path:
    folder = bench.folder / f"ours-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    if label == "trained":
        settings = ["--config=classic", "--epochs=2", f"--seed={seed}"]
        measure([*W2VCLI, "train", bench.corpus, "-o", folder, *settings])
    else:
        words, dim = (int(n.replace(",", "")) for n in label.split(" × "))
        matrix = np.random.default_rng(seed).standard_normal((words, dim), np.float32) / 4
        w2vcli.Vectors(map("w{}".format, range(words)), matrix).save(folder, "model")
    return folder


def _similar(bench: Bench, name: str, model: Subject) -> None:
    word = model.words[0]
    _pair(bench, name, ["similar", model.ours, word], ["similar", model.theirs, word], repeats=7)
    script = "import sys, w2vcli; w2vcli.load(sys.argv[1]).similar(sys.argv[2])"
    cost = measure([sys.executable, "-c", script, model.ours, word], 7)
    bench.report(name, "w2vcli from Python", cost)


def _batch(bench: Bench, name: str, model: Subject) -> None:
    (queries := bench.folder / "queries.txt").write_text("\n".join(model.words), encoding="utf-8")
    cost = measure([*W2VCLI, "similar", model.ours, "--batch", queries])
    bench.report(name, "w2vcli", cost)
    loop = measure([*GENSIM, "similar", model.theirs, *model.words[:TIMED_IN_GENSIM]])
    loop = replace(loop, seconds=loop.seconds + float(loop.output) * (QUERIES - TIMED_IN_GENSIM))
    note = f"({QUERIES:,} queries, scaled from {TIMED_IN_GENSIM})"
    bench.report(name, "gensim", loop, cost, note=note)


def _vector(bench: Bench, name: str, model: Subject) -> None:
    word = model.words[0]
    _pair(bench, name, ["vector", model.ours, word], ["vector", model.theirs, word], repeats=7)


def _similarity(bench: Bench, name: str, model: Subject) -> None:
    two = model.words[:2]
    _pair(bench, name, ["similarity", model.ours, *two], ["similarity", model.theirs, *two], 7)


def _similar_all(bench: Bench, name: str, model: Subject) -> None:
    """Beside it, the matrix products that any exact search must make."""
    size = len(w2vcli.load(model.ours))
    timed = size if model.label == "trained" else TIMED_OF_ALL

    def scaled(script: str) -> Cost:
        cost = measure([sys.executable, SEARCHES, script, model.ours, timed])
        return replace(cost, seconds=float(cost.output) * size / timed)

    whole = timed == size
    ours = measure([*W2VCLI, "similar", model.ours, "--all"], 3) if whole else scaled("neighbours")
    note = "" if whole else f"(scaled from {timed:,} words)"
    bench.report(name, "w2vcli", ours, note=note)
    bench.report(name, "bare products", scaled("products"), ours, note=note)


def _embed(bench: Bench, name: str, model: Subject) -> None:
    is_trained, output = model.label == "trained", bench.folder / "texts.npy"
    corpus = bench.corpus if is_trained else bench.variant("1,000,000 words")
    ours = ["embed", model.ours, "-o", output]
    _pair(bench, name, [*ours, corpus], ["embed", model.theirs, corpus, output])
    if is_trained:
        _ours(bench, f"{name}, 1 GB", [*ours, bench.variant("1 GB")], repeats=1)


def _compare(bench: Bench, name: str, model: Subject) -> None:
    _ours(bench, name, ["compare", model.ours, _model(bench, model.label, seed=2)], repeats=1)


def _align(bench: Bench, name: str, model: Subject) -> None:
    target, output = _model(bench, model.label, seed=2), bench.folder / "aligned.npy"
    _ours(bench, name, ["export", model.ours, "--align-to", target, "-o", output], repeats=1)


def _cluster(bench: Bench, name: str, model: Subject) -> None:
    _ours(bench, name, ["cluster", model.ours, "-k", 500], repeats=1)


def _export(bench: Bench, name: str, model: Subject) -> None:
    text = bench.folder / "vectors.txt"
    _pair(bench, name, ["export", model.ours, "-o", text], ["export", model.theirs, text])


def _import(bench: Bench, name: str, model: Subject) -> None:
    measure([*W2VCLI, "export", model.ours, "-o", text := bench.folder / "vectors.txt"])
    imported = ["export", text, "-o", bench.folder / "imported", "--format=model"]
    _pair(bench, name, imported, ["convert", text, bench.folder / "imported.kv"])


def _evaluate(bench: Bench, name: str, model: Subject) -> None:
    analogies = [path for path in bench.tests if isinstance(read_questions(path), Analogies)]
    for path in analogies[:1]:
        _pair(bench, name, ["evaluate", model.ours, path], ["evaluate", model.theirs, path])


def _others(bench: Bench, name: str, model: Subject) -> None:
    for command, arguments in {
        "predict": model.words[:1],
        "info": [],
        "plot": [*model.words[:4], "-o", bench.folder / "map.png"],
    }.items():
        _ours(bench, name.replace("others", command), [command, model.ours, *arguments])
