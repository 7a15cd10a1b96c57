"""The scripts that a gensim user would write: `python with_gensim.py NAME ARGUMENT...`."""

import json
import sys
import time

import numpy as np
from gensim.models import KeyedVectors, Phrases, Word2Vec
from gensim.models.word2vec import LineSentence


def train(corpus: str, output: str, settings: str) -> None:
    model = Word2Vec(corpus_file=corpus, **json.loads(settings))
    model.wv.save_word2vec_format(output, binary=True)


def build_vocab(corpus: str) -> None:
    Word2Vec().build_vocab(corpus_file=corpus)


def phrases(corpus: str) -> None:
    """Learn the phrases and count the text with them joined, as --phrases does."""
    began = time.perf_counter()
    learned = Phrases(LineSentence(corpus), scoring="npmi", threshold=0.5)
    print(time.perf_counter() - began)
    Word2Vec().build_vocab(learned.freeze()[LineSentence(corpus)])


def convert(source: str, output: str) -> None:
    KeyedVectors.load_word2vec_format(source, binary=source.endswith(".bin")).save(
        output, ["vectors"]
    )


def export(model: str, output: str) -> None:
    KeyedVectors.load(model, mmap="r").save_word2vec_format(output, binary=output.endswith(".bin"))


def similar(model: str, *words: str) -> None:
    """Prints how long each query after the first took."""
    vectors = KeyedVectors.load(model, mmap="r")
    vectors.most_similar(words[0])
    began = time.perf_counter()
    for word in words[1:]:
        vectors.most_similar(word)
    print((time.perf_counter() - began) / max(1, len(words) - 1))


def evaluate(model: str, path: str) -> None:
    print(KeyedVectors.load(model, mmap="r").evaluate_word_analogies(path)[0])


def embed(model: str, corpus: str, output: str) -> None:
    vectors = KeyedVectors.load(model)
    with open(corpus, encoding="utf-8") as lines:
        np.save(output, [vectors.get_mean_vector(line.split() or [""]) for line in lines])


def vector(model: str, word: str) -> None:
    print(*KeyedVectors.load(model, mmap="r")[word])


def similarity(model: str, first: str, second: str) -> None:
    print(KeyedVectors.load(model, mmap="r").similarity(first, second))


def similarities(model: str, pairs: str) -> None:
    vectors = KeyedVectors.load(model, mmap="r")
    with open(pairs, encoding="utf-8") as lines:
        for first, second in map(str.split, lines):
            print(first, second, f"{vectors.similarity(first, second):.4f}", sep="\t")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
