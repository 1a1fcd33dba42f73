from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from authority import InputError
from authority.scenarios import load_scenarios, run_scenario

FIXTURES = Path(__file__).parents[2] / "fixtures"
HEAD = "name: n\nmandate: ceiling account $8,000\nsteps:\n"
STATE = "  - {state: now, expect: {version: 1}}\n"


def load(tmp_path, text, encoding="utf-8", newline=None):
    (tmp_path / "s.yaml").write_text(text, encoding=encoding, newline=newline)
    return load_scenarios(tmp_path)


def altered(key, value):
    if key == "outcome":
        return "refused" if value == "accepted" else "accepted"
    if key == "system_lacks":
        return ("8,000",)
    if isinstance(value, dict):
        return {**value, "OTHER": Decimal(1)}
    if isinstance(value, tuple | frozenset):
        return type(value)([*value, "zz-never-there"])
    return value + ("x" if isinstance(value, str) else 1)


@pytest.mark.parametrize("name", ["authority", "book", "controls", "research"])
def test_every_expected_value_is_compared(name):
    for scenario in load_scenarios(FIXTURES / f"{name}.yaml"):
        steps, changed = [], set()
        for step in scenario.steps:
            keys = step.expect.model_fields_set
            changes = {key: altered(key, getattr(step.expect, key)) for key in keys}
            steps.append(replace(step, expect=step.expect.model_copy(update=changes)))
            changed |= {(step.line, key) for key in keys}
        result = run_scenario(replace(scenario, steps=tuple(steps)))
        assert {(miss.line, miss.key) for miss in result.misses} == changed


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "holds no scenario"),
        ("- 1", "must be a mapping"),
        (HEAD + "  - prices: {A: 1}\n", "expects nothing"),
        (HEAD + "  - {state: now, expect: {}}\n", "expects nothing"),
        (HEAD + "  - {oder: {}}\n", "s.yaml:4: a step has no key 'oder': did you mean order?"),
        (HEAD + "  - {state: now, expect: {fit: 1}}\n", "expect has no key 'fit'"),
        (HEAD + "  - order: {side: buy, limt: 1}\n", "did you mean limit?"),
        (HEAD + "  - state: {exposure: 1}\n", "expectations go in `expect`, beside it"),
        (HEAD + "  - submit: {claims: [{txt: a}]}\n", "did you mean text?"),
        (HEAD + "  - {state: now, state: now}\n", "there twice"),
        (HEAD + "  - state: now\n    halt: all\n", "has both"),
        (HEAD + "\t- state: now\n", "spaces, not tabs"),
        (HEAD + "  - {state: now, at: 2026-03-09 15:00:00}\n", "no timezone"),
        (HEAD + "  - {state: now, expect: {cash: '1,000'}}\n", "cash: expected a decimal"),
        (HEAD + "  - {halt: all, by: nobody}\n" + STATE, "nobody is named"),
        (HEAD + "  - resend: x\n" + STATE, "no earlier step"),
        (HEAD + "  - prices: {A: .nan}\n" + STATE, "not a usable number"),
        (HEAD + "  - amend: {mandate: celing account $1}\n" + STATE, "ceiling"),
        (HEAD.replace("ceiling account $8,000", "allow A") + STATE, "ceiling account"),
        ("a: " + "[" * 5000, "nested"),
        ('a: "\\U99999999"', "names no character"),
        ("a: &a [*a]", "too large"),
    ],
    ids=lambda value: value[-25:],
)
def test_what_cannot_be_run_is_an_error(tmp_path, text, says):
    with pytest.raises(InputError) as caught:
        run_scenario(*load(tmp_path, text))
    assert says in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_words_stay_words_and_numbers_exact(tmp_path, encoding):
    text = HEAD + (
        "  - statement: {cash: 0.1, positions: {ON: {quantity: 0.1, price: 3}}}\n"
        "  - {order: {side: buy, quantity: -1, symbol: YES},\n"
        "     expect: {outcome: refused, rules: [invalid]}}\n"
        "  - {state: now, expect: {equity: 0.40, positions: {on: 0.1}}}\n"
    )
    assert run_scenario(*load(tmp_path, text, encoding, "\r\n"))


def test_a_refusal_that_was_not_expected_shows_its_cause(tmp_path):
    text = HEAD + "  - order: {side: buy, quantity: 1, symbol: A}\n" + STATE
    shown = str(run_scenario(*load(tmp_path, text)))
    assert "line 4, order: outcome: expected accepted, actual refused" in shown
    assert "price.missing" in shown
