"""The code in docs/python.md, run as it is printed there."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import snapshot, write

import w2vcli

PAGE = (Path(__file__).parent.parent / "docs/python.md").read_text("utf-8")


def code_under(heading):
    section = re.split(r"\n##+ ", PAGE.partition(f"# {heading}\n")[2])[0]
    return re.findall(r"```python\n(.*?)```", section, re.DOTALL)


def run_code_under(heading):
    names = {"w2vcli": w2vcli, "vectors": w2vcli.load("model")}
    exec(code_under(heading)[0], names)
    return names


@pytest.fixture(autouse=True)
def small_model():
    write("corpus.txt", "paris rome london\nking queen man woman\n" * 300)
    w2vcli.train("corpus.txt", "model", dim=8, sample=0)


def test_the_opening_example():
    trained = run_code_under("The Python API")["vectors"]
    assert np.array_equal(w2vcli.load("vectors.bin").matrix, trained.matrix)


@pytest.mark.large_library
@pytest.mark.filterwarnings("error:The given NumPy array is not writable")
def test_pytorch():
    before = snapshot("model")
    run_code_under("PyTorch")
    tuned, original = w2vcli.load("tuned.bin"), w2vcli.load("model")
    assert tuned.similarity("paris", "rome") > original.similarity("paris", "rome")
    assert snapshot("model") == before


def test_scikit_learn():
    names = run_code_under("scikit-learn")
    assert list(names["predicted"]) == ["places"]
    assert list(pickle.loads(pickle.dumps(names["classifier"])).predict(["Queen, king"])) == [
        "people"
    ]


@pytest.mark.large_library
def test_spacy():
    names = run_code_under("spaCy")
    assert names["score"] == pytest.approx(names["vectors"].similarity("paris", "rome"), abs=1e-6)


def test_gensim(gensim):
    ours = run_code_under("gensim")["vectors"]
    expected = gensim(code_under("gensim")[1] + "keyed.similarity('paris', 'king')")
    for vectors in (ours, w2vcli.load("back.bin")):
        assert vectors.similarity("paris", "king") == pytest.approx(expected, abs=1e-6)
