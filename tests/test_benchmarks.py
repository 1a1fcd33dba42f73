"""Benchmarks are too slow to run here, but a move in the source must not strand one unnoticed."""

import ast
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[1] / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_what_a_benchmark_imports_from_the_project_is_there(script):
    for node in ast.walk(ast.parse(script.read_text("utf-8"))):
        module = getattr(node, "module", "") if isinstance(node, ast.ImportFrom) else ""
        if module.partition(".")[0] in ("authority", "mandate", "tests"):
            names = [alias.name for alias in node.names]
            found = __import__(module, fromlist=names)
            assert [name for name in names if not hasattr(found, name)] == []
