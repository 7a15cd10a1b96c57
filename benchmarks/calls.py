"""`python calls.py TOOL MODEL` prints the microseconds of each call in a loop, as JSON.

TOOL is w2vcli or gensim, and the Python must be one that has it.
"""

import itertools
import json
import random
import sys
import time
from collections.abc import Callable

SECONDS = 0.1  # the least for one loop


def microseconds(call: Callable[[str], object], words: list[str]) -> float:
    call(words[0])
    calls, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < SECONDS:
        for word in itertools.islice(itertools.cycle(words), calls + 1):
            call(word)
        calls += calls + 1
    return 1e6 * seconds / calls


def main(tool: str, model: str) -> None:
    if tool == "gensim":
        from gensim.models import KeyedVectors

        vectors = KeyedVectors.load(model, mmap="r")
        known, similar, embed = vectors.index_to_key, vectors.most_similar, vectors.get_mean_vector
    else:
        import w2vcli

        vectors = w2vcli.load(model)
        known, similar, embed = vectors.words, vectors.similar, lambda text: vectors.embed([text])
    words = random.Random(0).choices(known, k=1000)
    vectors[words]  # builds our index of the words, as gensim's loading does
    first, some = words[0], words[:20]
    calls = {
        "v[word]": lambda word: vectors[word],
        "v[20 words]": lambda _: vectors[some],
        "known in v": lambda word: word in vectors,
        "unknown in v": lambda _: "zqxj" in vectors,
        "similarity": lambda word: vectors.similarity(first, word),
        "similar": similar,
        "embed, 20 words": lambda _: embed(some),
    }
    print(json.dumps({name: microseconds(call, words) for name, call in calls.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
