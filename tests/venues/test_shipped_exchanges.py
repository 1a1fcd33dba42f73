"""Wallets, fees and perpetuals, with the executor in its own process."""

import json
from decimal import Decimal

from authority import connect
from authority.client.templates import template
from tests.desk import buy
from tests.venues.brokers import SHIPPED, only
from tests.venues.faults import FAULTS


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
        desk.until(lambda: broker.working)
    broker.withdrawal_status = 4
    broker.deposit(-3000)
    desk.once()
    assert (desk.agrees(), desk.causes, desk.agent.feed().tripped) == (True, [], ())
    broker.move("FUNDING_MAIN", 1000)
    broker.move("EARN_MAIN", 1000)
    broker.trade(91)
    desk.once()
    assert (desk.agrees(), desk.causes, len(desk.agent.feed().tripped)) == (True, [], 1)


@only("binance")
def test_one_coin_against_two_quotes_and_an_order_that_binance_has_archived(ship, broker):
    desk = ship(currency="USDT, USDC")
    broker.prices["BTC/USDC"] = Decimal(101)
    with desk.running():
        desk.until(lambda: desk.status.cash)
        desk.submit("buy", 2, limit=101)
        desk.submit("buy", 3, "BTC/USDC", limit=101)
        desk.submit("buy", 1, limit=90, id="old")
        desk.until(lambda: len(desk.positions) == 2 and broker.working)
    broker.cancel(broker.working[0])
    broker.archived = True
    with connect(desk.folder, "venue") as key:
        assert key.report_closed("old")
    broker.deposit(300)
    desk.once()
    assert (desk.agrees(), desk.causes) == (True, [])


@only(*SHIPPED)
def test_an_empty_answer_about_balances_lifts_no_ceiling(ship, broker):
    desk = ship()
    with desk.running():
        desk.until(lambda: desk.status.cash)
        desk.submit("buy", 70, limit=101)
        desk.until(lambda: desk.positions)
    words = ("account", "balance", "position", "clearinghouse")
    broker.tamper = lambda name, answer: (
        FAULTS["lists emptied"](answer) if any(word in name for word in words) else answer
    )
    assert (desk.run("--once").returncode, desk.agrees()) == (1, True)
    assert desk.agent.check(buy(70, broker.symbol, 101)).rules == ["ceiling.account"]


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


@only("bybit", "hyperliquid")
def test_the_perpetuals_template_trades(ship, broker):
    desk = ship(mandate=template("perpetuals").replace("USDT", broker.currency))
    alias = f"BTC{broker.currency}"
    with desk.running():
        desk.until(lambda: desk.agent.check(buy(10, alias, 101, stop_loss=99)))
        desk.submit("buy", 10, alias, limit=101, stop_loss=99)
        desk.until(lambda: broker.working and broker.working[0].stop)
        assert broker.working[0].reduce_only
        broker.trade(98)
        desk.until(lambda: len(broker.trades) == 2 and not desk.status.orders)
    assert (desk.status.equity, desk.causes) == (broker.equity, [])
