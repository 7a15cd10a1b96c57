"""A fast loss in the form that the kernel takes, and what its output rows can expect."""

from typing import NamedTuple

import numpy as np

from w2vcli.engine.kernels.choosing import Objective
from w2vcli.engine.kernels.draws import alias_table
from w2vcli.engine.kernels.hierarchical import Paths, find_paths
from w2vcli.engine.stiffness import NOISE_CONTEST_SLOPE, TREE_NODE_SLOPE
from w2vcli.word2vec.hierarchical import HierarchicalSoftmax
from w2vcli.word2vec.loss import Loss
from w2vcli.word2vec.negative import NegativeSampling


class TargetPlan(NamedTuple):
    objective: Objective
    # Output rows in one prediction:
    mean_targets: float
    most_targets: int
    nominal_targets: float  # whatever the counts are
    slopes: np.ndarray  # each row's sum of sigmoid'(u), when the words are predicted `seen` times

    @classmethod
    def of(cls, loss: Loss, seen: np.ndarray) -> TargetPlan:
        if isinstance(loss, NegativeSampling):
            no_paths, rows = Paths(np.zeros(0, np.int64), np.zeros(0, np.int32)), loss.draws + 1
            objective = Objective(False, no_paths, alias_table(loss.noise), loss.draws)
            return cls(objective, rows, rows, rows, NOISE_CONTEST_SLOPE * seen)
        assert isinstance(loss, HierarchicalSoftmax)
        paths = find_paths(loss.tree)
        depths = np.diff(paths.start)
        return cls(
            Objective(True, paths, np.zeros((0, 2), np.uint32), 0),
            float(np.average(depths, weights=seen)),
            int(depths.max()),
            np.log2(len(seen)),
            TREE_NODE_SLOPE * paths.visits(seen),
        )
