"""Every reply that an adapter reads, put through one table of faults."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from authority.venues.protocol import Balances, Placed, RejectedError, VenueError
from tests.venues.brokers import SERVERS, only
from tests.venues.faults import FAULTS, SHORT, field_faults
from tests.venues.tickets import ticket

pytestmark = only(*SERVERS)
ORDER = "ma" + "1" * 30


def readings(broker):
    order, since = ticket(broker, ORDER), datetime.now(UTC) - timedelta(days=1)
    currencies, symbols = [broker.currency], [broker.symbol]
    return {
        "find": lambda venue: venue.find(order),
        "working": lambda venue: set(venue.working()),
        "prices": lambda venue: {(s, quote.price) for s, quote in venue.prices(symbols).items()},
        "balances": lambda venue: venue.balances(currencies, symbols),
        "transfers": lambda venue: set(venue.transfers(currencies, since)),
        "activities": lambda venue: set(venue.activities(currencies, symbols, since)),
    }


def trade_for_a_while(broker):
    broker.fee_rate = Decimal("0.001" if "/" in broker.symbol else 0)
    broker.venue().send(ticket(broker, ORDER))
    broker.trade(100, 4)
    broker.trade(99, 1)
    broker.deposit(500)
    broker.deposit(-200)
    if hasattr(broker, "fund"):
        broker.fund(-3)
    if hasattr(broker, "move"):
        broker.move("FUNDING_MAIN", 70)
    if hasattr(broker, "record"):
        broker.record("DIV", symbol=broker.symbol, net_amount="1.25")


def is_harmless(reading, told, truth, is_short):
    """The truth, or less than the truth in a form that the executor does not act on."""
    if isinstance(told, Placed) and not told.complete:
        return told.open == truth.open
    if isinstance(told, Balances):
        unpriced = {s: replace(held, price=None) for s, held in truth.positions.items()}
        return told.cash == truth.cash and told.positions in (truth.positions, unpriced)
    if reading == "find":
        # The executor frees nothing for an order that it knows to have been taken.
        return told == truth or (is_short and told is None)
    return told == truth or (told < truth and (is_short or reading in ("prices", "working")))


def replies(broker, read):
    seen = {}
    broker.tamper = lambda endpoint, answer: (seen.setdefault(endpoint, answer), answer)[1]
    return read(broker.venue()), seen


class Reader:
    """An adapter is slow to make, so it is made again only if it has remembered a reply."""

    def __init__(self, broker):
        self.broker, self.venue, self.uses = broker, None, 0

    def read(self, read, endpoint, fault):
        hits = []

        def tamper(name, answer):
            hits.append(name)
            return fault(answer) if name == endpoint else answer

        self.broker.tamper = tamper
        while endpoint not in hits:
            # A few uses stay within the adapter's own count of the rate limit.
            if hits or self.uses % 4 == 0:
                self.venue, self.uses = self.broker.venue(), 0
            self.uses += 1
            self.broker.weights.clear()
            hits.append(None)
            try:
                told = read(self.venue)
            except VenueError as error:
                told = error
        return told


def test_no_faulty_reply_is_read_as_something_else(broker):
    trade_for_a_while(broker)
    wrong, tried = [], set()
    for name, read in readings(broker).items():
        truth, answers = replies(broker, read)
        for endpoint, answer in answers.items():
            is_markets = "exchangeInfo" in endpoint or "instruments" in endpoint
            if is_markets and endpoint in tried:
                continue
            tried.add(endpoint)
            reader = Reader(broker)
            fields = field_faults(answer) if isinstance(answer, dict | list) else ()
            for fault, alter in (*FAULTS.items(), *(() if is_markets else fields)):
                told = reader.read(read, endpoint, alter)
                if not (
                    isinstance(told, VenueError) or is_harmless(name, told, truth, fault in SHORT)
                ):
                    wrong.append(f"{name}: {endpoint}: {fault}: {told}")
    assert len(tried) >= 7
    assert not wrong, "\n".join(wrong)


def test_a_faulty_reply_to_an_order_is_no_refusal_unless_it_is_a_rate_limit(broker):
    """The order was taken, so its reservation must not be freed."""
    venue = broker.venue()
    venue.check(ticket(broker))
    for number, fault in enumerate(name for name in FAULTS if name != "429"):
        broker.tamper = lambda _, answer, fault=fault: FAULTS[fault](answer)
        try:
            venue.send(ticket(broker, f"ma{number}"))
        except VenueError as error:
            assert not isinstance(error, RejectedError), fault
        assert broker.taken == number + 1


def test_the_book_stays_right_while_every_reply_is_faulty(floor, broker):
    floor.buy()
    floor.run()
    for number, fault in enumerate(("lists emptied", "an empty list", "null", "out of order"), 1):
        broker.trade(100, 1)
        broker.tamper = lambda _, answer, fault=fault: FAULTS[fault](answer)
        floor.run(2, seconds=61)
        status = floor.status
        held = sum(position.quantity for position in status.positions)
        assert (held + floor.reserved["o1"], status.cash + held * 100) == (10, 100_000)
        assert (status.incidents, 0 <= status.equity - 100_000 <= held) == (0, True)
        broker.tamper = lambda _, answer: answer
        floor.run(2)
        assert floor.reserved == {"o1": 10 - number}
    floor.assert_book_is_the_venues()


def test_a_reply_that_comes_too_late_is_no_reply(broker):
    trade_for_a_while(broker)
    venue = broker.venue(timeout_seconds=2)
    venue.check(ticket(broker))
    broker.stalled = True
    with pytest.raises(VenueError, match="did not answer"):
        venue.balances([broker.currency], [])


def test_lists_longer_than_a_page_are_read_whole(broker):
    venue, since = broker.venue(), datetime.now(UTC) - timedelta(days=1)
    names = {f"ma{number:030x}" for number in range(510)}
    for name in names:
        broker.rest(name)
    for number in range(1, 111):
        broker.move("FUNDING_MAIN", number) if hasattr(broker, "move") else broker.deposit(number)
    assert set(venue.working()) == names
    amounts = sorted(each.amount for each in venue.transfers([broker.currency], since))
    assert amounts == list(range(1, 111))
