"""The continuous bag of words: the mean of a context predicts the word at its centre."""

import numpy as np

from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.parameters import Parameters
from w2vcli.word2vec.windows import Reach, Window


def step(parameters: Parameters, window: Window, loss: Loss, rate: float) -> float:
    """One step of gradient descent. Returns the loss before it."""
    inputs, context = parameters["input"], window.context
    hidden = inputs[context].mean(axis=0, keepdims=True)
    hidden_error, total = loss.sgd_step(parameters["output"], hidden, [window.centre], rate)
    # Each word is 1/C of the mean, so it takes 1/C of the error. A repeated word takes it twice.
    np.subtract.at(inputs, context, rate * hidden_error / len(context))
    return total


def inputs_around_prediction(reach: Reach) -> Reach:
    return reach
