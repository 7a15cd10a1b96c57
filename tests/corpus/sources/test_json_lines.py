import pytest
from corpus.reference import read, read_text
from helpers import write

from w2vcli.errors import W2VError

LISTS = '{"text": ["New York", "#MeToo", "C++", "run/VERB", 7]}\n'


def test_records():
    path = write("c.data", '{"body": "a b\\nc \\u00e9"}\n\n{"body": null}\n{"body": ["X y", 7]}')
    assert read_text(path, field="body") == "a b|c é|X_y 7"
    assert read_text(path, field="body", boundary="file") == "a b c é|X_y 7"


def test_a_nested_field():
    path = write("c.jsonl", '{"data": {"Text": "a b"}}\n{"data": null}\n{"data.text": "c NaN"}')
    assert read_text(path, field="data.text") == "a b|c nan"
    with pytest.raises(W2VError, match=r"no field 'text'; choose one of \['data.Text'\]"):
        read(path)


def test_token_lists_stay_whole_unless_a_tokenizer_is_asked_for():
    path = write("c.jsonl", LISTS)
    assert read_text(path) == "New_York #MeToo C++ run/VERB 7"
    assert read(path).tokenization.tokenizer == "whitespace"
    assert read_text(path, tokenizer="words") == "new york #metoo c++ run verb 7"
    assert read_text(path, rules="none") == "new york metoo c run verb 7"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"text": "a b"}, {"text": "c"}]', "one record a line"),
        ('{"text": "a b"}\n' + "[" * 100_000, "line 2: the record is nested too deeply"),
        ('{"text": [["a"]]}', "neither text nor a list of tokens"),
    ],
    ids=["array", "deep", "lists"],
)
def test_bad_records(content, message):
    with pytest.raises(W2VError, match=message):
        read(write("c.json", content))
