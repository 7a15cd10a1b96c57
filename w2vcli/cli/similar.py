"""`similar`: the nearest words of one query, of a file of them, of every word, or at a prompt."""

import itertools
import logging
import re
import sys
from collections.abc import Callable, Sequence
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
    interval_option,
    json_option,
    model_argument,
    quiet_option,
    rows_option,
    typed_word,
)
from w2vcli.cli.output import print_json, rows_file, showing
from w2vcli.cli.queries import (
    Answer,
    Numbered,
    Queries,
    as_records,
    batches,
    repeated_questions,
    score_columns,
)
from w2vcli.errors import SettingsError, W2VError
from w2vcli.system.portable import WINDOWS, edit_lines
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.lookup import Sum
from w2vcli.vectors.search import Answers, queries_at_once

_MOST_COMPLETIONS = 100
_GREETING = "Type a word, or a sum such as king - man + woman. :help says more, and :quit ends."
_HELP = """\
paris                 the words nearest to a word or a phrase
king - man + woman    the words nearest to a sum
paris -n 3            only three of them
:help                 this list
:quit                 leave
The arrow keys bring back earlier lines.""" + ("" if WINDOWS else " Tab completes a word.")
_COUNT = re.compile(r"(?<!\S)-n\s*(\d{1,9})(?!\S)")

log = logging.getLogger(__name__)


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
@model_argument
@click.argument("words", nargs=-1, type=typed_word, metavar="[WORD]...")
@click.option(
    "--minus",
    type=typed_word,
    multiple=True,
    metavar="WORD",
    help="Subtract this word; may be repeated.",
)
@count_option
@click.option("--limit", type=COUNT, help="Search only this many of the most frequent words.")
@among_option
@click.option("--batch", type=PATH, help="Answer each line of this file, or of - (standard input).")
@click.option("--all", "every_word", is_flag=True, help="List the neighbours of every word.")
@click.option("--approximate", is_flag=True, help="Make --all far faster, and miss a few words.")
@interval_option
@guess_option
@rows_option
@json_option
@quiet_option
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
    output: Path | None,
    as_json: bool,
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
    if not any(ways) and (output or not sys.stdin.isatty()):
        raise SettingsError("name a word, or pass --batch - to read queries from standard input")
    output = rows_file(output, as_json, model, batch, among)
    vectors = load(model)
    queries, lookup = Queries(vectors, guess, is_single=not batch), vectors.lookup
    columns = {"word": "s"} | score_columns(vectors, interval, guess)
    is_many = bool(batch or every_word)

    def report(answers: Sequence[Answer], found: Answers) -> None:
        cells: list[Any] = [vectors.vocabulary.words_at(found.rows), found.scores.tolist()]
        if interval:
            cells += vectors.intervals.of_answers([a.value for a in answers if a.value], found)
        if not as_json:
            show(*([repeated_questions(answers, found)] if is_many else []), *cells)
            return
        cells[1:] = [[round(number, 6) for number in column] for column in cells[1:]]
        for record in as_records(
            answers, "neighbours", found, dict(zip(columns, cells, strict=True))
        ):
            if not is_many:
                del record["query"]
            print_json(record if is_many or guess else record["neighbours"])

    def answer(questions: Sequence[Numbered], read: Callable[[Any], Sum], n: int = n) -> None:
        answers = queries.answer(questions, lambda question: [read(question)], vectors.query)
        report(answers, searcher.answer([a.value for a in answers if a.value], n))

    def read_arguments(added: tuple[str, ...]) -> Sum:
        taken = [(-sign, term) for text in minus for sign, term in lookup.read(text).terms]
        return Sum(lookup.read_arguments(added).terms + taken)

    with showing(({"query": "s"} if is_many else {}) | columns, output) as show:
        if every_word:
            for asked, found in vectors.all_neighbours(n, limit, among, approximate):
                report([Answer(word, query, {}) for word, query in asked.items()], found)
            return
        searcher = vectors.searcher(limit, among)
        if batch:
            for questions in batches(batch, queries_at_once(n), as_json):
                answer(questions, lookup.read_line)
        elif words or minus:
            answer([(None, words)], read_arguments)
        else:
            _prompt(vectors, lambda line, n: answer([(None, line)], lookup.read_line, n), n)
    queries.finish("queries")


def _prompt(vectors: Vectors, answer: Callable[[str, int], None], n: int) -> None:
    """Answer each line with its n nearest words, until the user leaves."""
    _complete_from(vectors)
    click.echo(_GREETING, err=True)
    while True:
        try:
            line = input("> ").strip()
            if line == ":quit":
                return
            if line == ":help":
                click.echo(_HELP, err=True)
            elif line:
                count = _COUNT.search(line)
                answer(_COUNT.sub("", line), int(count[1]) if count else n)
        except W2VError as error:
            log.error("%s", error)
        except KeyboardInterrupt:
            print()
        except EOFError:
            print()
            return


def _complete_from(vectors: Vectors) -> None:
    matches: list[str] = []

    def complete(prefix: str, index: int) -> str | None:
        if index == 0:
            found = (w for w in vectors.words if w.startswith(prefix) and w.isprintable())
            matches[:] = itertools.islice(found, _MOST_COMPLETIONS)
        return matches[index] if index < len(matches) else None

    edit_lines(complete)
