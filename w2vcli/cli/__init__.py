"""The `w2vcli` command. A subcommand's file is imported only when it runs."""

import atexit
import gc
import importlib
import logging
import os
import signal
import sys
from typing import Any, NoReturn

import click

from w2vcli.errors import SettingsError, W2VError, printable
from w2vcli.system.portable import TERMINATE, set_up_standard_streams
from w2vcli.version import __version__

# Each command's module in this package, and its function there.
COMMANDS = {
    "build-vocab": "train:build_vocab",
    "train": "train:train",
    "similar": "queries:similar",
    "similarity": "queries:similarity",
    "vector": "queries:vector",
    "export": "files:export",
    "predict": "queries:predict",
    "evaluate": "analysis:evaluate",
    "embed": "files:embed",
    "compare": "analysis:compare",
    "cluster": "analysis:cluster",
    "plot": "analysis:plot",
    "info": "queries:info",
}


class _Escaping(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, function = COMMANDS[cmd_name].split(":")
        return getattr(importlib.import_module(f"w2vcli.cli.{module}"), function)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:  # click knows only the commands that are loaded
            raise click.NoSuchCommand(error.command_name, possibilities=COMMANDS, ctx=ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        messages = logging.StreamHandler()
        messages.setFormatter(_Escaping())
        logging.getLogger("w2vcli").handlers = [messages]
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except W2VError as error:
            _fail(str(error), 2 if isinstance(error, SettingsError) else 1)
        except click.UsageError as error:
            error.message = printable(error.message)  # type: ignore[misc]
            raise
        except MemoryError:
            _fail("out of memory: close other programs, or use a machine with more")
        except BrokenPipeError:  # as after `| head`: nothing went wrong
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
        except OSError as error:
            _fail(f"{error.filename or 'output'}: {error.strerror or error}")


def _fail(message: str, status: int = 1) -> NoReturn:
    click.echo(f"Error: {printable(message)}", err=True)
    sys.exit(status)


@click.group("w2vcli", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="w2vcli %(version)s")
def cli() -> None:
    """Train word vectors, and ask them for nearest words.

    \b
    Example:
      w2vcli train corpus.txt -o model
      w2vcli similar model king woman --minus man
    """


def main() -> None:
    set_up_standard_streams()
    signal.signal(TERMINATE, lambda number, _: sys.exit(128 + number))  # clean up on the way
    # Imports make a million lasting objects, and looking through them for garbage costs 0.3 s.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    cli(prog_name="w2vcli", windows_expand_args=False)  # only a corpus has wildcards
