"""Everything but training: reading corpora, and using vectors."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import w2vcli
from benchmarks.bench import GENSIM, W2VCLI, Bench
from benchmarks.measure import measure
from w2vcli.store.exporting import export
from w2vcli.store.folder import Model
from w2vcli.store.vocabulary import Vocabulary
from w2vcli.vectors.questions import Analogies, read_questions

QUERIES, TIMED_IN_GENSIM = 10_000, 200


def run(bench: Bench) -> None:
    _reading(bench)
    _using(bench, "trained", ("similar", "batch", "export", "import", "evaluate", "others"))
    _using(bench, "400,000 × 300", ("export", "import"))
    _using(bench, "1,000,000 × 300", ("similar", "batch"))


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


def _prepare(bench: Bench, label: str) -> tuple[Path, Path]:
    """The same vectors as our model folder and as gensim's own file."""
    ours, theirs, common = (bench.folder / name for name in ("ours", "theirs", "common.bin"))
    if label == "trained":
        measure([*W2VCLI, "train", bench.corpus, "-o", ours, "--config=classic", "--epochs=2"])
    else:
        words, dim = (int(n.replace(",", "")) for n in label.split(" × "))
        matrix = np.random.default_rng(0).standard_normal((words, dim), np.float32) / 4
        vocabulary = Vocabulary.of(map("w{}".format, range(words)), [0] * words)
        export(Model(common, vocabulary, matrix), ours, "model")
    measure([*W2VCLI, "export", ours, "-o", common])
    measure([*GENSIM, "convert", common, theirs])
    return ours, theirs


def _using(bench: Bench, label: str, tasks: tuple[str, ...]) -> None:
    if not (wanted := {task: name for task in tasks if bench.wants(name := f"{task}, {label}")}):
        return
    (ours, theirs), text = _prepare(bench, label), bench.folder / "vectors.txt"
    words = np.random.default_rng(0).choice(w2vcli.load(ours).words, QUERIES).tolist()
    if name := wanted.get("similar", ""):
        _pair(bench, name, ["similar", ours, words[0]], ["similar", theirs, words[0]], repeats=7)
        script = "import sys, w2vcli; w2vcli.load(sys.argv[1]).similar(sys.argv[2])"
        bench.report(
            name, "w2vcli from Python", measure([sys.executable, "-c", script, ours, words[0]], 7)
        )
    if name := wanted.get("batch", ""):
        (queries := bench.folder / "queries.txt").write_text("\n".join(words), encoding="utf-8")
        bench.report(
            name, "w2vcli", cost := measure([*W2VCLI, "similar", ours, "--batch", queries])
        )
        loop = measure([*GENSIM, "similar", theirs, *words[:TIMED_IN_GENSIM]])
        loop = replace(
            loop, seconds=loop.seconds + float(loop.output) * (QUERIES - TIMED_IN_GENSIM)
        )
        bench.report(
            name, "gensim", loop, cost, note=f"({QUERIES:,} queries, scaled from {TIMED_IN_GENSIM})"
        )
    if name := wanted.get("export", ""):
        _pair(bench, name, ["export", ours, "-o", text], ["export", theirs, text])
    if name := wanted.get("import", ""):
        measure([*W2VCLI, "export", ours, "-o", text])
        imported = ["export", text, "-o", bench.folder / "imported", "--format=model"]
        _pair(bench, name, imported, ["convert", text, bench.folder / "imported.kv"])
    analogies = [path for path in bench.tests if isinstance(read_questions(path), Analogies)]
    if analogies and (name := wanted.get("evaluate", "")):
        _pair(bench, name, ["evaluate", ours, analogies[0]], ["evaluate", theirs, analogies[0]])
    if "others" in wanted:
        others = {
            "predict": [words[0]],
            "info": [],
            "plot": [*words[:4], "-o", bench.folder / "map.png"],
        }
        for command, arguments in others.items():
            bench.report(
                f"{command}, {label}", "w2vcli", measure([*W2VCLI, command, ours, *arguments], 3)
            )
