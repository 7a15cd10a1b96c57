"""Prints docs/commands.md from the commands' own help. `make docs` runs it."""

import re
import sys

import click

from w2vcli.cli import cli

OPENING = """\
# Commands

This page is each command's `--help`, and `make docs` writes it. An option that several commands
share is described under the first.
"""
# An option's first line, with its long name, and the lines that continue it.
OPTION = re.compile(r"^  (?:-\w, )?(--?[\w-]+).*\n(?: {8,}\S.*\n)*", re.MULTILINE)
EMPTY_GROUP = re.compile(r"\n[A-Z][\w ]*:\n(?=\n|\Z)")


def page():
    root = click.Context(cli, info_name="w2vcli", terminal_width=100, **cli.context_settings)
    names = sorted(cli.list_commands(root), key=lambda name: name != "train")
    described = set()
    return OPENING + "".join(section(root, name, described) for name in names)


def section(root, name, described):
    shared = []

    def unless_described(option):
        if (words := tuple(option[0].split())) in described:
            shared.append(f"`{option[1]}`")
            return ""
        described.add(words)
        return option[0]

    command = cli.get_command(root, name)
    usage = command.get_help(click.Context(command, root, name)) + "\n"
    usage = EMPTY_GROUP.sub("", OPTION.sub(unless_described, usage))
    shared = [option for option in shared if option != "`--help`"]
    return f"\n## {name}\n\n```text\n{usage}```\n" + bool(shared) * f"\nAlso {', '.join(shared)}.\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(page().encode())
