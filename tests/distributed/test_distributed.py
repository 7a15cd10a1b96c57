import gzip
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from corpus.reference import plain_lines
from helpers import COMMAND, group_purity, listing, planted_text, run, snapshot, write

import w2vcli
from w2vcli.config import Settings
from w2vcli.distributed import shares
from w2vcli.errors import W2VError
from w2vcli.sources import find_sources
from w2vcli.sources.files import Reading
from w2vcli.sources.formats import read_blocks

MPIEXEC = str(Path(COMMAND).with_name("mpiexec"))


def command(ranks, *arguments):
    return [MPIEXEC, "-n", str(ranks), COMMAND, "train", *map(str, arguments)]


def mpi(ranks, *arguments):
    options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL, "timeout": 120}
    return subprocess.run(command(ranks, *arguments), **options)


def read(paths, settings, ranks):
    parts = (shares.share_of(find_sources(paths), settings, rank, ranks) for rank in range(ranks))
    texts = (b"".join(block.data for block in read_blocks(p, Reading(settings))) for p in parts)
    return [plain_lines(text.decode(), "whitespace") for text in texts]


@pytest.mark.parametrize("ranks", [2, 3, 7, 40])
def test_shares_hold_every_line_once(ranks):
    text = planted_text(300).replace("0\n", "0\n\n").replace("a", "é")
    records = "".join(json.dumps({"text": line}) + "\n" for line in text.splitlines())
    paths = [write("1.txt", text), write("2.gz", gzip.compress(b"x y")), write("empty", "")]
    paths += [write("3.txt", text.replace("\n", "\r\n")), write("4.jsonl", records)]
    settings = Settings()
    (whole,) = read(paths, settings, 1)
    assert [line for share in read(paths, settings, ranks) for line in share] == whole


def test_ranks_share_a_json_list_by_its_records():
    path = write("c.json", json.dumps([{"text": f"a {n}"} for n in range(4)], indent=1))
    assert read([path], Settings(), 2) == [[["a", "0"], ["a", "2"]], [["a", "1"], ["a", "3"]]]


@pytest.mark.parametrize("ranks", [2, 3])
@pytest.mark.parametrize(
    "settings", [{}, {"format": "lists"}, {"field": "text", "group_by": "id"}], ids=str
)
def test_ranks_share_a_table_evenly_by_rows_or_sessions(settings, ranks):
    rows = "".join(f'{n % 30},"a{n},\n9,b{n}"\n' for n in range(300))
    paths = [write("t.csv.gz", gzip.compress(f"id,text\n{rows}".encode()))]
    (whole,) = read(paths, Settings(**settings), 1)
    parts = read(paths, Settings(**settings), ranks)
    assert sorted(line for part in parts for line in part) == sorted(whole)
    assert max(map(len, parts)) - min(map(len, parts)) <= 1


@pytest.mark.parametrize("ranks", [2, 5, 64])
def test_one_long_line_is_cut_between_words(ranks, monkeypatch):
    monkeypatch.setattr(shares, "_SEARCH_BYTES", 50)
    words = [f"wört{n}" for n in range(400)]
    parts = read([write("c.txt", " ".join(words))], Settings(), ranks)
    assert [word for part in parts for line in part for word in line] == words
    assert max(len(line) for part in parts for line in part) < 400 / ranks + 15


@pytest.mark.parametrize("flags", [[], ["--model=skipgram", "--loss=hierarchical", "--threads=2"]])
def test_two_ranks_train_one_model(flags):
    # Each rank sees only half of the groups, so neither could have learned this alone.
    corpus = write("c.txt", planted_text(10_000, "abcde") + planted_text(10_000, "fghij"))
    done = mpi(2, corpus, "-o", "m", "--distributed", "--epochs=10", "--json", *flags)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("epoch 10/10") == 1
    assert json.loads(done.stdout)["corpus"]["tokens"] == 20_000
    assert group_purity(w2vcli.load("m")) == 1
    w2vcli.train(corpus, "alone", epochs=1)
    assert snapshot("m")["vocab.txt"] == snapshot("alone")["vocab.txt"]


def test_ranks_may_differ_in_their_threads(planted):
    arguments = [planted, "-o", "m", "--distributed", "--epochs=10"]
    job = [*command(1, *arguments, "--threads=1"), ":", *command(1, *arguments, "--threads=4")[1:]]
    subprocess.run(job, stdin=subprocess.DEVNULL, timeout=120, check=True)
    assert group_purity(w2vcli.load("m")) == 1


def test_a_rank_with_no_share_does_not_hang():
    corpus = write("c.txt.gz", gzip.compress(planted_text().encode()))
    done = mpi(2, corpus, "-o", "m", "--distributed", "--epochs=10", "--json")
    assert {epoch["predictions"] for epoch in json.loads(done.stdout)["epochs"]} == {20_000}
    assert group_purity(w2vcli.load("m")) == 1


def test_an_error_on_any_rank_ends_the_job():
    corpus = write("c.txt", planted_text().encode() + b"caf\xe9 au lait\n")
    done = mpi(2, corpus, "-o", "m", "--distributed")
    assert done.returncode != 0
    assert "Error on rank 1: the part from byte" in done.stderr and "--encoding" in done.stderr
    assert "--distributed" not in done.stderr
    assert not Path("m").exists()


def test_a_plain_run_imports_nothing_of_mpi(planted):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imported = run("train", planted, "-o", "m", "--epochs=1", env=environment).stderr
    assert "w2vcli.training.run" in imported
    assert "w2vcli.distributed" not in imported and "mpi4py" not in imported


def test_several_ranks_need_the_flag(planted):
    done = mpi(2, planted, "-o", "m")
    assert done.returncode != 0 and "PMI_SIZE says" in done.stderr
    assert "pass --distributed" in done.stderr and listing() == []


def test_the_shell_of_an_interactive_job_is_one_process(planted, monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    with pytest.raises(W2VError, match="unset SLURM_STEP_NUM_TASKS"):
        w2vcli.train(planted, epochs=1)
    monkeypatch.setenv("SLURM_PTY_PORT", "40000")
    assert len(w2vcli.train(planted, epochs=1)) == 100


def test_a_signal_to_any_rank_saves_a_checkpoint(planted):
    start = command(2, planted, "-o", "m", "--distributed", "--epochs=1000000")
    with subprocess.Popen(
        start, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as job:
        next(line for line in job.stderr if line.startswith("epoch"))
        ranks = psutil.Process(job.pid).children(recursive=True)
        next(rank for rank in ranks if rank.environ().get("PMI_RANK") == "1").terminate()
        assert job.stderr.read().count("to go on, run") == 1
    assert listing() == ["m.checkpoint"]


def test_every_rank_of_a_python_program_gets_the_vectors(planted):
    script = (
        f"import w2vcli; print(w2vcli.train({str(planted)!r}, distributed=True, epochs=2)['A1'])"
    )
    ranks = [MPIEXEC, "-n", "2", "-outfile-pattern", "%r.out", sys.executable, "-c", script]
    subprocess.run(ranks, stdin=subprocess.DEVNULL, timeout=120, check=True)
    assert Path("0.out").read_text() == Path("1.out").read_text() != ""


@pytest.mark.parametrize("ranks_after", [1, 3])
def test_a_killed_rank_and_then_resume(planted, ranks_after):
    arguments = [planted, "-o", "m", "--distributed", "--epochs=60", "--resume"]
    start = command(2, *arguments, "--checkpoint-every=0")
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(start, **quiet) as job:
        while not Path("m.checkpoint").exists():
            assert job.poll() is None
            time.sleep(0.005)
        ranks = psutil.Process(job.pid).children(recursive=True)
        next(rank for rank in ranks if rank.environ().get("PMI_RANK") == "1").kill()
    assert job.returncode != 0 and not Path("m").exists()
    psutil.wait_procs(ranks, timeout=10)
    done = mpi(ranks_after, *arguments)
    assert "resuming after" in done.stderr
    assert group_purity(w2vcli.load("m")) == 1
    assert listing() == ["m"]


def test_ranks_start_again_after_a_rate_of_our_choosing_diverges(planted):
    script = (
        "import w2vcli; from w2vcli.training.defaults import TEXT, Recipe;"
        "TEXT['cbow', 'negative'] = Recipe(lr=270);"
        f"w2vcli.train({str(planted)!r}, 'm', distributed=True, dim=21, epochs=8)"
    )
    ranks = [MPIEXEC, "-n", "2", sys.executable, "-c", script]
    subprocess.run(ranks, stdin=subprocess.DEVNULL, timeout=120, check=True)
    assert json.loads(Path("m/model.json").read_text())["settings"]["lr"] < 10
