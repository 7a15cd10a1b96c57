"""The parameters of the two fast losses, as the kernels want them laid out."""

from w2vcli.config import Settings
from w2vcli.engine.halving import HalvedMatrix, is_worth_halving
from w2vcli.engine.kernels.copies.hot_rows import hot_row_count
from w2vcli.engine.memory import aligned_zeros, allocate, padded


class Weights:
    """`matrices` have padded rows, and after the words' rows come threads' copies of some.
    `parameters` are views of them without either."""

    def __init__(self, words: int, settings: Settings, may_halve: bool) -> None:
        self._dim = dim = settings.dim
        spare_rows = (settings.threads - 1) * hot_row_count(words, settings.threads)
        self.matrices = allocate(words, dim, padded(dim), spare_rows)
        self.parameters = {name: matrix[:words, :dim] for name, matrix in self.matrices.items()}
        self.positions = aligned_zeros(2 * settings.window + 1, padded(dim))
        self.positions[:, :dim] = 1
        if settings.positions:
            self.parameters["positions"] = self.positions[:, :dim]

        self.for_kernel, self._halved = dict(self.matrices), None
        if may_halve and is_worth_halving(self.matrices["output"], settings):
            self._halved = HalvedMatrix(self.matrices["output"])
            self.for_kernel["output"] = self._halved.bits
        self.are_lent = False

    def clear_padding(self) -> None:
        """A run that diverged may have left NaN there."""
        for matrix in (*self.matrices.values(), self.positions):
            matrix[:, self._dim :] = 0

    def lend(self) -> None:
        """From here until `take_back`, only `for_kernel` is sure to hold the values."""
        if self._halved:
            self._halved.pack()
        self.are_lent = True

    def take_back(self) -> None:
        if self._halved:
            self._halved.unpack()
        self.are_lent = False
