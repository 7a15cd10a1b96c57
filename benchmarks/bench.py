"""What every case shares: the corpus and its variants, the commands, and the table of results."""

import html
import json
import os
import re
import sys
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

import w2vcli
from benchmarks.measure import Cost, measure
from benchmarks.neighbours import neighbour_score

W2VCLI = [Path(sys.executable).with_name("w2vcli")]
GENSIM_PYTHON = os.environ.get("GENSIM_PYTHON") or ".venv-gensim/bin/python"  # see the Makefile
GENSIM = [GENSIM_PYTHON, Path(__file__).with_name("with_gensim.py")]
ANALOGY_CUT = 30_000
HEADER = """\
| Case | Tool | Seconds | Its time / ours | Peak MB | Scores |
|---|---|---|---|---|---|"""


@dataclass
class Bench:
    corpus: Path
    raw: Path | None
    tests: list[Path]
    related: dict[str, set[str]]  # for the neighbour score; it may be empty
    folder: Path
    threads: int
    pattern: str
    rows: list[dict[str, Any]] = field(default_factory=list)

    def wants(self, case: str) -> bool:
        return bool(re.search(self.pattern, case))

    def report(
        self,
        case: str,
        tool: str,
        cost: Cost,
        ours: Cost | None = None,
        scores: Any = (),
        note: str = "",
    ) -> None:
        ratio = f"**{cost.seconds / ours.seconds:.1f}×**" if ours else ""
        shown = " / ".join(f"{score:.1f}" if score > 1 else f"{score:.3f}" for score in scores)
        cells = [
            case,
            tool,
            f"{cost.seconds:.2f}",
            ratio,
            f"{cost.megabytes:.0f}",
            f"{shown} {note}".strip(),
        ]
        print("| " + " | ".join(cells) + " |", flush=True)
        self.rows.append(
            {"case": case, "tool": tool, "seconds": cost.seconds, "scores": list(scores)}
        )
        (self.folder / "results.json").write_text(json.dumps(self.rows, indent=1))

    def time_ours(self, case: str, arguments: list[object], repeats: int = 3) -> Cost:
        self.report(case, "w2vcli", cost := measure([*W2VCLI, *arguments], repeats))
        return cost

    def time_both(
        self, case: str, ours: list[object], theirs: list[object], repeats: int = 1
    ) -> None:
        cost = self.time_ours(case, ours, max(3, repeats))
        self.report(case, "gensim", measure([*GENSIM, *theirs], repeats), cost)

    def scores(self, model: Path) -> list[float]:
        """The neighbour score, and for each test analogies right or Spearman's correlation."""
        vectors, scores = w2vcli.load(model), []
        if self.related:
            scores.append(neighbour_score(vectors, self.related))
        for test in self.tests:
            if "3cosadd" in (analogies := vectors.evaluate(test, ANALOGY_CUT)):
                scores.append(100 * (analogies["3cosadd"] or 0))
            else:
                scores.append(vectors.evaluate(test)["spearman"] or 0)
        return scores

    def variant(self, name: str) -> Path:
        """The corpus, changed in one respect."""
        source = self.corpus.stat()  # in the name, so that another corpus gets its own variants
        path = self.folder / f"{name.replace(' ', '-')}-{source.st_size}-{source.st_mtime:.0f}.txt"
        if not name or path.exists():
            return path if name else self.corpus
        text = self.corpus.read_bytes()
        if name.startswith("1 GB"):
            with open(path, "wb") as file:
                part = text.replace(b"\n", b" ") if name.endswith("line") else text
                file.writelines([part] * max(1, round(1e9 / len(text))))
        elif name == "1 MB":
            path.write_bytes(text[: 10**6].rpartition(b" ")[0])
        elif name == "a tenth":
            path.write_bytes(text[: len(text) // 10].rpartition(b" ")[0])
        elif name == "one line":
            path.write_bytes(text.replace(b"\n", b" "))
        elif name == "XML":
            paragraphs = html.escape(text.decode()).replace("\n", "</p>\n<p>")
            path.write_text(f"<text><p>{paragraphs}</p></text>", "utf-8")
        elif name == "unspaced":  # a tenth, with a Chinese character for each word
            words = self.variant("a tenth").read_bytes().split()
            codes = np.array([0x4E00 + zlib.crc32(word) % 5000 for word in words], "<u4")
            codes[::20], codes[::1000] = ord("。"), ord("\n")
            path.write_text(codes.tobytes().decode("utf-32-le"), "utf-8")
        elif name == "short lines":
            path.write_bytes(re.sub(rb"((?:\S+ ){7}\S+) ", rb"\1\n", text))
        else:  # "1,000 words": Zipf's law, over a floor that keeps every word above min-count
            size, random = int(name.split()[0].replace(",", "")), np.random.default_rng(0)
            drawn = size ** random.random(max(0, text.count(b" ") - 5 * size)) - 1
            ids = random.permutation(np.append(drawn.astype(int), np.repeat(np.arange(size), 5)))
            lines = (
                " ".join(map("w{}".format, ids[at : at + 1000].tolist()))
                for at in range(0, len(ids), 1000)
            )
            path.write_text("\n".join(lines))
        return path
