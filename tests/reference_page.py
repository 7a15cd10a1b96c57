"""Prints docs/commands.md from the commands' own help. `make docs` runs it."""

import click

from w2vcli.cli import COMMANDS, cli


def page():
    text = "# Commands\n\nThis page is each command's `--help`. `make docs` writes it again.\n"
    root = click.Context(cli, info_name="w2vcli", terminal_width=100, **cli.context_settings)
    for name in COMMANDS:
        command = cli.get_command(root, name)
        usage = command.get_help(click.Context(command, root, name))
        text += f"\n## {name}\n\n```text\n{usage}\n```\n"
    return text


if __name__ == "__main__":
    print(page(), end="")
