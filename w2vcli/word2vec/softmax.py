"""The exact softmax. It defines both models, and every step scores the whole vocabulary."""

from dataclasses import dataclass

import numpy as np

from w2vcli.word2vec.loss import Loss


@dataclass
class Softmax(Loss):
    size: int  # of the vocabulary
    scores_every_word = True

    def targets(self, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(self.size), np.bincount(words, minlength=self.size)

    def errors(self, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
        log_y = scores - np.logaddexp.reduce(scores, axis=-1, keepdims=True)
        return labels.sum() * np.exp(log_y) - labels, -float(np.sum(labels * log_y))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return np.exp(scores - np.logaddexp.reduce(scores, axis=0))
