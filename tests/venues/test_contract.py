"""What every venue promises the executor, with the real clients talking to loopback brokers."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal, localcontext

import pytest

from authority.venues.protocol import BusyError, Holding, RejectedError, TooSmallError, VenueError
from tests.venues.broker import ENVIRONMENT
from tests.venues.brokers import SERVERS, offering, only
from tests.venues.tickets import ticket, traded

EVERY, REMOTE = only("paper", *SERVERS), only(*SERVERS)


@EVERY
def test_an_order_is_unknown_until_sent_and_fills_in_parts(broker):
    venue, order = broker.venue(), ticket(broker)
    venue.check(order)
    assert venue.find(order) is None
    venue.send(order)
    assert (venue.find(order).open, venue.find(order).fills) == (True, ())
    broker.trade(100, 4)
    assert (venue.find(order).open, traded(venue.find(order).fills)) == (True, [(4, 100)])
    broker.trade("99.5")
    placed = broker.venue().find(order)
    assert (placed.open, placed.complete, placed.terms_id) == (False, True, "ma1")
    assert traded(placed.fills) == [(4, 100), (6, Decimal("99.5"))]
    assert abs(placed.fills[0].time - datetime.now(UTC)) < timedelta(minutes=1)


@EVERY
@pytest.mark.parametrize("side", ["buy", "sell"])
def test_a_market_order_is_for_its_quantity_in_units(broker, side):
    venue, order = broker.venue(), ticket(broker, side=side, limit=None, quantity="2.5")
    venue.send(order)
    broker.trade("100.5")
    assert traded(venue.find(order).fills) == [(Decimal("2.5"), Decimal("100.5"))]
    assert broker.positions == {broker.symbol: Decimal("2.5" if side == "buy" else "-2.5")}


@offering("stops")
@pytest.mark.parametrize("limit", [None, 90])
def test_a_stop_order_waits_for_its_trigger(broker, limit):
    venue, order = broker.venue(), ticket(broker, side="sell", trigger=95, limit=limit)
    venue.send(order)
    broker.trade(96)
    assert venue.find(order).fills == ()
    broker.trade(94)
    assert traded(venue.find(order).fills) == [(10, 94)]


@EVERY
@pytest.mark.parametrize("fault", ["timeout", "504"])
def test_an_order_taken_without_an_answer_is_sent_once_and_found(broker, fault):
    venue, order = broker.venue(timeout_seconds=2), ticket(broker)
    broker.faults = [fault, "reject"]
    with pytest.raises(VenueError) as raised:
        venue.send(order)
    assert type(raised.value) is VenueError
    assert (broker.taken, broker.faults) == (1, ["reject"])
    assert broker.venue().find(order).open


@EVERY
@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [("429", BusyError, "(?i)too many"), ("reject", RejectedError, "(?i)insufficient")],
)
def test_an_order_turned_away_is_not_retried(broker, fault, error, words):
    venue, order = broker.venue(), ticket(broker)
    broker.faults = [fault]
    with pytest.raises(error, match=words) as raised:
        venue.send(order)
    assert 1 <= getattr(raised.value, "wait_seconds", 1) <= 5
    assert (broker.taken, broker.venue().find(order)) == (0, None)


@EVERY
def test_an_outage_is_not_taken_for_an_unknown_order(broker):
    broker.down = True
    with pytest.raises(VenueError):
        broker.venue().find(ticket(broker))


@EVERY
def test_a_history_longer_than_a_page_is_read_whole(broker):
    count = broker.page_size + 2
    venue, order = broker.venue(), ticket(broker, quantity=count)
    venue.send(order)
    for index in range(count):
        broker.trade(100 - index % 7, 1)
    assert traded(venue.find(order).fills) == [(1, 100 - index % 7) for index in range(count)]


@EVERY
@pytest.mark.parametrize("size", [3, 10])
def test_a_fill_that_beats_a_cancel_is_kept(broker, size):
    venue, order = broker.venue(), ticket(broker)
    venue.send(order)
    broker.fill_on_cancel = (100, size)
    venue.cancel(order)
    venue.cancel(order)
    placed = venue.find(order)
    assert (placed.open, traded(placed.fills)) == (False, [(size, 100)])


@EVERY
def test_a_repeated_fill_counts_once_and_a_twin_counts_twice(broker):
    venue, order = broker.venue(), ticket(broker)
    venue.send(order)
    broker.repeat_fills = True
    broker.trade(100, 2)
    broker.trade(100, 2)
    assert [traded(venue.find(order).fills) for _ in range(2)] == [[(2, 100), (2, 100)]] * 2


@REMOTE
def test_a_history_that_lags_is_said_to_be_incomplete(broker):
    venue, order = broker.venue(), ticket(broker)
    venue.send(order)
    broker.trade(100, 4)
    broker.trade(100)
    broker.unlisted_trades = 1
    assert not venue.find(order).complete
    broker.unlisted_trades = 0
    assert (venue.find(order).complete, len(venue.find(order).fills)) == (True, 2)


@offering("replacements")
def test_a_replacement_is_found_under_the_first_id(broker):
    venue, order = broker.venue(), ticket(broker)
    venue.send(order)
    venue.replace(order, ticket(broker, "ma2", quantity=6, limit=98))
    venue.replace(order, ticket(broker, "ma3", quantity=7, limit=97))
    broker.trade(98)
    assert (venue.find(order).terms_id, venue.find(order).fills) == ("ma3", ())
    broker.trade(97, 5)
    venue.cancel(order)
    assert (venue.find(order).open, traded(venue.find(order).fills)) == (False, [(5, 97)])


@offering("attached exits")
@pytest.mark.parametrize(
    ("exits", "price"),
    [
        ({"stop_loss": 95}, 94),
        ({"take_profit": 110}, 111),
        ({"stop_loss": 95, "take_profit": 110}, 94),
        ({"stop_loss": 95, "take_profit": 110}, 111),
    ],
)
def test_an_attached_exit_closes_the_position(broker, exits, price):
    venue, order = broker.venue(), ticket(broker, **exits)
    venue.send(order)
    broker.trade(100)
    assert venue.find(order).exit_open
    broker.trade(price)
    placed = venue.find(order)
    assert (placed.exit_open, traded(placed.exit_fills)) == (False, [(10, price)])
    assert traded(placed.fills) == [(10, 100)]


@offering("attached exits")
def test_a_cancelled_exit_does_not_trade(broker):
    venue, order = broker.venue(), ticket(broker, stop_loss=95)
    venue.send(order)
    broker.trade(100)
    venue.cancel_exit(order)
    broker.trade(90)
    assert (venue.find(order).exit_open, venue.find(order).exit_fills) == (False, ())


@REMOTE
@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ({"multiplier": 50}, "multiplier 1 at the venue but 50 in the permit"),
        ({"currency": "EUR"}, "but in EUR in the permit"),
        ({"symbol": "NOPE/USD"}, "NOPE/USD"),
    ],
)
def test_another_instrument_than_the_permit_assumed_is_refused(broker, terms, words):
    for call in (broker.venue().check, broker.venue().send):
        with pytest.raises(RejectedError, match=words):
            call(ticket(broker, **terms))
    assert broker.taken == 0


@EVERY
def test_the_list_of_open_orders_changes_with_an_order_and_drops_it_when_it_ends(broker):
    venue, order = broker.venue(), ticket(broker, "ma" + "1" * 30)
    venue.send(order)
    before = venue.working()
    assert (list(before), venue.working()) == ([order.client_id], before)
    broker.trade(100, 4)
    assert venue.working()[order.client_id] != before[order.client_id]
    venue.cancel(order)
    assert not venue.working()


@REMOTE
def test_after_the_list_a_cancel_is_one_request(broker):
    order = ticket(broker, "ma" + "1" * 30)
    broker.venue().send(order)
    venue = broker.venue()
    venue.listings([broker.symbol])
    venue.working()
    broker.requests.clear()
    venue.cancel(order)
    assert (len(broker.requests), broker.working) == (1, [])


@REMOTE
def test_an_immediate_order_that_cannot_trade_does_not_rest(broker):
    venue, order = broker.venue(), ticket(broker, time_in_force="ioc")
    broker.liquid = True
    venue.send(order)
    assert (venue.find(order).open, venue.find(order).fills) == (False, ())


@REMOTE
def test_a_reducing_orders_price_is_rounded_in_its_favour_and_any_others_is_refused(broker):
    venue, sale = broker.venue(), {"side": "sell", "limit": "120.004"}
    broker.trade_around_the_gate(10)
    with pytest.raises(RejectedError, match="is priced in steps"):
        venue.send(ticket(broker, **sale))
    venue.send(ticket(broker, **sale, reduce_only=True))
    assert [order.limit for order in broker.working] == [Decimal("120.01")]


@REMOTE
def test_an_order_for_less_than_the_least_is_said_to_be_too_small(broker):
    with pytest.raises(TooSmallError):
        broker.venue().check(ticket(broker, quantity="1e-10"))


@REMOTE
def test_credentials_that_may_not_trade_get_a_refusal(broker):
    broker.may_trade = False
    with pytest.raises(RejectedError):
        broker.venue().send(ticket(broker))
    assert broker.venue().rights().trade is False


@EVERY
def test_prices_leave_out_what_the_venue_does_not_know(broker):
    broker.trade("118.37")
    quotes = broker.venue().prices(["^GSPC", broker.symbol, "NOPE/USD"])
    assert {s: quote.price for s, quote in quotes.items()} == {broker.symbol: Decimal("118.37")}
    assert abs(quotes[broker.symbol].time - datetime.now(UTC)) < timedelta(minutes=1)


@EVERY
def test_balances_and_transfers_whatever_the_callers_precision(broker):
    venue, order = broker.venue(), ticket(broker, quantity="10.125")
    with localcontext(prec=2):
        venue.send(order)
    broker.trade(100)
    broker.deposit("500.25")
    broker.deposit(-200)
    with localcontext(prec=2):
        balances = venue.balances([broker.currency], [])
        transfers = venue.transfers([broker.currency], datetime.now(UTC) - timedelta(days=1))
    assert balances.cash == Decimal("99287.75")
    assert balances.positions == {broker.symbol: Holding(Decimal("10.125"), Decimal(100))}
    assert sorted(transfer.amount for transfer in transfers) == [-200, Decimal("500.25")]
    assert len({transfer.id for transfer in transfers}) == 2


@REMOTE
def test_no_error_or_log_line_shows_a_credential(broker, caplog):
    caplog.set_level("DEBUG")
    wrong = {name: value[:2] + "5e1" * 2 + value[8:] for name, value in ENVIRONMENT.items()}
    broker.may_trade = False
    with pytest.raises(VenueError) as refused:
        broker.venue(wrong).send(ticket(broker))
    venue = broker.venue(wrong)
    broker.down = True
    with pytest.raises(VenueError) as failed:
        venue.find(ticket(broker))
    assert "5e15e1" not in f"{refused.value} {failed.value} {caplog.text}"


@REMOTE
@pytest.mark.parametrize("body", [{}, [], "<html>Welcome</html>", {"code": "0", "data": [{}]}])
def test_an_answer_of_the_wrong_shape_is_no_answer(broker, body):
    venue, order = broker.venue(), ticket(broker)
    venue.send(order)
    broker.answer = lambda *_: body
    with pytest.raises(VenueError):
        venue.find(order)
