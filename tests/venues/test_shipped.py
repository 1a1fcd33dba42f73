"""Each adapter in the executor's own process, judged by the loopback broker's books."""

import json
from contextlib import ExitStack, closing
from datetime import timedelta
from decimal import Decimal

import pytest

from authority import connect
from authority.venues import Executor
from tests.venues.alpaca_broker import OPTION
from tests.venues.processes import Shipped
from tests.venues.tickets import SERVERS, only


@pytest.fixture
def ship(broker, tmp_path):
    broker.liquid = True
    with ExitStack() as stack:
        yield lambda *lines: stack.enter_context(
            closing(Shipped(tmp_path / "desk", broker, *lines))
        )
    assert broker.throttled == 0


def working(broker):
    return [order for order in broker.orders if order.state == "open"]


@only(*SERVERS)
def test_a_day_of_trading(ship, broker):
    desk = ship(f"allow {broker.symbol}", "require stop within 10%")
    broker.fee_rate = Decimal("0.001" if "/" in broker.symbol else 0)

    def is_stopped_at(price):
        exits = [order for order in desk.status.orders if order.is_exit]
        theirs = [order.stop for order in working(broker)]
        held = [] if getattr(broker, "exchange", "") == "okx" else [price]
        return [(o.stop, bool(o.holder)) for o in exits] == [(price, True)] and theirs == held

    with desk.running():
        desk.until(lambda: desk.status.cash and desk.agent.feed().instruments[0].mark)
        desk.submit("buy", 1, limit=99, stop_loss=95, time_in_force="ioc", id="missed")
        desk.until(lambda: broker.taken and not desk.status.orders)
        desk.submit("buy", 10, limit=101, stop_loss=95)
        desk.until(lambda: is_stopped_at(95))
        assert desk.agent.protect(broker.symbol, stop_loss=97)
        desk.until(lambda: is_stopped_at(97))
        desk.submit("sell", 4, limit=101, reduce_only=True)
        desk.until(lambda: broker.positions[broker.symbol] <= 6 and is_stopped_at(97))
        broker.trade(96)
        desk.until(lambda: not desk.positions and desk.agrees() and not desk.status.orders)

        desk.submit("buy", 5, limit=96, stop_loss=92)
        desk.until(lambda: is_stopped_at(92))
        assert desk.owner.close_position(broker.symbol)
        desk.until(lambda: not desk.positions and desk.agrees() and not desk.status.orders)

        broker.may_trade = False
        desk.submit("buy", 1, limit=96, stop_loss=92, id="barred")
        desk.until(lambda: not desk.status.orders)
    assert "barred closed: rejected" in desk.log.read_text()
    assert (working(broker), desk.causes) == ([], [])
    assert all(trade.position_before >= trade.quantity for trade in sales(broker))


def sales(broker):
    return [trade for trade in broker.trades if trade.order.side == "sell"]


@only("alpaca")
def test_a_halt_reaches_sixty_orders_at_alpaca_within_65_requests(ship, broker):
    desk = ship()
    with (
        connect(desk.folder, "venue") as key,
        Executor(key, broker.venue(), desk.folder / "venue") as executor,
    ):
        executor.step()
        for _ in range(60):
            desk.submit("buy", 1, limit=90, stop_loss=85)
        executor.step()
    assert len(working(broker)) == 60
    broker.weights.clear()
    assert desk.owner.halt()
    broker.requests.clear()
    with desk.running():
        desk.until(lambda: not desk.status.orders)
    methods = [method for method, *_ in broker.requests]
    assert (working(broker), methods[:61]) == ([], ["GET", *["DELETE"] * 60])


@only("alpaca")
def test_alpacas_corporate_actions_fees_and_odd_instruments(ship, broker):
    desk = ship(
        f"instrument {OPTION} multiplier 100",
        "require price newer than 1m",
        "ceiling loss 500 USD per day",
        f"allow NVDA, BAC.PRL, BTC/USD, {OPTION}",
    )
    broker.prices |= {"BAC.PRL": Decimal(50), "BTC/USD": Decimal(200), OPTION: Decimal(2)}
    with desk.running():
        desk.until(lambda: any(i.currency == "USD" for i in desk.agent.feed().instruments))
        desk.submit("buy", 10, limit=101, stop_loss=90)
        desk.submit("buy", 10, limit=80, id="resting")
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
    terms = {(o.side, o.quantity, o.limit, o.stop) for o in working(broker)}
    assert terms == {("buy", 40, 20, None), ("sell", 40, None, Decimal("22.5"))}

    (resting,) = [order for order in working(broker) if order.side == "buy"]
    broker.supersede(resting, 500, resting.limit, None)
    broker.trade_delay, broker.quotes[OPTION] = timedelta(minutes=15), (2.0, 2.2)
    desk.once()
    assert ([order.side for order in working(broker)], desk.causes) == (["sell"], ["venue.alarm"])
    marks = {each.symbol: each.mark for each in desk.agent.feed().instruments}
    assert marks[OPTION] == Decimal("2.1")


@only("binance")
def test_binances_wallets_fees_and_ticks(ship, broker):
    desk = ship("ceiling loss 500 USDT per day")
    broker.prices["BNB/USDT"], broker.positions["BNB/USDT"] = Decimal(500), Decimal(1)
    broker.fee_rate, broker.fee_asset = Decimal("0.001"), "BNB"
    with desk.running():
        desk.until(lambda: desk.positions)
        desk.submit("buy", 70, limit=101)
        desk.until(lambda: len(desk.positions) == 2 and desk.agrees())
        broker.tick = "0.001"
        desk.submit("buy", 1, limit="90.005", id="finer")
        desk.until(lambda: working(broker))
    broker.withdrawal_status = 4
    broker.deposit(-3000)
    desk.once()
    assert (desk.agrees(), desk.causes, desk.agent.feed().tripped) == (True, [], ())
    broker.move("FUNDING_MAIN", 1000)
    broker.move("EARN_MAIN", 1000)
    broker.trade(91)
    desk.once()
    assert (desk.agrees(), desk.causes, len(desk.agent.feed().tripped)) == (True, [], 1)


@only("bybit", "hyperliquid")
def test_a_short_perpetual_pays_funding_and_is_liquidated(ship, broker):
    desk = ship(f"allow {broker.symbol}")
    broker.fee_rate = Decimal("0.0005")
    with desk.running():
        desk.until(lambda: desk.status.cash and desk.agent.feed().instruments[0].mark)
        desk.submit("sell", 30)
        desk.until(lambda: desk.positions)
        broker.trade(104)
        desk.until(lambda: desk.status.equity == broker.equity)
    broker.fund("-1.25")
    broker.deposit(-500)
    desk.once()
    assert (desk.status.equity, desk.causes) == (broker.equity, [])
    broker.liquidate(110)
    desk.once()
    assert (desk.status.equity, desk.positions) == (broker.equity, {})
    assert desk.causes == ["fill.unordered"]
    kinds = [json.loads(line)["entry"]["command"]["payload"] for line in desk.owner.entries()]
    kinds = [json.loads(payload)["kind"] for payload in kinds]
    assert [kinds.count(kind) for kind in ("statement", "income", "transfer")] == [1, 1, 1]
    assert not any(
        "builder" in str(fields) or "Referrer" in str(fields) for fields in broker.requests
    )


@only(*SERVERS)
def test_the_check_only_reads(ship, broker):
    desk = ship(f"allow {broker.symbol}")
    before = desk.status.entry
    result = desk.run("--check")
    assert (result.returncode, result.stdout.count("\nok ")) == (0, 6), result.stdout
    assert "only loopback" in result.stdout
    assert {method for method, path, _ in broker.requests if path != "/info"} <= {"GET"}
    assert (desk.status.entry, (desk.folder / "venue").exists()) == (before, False)
