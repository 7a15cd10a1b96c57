"""The commands that put a model to the test: `predict` and `evaluate`."""

from pathlib import Path
from typing import Any

import click

from w2vcli import load
from w2vcli.cli.arguments import (
    COUNT,
    PATH,
    guess_option,
    json_option,
    model_argument,
    quiet_option,
    typed_word,
)
from w2vcli.cli.output import print_json, print_rows
from w2vcli.cli.queries import report_guesses
from w2vcli.errors import W2VError
from w2vcli.store.folder import open_model
from w2vcli.vectors import predict as prediction
from w2vcli.vectors.evaluation import DEFAULT_LIMIT
from w2vcli.vectors.search import highest

_MEASURES = ("3cosadd", "3cosmul", "spearman", "pearson")


@click.command("predict")
@model_argument
@click.argument("text", nargs=-1, type=typed_word, required=True)
@click.option("-n", type=COUNT, default=10, show_default=True, help="How many words to list.")
@json_option
@quiet_option
def predict(model: Path, text: tuple[str, ...], n: int, as_json: bool) -> None:
    """List the most probable words for a blank.

    TEXT has one _ for the blank. A lone word gives the most probable words in its context.

    \b
    Example:
      w2vcli predict model "the capital _ france"
    """
    opened = open_model(model)
    probabilities = prediction.predict(opened, " ".join(text))
    best = highest(probabilities, n)
    ranked = [(opened.vocabulary.word(row), float(probabilities[row])) for row in best]
    if as_json:
        estimate = opened.settings["loss"] == "negative"  # from draws of noise
        print_json([{"word": word, "probability": p, "estimate": estimate} for word, p in ranked])
    else:
        print_rows([(word, f"{p:.6g}") for word, p in ranked])


@click.command("evaluate")
@model_argument
@click.argument("eval_files", nargs=-1, required=True, type=PATH, metavar="FILE...")
@click.option(
    "--limit",
    type=COUNT,
    default=DEFAULT_LIMIT,
    show_default=True,
    help="Use only this many of the most frequent words.",
)
@guess_option
@json_option
def evaluate(
    model: Path, eval_files: tuple[Path, ...], limit: int, guess: bool, as_json: bool
) -> None:
    """Score vectors on analogies and word pairs.

    A FILE has lines of `a b c d` (a is to b as c is to d), or of `word word score`.

    \b
    Example:
      w2vcli evaluate model questions-words.txt wordsim353.tsv
    """
    vectors, results, failures = load(model), [], []
    for path in eval_files:
        try:
            results.append(vectors.evaluate(path, limit, guess))
        except W2VError as error:  # the other files still get their scores
            failures.append(str(error))
    report_guesses({w: s for result in results for w, s in result.get("guessed", {}).items()})
    if results:
        (print_json if as_json else _print_table)(results)
    if failures:
        raise W2VError("; ".join(failures))


def _print_table(results: list[dict[str, Any]]) -> None:
    rows = [
        _row(result, section, scores)
        for result in results
        for section, scores in [*result.get("sections", {}).items(), ("all", result)]
    ]
    print_rows(rows, ["file", "section", "measure", "score", "measure", "score", "covered", "cut"])


def _row(result: dict[str, Any], section: str, scores: dict[str, Any]) -> list[str]:
    row = [result["file"], section]
    for name in (name for name in _MEASURES if name in scores):
        row += [name, "-" if scores[name] is None else f"{scores[name]:.4f}"]
    return [*row, f"{scores['covered']}/{scores['questions']}", f"top {result['limit']}"]
