import socket
from contextlib import ExitStack, closing

import pytest

from tests.venues.brokers import BROKERS
from tests.venues.floor import Floor, desk_for
from tests.venues.pit import Pit
from tests.venues.processes import Shipped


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


@pytest.fixture(params=list(BROKERS))
def broker(request, tmp_path):
    """Each broker in turn, with its market last traded at 101."""
    kind = BROKERS[request.param]
    with closing(kind(tmp_path / "state") if request.param == "paper" else kind()) as broker:
        broker.trade(101)
        yield broker


@pytest.fixture
def floor(broker, make_desk, tmp_path):
    """An executor at that broker, which has made its opening statement."""
    desk = desk_for(broker, make_desk)
    broker.clock = desk.venue.now
    with closing(Floor(desk, broker, tmp_path / "state")) as floor:
        # Or the statement would be dated after the broker's next prices.
        floor.run(seconds=0)
        yield floor


@pytest.fixture
def make_pit(make_desk, tmp_path):
    """`make_pit(lines, rules=1, holds_exits=False)`: the lines join a ceiling of $8,000."""
    with ExitStack() as stack:

        def make(lines="", rules=2, **kind):
            desk = make_desk(f"allow NVDA\nceiling account $8,000\n{lines}", rules)
            return stack.enter_context(closing(Pit(desk, tmp_path, **kind)))

        yield make


@pytest.fixture
def ship(broker, tmp_path):
    """`ship(*lines)`: an account for an executor in its own process, which must keep the limit."""
    broker.liquid = True
    with ExitStack() as stack:

        def make(*lines, **terms):
            return stack.enter_context(closing(Shipped(tmp_path / "desk", broker, *lines, **terms)))

        yield make
    assert broker.throttled == 0
