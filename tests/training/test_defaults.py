"""The automatic settings, for corpora that are only counts and line lengths."""

from types import SimpleNamespace

import numpy as np
import pytest

from w2vcli.config import Job, Settings
from w2vcli.engine.sampling import ContextSize
from w2vcli.errors import SettingsError
from w2vcli.store.tokenization import Tokenization
from w2vcli.training.settings import Stored, reading_settings, training_settings
from w2vcli.word2vec.windows import Reach, windows


def corpus(tokens=17e6, words=68_000, line=1000):
    zipf = 1 / np.arange(1, words + 1)
    counts = np.ceil(tokens * zipf / zipf.sum()).astype(np.int64)
    as_read = {"tokenization": Tokenization("words"), "boundary": "line", "is_shuffled": False}
    return SimpleNamespace(counts=counts, line_lengths=np.bincount(np.ravel(line)), **as_read)


def chosen(text=None, config=None, **flags):
    job = Job.create("text", config=config, **flags)
    return training_settings(job, Stored(), reading_settings(job, cores=8), text or corpus())


@pytest.mark.parametrize("context", ["both", "left"])
@pytest.mark.parametrize("lengths", [[3], [7], [200], [2, 2, 2, 30]])
def test_the_size_of_contexts_is_that_of_the_real_windows(lengths, context):
    reach = Reach.of(5, context, fixed=True)
    sizes = [len(each.context) for n in lengths for each in windows(np.arange(n), reach, None)]
    settings = Settings(window=5, context=context, fixed_window=True)
    found = ContextSize.of(corpus(line=lengths), settings)
    assert found.mean == pytest.approx(np.mean(sizes), rel=0.02 if context == "both" else 0.35)


def test_a_smaller_corpus_is_read_more_often_thinned_less_and_held_back_more():
    large, usual, small = (chosen(corpus(tokens), runs=1) for tokens in (1e9, 17e6, 5e5))
    assert 2 == large.epochs < usual.epochs < small.epochs <= 40
    assert large.sample < usual.sample < small.sample
    assert large.weight_decay < usual.weight_decay < small.weight_decay


def test_a_small_corpus_gets_several_runs_unless_the_recipe_is_the_textbooks():
    large, small = chosen(), chosen(corpus(5e5))
    assert (large.runs, large.threads, small.runs, small.threads) == (1, 8, 4, 4)
    for flags in ({"config": "classic"}, {"config": "textbook-cbow"}, {"distributed": True}):
        assert chosen(corpus(5e5), **flags).runs == 1
    assert chosen(corpus(5e5), runs=1).threads == 1
    assert chosen(resample=True).runs == 8


def test_the_runs_of_a_small_corpus_share_the_epochs_of_one():
    one, four, eight = (chosen(corpus(1e6), runs=runs) for runs in (1, 4, 8))
    assert 4 * four.epochs == pytest.approx(one.epochs, rel=0.2) and eight.epochs == four.epochs
    assert chosen(runs=8).epochs == chosen().epochs


def test_short_runs_get_a_higher_rate_only_in_long_lines():
    """In manuals with short lines, it diverged."""
    assert chosen(corpus(1.5e6)).lr > chosen(corpus(1.5e6, line=12)).lr == chosen().lr


def test_only_a_run_in_a_hurry_goes_without_smoothing():
    assert chosen().vectors == chosen(corpus(1e9), "fast").vectors == "smoothed"
    assert chosen(config="fast").vectors == "joint"


def test_the_rate_follows_the_real_contexts_and_not_the_window():
    assert chosen(corpus(line=2)).lr == chosen(window=1, context="left").lr < chosen().lr / 3
    wide = {"model": "skipgram", "window": 1000}
    assert chosen(corpus(line=5), **wide).lr == chosen(model="skipgram").lr
    assert chosen(**wide).lr < chosen(model="skipgram").lr / 20


def test_short_lines_and_small_vocabularies_are_thinned_less():
    assert chosen(corpus(line=3)).sample >= 5 * chosen().sample
    assert chosen(corpus(words=1000)).sample == 5 / 1000
    assert chosen(corpus(words=100)).sample == 0


def test_a_toy_text_is_refined_only_on_request():
    assert not chosen(corpus(2000, 50)).is_refined
    assert chosen(corpus(2000, 50), positions=True).weight_decay > 0


def test_items_have_no_order_and_lose_nothing():
    settings = chosen(config="items")
    assert (settings.positions, settings.sample, settings.vectors) == (False, 0, "sum")
    assert settings.weight_decay > 0


def test_items_get_skipgram_and_shuffled_baskets_a_wide_window():
    assert chosen(items=True, model="cbow").model == "cbow"
    baskets = corpus(5e5, line=20)
    in_order = chosen(baskets, items=True)
    baskets.is_shuffled = True
    shuffled = chosen(baskets, items=True)
    assert (in_order.model, in_order.runs, in_order.window) == ("skipgram", 1, 5)
    assert shuffled.window == 40 and shuffled.lr < in_order.lr


@pytest.mark.parametrize("config", ["classic", "textbook-cbow", "textbook-skipgram"])
@pytest.mark.parametrize("loss", ["negative", "hierarchical", "softmax"])
def test_the_textbook_presets_add_nothing_to_the_equations(config, loss):
    settings = chosen(config=config, loss=loss)
    assert not settings.is_refined and settings.vectors in ("sum", "input")
    assert settings.ns_exponent == 0.75


def test_what_is_given_stays():
    given = {"lr": 0.9, "window": 3, "sample": 0.5, "epochs": 7, "positions": False, "threads": 3}
    settings = chosen(corpus(1e4, 50, line=2), **given)
    assert {name: getattr(settings, name) for name in given} == given
    assert settings.rare_boost > 0 and not settings.fixed_window


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ({"loss": "softmax", "weight_decay": 0.1}, "pass --weight-decay 0"),
        ({"loss": "softmax", "rare_boost": 1, "positions": True}, "--no-positions --rare-boost 0"),
        ({"runs": 2, "distributed": True}, "pass --runs 1"),
        ({"runs": 1, "resample": True}, "pass --runs 8"),
        ({"loss": "softmax", "distributed": True}, "needs --loss negative"),
        ({"loss": "hierarchical", "vectors": "joint"}, "use --vectors input"),
    ],
)
def test_settings_at_odds_are_refused_before_reading(flags, advice):
    with pytest.raises(SettingsError, match=advice):
        reading_settings(Job.create("text", **flags))
