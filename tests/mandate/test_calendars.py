import sys

import pytest
from typer.testing import CliRunner

from mandate import compile_mandate
from mandate.cli import app
from tests.mandate.texts import BASE


def run(line):
    return CliRunner().invoke(app, f"calendar {line}", catch_exceptions=False)


def test_holidays_and_half_days_compile():
    written = run("xnys --from 2026-11-01 --until 2027-01-01 --for spy").stdout
    assert "`timezone America/New_York`" in written
    assert written.splitlines()[2:] == [
        "closed 2026-11-26, 2026-12-25, 2027-01-01 for SPY",
        "closed 2026-11-27, 2026-12-24 13:00-24:00 for SPY",
    ]
    assert len(compile_mandate(BASE + written).controls) == 4


def test_another_timezone_gets_the_same_instants():
    written = run("XNYS --from 2026-11-26 --until 2026-11-27 --timezone utc").stdout
    assert written.splitlines()[2:] == [
        "closed 2026-11-27, 2026-11-28 00:00-05:00",
        "closed 2026-11-26 05:00-24:00",
        "closed 2026-11-27 18:00-24:00",
    ]


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("NOPE --from 2027-01-01 --until 2027-02-01", "such as XNYS"),
        ("XNYS --from 2027-01-02 --until 2027-01-01", "--until must be"),
        ("XNYS --from 9999-01-01 --until 9999-12-31", "no calendar for those dates"),
        ("XNYS --until 2999-01-01", "30 years"),
        ("XNYS --until 2027-01-01 --timezone Mars", "unknown timezone"),
        ("XNYS --until 2027-01-01 --for all", "ticker"),
        ("XNYS --until 2027-01-01 --for A --except B", "not both"),
    ],
)
def test_a_wrong_call_writes_nothing(line, shown):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert shown in result.stderr


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "exchange_calendars", None)
    assert ".[calendar]" in run("XNYS --from 2027-01-01 --until 2027-02-01").stderr
