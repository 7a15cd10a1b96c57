"""Training across machines with MPI. docs/distributed.md explains how it works."""

import contextlib
import logging
import sys
import time
import traceback
from collections.abc import Iterator

from w2vcli.errors import Interrupted, W2VError, missing_extra, printable
from w2vcli.team import Team


@contextlib.contextmanager
def mpi_team(launched: int) -> Iterator[Team]:
    """This rank's place in the job. An error on any rank ends them all, with its message."""
    try:
        from mpi4py import MPI
    except ImportError:
        raise missing_extra("mpi") from None
    except RuntimeError:
        raise W2VError(
            "no MPI library was found: load your cluster's, or pip install mpich"
        ) from None
    from w2vcli.cluster.mpi import MpiTeam

    world = MPI.COMM_WORLD
    if world.size < launched:
        raise W2VError(
            f"{launched} ranks were started, but MPI sees {world.size}: "
            "use the launcher of the MPI library that mpi4py loads, or srun's --mpi option"
        )
    if world.rank:
        logging.getLogger("w2vcli").setLevel(logging.CRITICAL)  # rank 0 speaks for all
    try:
        yield MpiTeam(world) if world.size > 1 else Team()
    except Interrupted:
        raise  # every rank has agreed to stop
    except BaseException as error:
        if world.size == 1:
            raise
        # The others may be waiting for this rank, and would wait for ever.
        if isinstance(error, W2VError | OSError | MemoryError):
            print(
                f"Error on rank {world.rank}: {printable(str(error))}", file=sys.stderr, flush=True
            )
        elif isinstance(error, Exception):
            traceback.print_exc()
        time.sleep(0.2)  # the launcher drops output that it has not passed on yet
        world.Abort(1)
