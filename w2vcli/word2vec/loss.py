"""The output layer. A loss picks some output rows, and says what their scores should have been."""

from abc import ABC, abstractmethod

import numpy as np


class Loss(ABC):
    scores_every_word = False
    rows_are_words = True  # output row w is word w's own vector
    boosts: np.ndarray | None = None  # each row's share of the rate, if refinements.py sets any

    def sgd_step(
        self, outputs: np.ndarray, hidden: np.ndarray, words: list[int], rate: float
    ) -> tuple[np.ndarray, float]:
        """Teach each hidden vector to predict the words. Returns its error, and the loss."""
        rows, labels = self.targets(words)
        errors, total = self.errors(hidden @ outputs[rows].T, labels)
        hidden_error = errors @ outputs[rows]  # before the output vectors move
        rates = rate if self.boosts is None else rate * self.boosts[rows, None]
        np.subtract.at(outputs, rows, rates * errors.T @ hidden)
        return hidden_error, total

    @abstractmethod
    def targets(self, words: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """The output rows to score when predicting these words, and a label for each."""

    def errors(self, scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
        """The loss's slope in each score, and the loss. Here each row is a yes-or-no question."""
        log_yes, log_no = log_sigmoid(scores), log_sigmoid(-scores)
        return np.exp(log_yes) - labels, -float(np.sum(labels * log_yes + (1 - labels) * log_no))

    @abstractmethod
    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """The probability of each word, given the score of every output row."""

    def without_context(self, shares: np.ndarray) -> float:
        """The lowest loss of a model that knows only each word's share of the text."""
        return -float(shares @ np.log(shares + 1e-30))

    def tables(self) -> dict[str, np.ndarray]:
        """What must be stored with the parameters to make this loss again."""
        return {}


def log_sigmoid(x: np.ndarray) -> np.ndarray:
    return -np.logaddexp(0, -x)
