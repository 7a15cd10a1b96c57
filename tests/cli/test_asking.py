"""`similar`, `similarity`, `vector` and `evaluate`, called in this process."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import COMMAND, call, run, write

import w2vcli


@pytest.fixture(autouse=True)
def vector_file():
    write("v.txt", "otter 1 0\nheron 0.8 0.6\nbarge 0 2\nriver_boat -0.1 1\n")


def rows(done):
    return [line.split("\t") for line in done.stdout.splitlines()]


def objects(done):
    return list(map(json.loads, done.stdout.splitlines()))


def test_all_neighbours():
    assert rows(call("similar", "v.txt", "--all", "-n1", "--limit=3")) == [
        ["otter", "heron", "0.8000"],
        ["heron", "otter", "0.8000"],
        ["barge", "heron", "0.6000"],
    ]
    for found in objects(call("similar", "v.txt", "--all", "--json")):
        assert [found["neighbours"]] == objects(call("similar", "v.txt", found["query"], "--json"))
    assert "only one" in call("similar", "v.txt", "otter", "--all", code=2).stderr


def test_vector_answers_the_words_that_it_can():
    done = call("vector", "v.txt", "river boat", "otters", "barge", code=1)
    assert rows(done) == [["river boat", "-0.1", "1.0"], ["barge", "0.0", "2.0"]]
    assert "did you mean 'otter'? (--guess" in done.stderr
    done = call("vector", "v.txt", "zqxj", "otters", "barge", "--guess", "--json", code=1)
    assert objects(done) == [
        [
            {"word": "otters", "vector": [1, 0], "guessed": {"otters": ["otter"]}},
            {"word": "barge", "vector": [0, 2], "guessed": {}},
        ]
    ]
    assert "guessed 'otters' from 'otter'" in done.stderr and "'zqxj' is not" in done.stderr


def test_printed_vectors_are_exact(model):
    printed = np.array(rows(call("vector", str(model), "a1"))[0][1:], np.float32)
    assert np.array_equal(printed, w2vcli.load(model)["a1"])


@pytest.mark.parametrize(
    "arguments",
    [
        ["similar", "v.txt", "heron", "--minus", "otters"],
        ["similar", "v.txt", "--batch", "q.txt"],
        ["similarity", "v.txt", "otters", "heron"],
        ["similarity", "v.txt", "--batch", "q.txt"],
    ],
)
def test_a_guess_is_never_silent(arguments):
    write("q.txt", "otters heron\n")
    assert "--guess" in call(*arguments, code=1).stderr
    done = call(*arguments, "--guess", "--json")
    assert objects(done)[0]["guessed"] == {"otters": ["otter"]}
    assert done.stderr == "guessed 'otters' from 'otter'\n"


def test_evaluate_goes_on_past_a_file_that_covers_nothing():
    write("p.txt", "otter heron 8\notter barge 0\n")
    write("plural.txt", "otters heron 8\notters barge 0\n")
    done = call("evaluate", "v.txt", "plural.txt", "p.txt", code=1)
    assert [row[:4] for row in rows(done)] == [["p.txt", "all", "spearman", "1.0000"]]
    assert "covers no question in plural.txt: it lacks 'otters'" in done.stderr
    done = call("evaluate", "v.txt", "plural.txt", "--guess")
    assert rows(done)[0][6] == "2/2" and "guessed 'otters' from 'otter'" in done.stderr


def test_training_refuses_a_file_that_covers_nothing_before_it_starts(planted):
    write("p.txt", "otter heron 8\n")
    done = call("train", str(planted), "-o", "m", "--eval", "p.txt", code=1)
    assert "covers no question" in done.stderr and "epoch 1/" not in done.stderr


@pytest.mark.parametrize(
    "text",
    [
        "otter heron\r\n\r\nbarge river_boat\r\n",
        "otter\theron\nbarge\triver boat",
        "\ufeffPairs;\nWord 1;Word 2\notter;heron\n;\nbarge;river boat",
        'source,target\n"otter","heron"\nbarge, river boat',
        "# scored\notter heron 7,5\nbarge river_boat 9",
        "this,that,score\notter,heron,7.5\nbarge,river boat,9",
        ",word1,word2\n0,otter,heron\n1,barge,river boat",
    ],
)
def test_similarity_of_the_pairs_in_a_file(text):
    found = rows(call("similarity", "v.txt", "--batch", str(write("pairs", text))))
    assert [(first, score) for first, _, score in found] == [
        ("otter", "0.8000"),
        ("barge", "0.9950"),
    ]


def test_similarity_names_the_lines_that_are_no_pair():
    write("pairs", "otter heron\nbarge river boat\notter\notter zqxj\nheron barge\n")
    done = call("similarity", "v.txt", "--batch", "pairs", code=1)
    assert rows(done) == [["otter", "heron", "0.8000"], ["heron", "barge", "0.6000"]]
    assert [line[:7] for line in done.stderr.splitlines()[:3]] == ["line 2:", "line 3:", "line 4:"]
    assert "give two words" in call("similarity", "v.txt", "otter", code=2).stderr


def test_an_items_name_is_never_taken_for_a_sum():
    write("c.txt", "oat milk Oat_Milk MUG_-_RED MUG RED\n" * 20)
    w2vcli.train("c.txt", "m", tokenizer="whitespace", items=True, dim=4)
    write("q.txt", "Oat Milk\nMUG - RED\noat milk\n")
    done = call("similar", "m", "--batch", "q.txt", code=1)
    assert [query for query, _, _ in rows(done)] == ["Oat Milk"] * 5 + ["MUG - RED"] * 5
    assert "'oat milk' is not in the vocabulary; did you mean 'Oat_Milk'" in done.stderr


@pytest.mark.parametrize("command", ["similar", "similarity"])
def test_a_batch_answers_each_line_as_it_arrives(command):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    arguments = [COMMAND, command, "v.txt", "--batch", "-", "--json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(arguments, env=buffered, **pipes) as process:
        for word in ("otter", "heron"):
            os.write(process.stdin.fileno(), f"{word} barge\n".encode())
            assert word.encode() in ThreadPoolExecutor(1).submit(process.stdout.readline).result(60)
    assert process.returncode == 0


def test_every_command_reads_a_sum_alike():
    ((_, expected),) = rows(call("similar", "v.txt", "otter - barge", "-n1"))
    write("pairs", "otter - barge,heron\n")
    for way in (["otter - barge", "heron"], ["heron", "otter -barge"], ["--batch", "pairs"]):
        assert rows(call("similarity", "v.txt", *way))[0][2] == expected == "0.1414"
    assert rows(call("similar", "v.txt", "--minus", "barge - otter", "-n1")) == [
        ["heron", expected]
    ]
    direction = rows(call("vector", "v.txt", "otter - barge"))[0][1:]
    assert list(map(float, direction)) == pytest.approx([0.5**0.5, -(0.5**0.5)])
    assert w2vcli.load("v.txt").similar("otter - barge")[0] == ("heron", pytest.approx(0.02**0.5))


@pytest.mark.parametrize(
    ("command", "good"), [("similar", "a1"), ("similarity", "a1 a2"), ("predict", "a1 _")]
)
def test_with_json_every_line_of_input_gets_one_of_output(model, command, good):
    lines = f"{good}\n{good.replace('a1', 'zz')}\n\n{good}\n"
    found = objects(run(command, model, "--batch=-", "--json", input=lines, code=1))
    assert ["error" in answer for answer in found] == [False, True, True, False]
    assert "'zz' is not in the vocabulary" in found[1]["error"] and found[0] == found[3]


def test_a_header_gets_a_line_of_json_too():
    lines = "first second\n# birds\notter heron\n"
    found = objects(run("similarity", "v.txt", "--batch=-", "--json", input=lines))
    assert [answer.get("score") for answer in found] == [None, None, 0.8]


def test_a_mistyped_command_gets_a_suggestion():
    assert "Did you mean 'train'?" in call("trian", code=2).stderr
