import importlib
import re
from pathlib import Path

import pytest
from reference_page import page

from w2vcli.demo import docstrings

ROOT = Path(__file__).parent.parent


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text("utf-8").split() == page().split(), (
        "run `make docs`"
    )


def test_the_functions_that_the_model_page_names_exist():
    names = re.findall(r"`(\w+)/(\w+)\.py: (\w+)`", (ROOT / "docs/model.md").read_text("utf-8"))
    assert len(names) > 10
    for package, module, name in names:
        assert hasattr(importlib.import_module(f"w2vcli.{package}.{module}"), name)


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_demo_reads_docstrings_without_running_them(tmp_path):
    (tmp_path / "a.py").write_text('"One\\n two"\nraise SystemExit\nclass A:\n def f(): "Three"\n')
    (tmp_path / "broken.py").write_text("def (")
    assert list(docstrings(tmp_path)) == ["One two", "Three"]
