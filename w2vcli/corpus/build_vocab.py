# STUB
from pathlib import Path

from w2vcli.config import Job
from w2vcli.corpus import reader
from w2vcli.corpus.selection import Statistics
from w2vcli.progress import Progress


def build_vocabulary(job: Job, output: Path, progress: Progress) -> Statistics:
    return reader.build_vocabulary(job, job.settings, output, progress)
