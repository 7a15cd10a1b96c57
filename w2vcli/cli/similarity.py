from pathlib import Path
from typing import Any

import click

from w2vcli import load
from w2vcli.cli.arguments import PATH, guess_option, json_option, model_argument, typed_word
from w2vcli.cli.asking import Asking, batches
from w2vcli.cli.output import print_json, print_rows
from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.vectors.sheets import PairReader

_PAIRS_AT_ONCE = 2**13


@click.command("similarity")
@model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD WORD]")
@click.option("--batch", type=PATH, help="Answer each pair in this file, or in - (standard input).")
@guess_option
@json_option
def command(
    model: Path, words: tuple[str, ...], batch: Path | None, guess: bool, as_json: bool
) -> None:
    """Print the cosine of two words, or of each pair in a file.

    A line of --batch has two words, with a tab, comma, semicolon or space between them.

    \b
    Examples:
      w2vcli similarity model cat dog
      w2vcli similarity model --batch pairs.csv
    """
    if len(words) != (0 if batch else 2):
        raise SettingsError("give two words, or --batch; put quotes around a phrase")
    asking = Asking(load(model), guess)
    if batch:
        _answer_batch(asking, batch, as_json)
        return
    asking.prepare(words)
    try:
        answer = _answer(asking, *words)
    except UnknownWordError as error:
        raise W2VError(asking.explain(error)) from None
    _print([answer], as_json)


def _answer(asking: Asking, first: str, second: str) -> dict[str, Any]:
    cosine = asking.vectors.similarity(asking.term(first), asking.term(second))
    return {"words": [first, second], "score": cosine, **asking.guessed([first, second])}


def _print(answers: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        for answer in answers:
            print_json(answer | {"score": round(answer["score"], 6)})
    else:
        print_rows([(*answer["words"], f"{answer['score']:.4f}") for answer in answers])


def _answer_batch(asking: Asking, path: Path, as_json: bool) -> None:
    reader = PairReader()
    for first_line, lines in batches(path, _PAIRS_AT_ONCE):
        pairs, answers = reader.read(lines, first_line), []
        asking.prepare(word for _, words in pairs for word in words)
        for line, words in pairs:
            if len(words) != 2:
                asking.fail(W2VError(f"expected two words, but found {len(words)}"), line)
                continue
            try:
                answers.append(_answer(asking, *words))
            except UnknownWordError as error:
                asking.fail(error, line)
        _print(answers, as_json)
    asking.finish("pairs")
