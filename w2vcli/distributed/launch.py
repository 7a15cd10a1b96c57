"""Starting a run, alone or as one rank of an MPI job."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from w2vcli.config import Job
from w2vcli.errors import SettingsError, W2VError, missing_extra
from w2vcli.progress import Progress
from w2vcli.store.folder import Model
from w2vcli.training.computer import Computer
from w2vcli.training.run import train


def launch(job: Job, progress: Progress, eval_files: Sequence[Path] = ()) -> Model | None:
    """The trained model. Of several ranks, only the first gets it."""
    launched, variable = _launched_ranks()
    if job.settings.distributed and (size := _mpi_size()) > 1:
        from w2vcli.distributed.ranks import train_together

        return train_together(job, progress, eval_files)
    if launched > 1 and job.settings.distributed:
        raise W2VError(
            f"{variable} says that {launched} ranks were started, but MPI sees {size}: "
            "use the launcher of the MPI library that mpi4py loads, or srun's --mpi option"
        )
    if launched > 1:
        raise SettingsError(
            f"{variable} says that this is one of {launched} ranks, which would all train the same "
            f"model: pass --distributed, or for a run of its own unset {variable}"
        )
    return train(job, progress, eval_files, Computer())


def on_every_rank(model: Model | None, job: Job) -> Model:
    """What `launch` gave the first rank. The others get its vectors, without its record."""
    if model and not (job.settings.distributed and _mpi_size() > 1):
        return model
    from w2vcli.distributed.world import World

    sent: Model = World().from_leader(model and replace(model, record={}, unchecked={}))
    return model or sent


def _launched_ranks() -> tuple[int, str]:
    """How many copies of this command mpiexec or srun started, and the variable that says so."""
    names = ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"]
    if "SLURM_PTY_PORT" in os.environ:  # `srun --pty` gives a shell to one task, and idles the rest
        names.remove("SLURM_STEP_NUM_TASKS")
    sizes = {name: os.environ.get(name, "") for name in names}
    return max((int(size) if size.isdigit() else 1, name) for name, size in sizes.items())


def _mpi_size() -> int:
    try:
        from mpi4py import MPI
    except ImportError:
        raise missing_extra("mpi") from None
    except RuntimeError:
        raise W2VError(
            "no MPI library was found: load your cluster's, or pip install mpich"
        ) from None
    return MPI.COMM_WORLD.size
