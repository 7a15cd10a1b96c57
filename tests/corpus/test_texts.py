import numpy as np
import pytest
from helpers import write

from w2vcli.config import Job, ReadingSettings, Settings
from w2vcli.corpus import texts
from w2vcli.sources import Sentences, files, find_sources, formats
from w2vcli.store.tokenization import Tokenization
from w2vcli.training.settings import reading_settings

WORDS = ["a", "b", "new_york_city", "X_y"]
HOW = Tokenization.of(Settings())._replace(rounds=[[("new", "york")], [("new_york", "city")]])


def texts_of(sources, settings):
    rows = np.concatenate(list(texts.TextReader(HOW, WORDS).rows(sources, settings)))
    return " ".join([*WORDS, "|"][row] for row in rows)


@pytest.mark.parametrize("size", [1, 4, 1000])
@pytest.mark.parametrize(
    ("name", "content", "settings", "expected"),
    [
        ("c.txt", "A b\n\n\n\nunknown\nNew York City a", {}, "a b | | | | | new_york_city a |"),
        ("c.txt", "a\r\n\r\n", {}, "a | |"),
        ("c.txt", "\n\na\nb\n \n\n\nb\n\n", {"boundary": "paragraph"}, "a b | b |"),
        ("c.txt", "a\n\nb\n", {"boundary": "file"}, "a b |"),
        ("c.jsonl", '{"text":"a\\nb"}\n{"text":null}\n{"text":["X y"]}', {}, "a b | | X_y |"),
        ("c.csv", 'id,text\n1,"a\n\nb"\n2,\n,\n3,b\n', {}, "a b | | | b |"),
        ("c.csv", 'text\na\n""\nb\n', {}, "a | | b |"),
        ("c.csv", "u,i\n2,A b\n1,?\n2,b\n", {"field": "i", "group_by": "u"}, "| a b b |"),
    ],
)
def test_every_text_ends_with_one_break(name, content, settings, expected, size, monkeypatch):
    monkeypatch.setattr(files, "READ_BYTES", size)
    monkeypatch.setattr(formats, "BLOCK_BYTES", size)
    monkeypatch.setattr(texts, "MAX_UNKNOWN_TOKENS", size - 2)
    job = Job.create(write(name, content), **settings)
    assert texts_of(find_sources(job.corpus), reading_settings(job)) == expected


def test_texts_from_python():
    assert texts_of([Sentences(["a\nB", None, [], ["X y"]])], Settings()) == "a b | | | X_y |"


def words_read(words, sources, tokenizer="whitespace", keys=None, **settings):
    reader = texts.TextReader(Tokenization(tokenizer, rules=frozenset({"lists"})), words, True)
    rows = np.concatenate(list(reader.rows(sources, ReadingSettings(**settings), keys=keys)))
    return " ".join([*words, "|"][row] for row in rows)


def test_a_text_that_names_an_item_is_that_item():
    source = Sentences(["OAT MILK", "MILK OAT", ["OAT", "MILK"]])
    assert words_read(["OAT", "MILK", "OAT_MILK"], [source]) == "OAT_MILK | MILK OAT | OAT MILK |"


def test_the_tokens_of_a_list_are_looked_up_as_queries_are():
    source = Sentences([["Paris", "is", "US", "New York"]])
    found = words_read(["paris", "is", "us", "US", "new_york"], [source], "words")
    assert found == "paris is US new_york |"


def test_sessions_and_files_have_keys():
    log = find_sources([write("e.csv", "user,item\n10,a\n9,b\n10,b\n")])
    assert words_read(["a", "b"], log, keys=(keys := []), field="item", group_by="user")
    assert keys == ["9", "10"]
    letters = find_sources([write("x.txt", ""), write("y.txt", "a\nb")])
    assert words_read(["a", "b"], letters, keys=(keys := []), boundary="file") == "| a b |"
    assert keys == ["x.txt", "y.txt"]
    mixed = find_sources([write("t.csv", "text\na\nb"), letters[1].path])
    assert words_read(["a", "b"], mixed, keys=(keys := []), boundary="file") == "a | b | a b |"
    assert keys == ["t.csv:1", "t.csv:2", "y.txt"]
