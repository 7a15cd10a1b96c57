"""A corpus that every install has: `python -m w2vcli.demo FILE` writes it.

It is the docstrings of the standard library and NumPy, one on each line. Nothing is imported.
"""

import ast
import sys
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

_NOT_PROSE = {"site-packages", "dist-packages", "test", "tests", "idle_test"}
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def docstrings(root: Path) -> Iterator[str]:
    for path in sorted(root.rglob("*.py")):
        if _NOT_PROSE.isdisjoint(path.relative_to(root).parts):
            try:
                with warnings.catch_warnings(action="ignore"):
                    nodes: list[ast.AST] = [ast.parse(path.read_bytes())]
            except SyntaxError, ValueError:
                continue
            for node in nodes:  # it grows; only statements can hold docstrings
                nodes += [
                    child for child in ast.iter_child_nodes(node) if isinstance(child, ast.stmt)
                ]
                if isinstance(node, _DOCUMENTED) and (text := ast.get_docstring(node)):
                    yield " ".join(text.replace("\0", " ").split())


if __name__ == "__main__":
    roots = Path(sysconfig.get_path("stdlib")), Path(np.__file__).parent
    lines = (f"{text}\n" for root in roots for text in docstrings(root))
    Path(sys.argv[1]).write_text("".join(lines), encoding="utf-8", errors="replace")
