import itertools
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from w2vcli import load
from w2vcli.cli.asking import Asking, batches, guess_option
from w2vcli.cli.output import (
    COUNT,
    PATH,
    json_option,
    model_argument,
    print_json,
    print_message,
    print_rows,
    typed_word,
)
from w2vcli.errors import SettingsError, UnknownWordError, W2VError
from w2vcli.vectors.embeddings import Vectors
from w2vcli.vectors.expressions import Sum, parse_arguments, parse_line
from w2vcli.vectors.search import Answers, Query, queries_at_once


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
@click.option("-n", type=COUNT, default=10, show_default=True, help="How many words to list.")
@click.option("--limit", type=COUNT, help="Search only this many of the most frequent words.")
@click.option("--batch", type=PATH, help="Answer each line of this file, or of - (standard input).")
@click.option("--all", "every_word", is_flag=True, help="List the neighbours of every word.")
@guess_option
@json_option
def command(
    model: Path,
    words: tuple[str, ...],
    minus: tuple[str, ...],
    n: int,
    limit: int | None,
    batch: Path | None,
    every_word: bool,
    guess: bool,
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
      w2vcli similar model --all > neighbours.tsv
    """
    ways = [bool(words or minus), bool(batch), every_word]
    if sum(ways) > 1:
        raise SettingsError("give words, --batch or --all, and only one of them")
    if not (any(ways) or sys.stdin.isatty()):
        raise SettingsError("name a word, or pass --batch - to read queries from standard input")
    asking = Asking(vectors := load(model), guess)

    def answer(asked: Sum, n: int = n) -> None:
        asking.prepare(asked.words)
        try:
            neighbours = vectors.search([_query(asking, asked)], n, limit)[0]
        except UnknownWordError as error:
            raise W2VError(asking.explain(error)) from None
        if not as_json:
            print_rows([(word, f"{score:.4f}") for word, score in neighbours])
        elif guess:
            print_json({"neighbours": _records(neighbours), **asking.guessed(asked.words)})
        else:
            print_json(_records(neighbours))

    if every_word:
        _answer_all(vectors, n, limit, as_json)
    elif batch:
        _answer_batch(asking, batch, n, limit, as_json)
    elif words or minus:
        added, taken = parse_arguments(words, vectors)
        answer(Sum(added, [*taken, *minus]))
    else:
        from w2vcli.cli.prompt import prompt

        prompt(vectors, answer, n)


def _query(asking: Asking, asked: Sum) -> Query:
    return asking.vectors.query(map(asking.term, asked.added), map(asking.term, asked.taken))


def _answer_all(vectors: Vectors, n: int, limit: int | None, as_json: bool) -> None:
    from w2vcli.system.threads import one_ahead  # late, as one query should not wait for it

    if zeros := int((vectors.searcher.norms(limit) == 0).sum()):
        print_message(f"left out {zeros:,} words whose vectors are 0")
    blocks = vectors.searcher.own_queries(n, limit)
    answers = ((words, vectors.searcher.answer(queries, n, limit)) for words, queries in blocks)
    for words, found in one_ahead(answers):
        _print_many(vectors, words, found, as_json)


def _answer_batch(asking: Asking, path: Path, n: int, limit: int | None, as_json: bool) -> None:
    vectors = asking.vectors
    for first_line, lines in batches(path, queries_at_once(n)):
        lines = [line.strip(" \t") for line in lines]
        ready, sums = vectors.searcher.word_queries(lines), []
        for number, line in enumerate(lines, first_line):
            try:
                if line:
                    asked = Sum([], []) if line in ready else parse_line(line, vectors)
                    sums.append((number, line, asked))
            except W2VError as error:
                asking.fail(error, number)
        asking.prepare(word for _, _, asked in sums for word in asked.words)
        answered, queries, notes = [], [], []
        for number, line, asked in sums:
            try:
                queries.append(ready.get(line) or _query(asking, asked))
            except W2VError as error:
                asking.fail(error, number)
            else:
                answered.append(line)
                notes.append(asking.guessed(asked.words))
        _print_many(vectors, answered, vectors.searcher.answer(queries, n, limit), as_json, notes)
    asking.finish("queries")


def _print_many(
    vectors: Vectors,
    queries: list[str],
    found: Answers,
    as_json: bool,
    notes: Sequence[dict[str, Any]] = (),
) -> None:
    words, scores = vectors.vocabulary.words_at(found.rows), found.cosines.tolist()
    if as_json:
        records = iter(_records(zip(words, scores, strict=True)))
        for query, size, note in itertools.zip_longest(queries, found.sizes.tolist(), notes):
            own = list(itertools.islice(records, size))
            print_json({"query": query, "neighbours": own, **(note or {})})
    else:
        repeated = np.repeat(np.array(queries, object), found.sizes).tolist()
        print_rows(list(zip(repeated, words, map("{:.4f}".format, scores), strict=True)))


def _records(neighbours: Iterable[tuple[str, float]]) -> list[dict[str, str | float]]:
    return [{"word": word, "score": round(score, 6)} for word, score in neighbours]
