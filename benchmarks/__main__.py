import argparse
from pathlib import Path

from benchmarks import commands, picture, reading, tables, training
from benchmarks.bench import HEADER, Bench
from benchmarks.neighbours import read_related
from w2vcli.system.machine import usable_cores

QUICK = "cbow, classic|skipgram, 50 d|1 MB|vocab, (words|whitespace)$"
QUICK += "|(similar|export|import), trained"

parser = argparse.ArgumentParser(
    description="Time w2vcli beside its peers. Run nothing else meanwhile."
)
parser.add_argument(
    "corpus", type=Path, help="about 100 MB of prepared text, with words between spaces"
)
parser.add_argument("--raw", type=Path, help="cased and punctuated text, for the tokenizer")
parser.add_argument("--eval", type=Path, nargs="*", default=[], help="analogy and word-pair files")
parser.add_argument("--related", type=Path, help="related words, for the neighbour score")
parser.add_argument(
    "--cases", default="", help="`quick`, or a regular expression; the default is all"
)
parser.add_argument("--threads", type=int, default=usable_cores())
parser.add_argument(
    "--folder", type=Path, default=Path("build/bench"), help="for work files and results"
)
arguments = parser.parse_args()

arguments.folder.mkdir(parents=True, exist_ok=True)
pattern = QUICK if arguments.cases == "quick" else arguments.cases
related = read_related(arguments.related) if arguments.related else {}
bench = Bench(
    arguments.corpus,
    arguments.raw,
    arguments.eval,
    related,
    arguments.folder,
    arguments.threads,
    pattern,
)
training.fill_compile_cache(bench)
print(HEADER)
training.run(bench)
reading.run(bench)
commands.run(bench)
tables.run(bench)
picture.draw(
    bench.rows, "neighbours, %" if related else "first score", bench.folder / "quality.png"
)
