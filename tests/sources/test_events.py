import json

import numpy as np
import pytest
from corpus.reference import read, read_lines, read_text, write_parquet
from helpers import write

from w2vcli.errors import SettingsError, W2VError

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
    write("e.csv", "user,item\n" + "".join(f"u{user},{n}\n" for n, user in enumerate(users)))
    expected = [[str(n) for n, other in enumerate(users) if other == user] for user in range(5)]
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
    with pytest.raises(W2VError, match=r"no windows.*--group-by"):
        read(log_of("123"), field="item")


@pytest.mark.parametrize("settings", [{"group_by": "user"}, {"field": "item", "order_by": "time"}])
def test_flags_that_need_another(settings):
    with pytest.raises(SettingsError, match="--group-by"):
        read(log_of("123"), **settings)
