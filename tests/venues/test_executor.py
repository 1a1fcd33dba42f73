"""From permit to broker and back: the real gate and the executor, at every venue."""

import shutil
from decimal import Decimal

import pytest

from authority import Key
from authority.errors import InputError, NotPermittedError, UnavailableError
from authority.venues import Executor
from tests.desk import buy
from tests.venues.brokers import only

REMOTE = only("alpaca", "binance", "okx")
PAPER = only("paper")


def closing_reason(floor):
    (report,) = floor.reports("closed")
    return report["reason"]


def test_a_permitted_order_goes_out_once_and_its_fills_come_back_once(floor, broker):
    floor.buy()
    floor.run(2)
    broker.repeat_fills = True
    broker.trade(100, 4)
    floor.run(2)
    assert floor.reserved == {"o1": 6}
    broker.trade(99)
    floor.run(2)
    assert (broker.taken, floor.reserved) == (1, {})
    assert [fill["quantity"] for fill in floor.reports("fill")] == ["4", "6"]
    floor.assert_book_is_the_venues()
    floor.settle()
    assert len(floor.reports("statement")) == 1


@PAPER
def test_a_refused_or_held_order_never_reaches_the_venue(floor, broker):
    floor.desk.owner.amend("ceiling account $8,000\nrequire approval above $500", reason="care")
    outcomes = [floor.desk.agent.submit(buy(units, limit=100)).outcome for units in (1000, 10)]
    assert outcomes == ["refused", "held"]
    floor.run(2)
    assert broker.taken == 0
    assert floor.desk.owner.approve(floor.status.held[0])
    floor.run()
    assert broker.taken == 1


@PAPER
@pytest.mark.parametrize(
    ("overtake", "reason"),
    [
        (lambda desk: desk.wait(seconds=29), "its permit is more than 30 seconds old"),
        (lambda desk: desk.owner.halt(), "a halt overtook it"),
        (lambda desk: desk.owner.revoke("agent"), "its sender was revoked"),
        (lambda desk: desk.agent.cancel("o1"), "it was cancelled first"),
    ],
)
def test_a_permit_that_was_overtaken_is_closed_and_not_sent(floor, broker, overtake, reason):
    floor.buy()
    overtake(floor.desk)
    floor.run()
    assert (broker.taken, floor.reserved, closing_reason(floor)) == (0, {}, f"not sent: {reason}")


@PAPER
def test_a_halt_during_a_step_stops_what_has_not_left(floor, broker):
    venue = broker.venue()
    send = venue.send
    venue.send = lambda ticket: (send(ticket), floor.desk.owner.halt())
    floor.restart(venue=venue)
    floor.buy(id="o1")
    floor.buy(id="o2")
    floor.run(2)
    assert (broker.taken, floor.reserved) == (1, {})


@only("alpaca")
def test_the_permits_terms_are_sent_whatever_the_feed_says(floor, broker):
    account = floor.desk.venue

    def inflated():
        feed = floor.desk.venue.feed()
        orders = [order.model_copy(update={"quantity": Decimal(999)}) for order in feed.orders]
        return feed.model_copy(update={"orders": orders})

    account.feed = inflated
    floor.restart(account)
    floor.buy()
    floor.run()
    assert broker.orders[0].quantity == 10


@PAPER
def test_a_permit_that_does_not_verify_is_not_sent_but_what_went_out_is_followed(floor, broker):
    floor.buy(id="sent")
    floor.run()
    floor.buy(id="unsent")
    floor.desk.gate_keys.append(Key.generate())
    floor.desk.reopen()
    assert floor.desk.owner.rotate("gate", floor.desk.gate_keys[-1])
    floor.state = floor.state.with_name("new")
    floor.restart()
    broker.trade(100)
    floor.run(2)
    assert (broker.taken, floor.reserved) == (1, {})
    assert "does not verify" in closing_reason(floor)
    floor.assert_book_is_the_venues()


def test_a_rejection_closes_the_order_with_the_brokers_words(floor, broker):
    broker.faults = ["reject"]
    floor.buy()
    floor.run()
    assert (broker.taken, floor.reserved) == (0, {})
    assert "insufficient" in closing_reason(floor).lower()


def test_after_a_rate_limit_the_order_waits_and_goes_out_once(floor, broker):
    broker.faults = ["429"]
    floor.buy()
    floor.run(2, seconds=0.1)
    assert (broker.taken, floor.reserved) == (0, {"o1": 10})
    floor.run(2, seconds=5)
    assert (broker.taken, floor.reserved) == (1, {"o1": 10})


def test_an_order_taken_without_an_answer_is_found_and_not_sent_again(floor, broker):
    floor.restart(venue=broker.venue(timeout_seconds=2))
    broker.faults = ["timeout"]
    floor.buy()
    floor.run(2)
    broker.trade(100)
    floor.settle()
    assert (broker.taken, floor.reserved) == (1, {})
    floor.assert_book_is_the_venues()


def test_a_lost_order_is_freed_only_on_the_venues_word_and_never_sent_again(floor, broker):
    broker.faults = ["lost"]
    floor.buy()
    floor.run(3, seconds=15)
    assert floor.reserved == {"o1": 10}
    broker.down = True
    floor.settle()
    assert floor.reserved == {"o1": 10}
    broker.down = False
    floor.run(seconds=4)
    assert (broker.taken, floor.reserved) == (0, {})


@PAPER
def test_an_order_that_arrives_after_it_was_given_up_is_cancelled(floor, broker):
    broker.faults = ["lost"]
    floor.buy()
    floor.run()
    floor.settle()
    ticket = floor.executor._journal.orders["o1"].ticket
    broker.venue().send(ticket)
    broker.trade(100, 3)
    floor.run()
    assert not broker.venue().find(ticket).open
    floor.assert_book_is_the_venues(incidents=1)


@only("alpaca")
def test_an_order_that_the_venue_has_forgotten_stays_reserved(floor, broker, caplog):
    floor.buy()
    floor.run()
    broker.orders.clear()
    floor.settle()
    assert (broker.taken, floor.reserved) == (0, {"o1": 10})
    assert "does not know it" in caplog.text


@pytest.mark.parametrize("size", [3, 10])
def test_a_fill_that_beats_a_cancel_is_booked_without_an_incident(floor, broker, size):
    floor.buy()
    floor.run()
    broker.fill_on_cancel = (100, size)
    floor.desk.agent.cancel("o1")
    floor.run(seconds=0)
    assert (floor.reserved, broker.positions) == ({}, {broker.symbol: size})
    floor.assert_book_is_the_venues()


@REMOTE
def test_nothing_is_freed_or_stated_while_the_history_lags(floor, broker):
    floor.buy()
    floor.run()
    broker.fill_on_cancel, broker.unlisted_trades = (100, 3), 1
    floor.desk.agent.cancel("o1")
    floor.settle()
    assert (floor.reserved, len(floor.reports("statement"))) == ({"o1": 10}, 1)
    broker.unlisted_trades = 0
    floor.run()
    assert floor.reserved == {}
    floor.assert_book_is_the_venues()


@only("paper", "alpaca")
def test_replacements_take_effect(floor, broker):
    floor.buy()
    for quantity, limit in [(20, 99), (15, 98)]:
        assert floor.desk.agent.replace("o1", quantity=quantity, limit=limit)
        floor.run()
        (order,) = floor.status.orders
        assert (order.quantity, order.limit, order.replacement) == (quantity, limit, None)
    broker.trade(98)
    floor.run()
    assert broker.positions == {"NVDA": 15}
    floor.assert_book_is_the_venues()


@pytest.mark.parametrize(("broker", "seconds"), [("okx", 0), ("paper", 31)], indirect=["broker"])
def test_a_replacement_that_cannot_go_out_leaves_the_original(floor, broker, seconds):
    floor.buy()
    floor.run()
    floor.desk.agent.replace("o1", quantity=20)
    floor.run(seconds=seconds)
    assert (floor.reserved, floor.reports("replaced")[0]["rejected"]) == ({"o1": 10}, True)
    broker.trade(100)
    assert broker.positions == {broker.symbol: 10}


@only("paper", "alpaca")
@pytest.mark.parametrize("cancelled", [False, True])
def test_an_attached_exit_is_followed_to_its_end(floor, broker, cancelled):
    floor.buy(stop_loss=95, take_profit=110)
    floor.run()
    broker.trade(100)
    floor.run()
    assert floor.reserved == {"o1/exit": 10}
    if cancelled:
        floor.desk.agent.cancel("o1/exit")
        floor.run()
    broker.trade(94)
    floor.run()
    assert (floor.reserved, len(floor.status.positions)) == ({}, cancelled)
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_an_exit_that_dies_with_its_order_becomes_an_order_of_its_own(floor, broker):
    floor.buy(stop_loss=95)
    floor.run()
    broker.trade(100, 4)
    floor.desk.agent.cancel("o1")
    floor.run()
    assert [report["order"] for report in floor.reports("closed")] == ["o1"]
    broker.trade(94)
    floor.run()
    assert (floor.reserved, floor.status.positions) == ({}, ())
    floor.assert_book_is_the_venues()


@only("binance")
def test_a_stop_that_cannot_be_attached_follows_the_fill(floor, broker):
    floor.buy(stop_loss=95)
    floor.run()
    broker.trade(100)
    floor.run()
    broker.trade(94)
    floor.run()
    assert (floor.reserved, floor.status.positions) == ({}, ())
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_another_multiplier_at_the_venue_closes_the_order(floor, broker):
    floor.desk.owner.amend("ceiling account $8,000\ninstrument NVDA multiplier 2", reason="typo")
    floor.buy()
    floor.run()
    assert (broker.taken, floor.reserved) == (0, {})
    assert "multiplier 1 at the venue but 2" in closing_reason(floor)


@only("binance", "okx")
def test_a_cut_quantity_and_a_fee_in_kind_leave_nothing_reserved(floor, broker):
    broker.fee_rate = Decimal("0.001")
    floor.buy("1.000019")
    floor.run()
    broker.trade(100)
    floor.settle()
    assert (floor.reserved, len(floor.reports("statement"))) == ({}, 1)
    floor.assert_book_is_the_venues()


@only("binance")
def test_without_its_journal_it_still_sends_nothing_twice(floor, broker):
    floor.buy()
    floor.run()
    broker.trade(100, 4)
    floor.run()
    floor.buy(id="o2")
    floor.run()
    broker.trade(100)
    floor.close()
    shutil.rmtree(floor.state)
    floor.restart()
    floor.run()
    assert (broker.taken, floor.reserved) == (2, {})
    floor.assert_book_is_the_venues()


@PAPER
def test_a_report_whose_answer_is_lost_is_booked_once(floor, broker):
    account = floor.desk.venue
    send = account.send

    def unanswered(body):
        send(body)
        account.send = send
        raise UnavailableError("no answer")

    floor.restart(account)
    floor.buy()
    floor.run()
    account.send = unanswered
    broker.trade(100, 4)
    floor.run(2)
    assert (len(floor.reports("fill")), floor.reserved) == (2, {"o1": 6})
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_resting_orders_cost_one_list_a_second(floor, broker):
    for number in range(5):
        floor.buy(1, id=f"o{number}")
    floor.run()
    broker.requests.clear()
    floor.run(20, seconds=0.25)
    assert [path for _, path, _ in broker.requests if "/orders" in path] == ["/v2/orders"] * 5


@PAPER
def test_one_executor_one_account_one_venue_and_the_venues_key(floor, broker, desk):
    with pytest.raises(InputError, match="another executor"):
        Executor(floor.desk.venue, broker.venue(), floor.state)
    with pytest.raises(InputError, match="belongs to account"):
        Executor(desk.venue, broker.venue(), floor.state)
    with pytest.raises(NotPermittedError, match="venue's key"):
        Executor(floor.desk.agent, broker.venue(), floor.state)
