"""The commands in docs/research.md, run as printed there, on speeches with a known truth."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
from helpers import call, write

PAGE = (Path(__file__).parent.parent / "docs/research.md").read_text("utf-8")
FILLERS = [a + b + "ish" for a in "bdfgklmnpr" for b in "aeiouy"]


def speeches():
    """`cloud` moves from the first topic to the second in 1950."""
    random, topics = np.random.default_rng(0), np.reshape(FILLERS, (10, 6)).tolist()
    topics[2] += ["rich", "wealthy", "banker"]
    topics[3] += ["poor", "needy", "miner"]
    for year in random.integers(1900, 2000, 1500):
        topic = random.integers(10)
        words = topics[topic] + ["cloud"] * int(topic == (year >= 1950))
        yield year, " ".join(random.choice(words, 8))


def test_the_guide_finds_what_was_planted():
    pd.DataFrame(speeches(), columns=["year", "text"]).to_csv("speeches.csv", index=False)
    write("jobs.txt", "miner\nastronaut\nbanker\n")
    commands = re.findall(r"^w2vcli (.*)", PAGE, re.MULTILINE)
    printed = [call(*shlex.split(command)).stdout.split("\t") for command in commands]

    changes = pd.read_csv("changes.csv")
    assert (changes.word[0], changes.verdict[0]) == ("cloud", "changed")
    assert list(changes.verdict).count("changed") <= 2
    assert (printed[3][0], printed[3][-1]) == ("cloud", "changed\n")
    axis = pd.read_csv("axis.csv", index_col="word")
    assert list(axis.index) == ["banker", "miner"]
    assert axis.low["banker"] > 0 > axis.high["miner"] and float(printed[5][3]) > 0
    assert pd.read_csv("settings.csv", index_col="name").value["settings.runs"] == "8"
    assert Path("again/vectors.npy").read_bytes() == Path("early/vectors.npy").read_bytes()
