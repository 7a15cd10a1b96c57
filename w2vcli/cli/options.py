"""The settings as flags, for `build-vocab` and `train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from w2vcli.cli.arguments import PATH, json_option, quiet_option
from w2vcli.config import OPTIONS, Job, ReadingSettings, Settings, preset_names
from w2vcli.errors import SettingsError

_METAVARS = {"integer range": "N", "float range": "X", "path": "PATH"}
_GROUPS = _EVERYDAY, _READING, _MODEL, _RUN = ("Everyday", "Reading", "The model", "The run")


def _flag(name: str) -> Any:
    """It passes on what was typed, or None. The job converts that, as it does a file's values."""
    option, flag = OPTIONS[name], name.replace("_", "-")
    default = "automatic" if option.automatic else getattr(Settings, name)
    text = f"{option.help}  [default: {default}]" if default else option.help
    if option.type is click.BOOL:
        return click.option(f"--{flag}/--no-{flag}", default=None, help=text)
    choices = "|".join(getattr(option.type, "choices", ()))
    return click.option(f"--{flag}", metavar=choices or _METAVARS.get(option.type.name), help=text)


class JobCommand(click.Command):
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


def job_options(output_help: str, reading_only: bool) -> Callable[[Any], Any]:
    names = [name for name in ReadingSettings.options() if name != "vocab"]
    decorators = [
        click.argument("corpus", nargs=-1, type=PATH),
        click.option("-o", "--output", type=PATH, help=output_help),
        click.option(
            "--config",
            metavar="FILE",
            help=f"A YAML file, or a preset: {', '.join(preset_names())}.",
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
    names = ("format", "field", "group_by", "order_by", "encoding", "encoding_errors", "boundary")
    for name in reversed(names):
        command = _flag(name)(command)
    return command


def required_output(job: Job) -> Path:
    if job.output is None:
        raise SettingsError("no output: pass -o")
    return job.output
