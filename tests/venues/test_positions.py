"""Trails, day orders and closes at each broker, and what only Alpaca has."""

from datetime import timedelta
from decimal import Decimal

import pytest

from tests.desk import buy, sell
from tests.venues.alpaca_broker import OPTION
from tests.venues.brokers import SERVERS, only


def holders(floor):
    return [stop.holder for stop in floor.status.stops]


@only(*SERVERS)
def test_a_trail_follows_the_price_and_sells_though_the_brokers_copy_lags(floor, broker):
    broker.liquid = True
    floor.buy(limit=101, trail=5)
    floor.run(2)
    broker.trade(110)
    floor.run(3, seconds=46)
    copy = [Decimal("104.5")] if "stops" in broker.offers else []
    assert [order.stop for order in broker.working] == copy
    for price in (120, 113):
        broker.trade(price)
        floor.run(seconds=15)
    floor.run(2)
    assert (broker.trades[-1].price, broker.working, floor.reserved) == (113, [], {})
    floor.assert_book_is_the_venues()


@only(*SERVERS)
def test_a_day_order_ends_with_the_day_and_its_stop_does_not(floor, broker):
    floor.buy(stop_loss=95, time_in_force="day")
    floor.run()
    broker.trade(100, 4)
    floor.run(2)
    floor.run(seconds=86_400)
    floor.run(2)
    assert floor.reserved == {"o1/exit": 4}
    broker.liquid = True
    broker.trade(94)
    floor.run(2, seconds=16)
    assert (broker.positions[broker.symbol], broker.working, floor.reserved) == (0, [], {})


@only("alpaca")
def test_the_executor_holds_the_stop_of_a_partial_fill(floor, broker):
    floor.buy(stop_loss=95)
    floor.run()
    broker.trade(100, 4)
    floor.run()
    assert holders(floor) == ["executor"]
    broker.prices["NVDA"], broker.liquid = Decimal(94), True
    floor.run(3, seconds=16)
    assert (broker.positions["NVDA"], broker.working) == (0, [])
    floor.assert_book_is_the_venues()


@only("alpaca")
@pytest.mark.parametrize(("exits", "price"), [({"stop_loss": 95}, 94), ({"take_profit": 110}, 111)])
def test_an_exit_that_alpaca_would_end_at_the_close_is_held(floor, broker, exits, price):
    broker.liquid = True
    floor.buy("1.5", limit=101, **exits)
    floor.run(2)
    assert (broker.working, floor.status.orders[0].holder) == ([], "executor")
    broker.trade(price)
    floor.run(2, seconds=16)
    assert (broker.positions["NVDA"], floor.reserved) == (0, {})


@only("alpaca")
def test_the_agents_own_stop_order_for_a_fraction_goes_out_for_the_day(floor, broker):
    broker.liquid = True
    floor.buy("1.5", limit=101)
    floor.run()
    assert floor.desk.agent.submit(sell("1.5", trigger=95))
    floor.run()
    assert [(o.stop, o.request["time_in_force"]) for o in broker.working] == [(95, "day")]


@only("alpaca")
def test_a_close_waits_for_alpacas_market(floor, broker):
    broker.liquid, broker.is_open = True, False
    floor.buy(limit=101)
    floor.run()
    assert floor.desk.owner.close_position("NVDA")
    floor.run(2)
    assert broker.taken == 1
    broker.is_open = True
    floor.restart()
    floor.run(2)
    assert (broker.positions["NVDA"], floor.status.closes) == (0, ())


@only("alpaca")
@pytest.mark.parametrize(("status", "units"), [("correct", 10), ("correct", 8), ("canceled", 0)])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_corrected_fill_counts_once_and_its_stop_follows(floor, broker, status, units, restarts):
    broker.liquid = True
    floor.buy(limit=101, stop_loss=95)
    floor.run()
    broker.correct(broker.trades[0], status, units, 100)
    if restarts:
        floor.restart()
    floor.settle()
    assert [len(floor.reports(kind)) for kind in ("fill", "correct", "statement")] == [1, 1, 1]
    assert sum(order.quantity for order in broker.working) == units
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_an_announced_split_is_booked_once_when_its_rows_follow(floor, broker):
    broker.liquid = True
    floor.buy(limit=101)
    floor.run()
    broker.split(4)
    rows, broker.events = broker.events, []
    rates = {"new_rate": 4, "old_rate": 1, "ex_date": rows[0]["date"] - timedelta(days=1)}
    broker.announced.append({"symbol": "NVDA", **rates})
    floor.settle()
    broker.events = rows
    floor.settle()
    assert (len(floor.reports("split")), floor.status.equity) == (1, 100_000)
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_a_split_from_before_the_purchase_changes_nothing(floor, broker):
    rates = {"new_rate": 4, "old_rate": 1, "ex_date": broker.now().date() - timedelta(days=3)}
    broker.announced.append({"symbol": "NVDA", **rates})
    broker.liquid = True
    floor.buy(limit=101, stop_loss=95)
    floor.run()
    floor.settle()
    assert [(order.quantity, order.stop) for order in broker.working] == [(10, 95)]
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_an_option_that_expires_leaves_the_book(floor, broker):
    mandate = f"instrument {OPTION} multiplier 100\nceiling account $8,000"
    assert floor.desk.owner.amend(mandate, reason="options")
    broker.prices[OPTION], broker.liquid = Decimal(2), True
    assert floor.desk.agent.submit(buy(3, OPTION, limit=2))
    floor.run()
    broker.cash -= 3 * 2 * 99
    del broker.positions[OPTION]
    broker.record("OPEXP", symbol=OPTION, qty=-3)
    floor.settle()
    status = floor.status
    assert (status.positions, round(status.equity), status.halt) == ((), 99_400, None)
    assert len(floor.reports("statement")) == 1
