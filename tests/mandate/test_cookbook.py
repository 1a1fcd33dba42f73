import re
from pathlib import Path

import pytest

from mandate import check_mandate, compile_mandate

PAGE = (Path(__file__).parents[2] / "docs" / "guides" / "cookbook.md").read_text("utf-8")
ROWS = [
    row.strip("| ").split(" | ")
    for row in PAGE.splitlines()
    if row.startswith("| ") and not row.startswith("| I want to")
]
HEAD = "ceiling account $1,000,000\nrequire price newer than 60s\n"


@pytest.mark.parametrize("row", [row for row in ROWS if "`" in row[1]], ids=lambda row: row[0])
def test_a_recipe_compiles_and_adds_something(row):
    text = HEAD + "\n".join(re.findall("`(.*?)`", row[1]))
    assert {found.underlined for found in check_mandate(text)} <= {"including exits"}
    assert compile_mandate(text).digest != compile_mandate(HEAD).digest


def test_the_page_counts_its_recipes_rightly():
    exact = [row for row in ROWS if len(row) == 2]
    assert f"The {len(ROWS)} wishes" in PAGE
    assert f"says {len(exact)} of them exactly" in PAGE
