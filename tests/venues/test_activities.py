"""What the venue does unasked."""

from dataclasses import replace
from decimal import Decimal

import pytest

from authority.venues.protocol import Altered, ArchivedError, Balances, Forced, Holding
from tests.desk import buy


@pytest.mark.parametrize("holds_exits", [True, False])
@pytest.mark.parametrize("ratio", [Decimal(4), Decimal("0.1")])
def test_a_split_is_no_loss_and_sells_nothing(make_pit, holds_exits, ratio):
    pit = make_pit("ceiling loss $300 per day then close", holds_exits=holds_exits)
    pit.hold(50, stop_loss=90)
    pit.submit(buy(10, limit=96))
    pit.paper.split("NVDA", ratio)
    pit.run(2)
    assert (pit.held, pit.status.trips, pit.status.equity) == (50 * ratio, (), 100_000)
    assert pit.selling == [(50 * ratio, 90 / ratio)] * holds_exits
    pit.trade(96 / ratio)
    pit.run()
    assert pit.held == 60 * ratio
    pit.assert_agreed()


@pytest.mark.parametrize("holds_exits", [True, False])
@pytest.mark.parametrize("rules", [1, 2])
def test_a_split_that_only_the_positions_show_keeps_its_stop_to_scale(make_pit, rules, holds_exits):
    pit = make_pit(rules=rules, holds_exits=holds_exits)
    pit.hold(stop_loss=90)
    if rules == 2:
        pit.paper.activities = lambda *_: []
    pit.paper.split("NVDA", Decimal(4))
    pit.run(4)
    assert (pit.held, pit.status.equity) == (40, 100_000)
    pit.trade(22)
    pit.run()
    assert pit.held == 0


def test_a_crash_is_reported_at_once_when_positions_agree(make_pit):
    pit = make_pit()
    pit.hold()
    pit.trade(60)
    pit.run()
    assert pit.status.equity == 99_600


def test_income_and_a_correction_are_booked_once_and_need_no_statement(make_pit):
    pit = make_pit()
    pit.hold(stop_loss=95)
    (fill,) = pit.paper.find(pit.paper.requests[0][1]).fills
    pit.paper.pay(Decimal(25), "dividend", "NVDA")
    pit.paper.correct(fill.id, Decimal(6), Decimal(99))
    for _ in range(2):
        pit.restart()
        pit.run(2, seconds=61)
    assert [len(pit.reports(kind)) for kind in ("income", "correct", "statement")] == [1, 1, 1]
    assert pit.selling == [(6, 95)]
    pit.assert_agreed()


def test_a_liquidation_is_a_fill_with_an_incident(make_pit):
    pit = make_pit()
    pit.hold(stop_loss=95)
    pit.by_hand("sell", 10)
    terms = {"symbol": "NVDA", "side": "sell", "quantity": Decimal(10), "price": Decimal(100)}
    forced = Forced(id="l1", time=pit.desk.now, **terms)
    pit.paper.activities = lambda *_: [forced]
    pit.run(2, seconds=61)
    assert pit.selling == []
    pit.assert_agreed("fill.unordered")


@pytest.mark.parametrize("rules", [1, 2])
def test_positions_that_vanish_unexplained_stop_entries(make_pit, rules):
    pit = make_pit(rules=rules)
    pit.hold(70)
    pit.paper.balances, balances = lambda *_: Balances(Decimal(0), {}), pit.paper.balances
    pit.run(2, seconds=61)
    pit.agent.submit(buy(70, limit=100))
    pit.run(seconds=1)
    pit.paper.balances = balances
    assert (pit.held, "statement.differs" in pit.incidents) == (70, True)


def test_a_holding_without_a_price_keeps_its_mark(make_pit):
    pit = make_pit()
    pit.hold()
    pit.trade(90)
    pit.run()
    pit.paper.balances = lambda *_: Balances(Decimal(99_001), {"NVDA": Holding(Decimal(10), None)})
    pit.paper.prices = lambda symbols: {}
    pit.run(2, seconds=61)
    assert pit.status.equity == 99_901


def test_a_coin_bought_against_two_quotes_is_one_balance(make_pit):
    pit = make_pit()
    assert pit.owner.amend("currency USD, USDT, USDC\nceiling account $8,000", reason="coins")
    for pair in ("BTC/USDT", "BTC/USDC"):
        pit.trade(100, symbol=pair)
        pit.submit(buy(5, pair, 100))
    one = Balances(Decimal(99_000), {"BTC/USDT": Holding(Decimal(10), Decimal(100))})
    pit.paper.balances = lambda *_: one
    pit.run(3, seconds=61)
    assert ([p.quantity for p in pit.status.positions], pit.incidents) == ([5, 5], [])


def test_an_order_that_the_venue_enlarges_is_cancelled_with_an_incident(make_pit):
    pit = make_pit()
    pit.submit(buy(10, limit=90))
    find, altered = pit.paper.find, Altered(Decimal(500), Decimal(90), None)
    pit.paper.find = lambda ticket: replace(find(ticket), altered=altered)
    pit.restart()
    pit.run(2)
    assert (pit.paper.working(), pit.status.orders, pit.incidents) == ({}, (), ["venue.alarm"])


def test_an_archived_order_stays_reserved_until_it_is_closed_by_hand(make_pit):
    def archived(ticket):
        raise ArchivedError("archived")

    pit = make_pit()
    pit.submit(buy(10, limit=90, id="o1"))
    pit.paper.end(*pit.paper.working())
    pit.paper.find = archived
    pit.run(2)
    assert len(pit.status.orders) == 1
    pit.desk.venue.report_closed("o1")
    pit.paper.deposit(Decimal(5))
    pit.run(2, seconds=61)
    assert pit.executor.once()
    pit.assert_agreed()


def test_the_log_says_once_which_venue_it_was(make_pit):
    pit = make_pit()
    pit.restart()
    pit.run()
    assert pit.reports("connect") == [{"venue": "paper", "real": False}]
