"""The training loop: slide a window over the text, and take a step at each word."""

from typing import Any

import numpy as np

from w2vcli.word2vec import cbow, skipgram
from w2vcli.word2vec.hierarchical import HierarchicalSoftmax, huffman_tree
from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.negative import NegativeSampling
from w2vcli.word2vec.parameters import Parameters, start
from w2vcli.word2vec.sampling import keep_probabilities, noise_probabilities
from w2vcli.word2vec.softmax import Softmax
from w2vcli.word2vec.windows import Reach, windows

MODELS = {"cbow": cbow, "skipgram": skipgram}
LOSSES: dict[str, type[Loss]] = {
    "negative": NegativeSampling,
    "hierarchical": HierarchicalSoftmax,
    "softmax": Softmax,
}


def train(
    lines: list[np.ndarray],
    model: str = "cbow",
    loss_name: str = "negative",
    dim: int = 100,
    window: int = 5,
    sample: float = 0,
    epochs: int = 5,
    lr: float = 0.05,
) -> Parameters:
    """Learn vectors from lines of word numbers."""
    random, counts = np.random.default_rng(1), np.bincount(np.concatenate(lines))
    loss, keep = make_loss(loss_name, counts), keep_probabilities(counts, sample)
    reach = Reach.of(window, "both", fixed=False)
    parameters = {name: np.empty((len(counts), dim)) for name in ("input", "output")}
    start(parameters, random)
    for epoch in range(epochs):
        for done, index in enumerate(random.permutation(len(lines))):
            rate = falling_rate(lr, (epoch + done / len(lines)) / epochs)
            line = lines[index]
            for example in windows(line[random.random(len(line)) < keep[line]], reach, random):
                MODELS[model].step(parameters, example, loss, rate)
    return parameters


def falling_rate(lr: float, share_done: Any) -> Any:
    """The rate falls in a line, to 1/10,000 of its start, so that the vectors settle."""
    return lr * (1 - (1 - 1e-4) * share_done)


def make_loss(
    name: str, counts: np.ndarray, draws: int = 5, exponent: float = 0.75, tree: Any = None
) -> Loss:
    if name == "negative":
        noise = noise_probabilities(counts, exponent)
        return NegativeSampling(noise, draws, np.random.default_rng(2))
    if name == "hierarchical":
        return HierarchicalSoftmax(huffman_tree(counts) if tree is None else tree)
    return Softmax(len(counts))
