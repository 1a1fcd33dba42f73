"""What an auditor asks of one eventful week. The expected figures are worked out by hand."""

import csv
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from authority.core.format.commands import BODIES
from tests.audit.test_report import Page
from tests.audit.week import live_a_week
from tests.desk import START, buy
from tests.properties.wild import Wild


@pytest.fixture
def report(run, tmp_path):
    return lambda desk: run(f"report {desk.export(tmp_path / 'log')} --json").json["results"]


def column(rows, name):
    return {key: row[name] for key, row in rows.items()}


TIMELINE = (
    "2026-03-10 16:00:00 override owner cancelled the stop of NVDA at 90",
    "2026-03-10 17:00:00 trip Line 4 tripped. The loss reached $800, above $600.",
    "2026-03-11 04:00:00 lifted The trip of line 4 ended",
    "halted the account: only reducing orders pass. The feed looks wrong",
    "owner resumed the account. The feed is back",
    "agent asks to buy 32 MSFT limit 400, worth $12,800",
    "approved the held order msft",
    "amended the mandate to version 2. Room for MSFT",
    "Set by statements -15.00",
)
LATER = (
    "Venue: paper no real money",
    "phone halted",
    "Line 6 ordered AMD closed",
    "phone ordered MSFT closed. Flat for the weekend",
    "phone rejected the held order more",
    "2026-03-13 17:17:00 lapse",
    "2 trips 1 halt 2 overrides 1 incident",
    "Dividends 24.00 Interest 3.25",
)


@pytest.mark.parametrize(
    ("rules", "words", "msft", "thursday", "equity"),
    [
        (1, ("does not say at which venue", "1 trip 1 halt"), {"MSFT": "381"}, "718", "53362"),
        (2, LATER, {"MSFT": "436", "": "3.25"}, "776.25", "53420.25"),
    ],
)
def test_the_report_of_the_week(make_desk, report, rules, words, msft, thursday, equity):
    results = report(live_a_week(make_desk, rules))
    assert column(results["instruments"], "result") == {"AMD": "-603", "NVDA": "599"} | msft
    assert list(column(results["days"], "result").values()) == [
        "497",
        "-800",
        "-101",
        thursday,
        "63",
    ]
    assert (results["total"]["transfers"], results["total"]["differences"]) == ("3000", "-15")
    assert results["closing"]["equity"] == equity
    page = Page()
    assert [each for each in (*TIMELINE, *words) if each not in page.text] == []
    bars = [page.source.count(f'<rect class="{kind}"') for kind in ("trip", "halt", "close")]
    assert bars == [rules, 1, 2 * (rules - 1)]


def test_the_report_can_be_read_on_a_phone(make_desk, report, browser):
    report(live_a_week(make_desk))
    with browser.new_context(viewport={"width": 390, "height": 844}) as context:
        page = context.new_page()
        page.goto(Path("report.html").resolve().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        sentence = page.get_by_role("cell", name="owner cancelled the stop").bounding_box()
        assert sentence["width"] > 300 and sentence["x"] + sentence["width"] <= 390
        assert max(cell.bounding_box()["height"] for cell in page.locator("td.words").all()) < 200


@pytest.mark.parametrize("rules", [1, 2])
def test_the_csv_has_the_figures_of_fills_after_its_old_columns(make_desk, run, tmp_path, rules):
    desk = live_a_week(make_desk, rules)
    for _ in range(2):
        desk.venue.report_fill("r", symbol="AMD", side="buy", quantity="0.5", price=48, fee="-0.1")
    header, *rows = csv.reader(run(f"log {desk.export(tmp_path / 'log')} --csv").out.splitlines())
    old = "entry time by kind id symbols outcome rules fit summary"
    assert header == [*old.split(), "quantity", "price", "fee"]
    fills = [row[10:] for row in rows if row[3] == "fill"]
    assert fills[:3] == [["100", "100", "1"], ["200", "50", "2"], ["200", "47", "1"]]
    assert fills[-2:] == [["0.5", "48", "-0.1"], ["", "", ""]]
    assert next(row[10:] for row in rows if row[6] == "refused") == ["300", "100", ""]
    assert any(row[9].startswith("NVDA 99, AMD 49 (line 4 tripped: ceiling loss") for row in rows)


def test_each_later_command_has_its_line_and_each_order_its_story(make_desk, run, tmp_path):
    desk = live_a_week(make_desk)
    log = desk.export(tmp_path / "log")
    lines = {row[3]: row[9] for row in csv.reader(run(f"log {log} --csv").out.splitlines())}
    later = {kind for kind, body in BODIES.items() if body.first_edition > 1} - {"upgrade"}
    assert {kind: lines[kind] for kind in later} == {
        "alarm": "An order that nobody sent is at the broker (incident: venue.alarm)",
        "armed": "nvda/exit: watched by the venue",
        "close": "close MSFT: Flat for the weekend (MSFT is being closed)",
        "closing": "close:39: sell 32 MSFT",
        "connect": "paper, with no real money",
        "correct": "f-msft: was buy 32 MSFT at 400 fee 2, now buy 32 MSFT at 399 fee 3",
        "facts": "NVDA sector chips",
        "income": "interest 3.25",
        "listing": "SAP in EUR",
        "protect": "protect:33/exit: protect NVDA trail 10%",
        "reject": "more: Not on a Friday",
        "split": "NVDA: 2 for 1",
        "tick": "time passes (the held order again lapsed)",
    }
    for order, story in {
        "close:22": "filled: prices closing fill",
        "more": "rejected: order reject",
        "again": "lapsed: order tick",
        "msft": "filled: order approve fill correct",
        "protect:33/exit": "open: protect split",
        "resting": "closed: order prices closed",
    }.items():
        found = run(f"explain {log} {order} --json").json
        assert f"{found['state']}: {' '.join(x['kind'] for x in found['history'])}" == story


def test_an_approved_stop_does_not_read_as_a_sale(make_desk, run, tmp_path):
    desk = make_desk("ceiling account $8,000\nagent may not execute orders")
    desk.venue.report_statement(10_000, HELD)
    desk.agent.protect("NVDA", stop_loss=90, trail=20)
    assert desk.owner.approve(desk.owner.status().held[0])
    *_, last = csv.reader(run(f"log {desk.export(tmp_path / 'log')} --csv").out.splitlines())
    assert last[9].endswith("/exit: protect NVDA stop loss 90 trail 20%")


HELD = {"NVDA": {"quantity": 10, "price": 100}}
EARLIER = START + timedelta(minutes=30)


def late_fill(venue):
    venue.report_statement(10_000 - 991, {"NVDA": {"quantity": 20, "price": 100}})
    venue.report_fill("f", symbol="NVDA", side="buy", quantity=10, price=99, fee=1, time=EARLIER)


def late_transfer_and_dividend(venue):
    venue.report_statement(10_507, HELD)
    venue.report_transfer(500, time=EARLIER)
    venue.report_income(7, kind="dividend", symbol="NVDA", time=EARLIER)


def late_split(venue):
    venue.report_statement(10_000, {"NVDA": {"quantity": 20, "price": 50}})
    venue.report_split("NVDA", 2, time=EARLIER)


def before_the_opening(venue):
    long_ago = START - timedelta(days=1)
    venue.report_transfer(500, time=long_ago)
    venue.report_income(7, kind="dividend", symbol="NVDA", time=long_ago)
    venue.report_fill("f", symbol="NVDA", side="buy", quantity=10, price=90, time=long_ago)


def voided_fill(venue):
    venue.report_fill("f", symbol="NVDA", side="buy", quantity=5, price=100, fee=2)
    venue.report_correction("f", quantity=0)


@pytest.mark.parametrize(
    ("happen", "total"),
    [
        (late_fill, {"trading": "10", "fees": "-1", "result": "9"}),
        (late_transfer_and_dividend, {"income": "7", "result": "7", "transfers": "500"}),
        (late_split, {}),
        (before_the_opening, {}),
        (voided_fill, {}),
        (
            lambda venue: venue.report_income(0, kind="fee", symbol="NVDA", quantity="-0.01"),
            {"fees": "-1", "result": "-1"},
        ),
        (
            lambda venue: venue.report_statement(10_000, {"NVDA": {"quantity": 15, "price": 101}}),
            {"trading": "10", "result": "10", "differences": "505"},
        ),
        (lambda venue: venue.report_listing({"NVDA": "EUR"}), {"differences": "-1000"}),
    ],
)
def test_only_what_nothing_explains_is_a_difference(desk, report, happen, total):
    desk.venue.report_statement(10_000, HELD)
    desk.wait(hours=1)
    happen(desk.venue)
    assert {name: x for name, x in report(desk)["total"].items() if x != "0"} == total


@pytest.mark.parametrize("seed", range(6))
def test_any_account_reconciles(make_desk, report, seed):
    """The differences are a remainder, so they are held against what the statements changed."""
    wild = Wild(seed)
    wild.begin(desk := make_desk(wild.text, data="data", guardian="guardian"))
    stated, equity = Decimal(0), desk.owner.status().equity
    for _ in range(150):
        before, answer = desk.owner.status().equity, wild.step()
        if answer and any(event.type == "stated" for event in answer.events):
            stated += desk.owner.status().equity - before
    results, status = report(desk), desk.owner.status()
    total = {name: Decimal(figure) for name, figure in results["total"].items()}
    by_instrument = sum(map(Decimal, column(results["instruments"], "result").values()))
    assert status.equity - equity == by_instrument + total["transfers"] + total["differences"]
    assert status.cash == 19_000 + sum(map(Decimal, results["cash"].values()))
    assert total["differences"] == stated


def test_a_flood_of_halts_hides_no_trip_and_keeps_the_page_small(make_desk, report):
    desk = make_desk("ceiling account $8,000\nceiling loss $5 per day")
    desk.venue.report_statement(10_000, HELD)
    desk.venue.report_prices({"NVDA": 90})
    for day in range(230):
        desk.wait(days=1)
        desk.owner.halt()
        desk.venue.report_prices({"NVDA": 91 + day})
    assert not desk.agent.submit(buy(1))
    report(desk)
    page = Page()
    assert "Line 2 tripped" in page.text and "the latest 50 of each kind" in page.text
    assert "Up to 2026-08-24" in page.text and len(page.source) < 100_000
