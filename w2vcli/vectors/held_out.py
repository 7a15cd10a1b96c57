"""A score on the user's own data: hide a word or an item, and see whether `predict` finds it."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from w2vcli.config import Job, ReadingSettings
from w2vcli.corpus.stream import BREAK
from w2vcli.corpus.texts import TextReader
from w2vcli.errors import W2VError
from w2vcli.sources import find_sources
from w2vcli.vectors.intervals import student_t
from w2vcli.vectors.predict import Context, Predictor
from w2vcli.vectors.search import NO_ROW

_TOP = 10
_MOST_CASES = 20_000
_REACH = 50  # tokens on each side of the hidden one
_STRETCH = 1000  # tokens. Those of a long text that lie further apart count as independent


def score_held_out(predictor: Predictor, job: Job) -> list[dict[str, Any]]:
    """The hit rate and NDCG of each task, beside those of always answering with the commonest."""
    model = predictor.model
    tokenization = model.tokenization()
    assert tokenization  # every trained model has one
    settings = ReadingSettings.of(job.given)
    reader = TextReader(tokenization, model.vocabulary.words, holds_items=model.holds_items)
    sources = find_sources(job.corpus, include=settings.include)
    blocks = reader.rows(sources, settings, keep_unknown=True)
    tokens = np.concatenate([[BREAK], *blocks, [BREAK]], dtype=np.int32)
    breaks, is_token = np.flatnonzero(tokens == BREAK), tokens != BREAK
    places = np.flatnonzero(is_token & (np.roll(is_token, 1) | np.roll(is_token, -1)))
    if not np.any(tokens[places] >= 0):
        raise W2VError(
            "no held-out text has a known word beside another: read it as the model's corpus was "
            "read, with the same --field, --group-by and --format"
        )
    if len(places) > _MOST_CASES:
        places = np.sort(np.random.default_rng(0).choice(places, _MOST_CASES, replace=False))
    texts = breaks.searchsorted(places)
    cases: dict[str, list[tuple[Context, int, int]]] = {}
    for place, start, end in zip(places, breaks[texts - 1] + 1, breaks[texts], strict=True):
        before = tokens[max(start, place - _REACH) : place].tolist()
        hidden, *after = tokens[place : min(end, place + 1 + _REACH)].tolist()
        stretch = place - (place - start) % _STRETCH
        for task, context in _questions(predictor, before, hidden, after):
            cases.setdefault(task, []).append((context, hidden, stretch))
    return [row for task in sorted(cases) for row in _scores(predictor, task, cases[task])]


def _questions(
    predictor: Predictor, before: list[int], hidden: int, after: list[int]
) -> Iterator[tuple[str, Context]]:
    """An unknown token is negative. It is left out of a context, and is a miss if hidden."""
    known = [[row for row in side if row >= 0] for side in (before, after)]
    if not predictor.model.holds_items:
        yield "blank", predictor.window(*known)
        return
    yield "basket", Context(sorted({*known[0], *known[1]} - {hidden}))
    if before and (hidden < 0 or before[-1] != hidden):
        yield "next", Context(before[-1:] if before[-1] >= 0 else [])


def _scores(
    predictor: Predictor, task: str, cases: list[tuple[Context, int, int]]
) -> Iterator[dict[str, Any]]:
    contexts, hidden, stretches = zip(*cases, strict=True)
    ours = np.full((len(cases), _TOP), NO_ROW)
    if answerable := [at for at, context in enumerate(contexts) if context.rows]:
        found, _ = predictor.best([contexts[at] for at in answerable], _TOP)
        ours[answerable, : found.shape[1]] = found
    commonest = np.argsort(predictor.model.vocabulary.ranks)[: _TOP + 2 * _REACH].tolist()
    barred = [set(context.rows if task != "blank" else ()) for context in contexts]
    theirs = [[row for row in commonest[: _TOP + len(own)] if row not in own] for own in barred]
    both = ours.tolist(), theirs
    ranks = np.array([list(map(_rank, hidden, answers, strict=True)) for answers in both])
    measures = {"hit": ranks <= _TOP, "ndcg": 1 / np.log2(1 + ranks)}
    for measure, (gains, baseline) in measures.items():
        score, margin = float(gains.mean()), _margin(gains, np.array(stretches))
        yield {
            "task": task,
            "measure": f"{measure}@{_TOP}",
            "score": score,
            "low": max(0.0, score - margin),
            "high": min(1.0, score + margin),
            "commonest": float(baseline.mean()),
            "cases": len(cases),
        }


def _rank(hidden: int, answers: list[int]) -> float:
    return answers.index(hidden) + 1 if hidden >= 0 and hidden in answers[:_TOP] else np.inf


def _margin(gains: np.ndarray, stretches: np.ndarray) -> float:
    """Of the mean. The cases of one text rise and fall together, so each text counts as one."""
    sums = np.bincount(np.unique(stretches, return_inverse=True)[1], gains - gains.mean())
    if len(sums) < 2:
        return 1.0
    return student_t(len(sums) - 1) * float(sums.std(ddof=1)) * len(sums) ** 0.5 / len(gains)
