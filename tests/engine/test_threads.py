from pathlib import Path

import numpy as np
import pytest
from helpers import group_purity, planted_text, write

import w2vcli
from w2vcli.engine import fast
from w2vcli.training import loop

SETTINGS = {"dim": 16, "epochs": 6, "min_count": 1, "runs": 1}


@pytest.fixture
def corpus():
    """More words than are merged after every turn."""
    return write("corpus.txt", planted_text(tokens=100_000, size=300))


@pytest.mark.parametrize("threads", [2, 5])
@pytest.mark.parametrize("model", ["cbow", "skipgram"])
def test_threads_repeat_whatever_the_rounds_and_checkpoints(corpus, model, threads, monkeypatch):
    settings = SETTINGS | {"model": model, "threads": threads}
    first = w2vcli.train(corpus, **settings)
    monkeypatch.setattr(loop, "ROUND_SECONDS", 0.002)
    second = w2vcli.train(corpus, "m", checkpoint_every=0, **settings)
    assert np.array_equal(first.matrix, second.matrix)
    assert group_purity(first, first.words[::30]) > 0.95


def test_a_run_resumed_from_a_routine_checkpoint_ends_the_same(corpus, monkeypatch):
    settings = SETTINGS | {"threads": 2, "checkpoint_every": 0}
    whole, run = w2vcli.train(corpus, **settings), fast.FastEngine.run

    def run_until_killed(engine, work):
        if work.done > 1.4 * engine.chunks:
            raise SystemExit
        run(engine, work)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(fast.FastEngine, "run", run_until_killed)
        patch.setattr(loop, "ROUND_SECONDS", 0.002)
        w2vcli.train(corpus, "m", **settings)
    assert Path("m.checkpoint").exists()
    assert np.array_equal(w2vcli.train(corpus, "m", resume=True, **settings).matrix, whole.matrix)


def test_with_no_room_for_copies_threads_share_rare_rows_and_say_so(corpus, monkeypatch, caplog):
    monkeypatch.setattr(fast, "free_memory", lambda: 0)
    vectors = w2vcli.train(corpus, threads=8, **SETTINGS)
    assert "will not repeat exactly" in caplog.text
    assert group_purity(vectors, vectors.words[::30]) > 0.95
