from datetime import timedelta
from decimal import Decimal

import pytest

from tests.desk import Desk, buy, sell

MANDATE = """\
ceiling account 50% of equity
ceiling position $3,000
ceiling turnover $10,000 per day
ceiling orders 5 per rolling 1h
ceiling instruments 3
ceiling loss $500 per day
floor cash $1,000
hours mon-fri 09:00-15:00
deny GME
"""


def test_each_control_shows_its_use_and_headroom(make_desk):
    desk = make_desk(MANDATE)
    assert desk.agent.status().ceiling is None
    desk.venue.report_statement(20_000)
    desk.agent.submit(buy(20, "AAPL", 100, id="a"))
    desk.agent.submit(buy(5, "MSFT", 100))
    desk.venue.report_fill("f", order="a", quantity=20, price=100)
    desk.venue.report_prices({"AAPL": 90})
    status = desk.agent.status()
    assert {g.rule: (g.used, g.headroom) for g in status.controls} == {
        "ceiling.account": (2300, 7600),
        "ceiling.position": (1800, 1200),
        "ceiling.turnover": (2500, 7500),
        "ceiling.orders": (2, 3),
        "ceiling.instruments": (2, 1),
        "ceiling.loss": (200, 300),
        "floor.cash": (17500, 16500),
        "hours": (None, None),
        "deny.symbol": (None, None),
    }
    assert (status.ceiling, status.controls[1].symbol) == (9900, "AAPL")
    desk.wait(hours=1)
    later = {gauge.rule: gauge for gauge in desk.agent.status().controls}
    assert (later["ceiling.orders"].used, later["hours"].closed) == (0, True)


@pytest.mark.parametrize(
    ("level", "cancelled"), [("entries", {"entry"}), ("all", {"entry", "agents-way-out"})]
)
def test_a_halt_asks_to_cancel_what_it_would_refuse(desk, level, cancelled):
    held = {symbol: {"quantity": 10, "price": 10} for symbol in ("A", "B")}
    desk.venue.report_statement(1000, held)
    desk.agent.submit(buy(2, "C", 10, id="entry", stop_loss=9))
    desk.venue.report_fill("f", order="entry", quantity=1, price=10)
    desk.agent.submit(sell(10, "A", id="agents-way-out"))
    desk.owner.submit(sell(10, "B", id="owners-way-out"))
    desk.owner.halt(level)
    orders = desk.venue.feed().orders
    assert len(orders) == 4
    assert {order.id for order in orders if order.cancel_requested} == cancelled


def test_a_resume_is_stale_once_a_newer_trip_has_come(make_desk):
    desk = make_desk("ceiling account $8,000\nceiling drawdown 10%")
    desk.venue.report_statement(0, {"A": {"quantity": 10, "price": 100}})
    seen = desk.owner.halt().entry
    tripped = desk.venue.report_prices({"A": 89}).entry
    assert desk.owner.resume("r", stop=seen).rules == ["stale"]
    assert (desk.owner.status().stop, desk.owner.status().tripped) == (tripped, ("drawdown",))
    assert desk.owner.resume("r", stop=tripped)
    assert desk.agent.check(buy(1, "A", 1))


def test_the_feed_asks_for_the_prices_that_orders_lacked(make_desk):
    desk = make_desk("ceiling account $8,000\ninstrument ESZ6 multiplier 50 alias ES")
    desk.agent.submit(buy(1, "NVDA"))
    instruments = {each.symbol: each for each in desk.venue.feed().instruments}
    assert (instruments["NVDA"].wanted, instruments["ESZ6"].wanted) == (desk.now, None)
    assert (instruments["ESZ6"].aliases, instruments["ESZ6"].multiplier) == (("ES",), 50)


def test_each_price_may_have_its_own_time(make_desk):
    desk = make_desk("ceiling account $8,000\nrequire price newer than 60s")
    times = {"A": desk.now - timedelta(seconds=61), "B": desk.now + timedelta(days=1)}
    desk.venue.report_prices({"A": 1, "B": 1}, times=times)
    assert (desk.agent.check(buy(1, "A")).rules, desk.agent.check(buy(1, "B")).rules) == (
        ["require.price"],
        [],
    )
    desk.wait(seconds=61)
    assert desk.agent.check(buy(1, "B")).violations[0].reached == Decimal(61)


def test_a_repeated_transfer_counts_once(desk):
    desk.venue.report_statement(100)
    for amount in (50, "50.0", 60):
        desk.venue.report_transfer(amount, id="t1")
    assert desk.venue.status().cash == 210
    assert [incident.causes for incident in desk.venue.incidents()] == [("transfer.reused",)]


@pytest.mark.parametrize("halted", [False, True])
def test_a_trip_that_comes_with_a_lapse_needs_its_own_resume(make_desk, halted):
    mandate = "ceiling account $8,000\nceiling loss ${} per day"
    desk = make_desk(mandate.format(100))
    desk.venue.report_statement(0, {"A": {"quantity": 10, "price": 100}})
    desk.owner.amend(mandate.format(900), reason="r", until=desk.now + timedelta(hours=1))
    desk.venue.report_prices({"A": 80})
    before = desk.owner.status().stop
    desk.wait(hours=1)
    seen = desk.owner.status().stop
    if halted:
        desk.owner.halt()
    assert desk.owner.resume("r", stop=before).rules == ["stale"]
    assert bool(desk.owner.resume("r", stop=seen)) is not halted


def test_a_refusal_does_not_quote_a_mandate_that_its_reader_may_not_observe(make_desk):
    desk = make_desk("ceiling account $8,000\ndeny SECRET, GME\nagent may not observe mandate")
    decision = desk.agent.check(buy(1, "GME", 1))
    assert (decision.rules, "SECRET" in repr(decision)) == (["deny.symbol"], False)


def test_a_line_for_each_sector_has_all_its_room_and_a_floor_closes_nothing(tmp_path):
    lines = "ceiling exposure $900 for each sector\nfloor exposure $500 for NVDA"
    desk = Desk(tmp_path, f"ceiling account $8,000\n{lines}")
    _, sectors, floor = desk.agent.status().controls
    assert (sectors.used, sectors.headroom) == (0, 900)
    assert (floor.headroom, floor.closed) == (0, False)


def test_edition_1_names_only_powers_that_a_client_of_the_first_release_can_read(make_desk):
    def verbs(desk):
        return {verb for each in desk.owner.matrix().principals for verb, _ in each.powers}

    old = make_desk(rules=1)
    assert verbs(old) == {"observe", "propose", "amend", "execute", "report"}
    assert old.owner.identity() in old.owner.matrix().principals
    assert old.owner.halt() and old.owner.upgrade()
    assert "veto" in verbs(old)


def after_a_fall(make_desk, line, **options):
    """100 NVDA were bought at 100, rose to 105, and stand at 92."""
    desk = make_desk(f"ceiling account $1M\n{line}", **options)
    desk.venue.report_statement(20_000)
    if "data" in options:
        desk.data.report_facts({"AAPL": {"sector": "tech"}, "NVDA": {"sector": "tech"}})
    desk.venue.report_prices({"AAPL": 50, "NVDA": 100})
    desk.agent.submit(buy(100, limit=100, id="a"))
    desk.venue.report_fill("f", order="a", quantity=100, price=100)
    for price in (105, 92):
        desk.venue.report_prices({"NVDA": price})
    return desk


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ceiling exposure $20,000 for each sector", (9200, None, "tech", True)),
        ("ceiling exposure $20,000 for each instrument", (9200, "NVDA", None, True)),
        ("ceiling exposure $20,000 for positions above $50", (9200, None, None, True)),
        ("ceiling short exposure $20,000 for each instrument", (0, None, None, True)),
        ("ceiling order $20,000 when equity below $5", (None, None, None, False)),
    ],
)
def test_a_gauge_names_only_what_its_figure_is_of(make_desk, line, expected):
    gauge = after_a_fall(make_desk, line, data="data").agent.status().controls[1]
    assert (gauge.used, gauge.symbol, gauge.part, gauge.applies) == expected


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("ceiling drawdown 5% per position", "The position fell 12.38% below its peak"),
        ("ceiling drawdown $900 for NVDA", "The result of trading fell $1,300 below its peak"),
        ("ceiling drawdown $500 from daily close", "fell $800 below its best daily close"),
        ("ceiling drawdown $600 up to $19,700", "fell $1,100 below the highest peak that counts"),
        ("ceiling drawdown 6%", "Equity fell 6.34% below"),
        # Two places would put it under its bound.
        ("ceiling drawdown 6.341%", "Equity fell 6.34146342% below"),
    ],
)
def test_a_trip_says_what_fell_in_readable_figures(make_desk, line, said):
    agent = after_a_fall(make_desk, line).agent
    assert said in agent.check(buy(1, limit=92)).violations[0].message
    assert said in agent.status().trips[0].words


@pytest.mark.parametrize(("rules", "said"), [(1, "1 are allowed"), (2, "1 is allowed")])
def test_only_the_first_edition_keeps_its_grammar(make_desk, rules, said):
    agent = after_a_fall(make_desk, "ceiling orders 1 per day", rules=rules).agent
    assert said in agent.check(buy(1, limit=92)).violations[0].message
