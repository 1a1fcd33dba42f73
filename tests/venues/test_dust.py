"""A fee in the coin leaves a remainder below the venue's step, which no order can sell."""

from decimal import Decimal

import pytest

from tests.desk import sell
from tests.venues.brokers import only

SPOT = only("binance", "okx")


@pytest.fixture
def dust(floor, broker):
    broker.fee_rate, broker.liquid = Decimal("0.001"), True
    floor.buy("1.23456", limit=101, stop_loss=95)
    floor.run(3)
    return Decimal("0.00000544")


@SPOT
def test_a_stop_that_leaves_dust_is_done_and_holds_up_no_later_order(floor, broker, dust, caplog):
    broker.trade(94)
    floor.run(3, seconds=16)
    assert (broker.positions[broker.symbol], floor.reserved) == (dust, {})
    caplog.clear()
    floor.buy(1, limit=90, id="next")
    floor.run(4, seconds=16)
    assert (floor.reserved, caplog.text) == ({"next": 1}, "")
    floor.assert_book_is_the_venues()


@SPOT
def test_a_close_that_leaves_dust_ends(floor, broker, dust):
    assert floor.desk.owner.close_position(broker.symbol)
    floor.run(6, seconds=16)
    assert (broker.positions[broker.symbol], floor.desk.agent.feed().closes) == (dust, ())
    floor.buy(1, limit=90, id="next")
    floor.run()
    assert floor.reserved == {"next": 1}
    floor.assert_book_is_the_venues()


@SPOT
def test_a_sale_of_everything_ends_the_stop(floor, broker, dust):
    everything = broker.positions[broker.symbol]
    assert floor.desk.agent.submit(sell(everything, broker.symbol, reduce_only=True))
    floor.run(3)
    assert (broker.positions[broker.symbol], floor.reserved) == (dust, {})
    floor.assert_book_is_the_venues()


@only("binance")
@pytest.mark.parametrize(("least", "is_dust"), [(5, True), (9000, False)])
def test_a_close_ends_below_the_least_value_only_if_little_is_left(floor, broker, least, is_dust):
    broker.liquid = True
    floor.buy(50, limit=101)
    floor.run()
    assert floor.desk.agent.submit(sell("49.97" if is_dust else 1, broker.symbol))
    floor.run()
    broker.least_value = least
    floor.restart()
    assert floor.desk.owner.close_position(broker.symbol)
    floor.run(4, seconds=16)
    assert (bool(floor.desk.agent.feed().closes), len(broker.trades)) == (not is_dust, 2)
