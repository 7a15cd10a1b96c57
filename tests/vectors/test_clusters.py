import json

import numpy as np
import pytest
from helpers import call
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

import w2vcli
from w2vcli.vectors import clusters


def vectors_of(matrix):
    return w2vcli.Vectors(map(str, range(len(matrix))), matrix)


def test_the_planted_groups_are_the_clusters(model):
    rows = [line.split("\t") for line in call("cluster", model, "-k", 10).stdout.splitlines()]
    assert [word for word, _ in rows] == w2vcli.load(model).words
    assert len({(word[0], number) for word, number in rows}) == 10
    assert list(dict.fromkeys(number for _, number in rows)) == list("0123456789")
    found = json.loads(call("cluster", model, "-k2", "--limit=5", "--json").stdout)
    assert [record["word"] for record in found] == [word for word, _ in rows[:5]]
    assert {record["cluster"] for record in found} == {0, 1}


@pytest.mark.parametrize("seed", range(5))
def test_many_clear_groups_are_all_found(seed):
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 15)
    matrix = random.normal(size=(40, 50))[groups] + 0.4 * random.normal(size=(600, 50))
    assert list(vectors_of(matrix).cluster(40, seed=seed).values()) == groups.tolist()


def test_the_seed_decides_and_lengths_do_not():
    matrix = np.random.default_rng(0).normal(size=(300, 5))
    first = vectors_of(matrix).cluster(20)
    assert first == vectors_of(matrix * 2.0 ** (np.arange(300)[:, None] % 9)).cluster(20)
    assert first != vectors_of(matrix).cluster(20, seed=2)


@pytest.mark.parametrize("sampled", [100_000, 1500])
def test_the_clusters_are_as_tight_as_scikit_learns(monkeypatch, sampled):
    monkeypatch.setattr(clusters, "_SAMPLED_WORDS", sampled)
    points = normalize(np.random.default_rng(0).normal(size=(3000, 6)))

    def mean_cosine_with_centre(labels):
        return sum(np.linalg.norm(points[labels == n].sum(axis=0)) for n in range(30)) / 3000

    theirs = mean_cosine_with_centre(KMeans(30, random_state=0).fit_predict(points))
    assert (
        mean_cosine_with_centre(np.array([*vectors_of(points).cluster(30).values()]))
        > theirs - 0.01
    )


def test_few_words_zeros_and_twins():
    assert vectors_of(np.eye(3)).cluster(3) == {"0": 0, "1": 1, "2": 2}
    assert vectors_of(np.eye(3)).cluster(1) == {"0": 0, "1": 0, "2": 0}
    found = vectors_of([[1, 0], [0, 1], [2, 0], [0, 0]]).cluster(4)
    assert (found["0"], found["1"], found["2"]) == (0, 1, 0)
    with pytest.raises(w2vcli.W2VError, match="from 1 to the number of words, 3, not 4"):
        vectors_of(np.eye(3)).cluster(4)
