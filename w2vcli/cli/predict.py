from pathlib import Path

import click

from w2vcli.cli.arguments import COUNT, json_option, model_argument, quiet_option, typed_word
from w2vcli.cli.output import print_json, print_rows
from w2vcli.store.folder import open_model
from w2vcli.vectors.predict import predict
from w2vcli.vectors.ranking import highest


@click.command("predict")
@model_argument
@click.argument("text", nargs=-1, type=typed_word, required=True)
@click.option("-n", type=COUNT, default=10, show_default=True, help="How many words to list.")
@json_option
@quiet_option
def command(model: Path, text: tuple[str, ...], n: int, as_json: bool) -> None:
    """List the most probable words for a blank.

    TEXT has one _ for the blank. A lone word gives the most probable words in its context.

    \b
    Example:
      w2vcli predict model "the capital _ france"
    """
    opened = open_model(model)
    probabilities = predict(opened, " ".join(text))
    best = highest(probabilities, n)
    ranked = [(opened.vocabulary.word(row), float(probabilities[row])) for row in best]
    if as_json:
        estimate = opened.settings["loss"] == "negative"  # from draws of noise
        print_json([{"word": word, "probability": p, "estimate": estimate} for word, p in ranked])
    else:
        print_rows([(word, f"{p:.6g}") for word, p in ranked])
