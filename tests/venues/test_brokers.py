"""What is particular to Alpaca or to ccxt."""

import sys
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from authority.errors import InputError
from authority.venues.alpaca import AlpacaVenue
from authority.venues.ccxt import CcxtVenue
from authority.venues.exchanges import EXCHANGES
from authority.venues.protocol import Holding, RejectedError, VenueError
from tests.venues.alpaca_broker import OPTION
from tests.venues.broker import ENVIRONMENT, Refusal
from tests.venues.brokers import only
from tests.venues.tickets import ticket, traded

EXCHANGE = only("binance", "okx")


def test_alpaca_is_on_its_paper_endpoint_unless_told():
    def address(**options):
        return AlpacaVenue(environment=ENVIRONMENT, **options)._api.trading._base_url

    assert address() == "https://paper-api.alpaca.markets"
    assert address(live=True) == "https://api.alpaca.markets"


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_ccxt_is_in_its_sandbox_unless_told(exchange):
    def sandboxed(**options):
        client = CcxtVenue(exchange, environment=ENVIRONMENT, **options)._client
        testnet = "testnet" in client.urls["api"].get("private", "")
        return testnet or client.headers.get("x-simulated-trading") == "1"

    assert (sandboxed(), sandboxed(live=True)) == (True, False)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: CcxtVenue("kraken"), "client id.*binance"),
        (lambda: CcxtVenue("okx", environment={"CCXT_API_KEY": "k"}), "CCXT_SECRET is not set"),
        (lambda: AlpacaVenue(environment={}), "APCA_API_KEY_ID is not set"),
        (lambda: AlpacaVenue(environment={"APCA_API_KEY_ID": "“k”"}), "copy it again"),
        (lambda: AlpacaVenue(environment=ENVIRONMENT, url="http://broker.invalid"), "https://"),
    ],
)
def test_a_venue_that_cannot_be_set_up_says_why(make, words):
    with pytest.raises(InputError, match=words):
        make()


def unconnected(name, **options):
    """Making a venue connects to nothing."""
    if name == "alpaca":
        return AlpacaVenue(environment=ENVIRONMENT, **options)
    return CcxtVenue(name, environment=ENVIRONMENT, **options)


@pytest.mark.parametrize(
    ("name", "url", "words"),
    [
        *((name, "https://proxy.invalid", "needs --live") for name in ("alpaca", *EXCHANGES)),
        ("alpaca", "https://api.alpaca.markets", "needs --live.*https://paper-api.alpaca.markets"),
        ("alpaca", "https://paper-api.alpaca.markets.invalid", "needs --live"),
        ("alpaca", "https://paper-api.alpaca.markets:8443", "needs --live"),
        ("alpaca", "https://localhost.invalid", "needs --live"),
        ("binance", "https://api.binance.com", "needs --live.*https://testnet.binance.vision"),
        ("binance", "https://paper-api.alpaca.markets", "needs --live"),
        ("alpaca", "https://paper-api.alpaca.markets@broker.invalid", "no user"),
        ("alpaca", "http://broker.invalid\\@127.0.0.1", "no user"),
        ("okx", "http://127.0.0.1?to=broker.invalid", "query"),
        ("okx", "", "https://HOST"),
    ],
)
def test_without_live_no_address_that_may_hold_money_is_taken(name, url, words):
    with pytest.raises(InputError, match=words):
        unconnected(name, url=url)


def test_which_addresses_are_taken():
    def addresses(**options):
        api = unconnected("alpaca", **options)._api
        return api.trading._base_url, api.data._base_url

    assert addresses(url="https://Paper-API.alpaca.markets:443/") == addresses()
    assert addresses(url="http://[::1]:9000/") == ("http://[::1]:9000",) * 2
    assert addresses(url="https://proxy.invalid/a", live=True) == ("https://proxy.invalid/a",) * 2
    # OKX's sandbox is its live address with a header.
    client = unconnected("okx", url="https://www.okx.com")._client
    assert client.headers["x-simulated-trading"] == "1"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ccxt", None)
    monkeypatch.setitem(sys.modules, "alpaca.trading.client", None)
    with pytest.raises(InputError, match=r"\[ccxt\]"):
        CcxtVenue("okx")
    with pytest.raises(InputError, match=r"\[alpaca\]"):
        AlpacaVenue()


@only("alpaca")
@pytest.mark.parametrize(
    ("terms", "sent"),
    [
        ({}, {"qty": "10", "type": "limit", "limit_price": "100", "time_in_force": "gtc"}),
        ({"limit": None}, {"type": "market", "time_in_force": "day"}),
        ({"limit": None, "stop_loss": 95}, {"order_class": "oto", "time_in_force": "gtc"}),
        ({"stop_loss": 95, "take_profit": 110}, {"order_class": "bracket"}),
        ({"quantity": "0.1234567899"}, {"qty": "0.123456789", "time_in_force": "day"}),
        ({"symbol": "BTC/USD", "quantity": "0.00019"}, {"qty": "0.0001", "time_in_force": "gtc"}),
        ({"symbol": "BRK.B"}, {"symbol": "BRK.B"}),
        ({"symbol": f"O:{OPTION}", "multiplier": 100}, {"symbol": OPTION, "time_in_force": "day"}),
    ],
)
def test_what_alpaca_is_sent(broker, terms, sent):
    broker.venue().send(ticket(broker, **terms))
    assert broker.orders[0].request.items() >= sent.items()


@pytest.mark.parametrize(
    ("broker", "terms", "words"),
    [
        ("alpaca", {"symbol": OPTION}, "multiplier 100 at the venue but 1"),
        ("alpaca", {"symbol": "BTCUSD"}, "calls this BTC/USD"),
        ("alpaca", {"symbol": "BTC/USD", "stop_loss": 95}, "whole shares"),
        ("alpaca", {"quantity": "1.5", "stop_loss": 95}, "whole shares"),
        ("alpaca", {"symbol": "BTC/USD", "quantity": "0.00009"}, "steps of 0.0001"),
        ("binance", {"stop_loss": 95}, "cannot attach exits"),
        ("binance", {"limit": "100.006"}, "steps of 0.01"),
        ("binance", {"quantity": "0.000009"}, "minimum amount"),
        ("okx", {"take_profit": 110}, "cannot attach exits"),
        ("okx", {"trigger": 105}, "stop order"),
    ],
    indirect=["broker"],
)
def test_what_cannot_go_out_as_permitted_is_refused(broker, terms, words):
    with pytest.raises(RejectedError, match=words):
        broker.venue().check(ticket(broker, **terms))


@only("alpaca")
def test_alpaca_positions_are_named_as_its_orders_and_priced_only_by_the_market(broker):
    broker.positions = {"BTC/USD": Decimal("0.5"), "NVDA": Decimal(-3)}
    positions = broker.venue().balances(["USD"], []).positions
    assert {symbol: (held.quantity, held.price) for symbol, held in positions.items()} == {
        "BTC/USD": (Decimal("0.5"), None),
        "NVDA": (-3, 101),
    }
    with pytest.raises(VenueError, match="mandate does not count"):
        broker.venue().balances(["EUR"], [])


@only("alpaca")
def test_a_404_that_is_not_alpacas_own_says_nothing_about_the_order(broker):
    def proxy(*_):
        raise Refusal(404, "<html>Not Found</html>")

    broker.answer = proxy
    with pytest.raises(VenueError, match="404"):
        broker.venue().find(ticket(broker))


@only("alpaca", "binance", "okx")
def test_an_order_that_a_replacement_could_overfill_stands(broker):
    venue, order = broker.venue(), ticket(broker)
    venue.send(order)
    broker.trade(100, 1)
    with pytest.raises(RejectedError, match="cancel it and send a new one"):
        venue.replace(order, ticket(broker, "ma2", limit=99))
    assert (broker.taken, venue.find(order).open) == (1, True)


@EXCHANGE
def test_a_quantity_is_cut_to_the_step_and_keeps_its_digits(broker):
    venue, order = broker.venue(), ticket(broker, quantity="123456789012.123459999")
    venue.send(order)
    broker.trade(100)
    assert traded(venue.find(order).fills) == [(Decimal("123456789012.12345"), 100)]


@only("okx")
def test_an_okx_market_buy_is_sized_in_the_base_currency(broker):
    broker.venue().send(ticket(broker, limit=None))
    assert broker.orders[0].request.items() >= {"tgtCcy": "base_ccy", "tdMode": "cash"}.items()


@EXCHANGE
@pytest.mark.parametrize(("side", "units"), [("buy", "9.99"), ("sell", "10")])
def test_a_fee_in_either_currency_leaves_cash_and_position_right(broker, side, units):
    venue, order = broker.venue(), ticket(broker, side=side)
    broker.fee_rate = Decimal("0.001")
    venue.send(order)
    broker.trade(100)
    (fill,) = venue.find(order).fills
    sign = 1 if side == "buy" else -1
    assert (fill.quantity, fill.fee) == (Decimal(units), 1)
    assert broker.positions[broker.symbol] == sign * fill.quantity
    assert broker.cash == 100_000 - sign * fill.quantity * fill.price - fill.fee


@EXCHANGE
def test_a_balance_without_a_price_is_left_out_only_if_the_book_lacks_it(broker, caplog):
    broker.positions = {"ETH/USDT": Decimal(2), "DUST/USDT": Decimal(5)}
    assert broker.venue().balances(["USDT"], []).positions == {}
    assert "DUST/USDT" in caplog.text
    positions = broker.venue().balances(["USDT"], ["ETH/USDT"]).positions
    assert positions == {"ETH/USDT": Holding(Decimal(2), None)}


@only("alpaca")
def test_a_fill_of_an_old_order_does_not_read_all_that_traded_since(broker):
    venue, order = broker.venue(), ticket(broker)
    venue.send(order)
    broker.trade(100, 1)
    venue.find(order)
    broker.trade(101)
    for _ in range(3 * broker.page_size):
        broker.trade_around_the_gate(1)
    broker.trade(99, 2)
    broker.requests.clear()
    assert traded(venue.find(order).fills) == [(1, 100), (2, 99)]
    assert len(broker.requests) == 2


@only("alpaca")
@pytest.mark.parametrize("carried", [0, 2])
def test_a_fill_that_beats_a_replacement_counts_once_however_alpaca_totals_it(broker, carried):
    venue, order = broker.venue(), ticket(broker)
    venue.send(order)
    venue.replace(order, ticket(broker, "ma2", limit=99))
    old, new = broker.orders
    broker._fill(old, Decimal(2), Decimal(100))
    new.filled += carried
    broker.trade(99, 2)
    broker.trade(98, 1)
    assert traded(venue.find(order).fills) == [(2, 100), (2, 99), (1, 98)]


@only("binance")
@pytest.mark.parametrize(("live", "currency"), [(False, "USDT"), (True, "EUR")])
def test_binance_is_not_asked_for_a_history_that_it_lacks_or_rations(broker, live, currency):
    broker.currency = currency
    assert broker.venue(live=live).transfers([currency], datetime.now(UTC)) == []
    assert [path for _, path, _ in broker.requests] == ["/api/v3/exchangeInfo"]


@only("alpaca")
def test_a_feed_without_a_subscription_does_not_starve_the_others(broker, caplog):
    answer = broker.answer

    def unsubscribed(method, path, fields):
        if "options" in path:
            raise Refusal(403, {"message": "OPRA agreement is not signed"})
        return answer(method, path, fields)

    broker.answer = unsubscribed
    assert list(broker.venue().prices([OPTION, "NVDA"])) == ["NVDA"]
    assert "OPRA" in caplog.text
