"""The commands that put a model to the test: `predict` and `evaluate`."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from w2vcli import load
from w2vcli.cli.arguments import (
    COUNT,
    PATH,
    among_option,
    count_option,
    guess_option,
    json_option,
    model_argument,
    quiet_option,
    rows_option,
    typed_word,
)
from w2vcli.cli.output import print_json, rows_file, show_all, showing
from w2vcli.cli.queries import (
    Numbered,
    Queries,
    as_records,
    batches,
    repeated_questions,
    report_guesses,
)
from w2vcli.cli.train import source_options
from w2vcli.errors import SettingsError, W2VError
from w2vcli.vectors.evaluation import DEFAULT_LIMIT
from w2vcli.vectors.search import queries_at_once

_MEASURES = ("3cosadd", "3cosmul", "spearman", "pearson")


@click.command("predict")
@model_argument
@click.argument("text", nargs=-1, type=typed_word)
@count_option
@among_option
@click.option("--batch", type=PATH, help="Answer each line of this file, or of - (standard input).")
@click.option("--all", "every_word", is_flag=True, help="Answer for every item or word by itself.")
@rows_option
@json_option
@quiet_option
def predict(
    model: Path,
    text: tuple[str, ...],
    n: int,
    among: Path | None,
    batch: Path | None,
    every_word: bool,
    output: Path | None,
    as_json: bool,
) -> None:
    """List the most probable items for a basket, or words for a blank.

    For a model of words, TEXT has one _ for the blank, or is a lone word.

    \b
    Examples:
      w2vcli predict model "the capital _ france"
      w2vcli predict products 85123A 71053
      w2vcli predict products --all --among stock.txt -o recommended.csv
    """
    if bool(text) + bool(batch) + every_word != 1:
        raise SettingsError("give a text or some items, --batch or --all, and only one of them")
    output = rows_file(output, as_json, model, batch, among)
    vectors = load(model)
    predictor, rows = vectors.predictor(), vectors.lookup.choose(among=among)
    queries = Queries(vectors, guess=None, is_single=bool(text))
    blocks: Iterable[Sequence[Numbered]] = [[(None, text)]]
    if batch:
        blocks = batches(batch, queries_at_once(n), as_json)
    elif every_word:
        blocks = itertools.batched(enumerate(vectors, 1), queries_at_once(n), strict=False)
    name = "item" if predictor.model.holds_items else "word"
    with showing(
        ({} if text else {"query": "s"}) | {name: "s", "probability": ".6g"}, output
    ) as show:
        for questions in blocks:
            answers = queries.answer(questions, lambda typed: [text or [typed]], predictor.read)
            found = predictor.best([answer.value for answer in answers if answer.value], n, rows)
            words, probabilities = vectors.vocabulary.words_at(found.rows), found.scores.tolist()
            if not as_json:
                show(*([] if text else [repeated_questions(answers, found)]), words, probabilities)
                continue
            estimate = [predictor.settings["loss"] == "negative"] * len(words)  # from noise draws
            cells: dict[str, Any] = {
                "word": words,
                "probability": probabilities,
                "estimate": estimate,
            }
            for record in as_records(answers, "predictions", found, cells):
                print_json(record["predictions"] if text else record)
    predictor.warn_of_unknown_words()
    queries.finish("queries")


@click.command("evaluate")
@model_argument
@click.argument("eval_files", nargs=-1, type=PATH, metavar="[FILE]...")
@click.option(
    "--limit",
    type=COUNT,
    help=f"Use only this many of the most frequent words.  [default: {DEFAULT_LIMIT}]",
)
@guess_option
@click.option(
    "--held-out",
    type=PATH,
    multiple=True,
    metavar="CORPUS",
    help="Instead, score `predict` on a corpus that training did not see; may be repeated.",
)
@source_options
@rows_option
@json_option
def evaluate(
    model: Path,
    eval_files: tuple[Path, ...],
    limit: int | None,
    guess: bool,
    held_out: tuple[Path, ...],
    output: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Score vectors on analogies and word pairs, or a model on your own data.

    A FILE has lines of `a b c d` (a is to b as c is to d), or of `word word score`.

    \b
    Examples:
      w2vcli evaluate model questions-words.txt wordsim353.tsv
      w2vcli evaluate products --held-out later.csv --field product --group-by order
    """
    reading = {name: value for name, value in reading.items() if value not in (None, ())}
    if bool(eval_files) == bool(held_out):
        raise SettingsError("give files of questions, or else --held-out before each corpus")
    if (limit or guess) if held_out else reading:
        raise SettingsError(
            "--limit and --guess are for questions, and reading flags for --held-out"
        )
    output = rows_file(output, as_json, model, *eval_files, *held_out)
    vectors, results, failures = load(model), [], []
    if held_out:
        results = vectors.evaluate(held_out=held_out, **reading)
    for path in eval_files:
        try:
            results.append(vectors.evaluate(path, limit, guess))
        except W2VError as error:  # the other files still get their scores
            failures.append(str(error))
    report_guesses({w: s for result in results for w, s in result.get("guessed", {}).items()})
    if results and as_json:
        print_json(results)
    elif results:
        (_show_held_out if held_out else _show_scores)(results, output)
    if failures:
        raise W2VError("; ".join(failures))


def _show_held_out(results: list[dict[str, Any]], output: Path | None) -> None:
    columns = dict.fromkeys(results[0], ".4f") | {"task": "s", "measure": "s", "cases": "d"}
    show_all(columns, [list(result.values()) for result in results], output, list(columns))


def _show_scores(results: list[dict[str, Any]], output: Path | None) -> None:
    """A printed row has both of its measures. A file has a row for each, as programs prefer."""
    printed, stored = [], []
    for result in results:
        for section, scores in [*result.get("sections", {}).items(), ("all", result)]:
            place, measures = [result["file"], section], []
            counts = scores["covered"], scores["questions"], result["limit"]
            for name in filter(scores.__contains__, _MEASURES):
                measures += [name, "-" if scores[name] is None else f"{scores[name]:.4f}"]
                stored.append([*place, name, scores[name], *counts])
            printed.append([*place, *measures, "{}/{}".format(*counts), f"top {result['limit']}"])
    if output:
        columns = {"file": "s", "section": "s", "measure": "s", "score": ".4f"}
        show_all(columns | {"covered": "d", "questions": "d", "limit": "d"}, stored, output)
    else:
        titles = ["file", "section", "measure", "score", "measure", "score", "covered", "cut"]
        show_all(dict.fromkeys(map(str, range(len(titles))), "s"), printed, None, titles)
