"""word2vec/cbow.py, fast."""

import numpy as np
from numpy import uint64

from w2vcli.engine.kernels.logistic import descend_one
from w2vcli.engine.kernels.windows import edges
from w2vcli.engine.kernels.worker import Place, Worker, swap_centre_and_last, turn_at
from w2vcli.jit import inline
from w2vcli.jit.simd import add_to_rows, rows, sum_rows


@inline
def step(worker: Worker, place: Place, most: int) -> int:
    first, centre, stop = edges(worker.windows, place.window)
    layer, context = worker.layer, worker.input_rows[uint64(first) : uint64(stop - 1)]
    share = np.float32(1) / np.float32(len(context))
    swap_centre_and_last(worker, centre, stop)
    sum_rows(worker.inputs, context, layer.width, rows(layer.hidden, (0,)))  # h is `share` of this
    descend_one(0, layer, turn_at(worker, place, centre, share))
    add_to_rows(worker.inputs, context, layer.width, rows(layer.hidden_errors, (0,)))
    swap_centre_and_last(worker, centre, stop)
    return 1
