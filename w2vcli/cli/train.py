import logging
import shlex
import sys
from typing import Any

import click

from w2vcli.cli.arguments import PATH
from w2vcli.cli.options import JobCommand, job_options, required_output
from w2vcli.cli.output import print_json
from w2vcli.config import Job
from w2vcli.errors import Interrupted
from w2vcli.progress import ShownProgress

log = logging.getLogger(__name__)


@click.command("train", cls=JobCommand)
@job_options("The model folder to write.", reading_only=False)
@click.option(
    "--eval", "eval_files", type=PATH, multiple=True, help="Score on this file after each epoch."
)
def command(as_json: bool, **arguments: Any) -> None:
    """Train word vectors.

    CORPUS is any number of files (text, CSV, TSV, Parquet, JSON Lines), archives, folders, or -
    for standard input.

    \b
    Examples:
      w2vcli train corpus.txt -o model
      w2vcli train reviews.csv --field review -o model
      w2vcli train orders.csv --field product --group-by order -o products
      w2vcli train sessions.txt.gz -o items --config items --resume
    """
    job = Job.create(**arguments)
    output = required_output(job)
    from w2vcli.api import run_job  # late, so that --help does not wait for NumPy

    try:
        with ShownProgress() as progress:
            model = run_job(job, progress)
    except Interrupted as stop:
        log.warning("%s", stop)
        if stop.can_resume:
            again = ["w2vcli", *sys.argv[1:], *["--resume"] * (not job.given.get("resume"))]
            log.warning("to go on, run: %s", shlex.join(again))
        sys.exit(128 + stop.signal_number)
    if not model:  # another rank has it
        return
    words, dim = model.matrix.shape
    log.info("wrote %s: %s words, %s dimensions", output, f"{words:,}", dim)
    if as_json:
        print_json(model.record)
