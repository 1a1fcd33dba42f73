"""Runs the examples of the README and of every page in docs/, and checks their links.

A page's blocks run in order in one empty folder. `python` blocks share a namespace, `sh` blocks run
in `bash -e` (a line may end in `# exits 1`), `mandate` blocks must compile, and a block with
`title="NAME"` is saved under that name. Other blocks show output, or commands tested elsewhere.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from mandate import compile_mandate
from mandate.controls import MEASURES, Uniform

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
RUNS = ("python", "sh", "mandate")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def shell(script):
    script = re.sub(
        r"^(.*?)\s*# exits (\d)$",
        r"status=0; \1 || status=$?; test $status = \2",
        script.replace("\\\n", ""),
        flags=re.MULTILINE,
    )
    command = ["bash", "-eo", "pipefail", "-xc", script]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(b[0] in RUNS for b in blocks(p))], ids=name_of
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    namespace = {"__name__": "__main__"}
    for language, title, text in blocks(page):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text, encoding="utf-8")
        if language == "mandate":
            assert compile_mandate(text).controls
        elif language == "python" and not title:
            exec(compile(text, str(page), "exec"), namespace)
        elif language == "sh" and not title:
            done = shell(text)
            assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    names = [page.relative_to(index.parent).as_posix() for page in PAGES[1:] if page != index]
    assert [name for name in names if f"({name})" not in index.read_text(encoding="utf-8")] == []


def test_every_rule_code_is_documented():
    source = "".join(
        path.read_text() for path in (ROOT / "src" / "authority" / "core").rglob("*.py")
    )
    codes = set(re.findall(r'(?:Refusal\(|[( ]rule=|yield )\s*"([a-z]+(?:\.[a-z]+)?)",', source))
    codes |= {title.replace(" ", ".", 1).replace(" ", "_") for title in MEASURES}
    kinds = (model.model_fields["kind"].default for model in get_args(Uniform))
    codes |= {kind for kind in kinds if kind != "limit" and not kind.startswith("expired")}
    table = (ROOT / "docs" / "reference" / "rules.md").read_text(encoding="utf-8")
    assert len(codes) > 35
    assert sorted(code for code in codes if f"| `{code}` |" not in table) == []
