"""The equations of docs/model.md in plain float64 NumPy, and a way to run real trainers by hand."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from w2vcli.config import Settings
from w2vcli.training.hierarchical import huffman_tree
from w2vcli.training.logistic import TILE
from w2vcli.training.schedule import Round
from w2vcli.training.softmax import SoftmaxTrainer
from w2vcli.training.threads import FastTrainer
from w2vcli.training.weights import Weights
from w2vcli.training.windows import Text


class Bench:
    """A trainer on one line of word ids with random weights, with a chunk for each window."""

    def __init__(self, line, words, chunk_size=1, **settings):
        self.line = list(line)
        self.settings = Settings().updated({"window": 2, "fixed_window": True} | settings)
        self.weights = weights = Weights(words, self.settings.dim)
        random = np.random.default_rng(1)
        for matrix in (weights.input, weights.output):
            matrix[:] = random.normal(size=matrix.shape) / self.settings.dim**0.25
        counts = np.bincount(line, minlength=words) + 1
        text = Text.of(np.array([*line, -1], np.int32), counts, chunk_size, self.settings)
        if self.settings.loss == "hierarchical":
            weights.tree = huffman_tree(counts)
        if self.settings.loss == "softmax":
            self.trainer = SoftmaxTrainer(weights, text, self.settings, ThreadPoolExecutor(2))
        else:
            self.trainer = FastTrainer(weights, text, counts, self.settings, None)

    def matrices(self):
        return np.array([self.weights.input, self.weights.output], np.float64)

    def step(self, chunk, rate):
        results = np.zeros(1), np.zeros(1, np.int64), np.zeros(1, np.int64)
        work = Round(np.uint64(7), np.array([chunk]), np.array([rate], np.float32), *results)
        self.trainer.run(work)
        return work.losses[0], work.predictions[0]

    def context(self, centre):
        reach = self.settings.window
        return self.line[max(0, centre - reach) : centre] + self.line[centre + 1 :][:reach]

    def targets(self, centre, slot=0):
        """The output rows and labels of a window that has just been trained."""
        word = self.line[centre]
        if self.settings.loss == "hierarchical":
            return path_to(self.weights.tree, word)
        drawn = self.trainer.workers[0].layer.targets
        noise = drawn.rows[drawn.first_tile[slot] * TILE + 1 :][: self.settings.negative]
        return [(word, 1)] + [(row, 0) for row in noise if row != word]


def path_to(tree, word):
    path, child = [], ~word
    while child != 0:
        ((node, branch),) = np.argwhere(tree == child)
        path.insert(0, (node, branch))
        child = node
    return path


def logistic_step(matrices, model, context, targets, rate):
    """The matrices after one step of a fast loss, and the loss before it."""
    inputs, outputs = matrices
    after, loss = matrices.copy(), 0.0
    for group in [context] if model == "cbow" else [[word] for word in context]:
        h = inputs[group].mean(axis=0)
        for row, label in targets:
            s = 1 / (1 + np.exp(-outputs[row] @ h))
            loss -= np.log(s if label else 1 - s)
            after[1, row] -= rate * (s - label) * h
            for word in group:
                after[0, word] -= rate / len(group) * (s - label) * outputs[row]
    return after, loss


def one_hot_step(matrices, model, centre, context, rate):
    """The same for the softmax, with one-hot vectors, W as V x N and W' as N x V."""
    w, w_prime, one_hot = matrices[0], matrices[1].T, np.eye(matrices.shape[1])
    x = one_hot[context].mean(axis=0) if model == "cbow" else one_hot[centre]
    truths = [centre] if model == "cbow" else context
    h = w.T @ x
    y = np.exp(w_prime.T @ h) / np.exp(w_prime.T @ h).sum()
    e = sum(y - one_hot[truth] for truth in truths)
    after = [w - rate * np.outer(x, w_prime @ e), (w_prime - rate * np.outer(h, e)).T]
    return np.array(after), -np.log(y[truths]).sum()
