"""The commands that answer at once: `similar`, `predict`, `similarity`, `vector` and `info`."""

import functools
import itertools
import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from w2vcli import load
from w2vcli.cli import arguments
from w2vcli.cli.answering import Answer, Queries, Questions, batches, prompt
from w2vcli.cli.arguments import typed_word
from w2vcli.cli.output import Columns, Output, output_options, print_json
from w2vcli.errors import SettingsError, W2VError
from w2vcli.store.names import files_read
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.intervals import resampled_runs
from w2vcli.vectors.lookup import Sum
from w2vcli.vectors.search import queries_at_once


class _Similar(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse `--minus man boy`, where boy would be added, though it reads as subtracted."""
        typed = [part for arg in args for part in re.split("(?<=^--minus)=", typed_word(arg))]
        rest = super().parse_args(ctx, args)
        for flag, word, following in zip(typed, typed[1:], typed[2:], strict=False):
            if flag == "--minus" and following in (ctx.params["words"] or ()):
                raise SettingsError(
                    f"--minus takes one word: to subtract {following!r} as well as {word!r}, "
                    "repeat --minus, and to add it, put it before --minus"
                )
        return rest


@click.command("similar", cls=_Similar)
@arguments.model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@click.option(
    "--minus", type=typed_word, multiple=True, metavar="WORD", help="Subtract it; may be repeated."
)
@arguments.count_option
@arguments.limit_option
@arguments.among_option
@arguments.batch_option
@click.option("--all", "every_word", is_flag=True, help="List the neighbours of every word.")
@click.option("--approximate", is_flag=True, help="Make --all far faster, and miss a few words.")
@arguments.interval_option
@arguments.guess_option
@output_options
@arguments.quiet_option
def similar(
    model: Path,
    words: tuple[str, ...],
    minus: tuple[str, ...],
    n: int,
    limit: int | None,
    among: Path | None,
    batch: Path | None,
    every_word: bool,
    approximate: bool,
    interval: bool,
    guess: bool,
    output: Output,
) -> None:
    """List the words nearest to the sum of some words.

    MODEL is a model folder or a vector file. A WORD may be a whole sum, and so may each line
    of --batch. With no word, it prompts for them.

    \b
    Examples:
      w2vcli similar model paris
      w2vcli similar model king woman --minus man
      w2vcli similar model "king - man + woman"
      w2vcli similar model "rich - poor" --among jobs.txt
      w2vcli similar model --all -o neighbours.csv
    """
    ways = [bool(words or minus), bool(batch), every_word]
    if sum(ways) > 1:
        raise SettingsError("give words, --batch or --all, and only one of them")
    if approximate and not every_word:
        raise SettingsError("--approximate is for --all: other searches are quick already")
    if not any(ways) and (output.path or not sys.stdin.isatty()):
        raise SettingsError("name a word, or pass --batch - to read queries from standard input")
    vectors = load(model)
    columns = {"word": "s"} | _score_columns(vectors, interval, guess)
    show = _showing_lists(output, columns, bool(batch or every_word), "neighbours", _rounded)
    if every_word:
        found = vectors.similar_all(
            n, limit, among=among, interval=interval, approximate=approximate
        )
        for block in itertools.batched(found, queries_at_once(n), strict=False):
            show([Answer(word, neighbours, {}) for word, neighbours in block])
        return

    def read(question: Any) -> list[Sum]:
        lookup = vectors.lookup
        return [lookup.read_arguments(words, minus) if ways[0] else lookup.read_line(question)]

    def answer(questions: Questions, n: int = n) -> None:
        show(queries.answer(questions, lambda asked: searcher.search(asked, n, interval)))

    queries = Queries(vectors, output, read, vectors.query, guess, is_single=not batch)
    searcher = vectors.searcher(limit, among)
    if batch:
        for questions in batches(batch, queries_at_once(n), output.as_json):
            answer(questions)
    elif words or minus:
        answer([(None, words)])
    else:
        prompt(vectors, lambda line, n: answer([(None, line)], n), n)


@click.command("predict")
@arguments.model_argument
@click.argument("text", nargs=-1, type=typed_word)
@arguments.count_option
@arguments.among_option
@arguments.batch_option
@click.option("--all", "every_word", is_flag=True, help="Answer for every item or word by itself.")
@output_options
@arguments.quiet_option
def predict(
    model: Path,
    text: tuple[str, ...],
    n: int,
    among: Path | None,
    batch: Path | None,
    every_word: bool,
    output: Output,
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
    vectors = load(model)
    predictor = vectors.predictor(among)
    queries = Queries(vectors, output, lambda typed: [typed], predictor.read, is_single=bool(text))
    blocks: Iterable[Questions] = [[(None, text)]]
    if batch:
        blocks = batches(batch, queries_at_once(n), output.as_json)
    elif every_word:
        blocks = itertools.batched(enumerate(vectors, 1), queries_at_once(n), strict=False)
    columns = {"item" if vectors.model.holds_items else "word": "s", "probability": ".6g"}
    more = {"estimate": predictor.settings["loss"] == "negative"}  # as it comes from noise draws
    show = _showing_lists(output, columns, not text, "predictions", lambda entry: entry | more)
    for questions in blocks:
        show(queries.answer(questions, functools.partial(predictor.predict, n=n)))


def _showing_lists(
    output: Output, columns: Columns, is_many: bool, key: str, for_json: Callable[..., Any]
) -> Callable[[Sequence[Answer]], None]:
    """A function that shows answers which are lists. Each of many comes after its query."""
    write = output.table(({"query": "s"} if is_many else {}) | columns)

    def show_rows(answers: Sequence[Answer]) -> None:
        rows = [(query, *entry) for query, found, _ in answers for entry in found or ()]
        write(rows if is_many else [row[1:] for row in rows])

    def show_json(answers: Sequence[Answer]) -> None:
        for query, found, note in answers:
            record = {"query": query} if is_many else {}
            if found is not None:
                record[key] = [for_json(entry._asdict()) for entry in found]
            print_json(record | note if is_many or note else record[key])

    return show_json if output.as_json else show_rows


def _score_columns(vectors: Vectors, interval: bool, guess: bool) -> Columns:
    if not interval:
        return {"score": ".4f"}
    if guess:
        raise SettingsError("a guess has no interval: leave out --guess or --interval")
    resampled_runs(vectors.model)  # a model with none is refused once, and not for each line
    return {"score": ".4f", "low": ".4f", "high": ".4f"}


def _rounded(record: dict[str, Any]) -> dict[str, Any]:
    return {key: round(v, 6) if isinstance(v, float) else v for key, v in record.items()}


@click.command("similarity")
@arguments.model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD WORD]")
@arguments.batch_option
@arguments.interval_option
@arguments.guess_option
@output_options
def similarity(
    model: Path,
    words: tuple[str, ...],
    batch: Path | None,
    interval: bool,
    guess: bool,
    output: Output,
) -> None:
    """Print the cosine of two words or sums, or of each pair in a file.

    A line of --batch has two words, with a tab, comma, semicolon or space between them.

    \b
    Examples:
      w2vcli similarity model cat dog
      w2vcli similarity model "rich - poor" banker --interval
      w2vcli similarity model --batch pairs.csv
    """
    if len(words) != (0 if batch else 2):
        raise SettingsError("give two words, or --batch; put quotes around a phrase or a sum")
    vectors = load(model)
    numbers = _score_columns(vectors, interval, guess)

    def read(pair: Sequence[str]) -> list[Sum]:
        if len(pair) != 2:
            raise W2VError(f"expected two words, but found {len(pair)}")
        return list(map(vectors.lookup.read, pair))

    def ask(first: Sum, second: Sum) -> Sequence[float]:
        found = vectors.similarity(first, second, interval=interval)
        return found if interval else [found]

    queries = Queries(vectors, output, read, ask, guess, is_single=not batch)
    write = output.table({"first": "s", "second": "s"} | numbers)
    blocks: Iterable[Questions] = [[(None, words)]]
    if batch:
        from w2vcli.vectors.questions import PairReader

        blocks = batches(batch, queries_at_once(1), output.as_json, PairReader().read)
    for answers in map(queries.answer, blocks):
        if not output.as_json:
            write([(*pair, *values) for pair, values, _ in answers if values])
            continue
        for pair, values, note in answers:
            scores = _rounded(dict(zip(numbers, values, strict=True))) if values else {}
            print_json({"words": list(pair)} | scores | note)


@click.command("vector")
@arguments.model_argument
@click.argument("words", nargs=-1, required=True, type=typed_word, metavar="WORD...")
@arguments.guess_option
@output_options
def vector(model: Path, words: tuple[str, ...], guess: bool, output: Output) -> None:
    """Print the vectors of some words.

    Each row is a word as it was typed, and then its numbers. Put -- before a word that begins
    with a hyphen.

    \b
    Examples:
      w2vcli vector model paris
      w2vcli vector model unputdownable --guess
    """
    from w2vcli.store.formats.numbers import coordinate_names

    vectors = load(model)
    queries = Queries(vectors, output, lambda w: [vectors.lookup.read(w)], vectors.vector, guess)
    answers = queries.answer([(None, word) for word in words])
    found = [answer for answer in answers if answer.value is not None]
    if output.as_json:  # str gives the fewest digits that read back as the same float32
        records = [{"word": w, "vector": [float(str(x)) for x in v]} | note for w, v, note in found]
        print_json(records)
    else:
        write = output.table({"word": "s", coordinate_names(vectors.dim): "vector"})
        write([(word, values) for word, values, _ in found])


@click.command("info")
@arguments.model_argument
@output_options
def info(model: Path, output: Output) -> None:
    """Show a model's size, settings, corpus and loss.

    \b
    Example:
      w2vcli info model
    """
    opened, parts = load(model).model, files_read(model)
    words, dim = opened.matrix.shape
    size = {"words": words, "dim": dim, "bytes": sum(p.stat().st_size for p in parts)}
    if output.as_json:
        print_json(size | opened.record)
        return
    rows = [(name, str(value)) for name, value in size.items()]
    for group in ("settings", "corpus"):
        rows += [(f"{group}.{k}", _text(v)) for k, v in opened.record.get(group, {}).items()]
    rows += [(f"loss.{e['epoch']}", f"{e['loss']:.4f}") for e in opened.record.get("epochs", ())]
    output.table({"name": "s", "value": "s"})(rows)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
