import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from helpers import COMMAND, call, listing, run, snapshot, write

import w2vcli


def rows(done):
    return [line.split("\t") for line in done.stdout.splitlines()]


def test_one_file_serves_build_vocab_and_train(planted):
    write("job/c.yaml", f"corpus: {planted}\nvocab: v.txt\noutput: m\nmax_vocab: 40\nepochs: 2\n")
    built = run("build-vocab", "--config", "job/c.yaml", "--json")
    assert re.search(r"20,000 tokens, 100 distinct; .* 40 words covers 4\d\.\d%", built.stderr)
    assert json.loads(built.stdout)["words"] == 40
    trained = run("train", "--config", "job/c.yaml", "--dim", "8")
    assert trained.stdout == ""
    assert "dim 8, window" in trained.stderr
    assert len(re.findall(r"epoch \d/2: loss \d\.\d{4}, [\d,]+ words/s\n", trained.stderr)) == 2
    assert Path("job/m/vocab.txt").read_text() == Path("job/v.txt").read_text()


def test_a_vocabulary_of_another_tokenizer(planted):
    run("build-vocab", planted, "-o", "v.txt")
    done = run("train", planted, "-o", "m", "--vocab=v.txt", "--config=items", code=1)
    assert "v.txt was made with the words tokenizer" in done.stderr


def test_utf_8_whatever_the_locale():
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    write("c.txt", "été noël\n" * 9)
    assert run("train", "c.txt", "-o", "m", "--quiet", env=ascii_only).stderr == ""
    assert rows(run("similar", "m", "été", env=ascii_only))[0][0] == "noël"


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("train missing.txt -o out", 1, "missing.txt does not exist"),
        ("train c.txt -o out --dim 0", 2, "dim must be a whole number"),
        ("train c.txt", 2, "no output: pass -o"),
        ("train -o out", 2, "no corpus"),
        ("train c.txt -o out --eval nothing", 1, "cannot read nothing"),
        ("build-vocab c.txt -o c.txt", 1, "c.txt is an input"),
        ("build-vocab c.txt -o m/vocab.txt", 1, "part of a model"),
        ("build-vocab c.txt -o c.txt/v", 1, "cannot write c.txt"),
        ("export m -o m/vectors.npy", 1, "part of a model"),
        ("export m -o m --format model --limit 3", 1, "is an input"),
        ("export m -o - --format npy", 2, "two files"),
        ("similar m a11", 1, "'a11' is not in the vocabulary; did you mean 'a1'"),
        ("similar m a1 a2 --minus b1 b2", 2, "to subtract 'b2' as well as 'b1', repeat --minus"),
        ("similar m a1 --minus=b1 b2", 2, "--minus takes one word"),
        ("similar m", 2, "--batch"),
        ("similar m a1 --approximate", 2, "is for --all"),
        ("evaluate m c.txt --field x", 2, "reading flags with --held-out"),
        ("similar . a1", 1, "is not a model"),
        ("predict m a1 a2", 2, "one blank"),
        ("predict m zz _", 1, "'zz' is not in the vocabulary"),
        ("plot m -o out.doc", 2, ".png, .svg or .pdf"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(model, arguments, code, message):
    write("c.txt", "a b\n" * 9)
    shutil.copytree(model, "m")
    before = snapshot("m")
    done = call(*arguments.split(), code=code)
    assert message in done.stderr and len(done.stderr.splitlines()) == 1
    assert (listing(), snapshot("m")) == (["c.txt", "m"], before)


def test_similar_as_rows_and_as_json(model):
    expected = w2vcli.load(model).similar("a1", "b1", minus=["b2"], n=3)
    arguments = ["similar", model, "A1", "b1", "--minus", "b2", "-n", "3"]
    assert rows(call(*arguments)) == [[word, f"{score:.4f}"] for word, score in expected]
    found = json.loads(call(*arguments, "--json").stdout)
    assert found == [{"word": word, "score": round(score, 6)} for word, score in expected]


def test_a_batch_goes_on_past_an_unknown_word(model):
    done = run("similar", model, "--batch=-", "-n1", input="a1\r\n\nzz\nb1 - b2 + c1\n", code=1)
    assert [(query, word[0]) for query, word, _ in rows(done)] == [
        ("a1", "a"),
        ("b1 - b2 + c1", "c"),
    ]
    assert "line 3: 'zz' is not in the vocabulary" in done.stderr


@pytest.mark.parametrize(
    "arguments", [["similar", "--batch", "q.txt"], ["similar", "--all"], ["export", "-o", "-"]]
)
def test_a_closed_pipe_ends_quietly(model, arguments):
    write("q.txt", "a1\n" * 5000)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([COMMAND, *arguments, model], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_words_cannot_steer_a_terminal():
    write("v.txt", "a 1 0\n\x1b[2Jb 1 1\n")
    assert rows(call("similar", "v.txt", "a")) == [[r"\x1b[2Jb", "0.7071"]]


@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.posix
def test_a_terminal_gets_escapes_and_aligned_columns(flags):
    write("v\x1b[2J.txt", "a 1 0\n\x9b\u202eb 1 1\n日本 0 1\na 1 1\n")
    arguments = ["similar", "v\x1b[2J.txt", "a", *flags]
    shown = pexpect.spawn(COMMAND, arguments, encoding="utf-8").read()
    assert "".join(shown.split()).isprintable() and r"v\x1b[2J.txt: skipped" in shown
    if flags:
        assert json.loads(shown.splitlines()[-1])[0]["word"] == "\x9b\u202eb"
    else:
        assert shown.splitlines()[1:] == [r"\x9b\u202eb  0.7071", "日本         0.0000"]


@pytest.mark.parametrize("arguments", ["similar loop a", "export v.txt -o loop/v.txt"])
@pytest.mark.posix
def test_a_loop_of_links_is_named(arguments):
    write("v.txt", "a 1 0\n")
    Path("loop").symlink_to("loop")
    assert "levels of symbolic links" in call(*arguments.split(), code=1).stderr


@pytest.mark.posix
def test_the_prompt_in_a_terminal():
    write("v.txt", "king 1 1 0\nman 1 0 0\nwoman 0 0 1\nqueen 0 1 2\napple -1 0 0\n")
    terminal = pexpect.spawn(COMMAND, ["similar", "v.txt", "-n1"], encoding="utf-8", timeout=30)
    for typed, answer in [
        ("king - man + wom\t\n", r"queen  0\.9"),
        ("\x1b[A\n", r"queen  0\.9"),
        ("knig\n", "did you mean 'king'"),
        ("king -n 2\n", r"man +0\.7071\s+queen +0\.3162"),
        ("king --limit 2\n", "--limit is an option"),
        (":help\n", "Tab completes"),
    ]:
        terminal.expect("> ")
        terminal.send(typed)
        terminal.expect(answer)
    terminal.expect("> ")
    terminal.sendline(":quit")
    terminal.expect(pexpect.EOF)
    assert terminal.wait() == 0


@pytest.mark.posix
def test_training_shows_a_bar_in_a_terminal(planted):
    shown, status = pexpect.run(f"{COMMAND} train {planted} -o m", withexitstatus=True, timeout=120)
    assert status == 0 and re.search(rb"training: +\d+%", shown)


def test_evaluate_and_scores_after_each_epoch(planted):
    write("pairs.txt", "a1 a2 9\na1 b1 1\nb3 b4 9\nc1 d1 1\nzz a1 5\n")
    write("questions.txt", ": one\na1 a2 b1 b2\n: two\na1 a2 b1 zz\n")
    trained = run("train", planted, "-o", "m", "--epochs=3", "--eval=pairs.txt")
    found = rows(call("evaluate", "m", "pairs.txt", "questions.txt", "--limit=1000"))
    assert found[0][:4] + found[0][6:] == [
        "pairs.txt",
        "all",
        "spearman",
        "0.8944",
        "4/5",
        "top 100",
    ]
    assert [(row[1], row[6]) for row in found[1:]] == [
        ("one", "1/1"),
        ("two", "0/1"),
        ("all", "1/2"),
    ]
    assert re.search(r"epoch 3/3: .*, pairs.txt 0.8944 \(4/5\)", trained.stderr)


def test_info(model):
    found = dict(rows(call("info", model)))
    assert (found["words"], found["settings.dim"], found["corpus.tokens"]) == ("100", "24", "20000")
    assert float(found["loss.8"]) < float(found["loss.1"])


def test_queries_never_import_numba(model):
    code = "from w2vcli.cli import COMMANDS, cli; import sys; "
    code += "[cli.get_command(None, name) for name in COMMANDS]; "
    code += f"cli(['similar', r'{model}', 'A1'], standalone_mode=False); "
    code += "sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize(("module", "extra"), [("matplotlib", "plot"), ("mpi4py", "mpi")])
def test_a_missing_extra_says_how_to_install_it(model, planted, module, extra):
    write(f"hidden/{module}.py", "raise ImportError")
    arguments = ["plot", model] if extra == "plot" else ["train", planted, "--distributed"]
    done = run(*arguments, "-o", "out.png", code=1, env=os.environ | {"PYTHONPATH": "hidden"})
    assert f'pip install ".[{extra}]"' in done.stderr
