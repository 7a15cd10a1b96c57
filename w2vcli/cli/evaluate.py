from pathlib import Path
from typing import Any

import click

from w2vcli.cli.arguments import COUNT, PATH, guess_option, json_option, model_argument
from w2vcli.cli.asking import report_guesses
from w2vcli.cli.output import print_json, print_rows
from w2vcli.errors import W2VError
from w2vcli.store.folder import open_model
from w2vcli.vectors.coverage import DEFAULT_LIMIT
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.evaluation import Evaluator
from w2vcli.vectors.questions import read_questions

_MEASURES = ("3cosadd", "3cosmul", "spearman", "pearson")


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
def command(
    model: Path, eval_files: tuple[Path, ...], limit: int, guess: bool, as_json: bool
) -> None:
    """Score vectors on analogies and word pairs.

    A FILE has lines of `a b c d` (a is to b as c is to d), or of `word word score`.

    \b
    Example:
      w2vcli evaluate model questions-words.txt wordsim353.tsv
    """
    questions = [read_questions(path) for path in eval_files]
    opened = open_model(model)
    evaluator = Evaluator(opened, limit, Vectors.of(opened).guesses if guess else None)
    results, failures = [], []
    for test in questions:
        try:
            results.append(evaluator.score(test))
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
