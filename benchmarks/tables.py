"""Reading tables: the same gigabyte as text, CSV and Parquet, and a long log of events."""

import csv
from pathlib import Path

import duckdb

from benchmarks.bench import W2VCLI, Bench
from benchmarks.measure import Cost, measure

EVENTS = 50_000_000


def run(bench: Bench) -> None:
    if bench.wants(name := "build-vocab, 1 GB as a table"):
        text = bench.variant("1 GB")
        bench.report(name, "w2vcli, text", plain := _build(bench, text))
        for label, table in _as_tables(text).items():
            bench.report(name, f"w2vcli, {label}", _build(bench, table), plain)
            half = _build(bench, table, "--where=id % 2 = 0")
            bench.report(name, f"w2vcli, half of the {label}, by --where", half, plain)
    if bench.wants(name := f"build-vocab, {EVENTS:,} events"):
        flags = ["--field=item", "--group-by=user", "--order-by=time"]
        bench.report(name, "w2vcli", _build(bench, _events(bench.folder), *flags))


def _build(bench: Bench, corpus: Path, *flags: str) -> Cost:
    flags += (f"--threads={bench.threads}",)
    return measure([*W2VCLI, "build-vocab", corpus, "-o", bench.folder / "v", *flags])


def _as_tables(text: Path) -> dict[str, Path]:
    table, parquet = text.with_suffix(".csv"), text.with_suffix(".parquet")
    if not parquet.exists():
        with open(text, encoding="utf-8") as lines, open(table, "w", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["id", "text"])
            writer.writerows((n, line.rstrip("\n")) for n, line in enumerate(lines))
        duckdb.read_csv(str(table)).write_parquet(str(parquet))
    return {"CSV": table, "Parquet": parquet}


def _events(folder: Path) -> Path:
    """Sessions of about twenty events, in no order."""
    if not (path := folder / "events.csv").exists():
        duckdb.sql(f"""
            SELECT 'u' || hash(n) % {EVENTS // 20} AS user,
                hash(n, 1) % (1 + hash(n, 2) % 200000) AS item,
                1600000000 + hash(n, 3) % 100000000 AS time
            FROM range({EVENTS}) events(n)
        """).write_csv(str(path))
    return path
