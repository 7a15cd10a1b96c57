"""Training, from the classic settings, with one factor changed at a time."""

import itertools
import json
import shutil
import sys
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.bench import GENSIM, W2VCLI, Bench
from benchmarks.measure import Cost, measure, median

SEEDS = (1, 2, 3)
SCORED = ("", "a tenth")  # the variants of the corpus whose vectors are worth scoring
LONG_GENSIM = {"epochs": 15, "alpha": 0.05}  # its best nearest words


@dataclass(frozen=True)
class Case:
    model: str = "cbow"
    loss: str = "negative"
    dim: int = 100
    negative: int = 5
    epochs: int = 1  # as the peers are slow; it counts our start-up five times over
    threads: int | None = None
    corpus: str = ""
    fasttext: bool = False


CASES = {
    "classic": Case(epochs=5),
    "300 dimensions": Case(dim=300, epochs=5),
    "hierarchical": Case(loss="hierarchical", epochs=5),
    "1 epoch": Case(fasttext=True),
    "50 dimensions": Case(dim=50),
    "15 negatives": Case(negative=15),
    "1 thread": Case(threads=1),
    "1 MB": Case(corpus="1 MB", epochs=5),
    **{
        name: Case(corpus=name)
        for name in ("short lines", "one line", "1,000 words", "1,000,000 words", "1 GB")
    },
}


def run(bench: Bench) -> None:
    for label, case in CASES.items():
        for model in ("cbow", "skipgram"):
            if bench.wants(name := f"{model}, {label}"):
                _compare(
                    bench, name, replace(case, model=model, threads=case.threads or bench.threads)
                )
    for model in ("cbow", "skipgram"):
        if bench.wants(name := f"{model}, threads"):
            _threads(bench, name, model)
    for preset in ("cbow", "skipgram", "fast", "best"):
        if bench.wants(name := f"preset {preset}"):
            _mean_of_seeds(bench, name, "", f"--config={preset}")
    for flag in ("--runs=1", "--runs=4", "--resample"):
        if bench.wants(name := f"a tenth, {flag}"):
            _mean_of_seeds(bench, name, "a tenth", flag)
    if bench.wants(name := "with subwords"):
        _mean_of_seeds(bench, name, "", "--subwords")
    if bench.wants(name := "fastText with subwords"):
        _fasttext(bench, name, "skipgram", f"-thread {bench.threads}")
    if bench.wants(name := "cbow, 15 epochs"):
        _gensim(bench, name, "", LONG_GENSIM)
    if bench.wants(name := "a tenth, defaults"):
        ours = _mean_of_seeds(bench, name, "a tenth")
        _gensim(bench, name, "a tenth", {}, ours)
        _gensim(bench, "cbow, 15 epochs, a tenth", "a tenth", LONG_GENSIM, ours)
    for model in ("cbow", "skipgram"):
        if bench.wants(name := f"{model}, exact softmax"):
            _softmax(bench, name, model)
    if bench.wants(name := "train from Python, 1 epoch"):
        script = "import sys, w2vcli; w2vcli.train(sys.argv[1], config='classic', epochs=1)"
        bench.report(name, "w2vcli", measure([sys.executable, "-c", script, bench.corpus]))


def fill_compile_cache(bench: Bench) -> None:
    """Each kind of step has a kernel of its own, and so has the merging of threads."""
    flags = ["--epochs=1", "--runs=1", "--threads=2", "--vectors=sum"]
    kinds = ["--model=skipgram", "--model=cbow"]
    for kind, preset in itertools.product(kinds, ["classic", "cbow"]):
        _train(bench, "1 MB", f"--config={preset}", kind, *flags)
    _train(bench, "1 MB", "--loss=softmax", "--max-vocab=100", "--epochs=1", "--phrases")


def _train(bench: Bench, corpus: str, *flags: str) -> tuple[Cost, float]:
    """The cost of the whole process, and the seconds of training alone."""
    cost = measure(
        [*W2VCLI, "train", bench.variant(corpus), "-o", bench.folder / "m", "--json", *flags]
    )
    return cost, sum(epoch["seconds"] for epoch in json.loads(cost.output)["epochs"])


def _compare(bench: Bench, name: str, case: Case) -> None:
    names = ("model", "loss", "dim", "negative", "epochs", "threads")
    flags = ["--config=classic", *(f"--{key}={getattr(case, key)}" for key in names)]
    runs = [_train(bench, case.corpus, *flags)]
    if runs[0][0].seconds < 25:  # short enough for a busy moment to matter
        runs += [_train(bench, case.corpus, *flags) for _ in range(2)]
    ours, training = sorted(runs, key=lambda run: run[0].seconds)[len(runs) // 2]
    spread = " ".join(f"{cost.seconds:.1f}" for cost, _ in runs)
    scores = bench.scores(bench.folder / "m") if case.corpus in SCORED else []
    bench.report(name, "w2vcli", ours, None, scores, f"(training {training:.2f} s; runs {spread})")

    tree = case.loss == "hierarchical"
    settings = {
        "sg": case.model == "skipgram",
        "hs": tree,
        "negative": 0 if tree else case.negative,
    }
    settings |= {"vector_size": case.dim, "epochs": case.epochs, "workers": case.threads}
    settings |= {"alpha": 0.05} if tree and case.model == "cbow" else {}  # its better rate there
    _gensim(bench, name, case.corpus, settings, ours)

    if case.fasttext:  # without subwords, it is word2vec
        options = f"-dim {case.dim} -neg {case.negative} -epoch {case.epochs} -t 1e-3 -maxn 0"
        _fasttext(bench, name, case.model, f"{options} -thread {case.threads}", ours)


def _fasttext(bench: Bench, name: str, model: str, options: str, ours: Cost | None = None) -> None:
    if shutil.which("fasttext"):
        paths = ["-input", bench.corpus, "-output", bench.folder / "f"]
        theirs = measure(["fasttext", model, *paths, "-verbose", 0, *options.split()])
        bench.report(name, "fastText", theirs, ours, bench.scores(bench.folder / "f.vec"))


def _threads(bench: Bench, name: str, model: str) -> None:
    """Training alone on 1, 2, 4... threads. They take turns, so that a busy minute hits all."""
    counts = sorted({min(2**power, bench.threads) for power in range(11)})
    runs: dict[int, list[Cost]] = {count: [] for count in counts}
    scores: dict[int, list[list[float]]] = {count: [] for count in counts}
    for seed, count in itertools.product(SEEDS, counts):
        flags = ["--config=classic", f"--model={model}", f"--threads={count}", f"--seed={seed}"]
        cost, training = _train(bench, "", *flags, "--runs=1")
        runs[count].append(replace(cost, seconds=training))
        scores[count].append(bench.scores(bench.folder / "m"))
    for count in counts:
        cost, mean = median(runs[count]), np.mean(scores[count], axis=0).tolist()
        note = f"(training alone, {median(runs[1]).seconds / cost.seconds:.2f}× one thread)"
        bench.report(f"{name}: {count}", "w2vcli", cost, None, mean, note)


def _mean_of_seeds(bench: Bench, name: str, corpus: str, *flags: str) -> Cost:
    costs, scores = [], []
    for seed in SEEDS:
        costs.append(
            _train(bench, corpus, *flags, f"--seed={seed}", f"--threads={bench.threads}")[0]
        )
        scores.append(bench.scores(bench.folder / "m"))
    mean = np.mean(scores, axis=0).tolist()
    bench.report(name, "w2vcli", median(costs), None, mean, f"(mean of {len(SEEDS)} seeds)")
    return median(costs)


def _gensim(
    bench: Bench, name: str, corpus: str, settings: dict[str, float], ours: Cost | None = None
) -> None:
    output, settings = bench.folder / "g.bin", {"workers": bench.threads} | settings
    theirs = measure([*GENSIM, "train", bench.variant(corpus), output, json.dumps(settings)])
    bench.report(name, "gensim", theirs, ours, bench.scores(output) if corpus in SCORED else [])


def _softmax(bench: Bench, name: str, model: str) -> None:
    """No peer has it, so it is measured against its three matrix products with nothing between."""
    flags = [f"--model={model}", "--loss=softmax", "--max-vocab=10000", "--min-count=1"]
    flags += ["--epochs=2", "--runs=1", "--sample=0", f"--threads={bench.threads}"]
    ours, training = _train(bench, "1 MB", *flags)
    record = json.loads(ours.output)
    windows, batch = 2 * record["corpus"]["covered"], record["settings"]["batch_size"]
    script = f"""
import time, numpy as np
h, w = np.ones(({batch}, 100), "f4"), np.ones(({record["words"]}, 100), "f4")
u, back, step = h @ w.T, h.copy(), w.copy()
began = time.perf_counter()
for _ in range({windows // batch}):
    np.matmul(h, w.T, out=u), np.matmul(u, w, out=back), np.matmul(u.T, h, out=step)
print(time.perf_counter() - began)
"""
    bare = float(measure([sys.executable, "-c", script]).output)
    note = f"({windows / training:,.0f} windows/s in batches of {batch}: "
    note += f"{bare / training:.0%} of the rate of bare products)"
    bench.report(name, "w2vcli", ours, note=note)
