"""`predict` beside item-kNN and EASE, on the invoices of the UCI Online Retail data set.

    python -m benchmarks.recommending retail.csv [FLAGS FOR TRAIN]

The score is the percent of hidden items that are among the ten answers. `next` asks with the item
before the hidden one, and `basket` with up to ten others of its invoice, drawn at random. The
query's items are no answer, and an item that training saw too seldom is a miss.
"""

import itertools
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

TRAINED_BEFORE, TESTED_FROM = "2011-11-01", "2011-11-15"
MIN_COUNT = 5
DRAWS_OF_A_BASKET = 5
EASE_PENALTIES = (100, 300, 1000)

type Question = tuple[list[str], str]  # the query, and the hidden item


def read_invoices(path: Path) -> tuple[list[list[str]], list[list[str]]]:
    """Those to train and those to test on: of named customers, and without cancellations."""
    rows = pd.read_csv(path, dtype=str)
    rows = rows[rows.CustomerID.notna() & ~rows.InvoiceNo.str.startswith("C")]
    items = rows.StockCode.str.replace(" ", "_")
    earlier, later = (
        items[period].groupby(rows.InvoiceNo, sort=False).agg(list).tolist()
        for period in (rows.InvoiceDate < TRAINED_BEFORE, rows.InvoiceDate >= TESTED_FROM)
    )
    return earlier, later


def questions_of(invoices: list[list[str]]) -> dict[str, list[Question]]:
    random, tasks = np.random.default_rng(0), defaultdict(list)
    for invoice in invoices:
        items = list(dict.fromkeys(invoice))
        tasks["next"] += [([first], second) for first, second in itertools.pairwise(items)]
        for _ in range(DRAWS_OF_A_BASKET * (len(items) > 1)):
            hidden, *others = random.permutation(items)[:11].tolist()
            tasks["basket"].append((others, hidden))
    return tasks


def baselines(invoices: list[list[str]]) -> tuple[dict[str, int], dict[str, np.ndarray]]:
    """Each item's row, and for each method, what an item of the query adds to each answer."""
    counts = Counter(itertools.chain.from_iterable(invoices))
    rows = {item: row for row, (item, n) in enumerate(counts.most_common()) if n >= MIN_COUNT}
    bought = np.zeros((len(invoices), len(rows)), np.float32)
    for line, invoice in zip(bought, invoices, strict=True):
        line[[rows[item] for item in invoice if item in rows]] = 1
    together = bought.T @ bought
    lengths = np.sqrt(together.diagonal())
    tables = {
        "best sellers": np.broadcast_to(-np.arange(len(rows), dtype=float), together.shape),
        "item-kNN": together / np.outer(lengths, lengths),
    }
    for penalty in EASE_PENALTIES:
        inverse = np.linalg.inv(together + penalty * np.eye(len(rows)))
        tables[f"EASE, λ = {penalty}"] = -inverse / inverse.diagonal()
    return rows, tables


def is_hit(question: Question, rows: dict[str, int], table: np.ndarray) -> bool:
    query, hidden = [rows[item] for item in question[0] if item in rows], question[1]
    if not query or hidden not in rows:
        return False
    scores = table[query].sum(axis=0)
    scores[query] = -np.inf
    return rows[hidden] in np.argpartition(scores, -10)[-10:]


def our_hits(model: Path, command: str, questions: list[Question]) -> list[bool]:
    sign = " + " if command == "similar" else " "
    lines = [sign.join(query) for query, _ in questions]
    done = subprocess.run(
        [sys.executable, "-m", "w2vcli", command, model, "--batch", "-"],
        input="\n".join(dict.fromkeys(lines)),
        capture_output=True,
        encoding="utf-8",
    )
    answers = {tuple(line.split("\t")[:2]) for line in done.stdout.splitlines()}
    return [(line, hidden) in answers for line, (_, hidden) in zip(lines, questions, strict=True)]


def train(invoices: Iterable[list[str]], model: Path, flags: list[str]) -> Path:
    command = [sys.executable, "-m", "w2vcli", "train", "-", "-o", model, "--config=items", "-q"]
    text = "".join(" ".join(invoice) + "\n" for invoice in invoices)
    subprocess.run([*command, *flags], input=text, encoding="utf-8", check=True)
    return model


def main(path: str, *flags: str) -> None:
    earlier, later = read_invoices(Path(path))
    tasks = questions_of(later)
    print(f"| Method | {' | '.join(tasks)} |\n|---|---|---|")

    def report(method: str, hits: list[list[bool]]) -> None:
        print(f"| {method} |", *(f"{100 * np.mean(each):.1f} |" for each in hits), flush=True)

    rows, tables = baselines(earlier)
    for method, table in tables.items():
        report(method, [[is_hit(q, rows, table) for q in asked] for asked in tasks.values()])
    with tempfile.TemporaryDirectory() as folder:
        model = train(earlier, Path(folder, "model"), list(flags))
        of_sorted = train(map(sorted, earlier), Path(folder, "sorted"), list(flags))
        for method, *way in (
            ("`similar`", model, "similar"),
            ("`predict`", model, "predict"),
            ("`predict`, trained on sorted baskets", of_sorted, "predict"),
        ):
            report(method, [our_hits(*way, asked) for asked in tasks.values()])


if __name__ == "__main__":
    main(*sys.argv[1:])
