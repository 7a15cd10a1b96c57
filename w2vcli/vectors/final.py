"""From the trained matrices, of one run or several, to the final vectors."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.arrays import joined, nearest_rotation, row_norms, row_slices, unit_rows
from w2vcli.store.folder import Model
from w2vcli.system.machine import require_memory
from w2vcli.system.threads import in_threads, single_threaded_blas
from w2vcli.vectors.search import nearest
from w2vcli.word2vec.parameters import Parameters
from w2vcli.word2vec.train import LOSSES

type Rows = slice | np.ndarray
type View = Callable[[Rows], np.ndarray]  # some rows of a matrix that is never held whole

_COUNT_POWER = 0.6  # a word's weight in the components: rare words are many, and mostly noise
_INPUT_SHARE = 0.7  # the spread of v against that of v', which gives better neighbours by itself
_LARGEST_SHARE = 0.03  # of the variance, so that a few components cannot decide every cosine
_SHORT_REACH = 0.45  # of the upper quartile's reach; dimensions below it are damped
_DAMPING = 0.3
_NARROWEST_DAMPED = 5  # as a window; in a narrower one, far places are not far enough to tell
_SMOOTHING = 0.4  # the weight of a word's neighbours against its own
_LEAST_SMOOTHED_COUNT = 15  # smoothing rarer words would only crowd them into common words' lists
_MOST_SMOOTHED = 30_000  # words, which bounds its time
_SURE_WORDS = 10_000  # the commonest, which the others are smoothed towards and runs are aligned by
_NEIGHBOURS = 10
_SHARPNESS = 8  # a neighbour weighs exp(this * cosine)
_NUMBERS_IN_A_BLOCK = 2**19


def merge_runs(runs: list[Parameters]) -> Parameters:
    """All under their stored names: the first run's are `input` and so on, then come `input_2`."""
    return {
        name if number == 1 else f"{name}_{number}": array
        for number, run in enumerate(runs, 1)
        for name, array in run.items()
    }


def split_runs(trained: Parameters) -> list[Parameters]:
    runs: list[Parameters] = []
    while f"input{(suffix := f'_{len(runs) + 1}' if runs else '')}" in trained:
        names = [name for name in ("input", "output", "positions") if name + suffix in trained]
        runs.append({name: trained[name + suffix] for name in names})
    return runs


def check_kind(kind: str, loss: str) -> None:
    if kind != "input" and not LOSSES[loss].rows_are_words:
        raise SettingsError(
            "hierarchical softmax has no output vector per word: use --vectors input"
        )


def of_kind(model: Model, kind: str) -> Model:
    """The model as it would be, had it been trained with `--vectors kind`."""
    if not model.trained:
        raise W2VError(f"{model.path} holds only one set of vectors: leave out --vectors")
    check_kind(kind, model.settings["loss"])
    blocks = final_vectors(split_runs(model.trained), kind, model.vocabulary.counts)
    return replace(model, matrix=joined(blocks, model.matrix))


def final_vectors(runs: list[Parameters], kind: str, counts: np.ndarray) -> Iterator[np.ndarray]:
    """The runs' consensus, in blocks of rows."""
    by_count = np.argsort(-counts, kind="stable")
    with single_threaded_blas():  # its sums would be rounded differently on other numbers of cores
        views = in_threads(lambda run: _of_one_run(run, kind, counts), runs)
        view = _aligned_mean(views, by_count[:_SURE_WORDS])
        common = by_count[: min(_MOST_SMOOTHED, np.sum(counts >= _LEAST_SMOOTHED_COUNT))]
        if kind == "smoothed" and len(common) > _NEIGHBOURS:
            view = _smoothed(view, common, len(counts))
        yield from map(view, row_slices(runs[0]["input"], _NUMBERS_IN_A_BLOCK))


def _of_one_run(run: Parameters, kind: str, counts: np.ndarray) -> View:
    if kind in ("joint", "smoothed"):
        is_damped = kind == "smoothed" and len(run.get("positions", ())) > 2 * _NARROWEST_DAMPED
        damping = _damping(run["positions"]) if is_damped else np.ones(run["input"].shape[1])
        return _joint(run["input"], run["output"], damping, counts)
    if kind == "sum":
        inputs, outputs = run["input"], run["output"]
        mean = (inputs.mean(0, np.float64) + outputs.mean(0, np.float64)).astype(np.float32)
        return lambda rows: inputs[rows] + outputs[rows] - mean
    return lambda rows: np.ascontiguousarray(run[kind][rows])


def _aligned_mean(views: list[View], anchors: np.ndarray) -> View:
    """Each run has axes of its own, so it is first turned to fit the first run (Procrustes)."""
    first, *others = views
    turns = [nearest_rotation(view(anchors).T @ first(anchors)) for view in others]

    def mean(rows: Rows) -> np.ndarray:
        turned = (view(rows) @ turn for view, turn in zip(others, turns, strict=True))
        return sum(turned, first(rows)) / len(views)

    return mean


def _joint(
    inputs: np.ndarray, outputs: np.ndarray, damping: np.ndarray, counts: np.ndarray
) -> View:
    """v and v' side by side, reduced to their first `dim` principal components.

    The product of two sums has a term v . v', which scores words that occur beside each other.
    Side by side there is none, so words are near only if they occur in like contexts.
    """
    dim = inputs.shape[1]
    require_memory(5 * 8 * (2 * dim) ** 2, "joining v and v'", "lower --dim, or pass --vectors sum")
    weights = np.maximum(counts, 1) ** _COUNT_POWER
    weights = (weights / weights.sum()).astype(np.float32)
    mean = np.concatenate([weights @ inputs, weights @ outputs])

    def centred(rows: Rows) -> np.ndarray:
        return np.hstack([inputs[rows], outputs[rows]]) - mean

    covariance = np.zeros((2 * dim, 2 * dim))
    for rows in row_slices(inputs):
        weighted = centred(rows) * np.sqrt(weights[rows, None])
        covariance += weighted.T @ weighted
    spreads = np.sqrt(covariance.diagonal().reshape(2, dim) @ damping**2 + 1e-30)
    scales = np.outer([_INPUT_SHARE, 1] * spreads[1:] / spreads, damping).ravel()
    variances, components = np.linalg.eigh(covariance * np.outer(scales, scales))
    variances, components = variances[dim:], components[:, dim:]  # the largest come last
    largest = variances.sum() * max(_LARGEST_SHARE, 3 / dim)  # few components must each hold more
    components /= np.sqrt(np.maximum(1, variances / (largest + 1e-30)))
    # Their signs and order are accidents. Turning them back towards the trained axes changes no
    # cosine, and keeps a continued model's vectors comparable with the old ones.
    turn = nearest_rotation(components[:dim] + components[dim:])
    projection = (scales[:, None] * components @ turn.T).astype(np.float32)
    return lambda rows: centred(rows) @ projection


def _damping(positions: np.ndarray) -> np.ndarray:
    """A dimension that only the next word uses holds grammar, so it counts less."""
    distances = np.abs(np.arange(len(positions)) - len(positions) // 2)
    near, far = (np.mean(positions[at] ** 2, axis=0) for at in (distances == 1, distances > 1))
    reach = np.sqrt((far + 1e-30) / (near + 1e-30))
    return np.minimum(1, reach / (_SHORT_REACH * np.quantile(reach, 0.75))) ** _DAMPING


def _smoothed(view: View, common: np.ndarray, words: int) -> View:
    """Each `common` word turns a little towards its nearest, which averages out some noise."""
    sure = unit_rows(view(common[:_SURE_WORDS]))
    sure_norms = row_norms(sure)
    ranks = np.full(words, -1)
    ranks[common] = np.arange(len(common))

    def smoothed(rows: Rows) -> np.ndarray:
        vectors, is_common = view(rows), ranks[rows] >= 0
        if not is_common.any():
            return vectors
        units = unit_rows(vectors[is_common])
        found, cosines = nearest(sure, sure_norms, units, _NEIGHBOURS + 1)
        # A sure word finds itself, and any other finds one neighbour too many.
        is_other = found != ranks[rows][is_common, None]
        is_other[is_other.all(axis=1), -1] = False
        weights = np.exp(_SHARPNESS * cosines) * is_other
        weights *= _SMOOTHING / weights.sum(axis=1, keepdims=True)
        units += np.vecmat(weights, sure[found])
        vectors[is_common] = unit_rows(units) * row_norms(vectors[is_common])[:, None]
        return vectors

    return smoothed
