"""Messages on standard error. Commands without `--quiet` show only warnings."""

import logging

import click


def _show_messages(context: click.Context, _: click.Parameter, quiet: bool) -> None:
    logging.getLogger("w2vcli").setLevel(logging.WARNING if quiet else logging.INFO)


quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=_show_messages,
    help="Print only warnings and errors.",
)
