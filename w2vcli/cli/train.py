"""`train` and `build-vocab`, and the settings as their flags."""

import dataclasses
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from w2vcli.cli.arguments import PATH, json_option, quiet_option
from w2vcli.cli.output import print_json
from w2vcli.config import OPTIONS, Job, ReadingSettings, Settings, preset_names
from w2vcli.errors import Interrupted, SettingsError
from w2vcli.progress import ShownProgress
from w2vcli.system.portable import command_line

_METAVARS = {"integer range": "N", "float range": "X", "path": "PATH"}
# Of other flags the last wins. Someone who gives one of these twice expects both to count.
_ONLY_ONCE = dict.fromkeys(["field", "group_by", "order_by"], "COLUMN") | {
    "where": "CONDITION",
    "include": "GLOB",
}
_GROUPS = _EVERYDAY, _READING, _MODEL, _RUN = ("Everyday", "Reading", "The model", "The run")

log = logging.getLogger(__name__)


def _flag(name: str) -> Any:
    """It passes on what was typed, or None. The job converts that, as it does a file's values."""
    option, flag = OPTIONS[name], name.replace("_", "-")
    default = "automatic" if option.automatic else getattr(Settings, name)
    text = f"{option.help}  [default: {default}]" if default else option.help
    if option.type is click.BOOL:
        return click.option(f"--{flag}/--no-{flag}", default=None, help=text)
    if name in _ONLY_ONCE:
        metavar = _ONLY_ONCE[name]
        return click.option(f"--{flag}", metavar=metavar, multiple=True, callback=_once, help=text)
    choices = "|".join(getattr(option.type, "choices", ()))
    return click.option(f"--{flag}", metavar=choices or _METAVARS.get(option.type.name), help=text)


def _once(_: click.Context, flag: click.Parameter, values: tuple[str, ...]) -> str | None:
    if len(set(values)) > 1:
        what = str(flag.metavar).lower()
        raise click.UsageError(f"{flag.opts[0]} takes one {what}: give it once")
    return values[0] if values else None


class _JobCommand(click.Command):
    """Its help shows the flags in groups, the everyday ones first."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {title: [] for title in _GROUPS}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                groups[_group_of(parameter.name or "")].append(record)
        for title, records in groups.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def _group_of(name: str) -> str:
    option = OPTIONS.get(name)
    if name in ("output", "config", "help") or (option and option.everyday):
        return _EVERYDAY
    if not option or name == "threads":
        return _RUN
    if name in ReadingSettings.options():
        return _READING
    return _MODEL if option.inherited or option.binds_checkpoint else _RUN


def _job_options(output_help: str, reading_only: bool) -> Callable[[Any], Any]:
    names = [name for name in ReadingSettings.options() if name != "vocab"]
    decorators = [
        click.argument("corpus", nargs=-1, type=PATH),
        click.option("-o", "--output", type=PATH, help=output_help),
        click.option(
            "--config",
            metavar="FILE",
            help=f"A YAML file, a model.json to repeat, or a preset: {', '.join(preset_names())}.",
        ),
        *(_flag(name) for name in (names if reading_only else OPTIONS)),
        json_option,
        quiet_option,
    ]

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def source_options(command: Any) -> Any:
    """The flags that say how to read a corpus's files, for a command that takes no others."""
    layout = ["format", "header", "field", "group_by", "order_by", "encoding", "encoding_errors"]
    for name in reversed([*layout, "boundary", "where", "include"]):
        command = _flag(name)(command)
    return command


def _required_output(job: Job) -> Path:
    if job.output is None:
        raise SettingsError("no output: pass -o")
    return job.output


@click.command("train", cls=_JobCommand)
@_job_options("The model folder to write.", reading_only=False)
@click.option(
    "--eval", "eval_files", type=PATH, multiple=True, help="Score on this file after each epoch."
)
def train(as_json: bool, **arguments: Any) -> None:
    """Train word vectors.

    CORPUS is any number of files (text, tables, JSON Lines, XML, HTML), archives, folders, or -
    for standard input.

    \b
    Examples:
      w2vcli train corpus.txt -o model
      w2vcli train reviews.csv --field review -o model
      w2vcli train orders.csv --field product --group-by order -o products
      w2vcli train sessions.txt.gz -o items --config items --resume
    """
    job = Job.create(**arguments)
    output = _required_output(job)
    from w2vcli.api import run_job  # late, so that --help does not wait for NumPy

    try:
        with ShownProgress() as progress:
            model = run_job(job, progress)
    except Interrupted as stop:
        log.warning("%s", stop)
        if stop.can_resume:
            again = ["w2vcli", *sys.argv[1:], *["--resume"] * (not job.given.get("resume"))]
            log.warning("to go on, run: %s", command_line(again))
        sys.exit(128 + stop.signal_number)
    if not model:  # another rank has it
        return
    words, dim = model.matrix.shape
    log.info("wrote %s: %s words, %s dimensions", output, f"{words:,}", dim)
    if as_json:
        print_json(model.record)


@click.command("build-vocab", cls=_JobCommand)
@_job_options("The vocabulary file to write, or - for standard output.", reading_only=True)
def build_vocab(as_json: bool, **arguments: Any) -> None:
    """Count a corpus and write its vocabulary.

    CORPUS is any number of files (text, tables, JSON Lines, XML, HTML), archives, folders, or -
    for standard input.

    \b
    Example:
      w2vcli build-vocab corpus.txt -o vocab.txt --min-count 10
    """
    job = Job.create(**arguments)
    # One file serves both commands. If it names a vocabulary, its output is the model.
    output = arguments["output"] or job.given.get("vocab") or _required_output(job)
    job = dataclasses.replace(job, given=job.given | {"vocab": None})
    from w2vcli.corpus.reader import build_vocabulary
    from w2vcli.training.settings import reading_settings

    with ShownProgress() as progress:
        statistics = build_vocabulary(job, reading_settings(job), output, progress)
    if as_json:
        print_json(dataclasses.asdict(statistics))
