"""When the executor, the book and the venue no longer agree on what has happened."""

import shutil
from contextlib import closing
from decimal import Decimal

import pytest

from authority.venues.protocol import VenueError
from tests.venues.alpaca_broker import AlpacaBroker
from tests.venues.broker import Refusal
from tests.venues.brokers import only
from tests.venues.floor import Floor
from tests.venues.tickets import ticket


def lose_the_journal(floor):
    floor.close()
    shutil.rmtree(floor.state)
    floor.restart()


def delaying(venue, call):
    """The venue's `call` times out. Gives what makes the request arrive after all."""
    real, requests = getattr(venue, call), []

    def delayed(*arguments):
        requests.append(arguments)
        raise VenueError("no answer")

    setattr(venue, call, delayed)
    return lambda: real(*requests.pop())


@only("binance")
@pytest.mark.parametrize("seconds", [1, 31])
def test_a_request_in_flight_when_the_journal_is_lost_is_neither_repeated_nor_freed(
    floor, broker, seconds
):
    venue = broker.venue()
    arrive = delaying(venue, "send")
    floor.restart(venue=venue)
    floor.buy()
    floor.run(seconds=0)
    lose_the_journal(floor)
    floor.run(seconds=seconds)
    floor.restart()
    floor.run()
    assert (broker.taken, floor.reserved) == (0, {"o1": 10})
    arrive()
    broker.trade(100)
    floor.run()
    assert (broker.taken, floor.reserved) == (1, {})
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_what_was_permitted_before_a_new_journal_is_closed_in_time(floor, broker):
    floor.buy(id="resting")
    floor.run()
    floor.desk.agent.replace("resting", quantity=20)
    floor.buy(id="before")
    lose_the_journal(floor)
    floor.buy(id="after")
    floor.run(2)
    assert (broker.taken, floor.reserved) == (2, {"resting": 20, "before": 10, "after": 10})
    floor.settle()
    assert (broker.taken, floor.reserved) == (2, {"resting": 10, "after": 10})


@only("paper", "alpaca")
def test_a_replacement_that_arrives_after_it_was_given_up_is_cancelled(floor, broker):
    venue = broker.venue()
    arrive = delaying(venue, "replace")
    floor.restart(venue=venue)
    floor.buy()
    floor.run()
    floor.desk.agent.replace("o1", quantity=70)
    floor.run()
    floor.settle()
    assert floor.reserved == {"o1": 10}
    arrive()
    floor.restart()
    floor.run()
    broker.trade(100)
    assert (floor.reserved, broker.positions) == ({}, {})


@only("paper")
def test_an_enlarged_order_that_is_closed_by_hand_does_not_stay_at_the_venue(floor, broker):
    floor.buy()
    floor.desk.agent.replace("o1", quantity=70)
    floor.run()
    broker.trade(100, 12)
    floor.run()
    floor.desk.venue.report_closed("o1")
    floor.run()
    broker.trade(100)
    assert broker.positions == {"NVDA": 12}


@only("alpaca")
@pytest.mark.parametrize("fault", ["no history", "a fill that cannot be booked"])
def test_a_halt_reaches_the_broker_whatever_became_of_the_fills(floor, broker, fault):
    def no_history(query):
        raise Refusal(500, {"message": "internal server error"})

    floor.buy()
    floor.run()
    broker.trade(100, 4)
    if fault == "no history":
        broker._activities = no_history
    else:
        broker.trades[0].price = Decimal(-1)
    floor.desk.owner.halt()
    floor.run()
    assert (broker.orders[0].state, floor.reserved) == ("cancelled", {"o1": 10})


@only("alpaca")
def test_an_order_that_a_restored_log_lacks_is_booked_and_cancelled(floor, broker):
    floor.buy()
    floor.run()
    # As after a restore: the journal follows an order that the log has never heard of.
    journal = floor.executor._journal
    lacking = journal.orders["o1"].model_copy(update={"order": "lost"}, deep=True)
    lacking.ticket = ticket(broker, "ma-lost", limit=101)
    journal.save(lacking)
    broker.venue().send(lacking.ticket)
    broker.trade(101, 4)
    floor.run(2)
    assert ([order.state for order in broker.orders], list(journal.orders)) == (
        ["open", "cancelled"],
        ["o1"],
    )
    floor.assert_book_is_the_venues(incidents=1)


@only("alpaca")
def test_alpacas_limit_on_market_data_holds_up_no_cancel(floor, broker):
    def too_many(symbols):
        asked.append(symbols)
        raise Refusal(429, {"message": "too many requests."})

    asked, broker._latest = [], too_many
    floor.buy()
    floor.run()
    floor.desk.owner.halt()
    floor.run(seconds=0)
    assert floor.reserved == {}
    with pytest.raises(VenueError, match="429"):
        floor.executor._marks._venue.prices(["NVDA"])
    assert len(asked) == 1


@only("alpaca", "okx")
def test_credentials_for_this_machine_go_through_no_proxy(broker, monkeypatch):
    with closing(AlpacaBroker()) as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url)
        assert broker.venue().prices([broker.symbol])
        assert proxy.requests == []


@only("binance")
def test_two_executors_with_their_own_journals_send_once(floor, broker, tmp_path, caplog):
    """The second has asked and found nothing; then the first sends, and the order fills."""
    with closing(Floor(floor.desk, broker, tmp_path / "second")) as second:
        venue = broker.venue()
        check = venue.check

        def overtaken(ticket):
            floor.run(seconds=0)
            broker.trade(100)
            check(ticket)

        venue.check = overtaken
        second.restart(venue=venue)
        floor.buy()
        second.run()
        broker.trade(100)
        second.run()
        floor.run()
    assert (broker.taken, floor.reserved) == (1, {})
    assert "another executor has taken its permit" in caplog.text
    floor.assert_book_is_the_venues()


@only("binance")
@pytest.mark.parametrize("limit", ["/sapi/", "/order"])
def test_binances_limits_on_its_wallet_and_on_new_orders_hold_up_no_cancel(floor, broker, limit):
    def rationed(method, path, fields):
        if limit in path and method == ("GET" if "sapi" in limit else "POST"):
            code = -1003 if "sapi" in limit else -1015
            raise Refusal(429, {"code": code, "msg": "Too many."}, {"Retry-After": 600})
        return answer(method, path, fields)

    floor.buy(1)
    floor.run()
    answer, broker.answer = broker.answer, rationed
    floor.desk.wait(seconds=61)
    floor.buy(1, id="o2")
    floor.run()
    floor.desk.agent.cancel("o1")
    floor.run()
    assert broker.orders[0].state == "cancelled"
