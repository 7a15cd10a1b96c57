"""word2vec/skipgram.py, fast. The context's input rows are the hidden vectors, as they stand."""

import numpy as np

from w2vcli.engine.kernels.logistic import Hidden, descend_many
from w2vcli.engine.kernels.windows import edges
from w2vcli.engine.kernels.worker import Place, Worker, swap_centre_and_last, turn_at
from w2vcli.jit import inline


@inline
def step(worker: Worker, place: Place, most: int) -> int:
    first, centre, stop = edges(worker.windows, place.window)
    swap_centre_and_last(worker, centre, stop)
    inputs, size = worker.inputs, stop - first - 1
    hidden = Hidden(inputs, inputs, worker.input_rows, first, size, True)
    descend_many(hidden, worker.layer, turn_at(worker, place, centre, np.float32(1)))
    swap_centre_and_last(worker, centre, stop)
    return 1
