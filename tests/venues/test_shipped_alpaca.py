"""Alpaca's rate limit and corporate actions, with the executor in its own process."""

import time
from datetime import timedelta
from decimal import Decimal

from authority import connect
from authority.venues import Executor
from tests.venues.alpaca_broker import OPTION
from tests.venues.brokers import only

pytestmark = only("alpaca")


def test_a_halt_reaches_sixty_orders_within_65_requests(ship, broker):
    """They go out one by one in the same minute as the halt, so the limit must cover both."""
    desk, minute = ship(), broker.clock()
    broker.clock = lambda: minute
    with desk.running():
        desk.until(lambda: desk.status.cash)
        for _ in range(60):
            desk.submit("buy", 1, limit=90, stop_loss=85)
            time.sleep(0.05)
        desk.until(lambda: len(broker.working) == 60)
        # Until they rest, and the executor asks about none of them by itself.
        desk.until(
            lambda: all(r[0] == "GET" and "/orders/" not in r[1] for r in broker.requests[-4:])
        )
        assert desk.owner.halt()
        since = len(broker.requests)
        desk.until(lambda: not broker.working)
    methods = [method for method, *_ in broker.requests]
    since = min(since, methods.index("DELETE"))
    assert methods[since : since + 65].count("DELETE") == 60


def test_110_orders_keep_no_statement_waiting_and_a_halt_comes_first_at_a_start(ship, broker):
    desk = ship()
    with (
        connect(desk.folder, "venue") as key,
        Executor(key, broker.venue(), desk.folder / "venue") as executor,
    ):
        executor.step()
        for number in range(110):
            desk.submit("buy", 1, limit=60, stop_loss=55)
            if number % 22 == 21:
                broker.weights.clear()
                executor.step()
    assert len(broker.working) == 110
    broker.weights.clear()
    broker.trade_around_the_gate(1)
    desk.once()
    assert desk.agrees()
    assert desk.owner.halt()
    broker.weights.clear()
    broker.requests.clear()
    with desk.running():
        desk.until(lambda: not broker.working)
    assert [method for method, *_ in broker.requests[:111]] == ["GET", *["DELETE"] * 110]


def test_corporate_actions_fees_and_odd_instruments(ship, broker):
    desk = ship(
        f"instrument {OPTION} multiplier 100",
        "require price newer than 1m",
        "ceiling loss 500 USD per day",
        f"allow NVDA, BAC.PRL, BTC/USD, {OPTION}",
    )
    broker.prices |= {"BAC.PRL": Decimal(50), "BTC/USD": Decimal(200), OPTION: Decimal(2)}
    with desk.running():
        desk.until(lambda: any(i.currency == "USD" for i in desk.agent.feed().instruments))
        desk.submit("buy", 10, limit=80, id="resting")
        desk.submit("buy", 10, limit=101, stop_loss=90)
        desk.submit("buy", 2, "BAC.PRL", limit=50)
        desk.submit("buy", 2, "BTC/USD", limit=200)
        desk.until(lambda: len(desk.positions) == 3)
    equity = desk.status.equity
    broker.split(4)
    broker.record("DIV", symbol="NVDA", net_amount="12.5")
    broker.positions["BTC/USD"] -= Decimal("0.005")
    del broker.prices["BAC.PRL"]
    desk.once()
    assert desk.positions == {"NVDA": 40, "BAC/PRL": 2, "BTC/USD": Decimal("1.995")}
    assert (desk.status.equity, desk.causes) == (equity + Decimal("12.5") - 1, [])
    terms = {(o.side, o.quantity, o.limit, o.stop) for o in broker.working}
    assert terms == {("buy", 40, 20, None)}
    # Alpaca takes no new stop beside a resting purchase.
    stops = [(stop.quantity, stop.price, stop.holder) for stop in desk.status.stops]
    assert stops == [(40, Decimal("22.5"), "executor")]

    (resting,) = [order for order in broker.working if order.side == "buy"]
    broker.supersede(resting, 500, resting.limit, None)
    broker.trade_delay, broker.quotes[OPTION] = timedelta(minutes=15), (2.0, 2.2)
    desk.once()
    assert ([order.side for order in broker.working], desk.causes) == (["sell"], ["venue.alarm"])
    marks = {each.symbol: each.mark for each in desk.agent.feed().instruments}
    assert marks[OPTION] == Decimal("2.1")
