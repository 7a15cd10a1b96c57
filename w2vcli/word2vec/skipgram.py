"""Skip-gram: a word predicts each word of its context."""

import numpy as np

from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.parameters import Parameters
from w2vcli.word2vec.windows import Reach, Window


def step(parameters: Parameters, window: Window, loss: Loss, rate: float) -> float:
    """One step of gradient descent. Returns the loss before it.

    A loss that scores every word can predict a whole context at once. The others predict one word,
    so for them each context word predicts the centre. Over a corpus those are the same pairs.
    """
    words, predicted = [window.centre], list(window.context)
    if not loss.scores_every_word:
        words, predicted = predicted, words
    hidden = parameters["input"][words]
    hidden_error, total = loss.sgd_step(parameters["output"], hidden, predicted, rate)
    np.subtract.at(parameters["input"], words, rate * hidden_error)
    return total


def inputs_around_prediction(reach: Reach) -> Reach:
    """If a word predicts those on its left, then a word is predicted by those on its right."""
    return Reach(reach.right, reach.left, reach.fixed)
