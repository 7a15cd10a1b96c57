import json

import pytest
from corpus.reference import read, read_text
from helpers import write

from w2vcli.errors import W2VError
from w2vcli.sources import files

LISTS = '{"text": ["New York", "#MeToo", "C++", "run/VERB", 7]}\n'


def test_records():
    path = write("c.data", '{"body": "a b\\nc \\u00e9"}\n\n{"body": null}\n{"body": ["X y", 7]}')
    assert read_text(path, field="body") == "a b|c é|X_y 7"
    assert read_text(path, field="body", boundary="file") == "a b c é|X_y 7"


@pytest.mark.parametrize("read_bytes", [1, 7, 1000])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_list_of_records(indent, read_bytes, monkeypatch):
    monkeypatch.setattr(files, "READ_BYTES", read_bytes)
    records = [{"id": [1], "text": "a b], é"}, {"text": None}, {"text": "c d"}]
    assert read_text(write("c.json", json.dumps(records, indent=indent) + "\n")) == "a b é|c d"
    assert read_text(write("c.json", json.dumps([["A", "b"], ["c"]], indent=indent))) == "A b|c"
    assert read_text(write("c.json", json.dumps(["A b", "c d"], indent=indent))) == "a b|c d"


def test_a_nested_field():
    path = write("c.jsonl", '{"data": {"Text": "a b"}}\n{"data": null}\n{"data.text": "c NaN"}')
    assert read_text(path, field="data.text") == "a b|c nan"
    with pytest.raises(W2VError, match=r"no field 'text'; choose one of \['data.Text'\]"):
        read(path)


def test_token_lists_stay_whole_unless_a_tokenizer_is_asked_for():
    path = write("c.jsonl", LISTS + '{"text": null}')
    assert read_text(path) == "New_York #MeToo C++ run/VERB 7"
    assert read(path).tokenization.tokenizer == "whitespace"
    assert read_text(path, tokenizer="words") == "new york #metoo c++ run verb 7"
    assert read_text(path, rules="none") == "new york metoo c run verb 7"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"text": "a b"}, {"text": "c"}', "record 3: this is not valid JSON"),
        ('[{"text": "a b"} {"text": "c"}]', "record 2: .*expecting a comma"),
        ('{\n "data": [\n  {"text": "a b"}\n ]\n}', "line 1: .*jq -c"),
        ('{"text": "a b"}\n' + "[" * 100_000, "line 2: .*nested too deeply"),
        ('{"text": [["a"]]}', "neither text nor a list of tokens"),
    ],
    ids=["cut", "comma", "object", "deep", "lists"],
)
def test_bad_records(content, message):
    with pytest.raises(W2VError, match=message):
        read(write("c.json", content))


@pytest.mark.parametrize("first_line", ["// exported today", "```json"])
def test_json_under_another_line_is_not_taken_for_text(first_line):
    with pytest.raises(W2VError, match="line 1: JSON"):
        read_text(write("c.json", first_line + '\n[{"text": "a b"}]\n'))
