import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from mandate import compile_mandate
from mandate.cli import app
from tests.mandate.texts import BASE


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("good").write_text(BASE)
    Path("messy").write_text("CEILING account 9k usd")
    Path("bad").write_text("celing account $5")


def run(line):
    return CliRunner().invoke(app, line, input=BASE, catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "code", "shown"),
    [
        ("check good", 0, "good: ok"),
        ("check -", 0, "ok"),
        ("check messy", 0, "ok, 1 warning"),
        ("check --strict messy", 1, "messy: 1 warning"),
        ("check --strict good", 0, "good: ok"),
        ("check bad", 1, "bad:1:1: error"),
        ("check none", 2, "no such file"),
        ("compile bad", 1, "did you mean"),
        ("fmt bad", 1, "did you mean"),
        ("fmt --check messy", 1, "would change"),
        ("fmt --stdout messy", 0, "ceiling account $9,000\n"),
        ("diff good messy", 0, "verdict: looser"),
        ("diff good bad", 1, "bad:1:1"),
    ],
)
def test_commands(line, code, shown):
    result, as_json = run(line), run(line + " --json")
    assert (result.exit_code, as_json.exit_code) == (code, code)
    assert shown in result.output
    assert json.loads(as_json.stdout)
    assert Path("messy").read_text() == "CEILING account 9k usd"


def test_results():
    assert json.loads(run("compile good").stdout)["digest"] == compile_mandate(BASE).digest
    assert json.loads(run("check bad --json").stdout)["diagnostics"][0]["end_column"] == 7
    assert run("--version").stdout.startswith("mandate ")
    assert "Examples:" in run("fmt --help").stdout
    assert run("fmt messy").exit_code == 0
    assert Path("messy").read_text() == "ceiling account $9,000\n"


def test_a_closed_pipe_is_quiet_and_check_imports_only_what_it_uses():
    code = """
import sys, mandate.cli, mandate.diff
assert "lark" not in sys.modules
try:
    mandate.cli.main()
finally:
    assert not {"rich", "authority", "mandate.formatter"} & set(sys.modules)
"""
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", code, "check", "good"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.stderr == b""
