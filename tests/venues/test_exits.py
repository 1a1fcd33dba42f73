"""Exits and reducing orders, as the venue has them."""

import pytest

from authority.venues.protocol import RejectedError
from tests.desk import buy, sell

EITHER_HOLDER = pytest.mark.parametrize("holds_exits", [True, False])


@EITHER_HOLDER
@pytest.mark.parametrize(("price", "left"), [(94, 0), (96, 10), (111, 0)])
def test_an_exit_sells_at_its_stop_or_target_whoever_holds_it(make_pit, holds_exits, price, left):
    pit = make_pit(holds_exits=holds_exits)
    pit.hold(stop_loss=95, take_profit=110)
    assert pit.status.stops[0].holder == ("venue" if holds_exits else "executor")
    pit.trade(price)
    pit.run()
    assert (pit.held, len(pit.status.orders)) == (left, bool(left))
    pit.assert_agreed()


def test_attached_exits_work_while_the_executor_is_stopped(make_pit):
    pit = make_pit()
    pit.submit(buy(10, limit=99, stop_loss=95))
    pit.trade(99)
    pit.trade(94)
    assert pit.held == 0
    pit.run()
    pit.assert_agreed()


@pytest.mark.parametrize("rules", [1, 2])
def test_an_exit_is_never_opened_again_for_units_that_were_sold(make_pit, rules):
    pit = make_pit("deny short", rules)
    pit.trade(101)
    pit.submit(buy(70, limit=100, stop_loss=95, id="o1"))
    for _ in range(3):
        pit.trade(100, 69)
        pit.run()
        pit.agent.cancel("o1/exit")
        pit.run()
        pit.trade(101)
        pit.submit(sell(69, limit=101))
        assert pit.agent.replace("o1", quantity=70)
        pit.run()
    pit.trade(100, 1)
    pit.owner.halt("all")
    pit.run()
    assert pit.selling == [(1, 95)]
    pit.trade(94)
    pit.run()
    assert pit.held == 0
    pit.assert_agreed()


def test_a_resting_sale_ties_up_units_whose_stop_the_executor_holds(make_pit):
    pit = make_pit("require stop within 10%")
    pit.hold(stop_loss=95)
    pit.submit(sell(6, limit=120, reduce_only=True, id="far"))
    assert (pit.selling, pit.status.stops[0].holder) == ([(4, 95), (6, 120)], "executor")
    pit.trade(94)
    pit.run()
    assert (pit.held, pit.selling, pit.status.orders) == (0, [], ())
    pit.assert_agreed()


def test_the_stop_goes_back_when_the_sale_is_cancelled(make_pit):
    pit = make_pit()
    pit.hold(stop_loss=95)
    pit.submit(sell(10, limit=120, reduce_only=True, id="far"))
    pit.agent.cancel("far")
    pit.run()
    assert (pit.selling, pit.status.stops[0].holder) == ([(10, 95)], "venue")
    pit.assert_agreed()


def test_a_held_stop_keeps_selling_when_the_price_comes_back(make_pit):
    pit = make_pit(holds_exits=False)
    pit.hold(stop_loss=95)
    pit.trade(94, 3)
    pit.run()
    pit.restart()
    pit.trade(97)
    pit.run()
    assert pit.held == 0
    pit.assert_agreed()


def test_protect_moves_the_stop_and_a_trail_follows_the_mark(make_pit):
    pit = make_pit()
    pit.hold(stop_loss=90)
    assert pit.agent.protect("NVDA", stop_loss=93)
    pit.run()
    assert pit.selling == [(10, 93)]
    assert pit.agent.protect("NVDA", trail=5)
    for price, stop in [(100, 95), (110, 104.5), (107, 104.5)]:
        pit.trade(price)
        pit.run()
        assert pit.selling == [(10, stop)]
    pit.trade(104)
    pit.run()
    assert pit.held == 0
    pit.assert_agreed()


@pytest.mark.parametrize("moved", [False, True])
def test_an_exit_that_the_venue_ends_is_put_back_with_an_incident(make_pit, moved):
    pit = make_pit()
    pit.hold(stop_loss=95)
    if moved:
        pit.agent.protect("NVDA", stop_loss=95)
        pit.run()
    pit.paper.end(*pit.paper.working())
    pit.run()
    assert pit.selling == [(10, 95)]
    pit.assert_agreed("exit.ended")


@pytest.mark.parametrize("rules", [1, 2])
def test_a_sale_shrinks_at_the_venue_with_its_position(make_pit, rules):
    pit = make_pit(rules=rules)
    pit.hold()
    pit.submit(sell(10, limit=105))
    pit.by_hand("sell", 4)
    pit.run(3, seconds=61)
    assert pit.selling == [(6, 105)]
    pit.trade(105)
    pit.run()
    assert (pit.held, pit.status.orders) == (0, ())


def test_a_stop_that_the_venue_refuses_is_held_and_rarely_tried_again(make_pit):
    pit, tries = make_pit(), []
    pit.hold()
    send = pit.paper.send

    def refusing(ticket):
        if ticket.trigger:
            tries.append(ticket)
            raise RejectedError("no stops today")
        send(ticket)

    pit.paper.send = refusing
    pit.agent.protect("NVDA", stop_loss=95)
    pit.run(100, seconds=1)
    assert (pit.status.stops[0].holder, len(tries) < 8) == ("executor", True)
    pit.trade(95)
    pit.run()
    assert pit.held == 0
    pit.assert_agreed()


def test_without_its_journal_it_leaves_one_stop_at_the_venue(make_pit):
    pit = make_pit()
    pit.hold(trail=5)
    for price in (102, 104, 106):
        pit.trade(price)
        pit.run()
    pit.restart(state="new")
    pit.run(2)
    assert [units for units, _ in pit.selling] == [10]
    pit.assert_agreed()


@pytest.mark.parametrize(("time_in_force", "hours"), [("ioc", 0), ("day", 24)])
def test_an_order_ends_with_its_time_in_force(make_pit, time_in_force, hours):
    pit = make_pit()
    pit.trade(100, 4)
    pit.submit(buy(10, limit=100, stop_loss=95, time_in_force=time_in_force))
    pit.run(seconds=hours * 3600)
    pit.trade(100)
    assert (pit.held, pit.selling) == (4, [(4, 95)])
    pit.assert_agreed()
