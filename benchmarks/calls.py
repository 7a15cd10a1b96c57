"""`python calls.py MODEL GENSIM_MODEL` prints what one call in a loop takes, here and in gensim."""

import itertools
import random
import sys
import time
from collections.abc import Callable

import numpy as np
from gensim.models import KeyedVectors

import w2vcli

SECONDS, TURNS = 0.04, 5  # the least for one loop, and how often the two tools take turns


def microseconds(call: Callable[[str], object], words: list[str]) -> float:
    call(words[0])
    calls, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < SECONDS:
        for word in itertools.islice(itertools.cycle(words), calls + 1):
            call(word)
        calls += calls + 1
    return 1e6 * seconds / calls


def main(ours: w2vcli.Vectors, theirs: KeyedVectors) -> None:
    words = random.Random(0).choices(ours.words, k=1000)
    ours[words]  # builds the index of the words, as gensim's loading does
    first, some = words[0], words[:20]
    for name, calls in {
        "v[word]": (lambda w: ours[w], lambda w: theirs[w]),
        "v[20 words]": (lambda w: ours[some], lambda w: theirs[some]),
        "known in v": (lambda w: w in ours, lambda w: w in theirs),
        "unknown in v": (lambda w: "zqxj" in ours, lambda w: "zqxj" in theirs),
        "similarity": (lambda w: ours.similarity(first, w), lambda w: theirs.similarity(first, w)),
        "similar": (ours.similar, theirs.most_similar),
        "embed, 20 words": (lambda w: ours.embed([some]), lambda w: theirs.get_mean_vector(some)),
    }.items():
        turns = [[microseconds(call, words) for call in calls] for _ in range(TURNS)]
        our_time, their_time = np.median(turns, axis=0)
        print(f"{name} {our_time:,.1f} µs, gensim {their_time:,.1f}")


if __name__ == "__main__":
    main(w2vcli.load(sys.argv[1]), KeyedVectors.load(sys.argv[2], mmap="r"))
