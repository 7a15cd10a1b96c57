import json

import numpy as np
import pytest
from corpus.reference import read, read_lines, read_text, write_parquet
from helpers import call, write

from w2vcli.errors import SettingsError, W2VError
from w2vcli.tables import database

BY_NAME = {"field": "item", "group_by": "user", "order_by": "time"}
EVENTS = [("10", "Oat Milk", 10), ("9", "007", 100), ("10", "jam", 9), ("9", "C++", 20)]
SESSIONS = "C++ 007|jam Oat_Milk"


def test_events_in_any_format_become_the_same_sessions():
    def rows(separator):
        return "".join(separator.join(map(str, event)) + "\n" for event in EVENTS)

    records = [json.dumps(dict(zip(("user", "item", "time"), e, strict=True))) for e in EVENTS]
    write("parts/1.jsonl", "\n".join(records[:2]))
    write("parts/2.jsonl", "\n".join(records[2:]))
    write("e.csv", "User,Item,Time\n" + rows(","))
    write_parquet("e.parquet", "FROM 'e.csv'")
    for path in ("e.csv", "e.parquet", "parts"):
        assert read_text(path, **BY_NAME) == SESSIONS
    for path in ("e.csv", write("e.tsv", rows("\t")), write("e.dat", rows("::"))):
        assert read_text(path, field=2, group_by=1, order_by=3) == SESSIONS


def test_with_no_order_the_rows_keep_theirs():
    users = np.random.default_rng(0).integers(5, size=10_000).tolist()
    write(
        "e.csv",
        "user,item\n" + "".join(f"u{user},{n * 7919 % 10_007}\n" for n, user in enumerate(users)),
    )
    expected = [
        [str(n * 7919 % 10_007) for n, other in enumerate(users) if other == user]
        for user in range(5)
    ]
    assert read_lines("e.csv", field="item", group_by="user", threads=2) == expected


def log_of(times):
    rows = [f"u;{item};{time}" for item, time in zip("abc", times, strict=True)]
    return write("e.csv", "\n".join(["user;item;time", rows[2], rows[0], rows[1]]))


@pytest.mark.parametrize(
    "times",
    [
        ("-2.5", "9", "1e1"),
        ("9,5", "10,25", "11"),
        ("1700000000000000001", "1700000000000000002", "1700000000000000003"),
        ("2024-01-02T09:00:00+05:00", "2024-01-02 05:00:00Z", "2024-1-10"),
        ("2024-01-02 09:00:00 +0500", "2024-01-02 05:00:00 +00:00", "2024-01-02 01:00:00 -0700"),
        ("2023/12/31", "2024/1/2 9:30", "2024/1/2 10:30"),
        ("13/01/2024", "1/2/2024 9:00", "01.02.2024 10:00"),
        ("1/13/24", "2/1/24 11:00 AM", "2/1/24 1:00 PM"),
        ("01/02/2024", "01/03/2024", "01/04/2024"),  # either way, this is their order
        ("31 Jan 2024", "February 1, 2024", "01-Apr-24"),
        ("31/Jan/2024:10:00:00 +0000", "01/Feb/2024:09:00:00 +0000", "01/Apr/2024:08:00:00 -0700"),
        ("31.01.24", "01.02.24", "02.02.24"),
        ("11/2023", "12/2023", "01/2024"),
        ("2024-01-31 09:30:00,05", "2024-01-31 09:30:00,123", "2024-01-31 09:30:01,000"),
        ("20240131T093000Z", "20240131T110000+0100", "20240201T080000Z"),
        tuple(f"2024-01-31 09:30:00.12345600{n}" for n in "123"),
        tuple(f"1700000000.12345600{n}" for n in "123"),
        ("9:30", "10:15:01", "1:00 PM"),
    ],
)
def test_numbers_and_dates_are_ordered_by_value(times):
    assert read_text(log_of(times), **BY_NAME) == "a b c"


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (("01/02/2024", "02/01/2024", "03/03/2024"), "ambiguous: '02/01/2024' comes before '01/02"),
        (("23-12-31", "24-01-05", "24-01-06"), "ambiguous.*short year first"),
        (("23/12/31", "24/01/05", "24/01/06"), "ambiguous.*short year first"),
        (("11.2023", "12.2023", "01.2024"), "ambiguous.*as months"),
        (("999", "1.000", "1.001"), "ambiguous.*decimal point"),
        (("13/01/2024", "14/01/2024", "01/15/2024"), "'01/15/2024' is not a number or a date"),
        (("1", "2", "soon"), "'soon' is not a number or a date"),
    ],
)
def test_an_unclear_order_is_refused(times, message):
    with pytest.raises(W2VError, match=message):
        read(log_of(times), **BY_NAME)


def test_empty_cells_are_counted(caplog):
    write("e.csv", "user,item,time\n1,c,NA\n,x,1\nNULL,y,2\n1,,3\n 1 ,a,4\n1,b,5\n")
    assert read_text("e.csv", **BY_NAME) == "a b c"
    assert "2 of 6 rows have no 'user'" in caplog.text
    assert "1 of 6 rows have no 'time'" in caplog.text


def test_events_that_are_not_grouped_get_the_flag():
    with pytest.raises(W2VError, match=r"no word has a context.*--group-by"):
        read(log_of("123"), field="item")


@pytest.mark.parametrize("settings", [{"group_by": "user"}, {"field": "item", "order_by": "time"}])
def test_flags_that_need_another(settings):
    with pytest.raises(SettingsError, match="--group-by"):
        read(log_of("123"), **settings)


def test_typed_floats_are_not_ambiguous():
    rows = "('u', 'c', 999.0::DOUBLE), ('u', 'a', 1.001), ('u', 'b', 1.234)"
    write_parquet("e.parquet", f"FROM (VALUES {rows}) t(user, item, time)")
    records = ({"user": "u", "item": i, "time": t} for i, t in (("b", 999), ("a", 1.234)))
    write("e.jsonl", "\n".join(map(json.dumps, records)))
    assert read_text("e.parquet", **BY_NAME) == "a b c"
    assert read_text("e.jsonl", **BY_NAME) == "a b"


def test_very_long_ids_stay_apart():
    records = ({"user": 2**70 + n % 2, "item": 2**80 + n} for n in range(4))
    path = write("e.jsonl", "\n".join(map(json.dumps, records)))
    expected = [[str(2**80 + n) for n in session] for session in ((0, 2), (1, 3))]
    assert read_lines(path, field="item", group_by="user") == expected


def test_a_missing_item_is_no_product():
    path = write("e.csv", "user,item\n1,a\n1,NULL\n1,\\N\n1,b\n")
    assert read_text(path, field="item", group_by="user") == "a b"


def test_the_rules_of_an_older_checkpoint_still_give_its_text():
    path = write("e.csv", "user,item\n1,a\n1,NULL\nN/A,b\nN/A,a\nNULL,c\n")
    assert read_text(path, field="item", group_by="user", rules="lists") == "a NULL|b a"
    assert read_text(write("b.csv", "a,NULL\nb,a\n"), format="lists", rules="lists") == "a NULL|b a"


def test_ids_that_pandas_made_floats_of():
    write("log/1.csv", "user,item\n1,10\n2,20\n")
    write("log/2.csv", "user,item\n1.0,20.0\n,\n2.0,10.0\n")
    assert read_text("log", field="item", group_by="user") == "10 20|20 10"
    assert read_text(write("b.csv", "1,2,3.0\n3,2,\n2,1,4.0"), format="lists") == "1 2 3|3 2|2 1 4"
    assert read_text(write("b.csv", "1.0,2.0\n1.5,2.0"), format="lists") == "1.0 2.0|1.5 2.0"


def test_a_large_cell():
    path = write("e.csv", "user,text\n1,a b\n1," + "cat dog " * 1_200_000 + "\n")
    corpus = read(path, field="text", group_by="user", tokenizer="words")
    assert corpus.statistics.tokens == 2_400_002


def test_texts_that_are_taken_for_items():
    texts = [f"my flight number {n} was late again" for n in range(500)] + ["yes", "no"] * 5
    path = write("e.csv", "line,text\n" + "".join(f"{n % 3},{t}\n" for n, t in enumerate(texts)))
    command = "build-vocab", path, "--field=text", "--group-by=line", "-o", "v"
    error = call(*command, code=1).stderr
    assert "covers only 2.0%" in error and "--tokenizer words --no-items" in error
    assert "again flight late" in call(*command, "--tokenizer=words", "--no-items").stderr


def test_too_little_memory_is_named(monkeypatch):
    monkeypatch.setattr(database, "_MEMORY", (2**20, 2**20))
    with pytest.raises(W2VError, match="too little memory to group the events"):
        read(log_of("123"), **BY_NAME)
