"""Starting a run, alone or as one rank of an MPI job."""

import os
from collections.abc import Sequence
from pathlib import Path

from w2vcli.config import Job
from w2vcli.errors import SettingsError
from w2vcli.progress import Progress
from w2vcli.team import Team
from w2vcli.training.run import train
from w2vcli.vectors.embeddings import Vectors


def launched_ranks() -> int:
    """How many copies of this command mpiexec or srun has started."""
    names = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
    return max(int(size) if (size := os.environ.get(name, "")).isdigit() else 1 for name in names)


def launch(job: Job, progress: Progress, tests: Sequence[Path] = ()) -> Vectors:
    if job.settings.distributed:
        from w2vcli.cluster import mpi_team

        with mpi_team(launched_ranks()) as team:
            return train(job, progress if team.rank == 0 else Progress(), team, tests)
    if (ranks := launched_ranks()) > 1:
        raise SettingsError(
            f"this is one of {ranks} ranks, which would all train the same model: "
            "pass --distributed, or start one process"
        )
    return train(job, progress, Team(), tests)
