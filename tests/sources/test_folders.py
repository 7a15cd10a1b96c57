import logging
from pathlib import Path

import pytest
from corpus.reference import read_lines
from helpers import call, listing, planted_text, run, snapshot, write

import w2vcli
from w2vcli.errors import W2VError
from w2vcli.sources import find_sources


def found(folder):
    return [source.path.name for source in find_sources([Path(folder)])]


@pytest.mark.posix
def test_what_we_wrote_in_a_corpus_folder_is_skipped_and_named(caplog):
    write("data/text.txt", planted_text(2000))
    Path("data/loop").symlink_to(".")
    before = read_lines("data")
    for _ in range(2):  # the second time, over the first
        call("build-vocab", "data", "-o", "data/vocab.txt")
    vectors = w2vcli.train("data", "data/model", epochs=3, dim=8)
    for suffix in ("txt", "bin", "npy", "tsv", "csv", "txt.gz", "npy.gz"):
        vectors.save(f"data/vectors.{suffix}")
    write("data/model.checkpoint", b"PK\3\4\0")
    caplog.set_level(logging.INFO, "w2vcli")
    assert read_lines("data") == before
    assert "data/model (a model), data/model.checkpoint (a checkpoint)" in caplog.text


def test_text_that_resembles_our_files_is_read():
    contents = {
        "train.tsv": "text\tid\na b\t1\n",
        "train.labels.tsv": "text\nc d\n",
        "hosts.txt": "hostA 10.0.0.1 10.0.0.2\nhostB 10.0.0.3 10.0.0.4\n",
        "walks.bin": "12 7\n3 4 5\n",
        "notes.checkpoint": "a b",
        "a.words.txt": "a b",
    }
    for name, content in contents.items():
        write(f"data/{name}", content)
    assert found("data") == sorted(contents)


def test_a_file_that_may_be_vectors_stops_the_command():
    path = write("data/v.txt", "king 0.5 -0.25\nqueen 0.1 1e-3\n")
    with pytest.raises(W2VError, match=r"data.v\.txt may be word vectors"):
        found("data")
    assert found(path) == ["v.txt"]


@pytest.mark.parametrize(
    ("corpus", "output", "flags"),
    [
        ("reviews.json", "reviews", ["--field", "text"]),
        ("books", "reviews", []),
        ("books", "books/a.txt", []),
        pytest.param("books", "link", [], marks=pytest.mark.posix),
        ("books", "job.yaml", ["--config", "job.yaml"]),
    ],
)
def test_a_vocabulary_never_replaces_an_input(corpus, output, flags):
    write("reviews.json", '{"text": "a b"}')
    write("job.yaml", "max_vocab: 5")
    Path("link").symlink_to(write("books/a.txt", "a b"))
    before = snapshot("."), snapshot("books"), listing()
    done = call("build-vocab", corpus, "-o", output, *flags, code=1)
    assert "choose another output" in done.stderr
    assert (snapshot("."), snapshot("books"), listing()) == before


def test_a_vocabulary_never_replaces_standard_input():
    with open(write("d.txt", "a b")) as corpus:
        assert "is an input" in run("build-vocab", "-", "-o", "d.txt", stdin=corpus, code=1).stderr
    assert Path("d.txt").read_text() == "a b"
