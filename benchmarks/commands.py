"""The commands and Python calls that use a finished model."""

import itertools
import json
import shutil
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import w2vcli
from benchmarks.bench import ANALOGY_CUT, GENSIM, GENSIM_PYTHON, W2VCLI, Bench
from benchmarks.measure import Cost, measure

SEARCHES, CALLS = Path(__file__).with_name("searches.py"), Path(__file__).with_name("calls.py")
QUERIES, PAIRS = 10_000, 100_000
TURNS = 3  # of each tool at the calls in a loop
TIMED_IN_GENSIM = 100  # of the queries
TIMED_OF_ALL = 2048  # words, where finding every word's neighbours would take hours


class Subject(NamedTuple):
    """The same vectors as our model folder and as gensim's own file."""

    label: str
    ours: Path
    theirs: Path
    words: list[str]  # some of them, drawn at random


def run(bench: Bench) -> None:
    queries = [_similar, _vector, _similarity, _guess, _batch, _pairs, _calls]
    queries += [_similar_all, _approximate]
    jobs = [_embed, _compare, _align, _cluster, _evaluate, _info, _plot, _export, _import]
    for label, tasks in {
        "trained": [*queries, *jobs, _predict],
        "1,000,000 × 300": [*queries, *jobs],
    }.items():
        cases = {f"{task.__name__[1:].replace('_', ' ')}, {label}": task for task in tasks}
        if wanted := list(filter(bench.wants, cases)):
            subject = _prepare(bench, label)
            for name in wanted:
                cases[name](bench, name, subject)


def _prepare(bench: Bench, label: str) -> Subject:
    ours, theirs = _model(bench, label, seed=1), bench.folder / "theirs"
    measure([*W2VCLI, "export", ours, "-o", common := bench.folder / "vectors.bin"])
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
        w2vcli.Vectors(_many_words(bench, words), matrix).save(folder, "model")
    return folder


def _many_words(bench: Bench, size: int) -> list[str]:
    """The corpus's commonest words, and then phrases of two of them."""
    counts = Counter(bench.variant("a tenth").read_text(encoding="utf-8").split())
    common = [word for word, _ in counts.most_common() if "_" not in word]
    phrases = map("_".join, itertools.product(common, repeat=2))
    return list(itertools.islice(itertools.chain(common, phrases), size))


def _lines(bench: Bench, lines: Iterable[str]) -> Path:
    (path := bench.folder / "lines.txt").write_text("\n".join(lines), encoding="utf-8")
    return path


def _similar(bench: Bench, name: str, model: Subject) -> None:
    word = model.words[0]
    bench.time_both(name, ["similar", model.ours, word], ["similar", model.theirs, word], repeats=7)
    script = "import sys, w2vcli; w2vcli.load(sys.argv[1]).similar(sys.argv[2])"
    cost = measure([sys.executable, "-c", script, model.ours, word], 7)
    bench.report(name, "w2vcli from Python", cost)


def _batch(bench: Bench, name: str, model: Subject) -> None:
    cost = bench.time_ours(name, ["similar", model.ours, "--batch", _lines(bench, model.words)], 1)
    loop = measure([*GENSIM, "similar", model.theirs, *model.words[:TIMED_IN_GENSIM]])
    loop = replace(loop, seconds=loop.seconds + float(loop.output) * (QUERIES - TIMED_IN_GENSIM))
    note = f"({QUERIES:,} queries, scaled from {TIMED_IN_GENSIM})"
    bench.report(name, "gensim", loop, cost, note=note)


def _vector(bench: Bench, name: str, model: Subject) -> None:
    word = model.words[0]
    bench.time_both(name, ["vector", model.ours, word], ["vector", model.theirs, word], repeats=7)


def _similarity(bench: Bench, name: str, model: Subject) -> None:
    two = model.words[:2]
    bench.time_both(name, ["similarity", model.ours, *two], ["similarity", model.theirs, *two], 7)


def _pairs(bench: Bench, name: str, model: Subject) -> None:
    pairs = _lines(bench, map("\t".join, np.random.default_rng(0).choice(model.words, (PAIRS, 2))))
    ours = ["similarity", model.ours, "--batch", pairs]
    bench.time_both(name, ours, ["similarities", model.theirs, pairs])


def _guess(bench: Bench, name: str, model: Subject) -> None:
    common = w2vcli.load(model.ours).words[1000:]
    unseen = [word + "ishly" for word in common if word.isalpha() and len(word) > 4][:QUERIES]
    bench.time_ours(f"{name}, one word", ["vector", model.ours, "--guess", unseen[0]])
    bench.time_ours(f"{name}, {len(unseen):,} words", ["vector", model.ours, "--guess", *unseen], 1)


def _calls(bench: Bench, name: str, model: Subject) -> None:
    ours = [sys.executable, CALLS, "w2vcli", model.ours]
    theirs = [GENSIM_PYTHON, CALLS, "gensim", model.theirs]
    turns = [[measure(ours), measure(theirs)] for _ in range(TURNS)]
    notes = []
    for call in json.loads(turns[0][0].output):
        times = [[json.loads(cost.output)[call] for cost in turn] for turn in turns]
        our_time, their_time = np.median(times, axis=0)
        notes.append(f"{call} {our_time:,.1f} µs, gensim {their_time:,.1f}")
    bench.report(name, "both", turns[0][0], note="; ".join(notes))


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


def _approximate(bench: Bench, name: str, model: Subject) -> None:
    bench.time_ours(name, ["similar", model.ours, "--all", "--approximate"], repeats=1)


def _embed(bench: Bench, name: str, model: Subject) -> None:
    output = bench.folder / "texts.npy"
    ours, theirs = (
        ["embed", model.ours, "-o", output],
        ["embed", model.theirs, bench.corpus, output],
    )
    bench.time_both(name, [*ours, bench.corpus], theirs)
    bench.time_ours(f"{name}, 1 GB", [*ours, bench.variant("1 GB")], repeats=1)


def _compare(bench: Bench, name: str, model: Subject) -> None:
    bench.time_ours(name, ["compare", model.ours, _model(bench, model.label, seed=2)], repeats=1)


def _align(bench: Bench, name: str, model: Subject) -> None:
    target, output = _model(bench, model.label, seed=2), bench.folder / "aligned.npy"
    bench.time_ours(name, ["export", model.ours, "--align-to", target, "-o", output], repeats=1)


def _cluster(bench: Bench, name: str, model: Subject) -> None:
    bench.time_ours(name, ["cluster", model.ours, "-k", 500], repeats=1)


def _export(bench: Bench, name: str, model: Subject) -> None:
    for kind, file in _files(bench).items():
        ours, theirs = ["export", model.ours, "-o", file], ["export", model.theirs, file]
        bench.time_both(f"{name}, {kind}", ours, theirs)


def _import(bench: Bench, name: str, model: Subject) -> None:
    for kind, file in _files(bench).items():
        measure([*W2VCLI, "export", model.ours, "-o", file])
        ours = ["export", file, "-o", bench.folder / "imported", "--format=model"]
        bench.time_both(f"{name}, {kind}", ours, ["convert", file, bench.folder / "imported.kv"])


def _files(bench: Bench) -> dict[str, Path]:
    return {"text": bench.folder / "vectors.txt", "binary": bench.folder / "vectors.bin"}


def _evaluate(bench: Bench, name: str, model: Subject) -> None:
    vectors = w2vcli.load(model.ours)
    analogies = [path for path in bench.tests if "3cosadd" in vectors.evaluate(path, ANALOGY_CUT)]
    for path in analogies[:1]:
        bench.time_both(name, ["evaluate", model.ours, path], ["evaluate", model.theirs, path])


def _predict(bench: Bench, name: str, model: Subject) -> None:
    bench.time_ours(name, ["predict", model.ours, model.words[0]])
    blanks = _lines(bench, (f"{left} _ {right}" for left, right in itertools.pairwise(model.words)))
    bench.time_ours(f"{name}, --batch", ["predict", model.ours, "--batch", blanks], repeats=1)


def _info(bench: Bench, name: str, model: Subject) -> None:
    bench.time_ours(name, ["info", model.ours])


def _plot(bench: Bench, name: str, model: Subject) -> None:
    bench.time_ours(name, ["plot", model.ours, *model.words[:4], "-o", bench.folder / "map.png"])
