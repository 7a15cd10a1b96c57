"""Reading a corpus of text, and counting its words."""

from pathlib import Path

from benchmarks.bench import GENSIM, Bench
from benchmarks.measure import measure


def run(bench: Bench) -> None:
    def command(corpus: Path, *flags: str) -> list[object]:
        output = bench.folder / "v"
        return ["build-vocab", corpus, "-o", output, f"--threads={bench.threads}", *flags]

    for label, corpus in {"": bench.corpus, ", raw text": bench.raw}.items():
        for tokenizer in ("whitespace", "words"):
            if corpus and bench.wants(name := f"build-vocab, {tokenizer}{label}"):
                ours = command(corpus, f"--tokenizer={tokenizer}")
                bench.time_both(name, ours, ["build_vocab", corpus])
    if bench.wants(name := "build-vocab, phrases"):
        cost = bench.time_ours(name, command(bench.corpus, "--phrases"))
        theirs = measure([*GENSIM, "phrases", bench.corpus])
        note = f"(`Phrases` alone {float(theirs.output):.1f} s)"
        bench.report(name, "gensim", theirs, cost, note=note)
    if bench.wants(name := "build-vocab, XML"):
        bench.time_ours(name, command(bench.variant("XML"), "--format=xml", "--field=p"))
    for variant in ("unspaced", "1 GB", "1 GB in one line"):
        if bench.wants(name := f"build-vocab, {variant}"):
            bench.time_ours(name, command(bench.variant(variant)), repeats=1)
