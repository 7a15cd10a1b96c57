import sys
from pathlib import Path

import click

from w2vcli import load
from w2vcli.cli.arguments import COUNT, json_option, model_argument
from w2vcli.cli.output import print_json, print_rows


@click.command("cluster")
@model_argument
@click.option("-k", type=COUNT, required=True, help="How many clusters to make.")
@click.option("--limit", type=COUNT, help="Only this many of the most frequent words.")
@click.option(
    "--seed", type=click.IntRange(min=0), default=1, show_default=True, help="Of the random start."
)
@json_option
def command(model: Path, k: int, limit: int | None, seed: int, as_json: bool) -> None:
    """Sort the words into classes of like meaning.

    A pipe gets the words in the model's order, and a terminal gets them cluster by cluster.

    \b
    Example:
      w2vcli cluster model -k 500 > classes.tsv
    """
    pairs = list(load(model).cluster(k, limit=limit, seed=seed).items())
    if as_json:
        print_json([{"word": word, "cluster": cluster} for word, cluster in pairs])
        return
    if sys.stdout.isatty():
        pairs.sort(key=lambda pair: pair[1])
    print_rows([(word, str(cluster)) for word, cluster in pairs], ["word", "cluster"])
