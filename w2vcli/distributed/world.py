"""The ranks of the MPI job, and what they can do together."""

import contextlib
import os
import sys
import time
import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np

from w2vcli.errors import Interrupted, W2VError, missing_extra, printable
from w2vcli.store.arrays import row_slices

try:
    from mpi4py import MPI
    from mpi4py.util import pkl5
except ImportError:
    raise missing_extra("mpi") from None
except RuntimeError:
    raise W2VError("no MPI library was found: load your cluster's, or pip install mpich") from None


class World:
    def __init__(self) -> None:
        self._comm = pkl5.Intracomm(MPI.COMM_WORLD)  # its pickled messages may exceed 2 GiB
        self.rank, self.size = self._comm.rank, self._comm.size
        name = MPI.Get_processor_name()
        self.ranks_on_this_machine = self._comm.allgather(name).count(name)

    def from_leader(self, value: Any) -> Any:
        """The value that rank 0 passes."""
        self._wait(self._comm.Ibarrier())
        return self._comm.bcast(value)

    def to_leader(self, value: Any) -> Iterator[Any]:
        """For rank 0, everyone's value. They come one at a time, so that it need not hold all."""
        self._wait(self._comm.Ibarrier())
        if self.rank:
            self._comm.send(value, 0)
            return
        yield value
        for rank in range(1, self.size):
            yield self._comm.recv(source=rank)

    def total(self, numbers: np.ndarray) -> np.ndarray:
        """The sum of everyone's numbers."""
        result = np.empty_like(numbers)
        self._wait(self._comm.Iallreduce(numbers, result))
        return result

    def copy_from_leader(self, array: np.ndarray) -> None:
        for rows in row_slices(array):
            self._wait(self._comm.Ibcast(array[rows]))

    @contextlib.contextmanager
    def ending_together(self) -> Iterator[None]:
        """An error on one rank ends them all, as the others would wait for it for ever."""
        try:
            yield
        except Interrupted:
            raise  # every rank has been told to stop
        except BaseException as error:
            if isinstance(error, W2VError | OSError | MemoryError):
                print(f"Error on rank {self.rank}: {printable(str(error))}", file=sys.stderr)
            elif isinstance(error, Exception):
                traceback.print_exc()
            sys.stderr.flush()
            time.sleep(0.2)  # the launcher drops output that it has not passed on yet
            self._comm.Abort(1)
            os._exit(1)  # MPICH's Abort may return before the launcher has acted on it

    def _wait(self, request: MPI.Request) -> None:
        """MPI's own wait spins, which starves any rank that shares the core."""
        began = time.monotonic()
        while not request.Test():
            time.sleep(0)
            if time.monotonic() - began > 1:  # a long wait, as while the leader writes
                time.sleep(0.001)
