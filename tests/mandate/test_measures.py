"""What follows from a declaration, for every measure and control."""

import random
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from pydantic import ValidationError

from mandate import Mandate, check_mandate, compile_mandate, diff_mandates
from mandate import controls as c
from mandate.controls.sense import flaw, mended
from tests.mandate.texts import BASE

HEAD = "ceiling account $99,999\ngroup @tech = A\n"
PAGE = (Path(__file__).parents[2] / "docs" / "reference" / "language.md").read_text("utf-8")
DECLARED = [*c.MEASURES.values(), *(model for model in get_args(c.Uniform) if model is not c.Limit)]
PARTS = {
    "side": ["long", "buy"],
    "window": ["day", "position", "row", c.Rolling(seconds=60), c.Since(day="2030-01-01")],
    "daily_close": [True],
    "up_to": [9],
    "scope": [c.Scope(mode="for", names=("A",)), c.Scope(mode="except", names=("@tech", "B"))],
    "each": ["instrument", "sector"],
    "above": [c.Bound(unit="equity", value=5), c.Bound(unit="percent", value=5)],
    "when": [
        c.Condition(measure=name, comparison="above", bound=c.Bound(unit="money", value=5))
        for name in ("equity", "loss")
    ],
    "including_exits": [True],
    "then": [c.Consequence(action=action) for action in ("warn", "hold", "pause", "halt", "close")],
}


@pytest.mark.parametrize("declared", DECLARED, ids=lambda each: each.example)
def test_the_example_compiles_and_has_a_row_in_the_reference(declared):
    (control,) = (
        x
        for x in compile_mandate(f"{HEAD}{declared.example}\ngroup @core = B").uniform
        if x.line == 3
    )
    if isinstance(declared, c.Measure):
        assert control.title == declared.title
    else:
        assert type(control) is declared
    assert any(
        f"`{declared.example}`" in row and f"`{c.rule_code(control)}`" in row
        for row in PAGE.splitlines()
        if row.startswith("|")
    )


def combinations(count):
    rng = random.Random(3)
    for _ in range(count):
        measure = rng.choice(list(c.MEASURES.values()))
        bound = c.Bound(unit=rng.choice(measure.units), value=rng.choice((5, 5, 6, -5)))
        said = {part: rng.choice(values) for part, values in PARTS.items() if rng.random() < 0.2}
        direction = measure.title.split()[0]
        yield {"direction": direction, "measure": measure.name, "bound": bound, **said}


def test_the_model_and_the_compiler_agree_on_what_has_a_meaning():
    sound = 0
    for said in combinations(1500):
        if flaw(said):
            with pytest.raises(ValidationError):
                c.Limit(**said)
            said = mended(said)
        if said:
            sound += 1
            limit = c.Limit(**said, line=3)
            mandate = compile_mandate(HEAD + limit.text("USD"))
            assert limit in mandate.uniform
            assert Mandate.model_validate_json(mandate.model_dump_json()) == mandate
    assert sound > 1400


def test_what_diff_calls_tighter_is_never_tighter_both_ways():
    texts = {}
    for said in filter(None, map(mended, combinations(1200))):
        texts.setdefault(said["measure"], set()).add(c.Limit(**said).text("USD"))
    proved = 0
    for lines in texts.values():
        mandates = [compile_mandate(HEAD + line) for line in sorted(lines)[:12]]
        for old, new in zip(mandates * 2, mandates[1:] + mandates[::-1], strict=False):
            if diff_mandates(old, new).verdict == "tighter":
                proved += 1
                assert diff_mandates(new, old).verdict in ("looser", "mixed")
    assert proved > 20


def test_only_a_plain_account_ceiling_is_the_required_line():
    for line in ("5 units", "$5 then warn", "$5 when equity below $9", "$5 including exits"):
        (found,) = check_mandate(f"ceiling account {line}")
        assert "with no `when` or `then`" in found.help


def test_hours_of_one_scope_add_up_and_groups_hold_tests():
    lines = "hours mon 09:00-10:00 for A\nhours tue 09:00-10:00 for a\nhours wed 09:00-10:00\n"
    lines += "group @a = where volatility below 3% and kind is ETF\ngroup @b = @a, SPY"
    mandate = compile_mandate(BASE + lines)
    hours = [x for x in mandate.controls if isinstance(x, c.Hours)]
    assert {(x.line, len(x.spans)) for x in hours} == {(3, 2), (5, 1)}
    (tests,) = mandate.tests(("@b",))
    assert [test.text() for test in tests] == ["kind is etf", "volatility below 0.03"]
    assert mandate.members(("@b",)) == {"SPY"}


def test_a_new_measure_needs_only_its_declaration():
    code = """
from mandate.controls import Measure
Measure("ceiling paid fees", "ceiling paid fees $5 per day", ("money",), "market", ("calendar",))
from mandate import check_mandate, compile_mandate, diff_mandates
old, new = (compile_mandate(f"ceiling account $9\\nceiling paid fees ${n} per day") for n in (5, 4))
print(diff_mandates(old, new).verdict, *check_mandate("max paid fees 5 a day"))
"""
    shown = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert shown.startswith("tighter ")
    assert "`ceiling paid fees $5 per day`" in shown
