"""--where, --include and --stopwords."""

import gzip

import pandas as pd
import pytest
from corpus.reference import read, read_text, tarred, write_parquet, zipped
from helpers import call, planted_text, snapshot, write

from w2vcli.errors import SettingsError, W2VError

SPEECHES = pd.DataFrame(
    {
        "Year": [1899, 980, 1901, None],
        "party name": ["Whig", "Tory", "Whig", "NA"],
        "day": ["31/12/1899", "01/02/1850", "02/01/1901", ""],
        "code": ["007", "7", "012", "12"],
        "hour": ["9:30", "1:00 PM", "11:00", "12:30"],
        "long": [True, False, True, False],
        "text": ["a b\nc", "d e", "f g", "h i"],
    }
)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("year < 1900", "a b|c|d e"),
        ("""year < 1900 and "party name" = 'Whig'""", "a b|c"),
        ("""year is null and "party name" = 'NA'""", "h i"),
        ("day >= '1899-12-31'", "a b|c|f g"),
        ("month(day) = 2 or text like 'h%' -- two of them", "d e|h i"),
        ("code like '0%'", "a b|c|f g"),
        ("hour < '12:00'", "a b|c|f g"),
        ("not long", "d e|h i"),
    ],
)
def test_a_condition_chooses_the_same_rows_in_every_format(where, expected):
    SPEECHES.to_csv("s.csv", sep=";")
    SPEECHES.to_json("s.jsonl", orient="records", lines=True)
    SPEECHES.to_excel("s.xlsx", index=False)
    write_parquet("s.parquet", "FROM 's.jsonl'")
    for path in ("s.csv", "s.jsonl", "s.xlsx", "s.parquet"):
        assert read_text(path, where=where) == expected


def test_a_condition_on_events_and_on_fields_that_some_records_lack():
    rows = [f'{{"u": {n % 2}, "item": "i{n}", "at": {{"n": {n}}}}}' for n in range(6000)]
    path = write("e.jsonl", "\n".join(['{"u": 1, "item": "x"}', *rows]))
    found = read_text(path, field="item", group_by="u", where='"at".n in (1, 2, 5998, 5999)')
    assert found == "i2 i5998|i1 i5999"


@pytest.mark.parametrize(
    "where",
    [
        "text in (select content from read_text('other.txt'))",
        "exists (from 'other.txt')",
        "year > 0; copy (select 1) to 'out.csv'",
        "year > 0) union select (true",
        "text = current_setting('temp_directory')",
        "lag(year) over () < year",
        "year > 0 and random() < 0.5",
    ],
)
def test_a_condition_reads_nothing_but_the_row(where):
    SPEECHES.to_csv("s.csv")
    write("other.txt", "d e")
    with pytest.raises(SettingsError, match="--where"):
        read("s.csv", where=where)


@pytest.mark.parametrize(
    ("where", "message", "mended"),
    [
        ("n > 5", "--where 'n > 5' selects no text", "n > 1"),
        ('kind = "new"', "no column 'new'.*single quotes", "kind = 'new'"),
        ("year > 1900", r"compare 'year'.*has '\?'.*try_cast", "try_cast(year as int) > 1900"),
        ("year >= '1900'", "cannot compare 'year'", "try_cast(year as int) >= 1900"),
        ("kind not between 'o' and 'p'", "kind::text", "kind::text < 'o'"),
        ("max(n) > 1", "cannot contain aggregates", "n > 1"),
        ("order = 2 or n = 2", "no condition.*double ones", '"n" = 2'),
        ("day > '2024-01-15'", "'day' is ambiguous", "n = 2"),
    ],
)
def test_a_bad_condition(where, message, mended):
    path = write("t.csv", "n,kind,year,day,text\n1,old,?,01/01/2024,a b\n2,new,1950,01/02/2024,c d")
    with pytest.raises(W2VError, match=message):
        read(path, where=where)
    assert read_text(path, where=mended) == "c d"


def test_a_field_that_no_record_has_is_named(caplog):
    path = write("c.jsonl", '{"text": "a b", "party": "Re\\u0301publicain"}')
    assert read_text(path, where="party = 'Républicain' or prty = 'x'") == "a b"
    assert "no row has a 'prty'" in caplog.text


def test_plain_text_has_no_columns():
    with pytest.raises(W2VError, match=r"c\.txt has no columns for --where"):
        read(write("c.txt", "a b"), where="year < 1900")


def test_include_chooses_files_in_folders_and_archives():
    write("d/1850/a.txt", "a b")
    write("d/1850/cover.png", b"\x89PNG")
    write("d/1900/b.txt.gz", gzip.compress(b"c d"))
    write("d/glove", "king 0.5 -0.25\nqueen 0.1 1e-3\n")
    write("d/z.zip", zipped({"1850/c.txt": "e f", "README.md": "no no"}))
    write("d/zz.tar.gz", gzip.compress(tarred({"x.txt": b"g h", "x.pdf": b"%PDF-1"})))
    assert read_text("d", include="*.txt") == "a b|c d|e f|g h"
    assert read_text("d", include="1850/*.txt") == "a b|e f"
    for corpus in ("d", "d/1850", "d/z.zip"):
        with pytest.raises(W2VError, match=r"--include '\*\.text' (selects|matches) no"):
            read(corpus, include="*.text")


def test_the_sheets_of_a_workbook_are_files():
    with pd.ExcelWriter("w.xlsx") as workbook:
        times = pd.to_datetime(["2024-02-01 09:00", "2024-01-31 00:00", "2024-01-31 10:00"])
        orders = pd.DataFrame({"order": 7, "item": ['5" pot, red', "007", 12], "time": times})
        orders.to_excel(workbook, sheet_name="Orders", startrow=2, startcol=1)
        pd.DataFrame({"note": ["by me"]}).to_excel(workbook, sheet_name="Notes")
    settings = {"field": "item", "group_by": "order", "order_by": "time"}
    assert read_text("w.xlsx", **settings) == '007 12 5"_pot,_red'
    assert read_text("w.xlsx", **settings, encoding="utf-16") == '007 12 5"_pot,_red'
    assert read_text("w.xlsx", include="Notes.csv", field=2, header=True) == "by me"


def test_stopwords_are_dropped_before_windows_are_made():
    path, stop = (
        write("c.txt", "The otter of l'eau, c and c++"),
        write("s.txt", "THE\r\nof\nl'\nc++"),
    )
    corpus = read(path, stopwords=stop)
    assert (read_text(path, stopwords=stop), corpus.statistics.tokens) == ("otter eau c and", 4)
    assert read_text(path, stopwords=stop, vocab=write("v.txt", "the\notter\nand")) == "otter and"


def test_choosing_gives_the_bytes_of_a_corpus_split_by_hand():
    lines = planted_text(4000).splitlines()
    write("all/t.csv", "n,text\n" + "".join(f"{n},{line}\n" for n, line in enumerate(lines)))
    write("all/notes.md", "not these")
    write("all/stop.csv", "a1")
    write("part.txt", "\n".join(lines[:200]).replace("a1", ""))
    flags = "--threads=1", "--epochs=1", "--dim=8"
    choice = "--include=*.csv", "--where=n < 200", "--stopwords=all/stop.csv"
    call("train", "all", *choice, *flags, "-o", "chosen")
    call("train", "part.txt", *flags, "-o", "split")
    assert snapshot("chosen")["vectors.npy"] == snapshot("split")["vectors.npy"]
    done = call("embed", "split", "all", "--include=t.*", "--where=n < 3", "-o", "-")
    assert len(done.stdout.splitlines()) == 3
