import json

import numpy as np
import pytest
from helpers import call, planted_text, write

import w2vcli
from w2vcli.vectors import predict


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Items in ten groups. One is called `SHIP FEE`, and another `FEE`."""
    names = {"j0": "SHIP FEE", "i0": "FEE"}
    baskets = [[names.get(i, i) for i in line.split()] for line in planted_text().splitlines()]
    folder = tmp_path_factory.mktemp("models") / "shop"
    w2vcli.train(sentences=baskets, output=folder, config="items", dim=16, epochs=4)
    return folder


def rows(done):
    return [line.split("\t") for line in done.stdout.splitlines()]


def votes_in(folder):
    """From the model's files, with none of the product's code."""
    words, counts = zip(
        *map(str.split, (folder / "vocab.txt").read_text().splitlines()), strict=True
    )
    settings, counts = json.loads((folder / "model.json").read_text())["settings"], np.int64(counts)
    noise = counts ** settings["ns_exponent"] / np.sum(counts ** settings["ns_exponent"])
    scores = np.load(folder / "input.npy") @ np.load(folder / "output.npy").T
    odds = settings["negative"] * noise * np.exp(scores)
    votes = (odds / (1 + odds)) ** 2 / np.sqrt(counts) * (1 - np.eye(len(words)))
    return list(words), votes / votes.sum(axis=1, keepdims=True)


def test_the_whole_basket_counts_and_is_no_answer(shop):
    basket = ["a1", "a2", *(f"b{n}" for n in range(10))]
    words, votes = votes_in(shop)
    expected = np.sqrt(votes[np.isin(words, basket)].sum(axis=0)) * ~np.isin(words, basket)
    found = dict(w2vcli.load(shop).predict(basket, n=100))
    assert len(found) == 88 and {word[0] for word in list(found)[:8]} == {"a"}
    assert [found.get(word, 0) for word in words] == pytest.approx(expected / expected.sum(), 1e-3)


@pytest.mark.parametrize(
    "typed",
    [
        ["SHIP FEE", "a1"],
        ["a1 SHIP FEE"],
        ["a1", "SHIP_FEE", "a1", "_"],
        ["a1, SHIP FEE"],
        ["SHIP FEE\ta1"],
        ['"SHIP FEE";a1'],
        ["['a1', 'SHIP FEE']"],
    ],
)
def test_a_basket_however_it_is_typed(shop, typed):
    expected = w2vcli.load(shop).predict(["a1", "SHIP_FEE"])
    done = call("predict", shop, *typed)
    assert (rows(done), done.stderr) == ([[word, f"{p:.6g}"] for word, p in expected], "")


def test_an_unknown_item_does_not_fail_its_basket(shop):
    vectors = w2vcli.load(shop)
    done = call("predict", shop, "--batch", write("q", "a1 new a2\nnew\nb1\n"), "-n2", code=1)
    assert [row[:2] for row in rows(done)] == [
        [line, word] for line in ("a1 new a2", "b1") for word, _ in vectors.predict(line, n=2)
    ]
    assert "outside the vocabulary: 'new'" in done.stderr and "line 2: 'new' is not" in done.stderr


@pytest.mark.parametrize("kept", [2**25, 1500])
def test_batches_and_all_agree_with_single_queries(shop, model, monkeypatch, kept):
    monkeypatch.setattr(predict, "_NUMBERS_KEPT", kept)
    monkeypatch.setattr(predict, "_NUMBERS_AT_ONCE", 1)
    lines = planted_text(400, "abcdefgh").splitlines()
    for folder, asked in ((shop, lines), (model, [f"{line} _ a1" for line in lines])):
        vectors = w2vcli.load(folder)
        for query, found in zip(asked, vectors.predict(batch=asked), strict=True):
            assert dict(found) == pytest.approx(dict(vectors.predict(query)), 1e-4)
        among = write("stock.txt", "a1\na2\nb1\n")
        done = call("predict", folder, "--all", "--among", among, "--json")
        records = list(map(json.loads, done.stdout.splitlines()))
        assert [record["query"] for record in records] == vectors.words
        found = {p["word"]: p["probability"] for p in records[vectors.row("a1")]["predictions"]}
        every = dict(vectors.predict("a1", n=100))
        assert found == pytest.approx({w: every[w] for w in ("a1", "a2", "b1") if w in every}, 1e-4)


def test_held_out_scores_agree_with_plain_numpy(shop):
    words, votes = votes_in(shop)
    text = planted_text(600, "abcdefgh", seed=1).replace("a1", "new").replace("b2", "c3")
    ranks = {"basket": [], "next": []}

    def rank(hidden, others):
        known = np.isin(words, others)
        orders = np.argsort(-votes[known].sum(axis=0)), np.arange(len(words))
        tops = [[words[row] for row in order if not known[row]][:10] for order in orders]
        tops[0] *= bool(known.any())
        return [top.index(hidden) + 1 if hidden in top else np.inf for top in tops]

    for basket in map(str.split, text.splitlines()):
        for before, hidden in zip([None, *basket], basket, strict=False):
            ranks["basket"].append(rank(hidden, list(set(basket) - {hidden})))
            if before and (before != hidden or hidden == "new"):
                ranks["next"].append(rank(hidden, [before]))
    found = json.loads(call("evaluate", shop, "--held-out", write("c.txt", text), "--json").stdout)
    assert [(row["task"], row["measure"]) for row in found] == [
        (task, measure) for task in ranks for measure in ("hit@10", "ndcg@10")
    ]
    for row in found:
        places = np.array(ranks[row["task"]])
        gains = places <= 10 if row["measure"] == "hit@10" else 1 / np.log2(1 + places)
        assert [row["score"], row["commonest"]] == pytest.approx(gains.mean(axis=0))
        assert row["low"] < row["score"] < row["high"] < row["score"] + 0.06
        assert row["cases"] == len(places)


def test_held_out_text_in_any_layout(model):
    lines = planted_text(1000, seed=1).upper().splitlines()
    plain = w2vcli.load(model).evaluate(held_out=write("c.txt", "\n".join(lines)))
    assert plain[0]["score"] > 0.95 > 0.2 > plain[0]["commonest"]
    table = write("c.csv", "".join(f"{n},{line}\n" for n, line in enumerate(["body", *lines])))
    assert (
        "no held-out text"
        in call("evaluate", model, "--held-out", table, "--field=1", code=1).stderr
    )
    done = call("evaluate", model, "--held-out", table, "--field=body", "--json")
    assert json.loads(done.stdout) == plain
