import dataclasses
from typing import Any

import click

from w2vcli.cli.options import JobCommand, job_options, required_output
from w2vcli.cli.output import print_json
from w2vcli.config import Job
from w2vcli.progress import ShownProgress


@click.command("build-vocab", cls=JobCommand)
@job_options("The vocabulary file to write, or - for standard output.", reading_only=True)
def command(as_json: bool, **arguments: Any) -> None:
    """Count a corpus and write its vocabulary.

    CORPUS is any number of files (text, CSV, TSV, Parquet, JSON Lines), archives, folders, or -
    for standard input.

    \b
    Example:
      w2vcli build-vocab corpus.txt -o vocab.txt --min-count 10
    """
    job = Job.create(**arguments)
    # One file serves both commands. If it names a vocabulary, its output is the model.
    output = arguments["output"] or job.given.get("vocab") or required_output(job)
    job = dataclasses.replace(job, given=job.given | {"vocab": None})
    from w2vcli.corpus.reader import build_vocabulary
    from w2vcli.training.settings import reading_settings

    with ShownProgress() as progress:
        statistics = build_vocabulary(job, reading_settings(job), output, progress)
    if as_json:
        print_json(dataclasses.asdict(statistics))
