"""When the mandate or an owner says stop, what is open stops too."""

import pytest

from tests.desk import buy, sell

LOSS = "ceiling loss $300 per day then close"


def test_a_close_cancels_what_is_open_and_sells_in_as_many_orders_as_it_takes(make_pit, caplog):
    pit = make_pit("require limit within 2%")
    pit.hold(stop_loss=90)
    pit.submit(buy(5, limit=99))
    pit.submit(sell(3, limit=101, reduce_only=True))
    pit.trade(100, 4)
    pit.owner.close_position("NVDA")
    pit.run()
    assert (pit.held, pit.paper.working()) == (6, {})
    pit.trade(99)
    pit.run()
    assert (pit.held, pit.status.closes, pit.status.orders) == (0, (), ())
    assert "closing NVDA, as owner has ordered" in caplog.text
    pit.assert_agreed()


def test_a_close_waits_for_its_market_in_silence_and_the_stop_is_kept(make_pit):
    pit = make_pit()
    pit.hold(stop_loss=95)
    pit.paper.set_open(False)
    pit.owner.halt(close=True)
    pit.run()
    entry = pit.status.entry
    pit.run(50, seconds=60)
    # All that it says in those 50 minutes is that it is alive.
    assert (pit.status.entry - entry, len(pit.reports("tick"))) == (10, 10)
    assert pit.status.stops[0].holder == "executor"
    pit.paper.set_open(True)
    pit.run()
    assert pit.held == 0


def test_a_close_that_cannot_fill_asks_ever_less_often(make_pit):
    pit = make_pit("require limit within 2%")
    pit.hold()
    pit.trade(100, 0)
    pit.owner.close_position("NVDA")
    pit.run(240, seconds=1)
    assert 5 <= len(pit.reports("closing")) <= 10


def test_a_withdrawn_close_puts_the_stop_back(make_pit):
    pit = make_pit()
    pit.hold(stop_loss=95)
    pit.trade(100, 0)
    pit.owner.close_position("NVDA")
    pit.run()
    assert pit.owner.close_position("NVDA", withdraw=True)
    pit.run()
    assert pit.selling == [(10, 95)]
    pit.assert_agreed()


def test_a_trip_cancels_resting_entries_and_is_printed(make_pit, caplog):
    pit = make_pit("ceiling loss $300 per day")
    pit.hold(50)
    pit.submit(buy(10, limit=90))
    pit.trade(93)
    pit.run()
    pit.trade(90)
    assert pit.held == 50
    assert f"tripped: {pit.status.trips[0].words}" in caplog.text


@pytest.mark.parametrize(("price", "left"), [(90, 0), (100, 50)])
def test_a_lines_close_sells_only_if_fresh_prices_bear_it_out(make_pit, price, left):
    pit = make_pit(LOSS)
    pit.hold(50, stop_loss=80)
    pit.trade(price)
    assert pit.desk.venue.report_prices({"NVDA": 90})
    pit.run(seconds=1)
    assert (pit.held, pit.status.closes, len(pit.status.trips)) == (left, (), 1)
    assert pit.selling == ([(50, 80)] if left else [])


def test_a_bad_mark_does_not_fire_the_stop_that_a_close_has_taken_over(make_pit):
    pit = make_pit(LOSS)
    pit.hold(50, stop_loss=95)
    assert pit.desk.venue.report_prices({"NVDA": 90})
    pit.run(2, seconds=1)
    assert (pit.held, pit.selling) == (50, [(50, 95)])


def test_a_tick_is_sent_when_something_is_due_and_not_otherwise(make_pit):
    pit = make_pit("expires 2026-03-10")
    pit.run(5, seconds=600)
    assert pit.reports("tick") == []
    pit.submit(buy(10, limit=90))
    pit.run(seconds=3 * 86_400)
    assert (pit.paper.working(), len(pit.reports("tick"))) == ({}, 1)
