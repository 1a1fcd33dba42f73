import socket
from contextlib import ExitStack, closing

import pytest

from tests.venues.alpaca_broker import AlpacaBroker
from tests.venues.exchange_brokers import BinanceBroker, OkxBroker
from tests.venues.floor import Floor, desk_for
from tests.venues.paper_broker import PaperBroker
from tests.venues.perpetual_brokers import BybitBroker, HyperliquidBroker
from tests.venues.pit import Pit

SERVERS = {
    "alpaca": AlpacaBroker,
    "binance": BinanceBroker,
    "okx": OkxBroker,
    "bybit": BybitBroker,
    "hyperliquid": HyperliquidBroker,
}


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """A URL that still pointed at a real broker fails the test before any name is resolved."""
    resolve = socket.getaddrinfo

    def guarded(host, *rest, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a client tried to reach {host}")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(params=["paper", "alpaca", "binance", "okx"])
def broker(request, tmp_path):
    """Each broker in turn, with its market last traded at 101."""
    name = request.param
    with closing(PaperBroker(tmp_path / "state") if name == "paper" else SERVERS[name]()) as broker:
        broker.trade(101)
        yield broker


@pytest.fixture
def floor(broker, make_desk, tmp_path):
    """An executor at that broker, which has made its opening statement."""
    desk = desk_for(broker, make_desk)
    broker.clock = desk.venue.now
    with closing(Floor(desk, broker, tmp_path / "state")) as floor:
        floor.run()
        yield floor


@pytest.fixture
def make_pit(make_desk, tmp_path):
    """`make_pit(lines, rules=1, holds_exits=False)`: the lines join a ceiling of $8,000."""
    with ExitStack() as stack:

        def make(lines="", rules=2, **kind):
            desk = make_desk(f"allow NVDA\nceiling account $8,000\n{lines}", rules)
            return stack.enter_context(closing(Pit(desk, tmp_path, **kind)))

        yield make
