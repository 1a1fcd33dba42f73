"""Prices, transfers and statements: all the news, and nothing but news."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest

from tests.desk import buy
from tests.venues.brokers import only

PAPER = only("paper")


def test_a_trade_around_the_gate_is_one_incident(floor, broker):
    broker.trade_around_the_gate(7)
    floor.settle()
    floor.settle()
    floor.assert_book_is_the_venues(incidents=1)
    assert floor.desk.owner.incidents()[0].causes == ("statement.differs",)


def test_a_withdrawal_is_reported_once_and_is_no_loss(floor, broker):
    unit = broker.currency
    text = f"currency {unit}\nceiling account 8000 {unit}\nceiling loss 500 {unit} per day"
    assert floor.desk.owner.amend(text, reason="a loss ceiling")
    broker.deposit(-5000)
    floor.settle()
    floor.restart()
    floor.settle()
    assert [report["amount"] for report in floor.reports("transfer")] == ["-5000"]
    assert (floor.status.tripped, len(floor.reports("statement"))) == ((), 1)
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_a_transfer_that_is_listed_late_does_not_move_cash_twice(floor, broker):
    broker.deposit(300)
    listed, broker.deposits = broker.deposits, []
    floor.settle()
    broker.deposits = listed
    floor.run(seconds=61)
    assert len(floor.reports("transfer")) == 1
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_a_transfer_before_the_first_statement_is_part_of_it(broker, request):
    broker.deposit(300)
    floor = request.getfixturevalue("floor")
    floor.settle()
    assert floor.reports("transfer") == []
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_positions_that_lag_a_fill_for_a_moment_raise_nothing(floor, broker):
    floor.buy()
    floor.run()
    broker.trade(100)
    true, broker.positions = broker.positions, {}
    floor.run(seconds=61)
    broker.positions = true
    floor.settle()
    floor.assert_book_is_the_venues()


@PAPER
def test_a_fill_counts_though_the_brokers_clock_dates_it_before_the_statement(floor, broker):
    venue = broker.venue()
    find, early = venue.find, floor.desk.now - timedelta(minutes=5)
    venue.find = lambda ticket: (
        (placed := find(ticket))
        and replace(placed, fills=tuple(replace(fill, time=early) for fill in placed.fills))
    )
    floor.restart(venue=venue)
    floor.buy()
    floor.run()
    broker.trade(100)
    floor.run()
    floor.assert_book_is_the_venues()


def test_a_price_that_an_order_lacked_is_fetched_at_once(floor, broker):
    order = buy(1, broker.symbol)
    assert floor.desk.agent.submit(order).rules == ["price.missing"]
    floor.run(seconds=1)
    assert floor.desk.agent.submit(order)


@PAPER
def test_an_unchanged_price_is_not_logged_again_and_a_moving_one_only_at_intervals(floor, broker):
    floor.desk.owner.amend("ceiling account $8,000\nallow NVDA, NOPE", reason="name them")
    floor.run(10, seconds=10)
    assert [report["prices"] for report in floor.reports("prices")] == [{"NVDA": "101"}]
    for price in range(102, 132):
        broker.trade(price)
        floor.run(seconds=1)
    assert len(floor.reports("prices")) == 3


@PAPER
@pytest.mark.parametrize("bound", [9, 60])
def test_marks_stay_as_fresh_as_the_mandate_requires(floor, broker, bound):
    text = f"ceiling account $8,000\nallow NVDA\nrequire price newer than {bound}s"
    floor.desk.owner.amend(text, reason="fresh prices")
    for _ in range(60):
        floor.run(seconds=bound / 15)
        assert floor.desk.agent.check(buy(1))
    assert len(floor.reports("prices")) <= 9


@only("alpaca")
def test_a_position_under_an_alias_is_no_difference(floor, broker):
    text = "ceiling account $8,000\ninstrument XBT/USD alias BTC/USD"
    floor.desk.owner.amend(text, reason="one name")
    broker.positions["BTC/USD"] = Decimal(1)
    floor.settle()
    floor.settle()
    assert len(floor.reports("statement")) == 2
