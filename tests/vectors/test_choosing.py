"""`--limit`, `--among`, and the neighbours of all words."""

import logging

import numpy as np
import pytest
from helpers import call, planted_text, random_vectors, write

import w2vcli
from w2vcli.vectors import all_neighbours


def first_cells(done):
    return [line.split("\t")[0] for line in done.stdout.splitlines()]


def test_a_limit_takes_the_most_frequent_words_wherever_they_lie():
    write("c.txt", planted_text(2000, "ab") + "y z z y z\n" * 200)
    write("v.txt", "\n".join([*(f"{g}{n}" for g in "ab" for n in range(10)), "y", "z"]))
    vectors = w2vcli.train("c.txt", "m", vocab="v.txt", dim=8, epochs=1)
    assert vectors.words[0] == "a0"
    assert {word for word, _ in vectors.similar("a1", limit=2)} == {"y", "z"}
    assert (
        list(dict(vectors.similar_all(limit=2))) == list(vectors.cluster(1, limit=2)) == ["z", "y"]
    )
    call("export", "m", "--limit=2", "-o", "v.npy")
    assert np.array_equal(np.load("v.npy"), vectors[["z", "y"]])
    assert vectors.evaluate(write("p.txt", "y z 1\na0 a1 2\n"), limit=2)["covered"] == 1


@pytest.mark.parametrize(
    "listed",
    [
        "b1\nC2\nsea otter\na1\n",
        '\ufeff"b1" \r\n\r\nC2\r\nb1\r\nsea otter\r\na1',
        "b1 9\nC2 8\nsea_otter 2\na1 1\n",
        '"","term","count"\n"1","b1",9\n"2","C2",8\n"3","sea otter",2\n"4","a1",1\n',
        "b1;\nC2;\nsea otter;\na1;\n",
    ],
)
def test_only_the_listed_words_are_ranked(model, listed):
    done = call("similar", model, "b3 - a1", "--among", write("list", listed))
    expected = [w for w, _ in w2vcli.load(model).similar("b3 - a1", n=99) if w in ("b1", "c2")]
    assert first_cells(done) == expected
    assert "no vector for 1 of the listed words: 'sea" in done.stderr


def test_a_list_of_no_use_is_an_error(model):
    for listed, message in {
        "zz\n": "any listed word: 'zz'",
        "a1,x\nb1,y": "several columns",
    }.items():
        assert message in call("similar", model, "a1", "--among", write("l", listed), code=1).stderr


def test_export_and_all_keep_to_the_list(model):
    vectors, listed = w2vcli.load(model), ["b1", "a1", "c2"]
    call("export", model, "--among", write("l.txt", "\n".join(listed)), "-o", "v.txt")
    vectors.save("w.txt", among=listed)
    for saved in map(w2vcli.load, ["v.txt", "w.txt"]):
        assert saved.words == sorted(listed, key=vectors.row)
        assert np.array_equal(saved.matrix, vectors[saved.words])
    found = dict(vectors.similar_all(among="l.txt"))
    assert list(found) == vectors.words
    for word in ("a1", "b5"):
        assert [w for w, _ in found[word]] == [w for w, _ in vectors.similar(word, among=listed)]


@pytest.mark.parametrize("n", [1, 7, 40, 400])
def test_each_cosine_serves_both_of_its_words(monkeypatch, n):
    monkeypatch.setattr(all_neighbours, "_TILE", 64)
    matrix = np.random.default_rng(0).choice([-1.0, 1.0], (333, 16))  # with many exact ties
    cosines = matrix @ matrix.T / 16 - 9 * np.eye(333)
    expected = np.argsort(-cosines, kind="stable")[:, : min(n, 332)]
    found = w2vcli.Vectors(map(str, range(333)), matrix).similar_all(n)
    assert [[int(word) for word, _ in near] for _, near in found] == expected.tolist()


@pytest.mark.parametrize("among", [None, ["1", "2"]])
def test_a_long_search_says_so_once(monkeypatch, caplog, among):
    monkeypatch.setattr(all_neighbours, "_PATIENCE", 0)
    with caplog.at_level(logging.INFO, "w2vcli"):
        list(random_vectors(list(map(str, range(9000)))).similar_all(1, among=among))
    assert caplog.text.count("--approximate is far faster") == 1


def test_the_approximate_search_reports_its_true_recall(monkeypatch):
    pytest.importorskip("faiss")
    monkeypatch.setattr(all_neighbours, "_FEWEST_INDEXED", 0)
    matrix = np.random.default_rng(0).normal(size=(4000, 15))
    matrix[5] = 0
    (vectors := w2vcli.Vectors(map(str, range(4000)), matrix)).save("v.npy")
    done = call("similar", "v.npy", "--all", "--approximate")
    exact = {(word, near): score for word, found in vectors.similar_all() for near, score in found}
    rows = [line.split("\t") for line in done.stdout.splitlines()]
    right = [(exact[a, b], float(score)) for a, b, score in rows if (a, b) in exact]
    assert len(rows) == len(exact) and 0.95 < len(right) / len(exact) < 1
    np.testing.assert_allclose(*zip(*right, strict=True), atol=1e-4)
    reported = float(done.stderr.split("recall ")[1][:5])
    assert reported == pytest.approx(len(right) / len(exact), abs=0.01)
