"""Three additions to the textbook step, which learn far more from each pass over the text.

- Position weights: a context word enters as p[offset] * v[word], so its place matters.
- The rare boost: a word that is seldom seen takes longer steps.
- Weight decay: a word's vectors shrink a little whenever it is the centre, which curbs overfitting.
"""

from dataclasses import dataclass
from types import ModuleType

import numpy as np

from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.parameters import Parameters, randomize
from w2vcli.word2vec.windows import Reach, Window

START_LENGTHS = {"input": 1.2, "output": 0.8}
RARE = 4e-5  # a share of the subsampled text; words below it are boosted
LARGEST_BOOST = 3
POSITION_RATE = 0.01  # the root mean square of a step of the weights, at the start of a run
LARGEST_POSITIONS = 2.5  # as a root mean square. They multiply the rate, so they must be bounded
WINDOWS_IN_A_STEP = 4  # CBOW's, if they are neighbours with a fixed radius: they share their words
WIDE = 8  # words on each side. In such a window, CBOW's places beyond NEAR share their weights
NEAR = 2


@dataclass
class Refinements:
    input_boosts: np.ndarray  # each word's rate, as a multiple of the run's
    output_boosts: np.ndarray
    decay: float

    @classmethod
    def of(cls, seen: np.ndarray, power: float, decay: float, loss: Loss) -> Refinements:
        """`seen` is each word's count after subsampling."""
        rarity = RARE * seen.sum() / np.maximum(seen, 1)
        # An output vector is also trained whenever it is drawn as noise, so it needs less help.
        powers = power, power / 2 * loss.rows_are_words
        boosts = (np.clip(rarity**each, 1, LARGEST_BOOST).astype(np.float32) for each in powers)
        return cls(next(boosts), next(boosts), decay)

    def step(
        self,
        model: ModuleType,
        parameters: Parameters,
        group: list[Window],
        loss: Loss,
        rate: float,
    ) -> list[tuple[float, np.ndarray]]:
        """The model's own step on the weighted vectors, and the chain rule back from those. All
        windows of the group see the input vectors as they were before it.

        Returns each one's loss, and for each context word -rate times the gradient of its position.
        """
        inputs, outputs, results = parameters["input"], parameters["output"], []
        loss.boosts = self.output_boosts
        for window, vectors in [(window, inputs[window.context]) for window in group]:
            weights = position_weights(parameters, window.offsets)
            weighted = {"input": weights * vectors, "output": outputs}
            own_rows = window._replace(context=np.arange(len(vectors)))
            total = model.step(weighted, own_rows, loss, rate)
            change = weighted["input"] - weights * vectors
            boosts = self.input_boosts[window.context, None]
            np.add.at(inputs, window.context, boosts * weights * change)
            results.append((total, vectors * change))
        for centre, _, _ in group:
            inputs[centre] *= 1 - self.decay * rate * self.input_boosts[centre]
            if loss.rows_are_words:
                outputs[centre] *= 1 - self.decay * rate * self.output_boosts[centre]
        return results


def position_weights(parameters: Parameters, offsets: np.ndarray) -> np.ndarray:
    """The middle row of "positions" stands for the centre. A model without them weighs by 1."""
    if "positions" not in parameters:
        return np.ones(1)
    return parameters["positions"][len(parameters["positions"]) // 2 + offsets]


def pools_far_words(model: str, reach: Reach) -> bool:
    """Whether `common_contexts` and `tie_far_places` apply.

    With both, the windows of a step have the weighted sum of their far words in common, so a wide
    window costs little more than a narrow one.
    """
    return model == "cbow" and reach.fixed and min(reach.left, reach.right) >= WIDE


def common_contexts(group: list[Window]) -> list[Window]:
    """Neighbouring windows, each cut down to the stretch of text that all of them cover."""
    first, last = group[-1].offsets[0] + len(group) - 1, group[0].offsets[-1]
    common = []
    for n, (centre, context, offsets) in enumerate(group):
        is_inside = (first <= n + offsets) & (n + offsets <= last)
        common.append(Window(centre, context[is_inside], offsets[is_inside]))
    return common


def tie_far_places(positions: np.ndarray) -> None:
    """Give the far places of each side their mean: in the weights, and in their update."""
    far = len(positions) // 2 - NEAR
    for side in (positions[:far], positions[-far:]):
        side[:] = side.mean(axis=0, dtype=np.float64)  # exact, so tying again changes nothing


def start(parameters: Parameters, random: np.random.Generator) -> None:
    """Vectors start well away from 0, where gradients are tiny. Near words weigh most."""
    for name, length in START_LENGTHS.items():
        randomize(parameters[name], length * (3 / parameters[name].shape[1]) ** 0.5, random)
    if "positions" in parameters:
        reach = len(parameters["positions"]) // 2
        distances = np.abs(np.arange(-reach, reach + 1))
        closeness = (distances > 0) / np.maximum(distances, 1)
        parameters["positions"][:] = np.sqrt(closeness / closeness.mean())[:, None]


def move_positions(positions: np.ndarray, update: np.ndarray, share_left: float) -> None:
    """One step for a whole stretch of text. Every window uses these weights, so their summed
    gradient is sure but of no steady size: only its direction is taken."""
    positions += POSITION_RATE * share_left * update / np.sqrt(np.mean(update**2) + 1e-30)
    positions /= max(1, np.sqrt(np.mean(positions**2)) / LARGEST_POSITIONS)
