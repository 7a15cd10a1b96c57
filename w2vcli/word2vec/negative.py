"""Negative sampling: tell the true word from a few words that were drawn as noise."""

from dataclasses import dataclass

import numpy as np

from w2vcli.word2vec.loss import Loss


@dataclass
class NegativeSampling(Loss):
    noise: np.ndarray  # each word's probability of being drawn
    draws: int
    random: np.random.Generator

    def targets(self, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        (word,) = words
        drawn = self.random.choice(len(self.noise), self.draws, p=self.noise)
        rows = np.append(word, drawn[drawn != word])  # the true word is not noise
        return rows, 1.0 * (rows == word)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """A word of probability p is true p times for each draws * noise * (1 - p) times that it
        is noise. exp(score) learns that ratio, so draws * noise * exp(score) is p's odds."""
        odds = self.draws * self.noise * np.exp(np.minimum(scores.T, 80))
        return (odds / (1 + odds)).T

    def without_context(self, shares: np.ndarray) -> float:
        true, false = shares + 1e-30, self.draws * self.noise * (1 - shares) + 1e-30
        return float(true @ np.log1p(false / true) + false @ np.log1p(true / false))
