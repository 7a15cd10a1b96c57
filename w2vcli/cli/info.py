import json
from pathlib import Path
from typing import Any

import click

from w2vcli.cli.arguments import json_option, model_argument
from w2vcli.cli.output import print_json, print_rows
from w2vcli.store.folder import open_model
from w2vcli.store.names import files_read


@click.command("info")
@model_argument
@json_option
def command(model: Path, as_json: bool) -> None:
    """Show a model's size, settings, corpus and loss.

    \b
    Example:
      w2vcli info model
    """
    opened = open_model(model)
    parts = files_read(model)
    words, dim = opened.matrix.shape
    size = {"words": words, "dim": dim, "bytes": sum(p.stat().st_size for p in parts)}
    if as_json:
        print_json(size | opened.record)
        return
    rows = [(name, str(value)) for name, value in size.items()]
    for group in ("settings", "corpus"):
        rows += [(f"{group}.{k}", _text(v)) for k, v in opened.record.get(group, {}).items()]
    rows += [(f"loss.{e['epoch']}", f"{e['loss']:.4f}") for e in opened.record.get("epochs", ())]
    print_rows(rows)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
