"""An executor at another venue, or another account there, frees nothing."""

import shutil
from contextlib import ExitStack, closing

import pytest

from authority.core.format.commands import Sending
from authority.errors import InputError
from tests.venues.broker import ENVIRONMENT
from tests.venues.brokers import BROKERS, only
from tests.venues.floor import Floor
from tests.venues.paper_broker import PaperBroker


@pytest.fixture
def elsewhere(tmp_path):
    """Makes a broker that has never heard of the account."""
    with ExitStack() as stack:

        def make(name):
            other = PaperBroker(tmp_path / "elsewhere") if name == "paper" else BROKERS[name]()
            stack.enter_context(closing(other)).trade(101)
            return other

        yield make


def with_a_position(floor, broker):
    floor.buy()
    floor.run()
    broker.trade(100)
    floor.run()


def with_a_new_folder(floor, venue=None):
    floor.state = floor.state.with_name("new")
    floor.close()
    shutil.rmtree(floor.state, ignore_errors=True)
    floor.restart(venue=venue)


@pytest.mark.parametrize(
    ("broker", "wrong"),
    [
        ("alpaca", "alpaca"),
        ("alpaca", "paper"),
        ("alpaca", "okx"),
        ("binance", "okx"),
        ("paper", "alpaca"),
        ("paper", "paper"),
    ],
    indirect=["broker"],
)
def test_the_wrong_venue_gets_nothing_and_the_right_one_then_carries_on(
    floor, broker, elsewhere, wrong, caplog
):
    other = elsewhere(wrong)
    floor.buy()
    floor.run()
    with_a_new_folder(floor, other.venue())
    floor.buy(id="o2")
    entry = floor.status.entry
    floor.settle()
    assert not floor.executor.once()
    assert (other.taken, floor.reserved) == (0, {"o1": 10, "o2": 10})
    assert floor.status.entry == entry
    assert all(words in caplog.text for words in ("know o1", "--venue", "`authority closed`"))
    broker.trade(100)
    floor.restart()
    floor.settle()
    assert (broker.taken, floor.reserved) == (1, {})
    floor.assert_book_is_the_venues()
    with pytest.raises(InputError, match="belongs to"):
        floor.restart(venue=elsewhere("okx").venue())


@only("alpaca")
@pytest.mark.parametrize(("wrong", "units"), [("paper", 0), ("alpaca", 9), ("alpaca", -10)])
def test_a_venue_that_holds_less_than_the_book_makes_no_statement(
    floor, broker, elsewhere, wrong, units, caplog
):
    other = elsewhere(wrong)
    if units:
        other.positions["NVDA"] = units
    with_a_position(floor, broker)
    with_a_new_folder(floor, other.venue())
    floor.settle()
    floor.assert_book_is_the_venues()
    assert "holds less NVDA than the book" in caplog.text
    held = {"NVDA": {"quantity": units, "price": 101}} if units else {}
    assert floor.desk.venue.report_statement(other.cash, held)
    floor.run()
    assert floor.executor.step()


@only("paper")
def test_the_wrong_venue_leaves_a_fresh_permit_to_the_right_one(floor, broker, elsewhere):
    with_a_position(floor, broker)
    right = floor.state
    floor.buy(id="o2", limit=90)
    with_a_new_folder(floor, elsewhere("paper").venue())
    assert not floor.executor.once()
    floor.state = right
    floor.restart()
    assert floor.executor.once() and broker.taken == 2


@only("paper")
def test_once_is_no_success_while_an_order_is_unaccounted_for(floor, broker):
    floor.run()
    floor.buy()
    permit = floor.status.entry
    assert floor.desk.venue.send(Sending(order="o1", permit=permit, executor="another"))
    assert floor.executor.step() and not floor.executor.once()
    assert floor.desk.venue.report_closed("o1")
    floor.settle()
    assert floor.executor.once() and broker.taken == 0


@only("alpaca")
def test_a_venue_that_holds_the_books_positions_is_taken_for_its_own(floor, broker):
    with_a_position(floor, broker)
    broker.trade_around_the_gate(1)
    with_a_new_folder(floor)
    floor.settle()
    floor.assert_book_is_the_venues(incidents=1)


@only("alpaca", "okx")
def test_another_key_does_not_settle_an_unanswered_order(floor, broker, caplog):
    broker.faults = ["504"]
    venue = broker.venue()
    venue.find = lambda ticket: None
    floor.restart(venue=venue)
    floor.buy()
    floor.run()
    # The same address, where this key is another account's.
    orders, broker.orders, broker.authenticate = broker.orders, [], lambda *_: None
    other_key = ENVIRONMENT | {"APCA_API_KEY_ID": "other", "CCXT_API_KEY": "other"}
    floor.restart(venue=broker.venue(other_key))
    floor.settle()
    assert (floor.reserved, "does not know o1" in caplog.text) == ({"o1": 10}, True)
    # Or a new key of the same account.
    broker.orders = orders
    broker.trade(100)
    floor.run()
    assert floor.reserved == {}
    floor.assert_book_is_the_venues()


@only("alpaca")
def test_an_order_that_was_lost_with_the_journal_is_the_operators_to_close(floor, broker):
    broker.faults = ["lost"]
    floor.buy()
    floor.run()
    with_a_new_folder(floor)
    floor.settle()
    assert floor.reserved == {"o1": 10}
    assert floor.desk.venue.report_closed("o1")
    floor.buy(id="o2")
    floor.run()
    assert (broker.taken, floor.reserved) == (1, {"o2": 10})


@only("alpaca")
def test_one_unreadable_order_keeps_no_halt_from_the_others(floor, broker):
    floor.buy(id="o1", limit=100)
    floor.buy(id="o2", limit=90)
    floor.run()
    broker.trade(100, 4)
    broker._activities = lambda query: "<html>"
    with_a_new_folder(floor)
    floor.desk.owner.halt()
    floor.run()
    assert [order.state for order in broker.orders] == ["cancelled"] * 2


@only("alpaca")
@pytest.mark.parametrize("wrong", ["paper", "alpaca", "okx"])
def test_a_second_executor_elsewhere_does_not_close_what_the_first_sent(
    floor, broker, elsewhere, wrong, tmp_path, caplog
):
    """OKX does not list the symbol, which would be a reason to close the order unsent."""
    with closing(Floor(floor.desk, elsewhere(wrong), tmp_path / "second")) as second:
        second.executor._recognition.require()
        floor.buy()
        floor.run()
        broker.trade(100, 4)
        second.settle()
        assert (second.broker.taken, floor.reserved) == (0, {"o1": 10})
        floor.run()
        second.settle()
    assert "It stays reserved" in caplog.text
    floor.assert_book_is_the_venues()
