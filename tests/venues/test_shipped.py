"""Each adapter in the executor's own process, judged by the loopback broker's books."""

from decimal import Decimal

from tests.venues.brokers import SHIPPED, only


@only(*SHIPPED)
def test_a_day_of_trading(ship, broker):
    desk = ship(f"allow {broker.symbol}", "require stop within 10%")
    broker.fee_rate = Decimal("0.001" if "/" in broker.symbol else 0)

    def is_stopped_at(price):
        exits = [order for order in desk.status.orders if order.is_exit]
        theirs = [order.stop for order in broker.working]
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
    assert (broker.working, desk.causes) == ([], [])
    sales = [trade for trade in broker.trades if trade.order.side == "sell"]
    assert all(trade.position_before >= trade.quantity for trade in sales)
    sent = f"{broker.requests} {broker.header_names}".lower()
    assert [word for word in ("builder", "refer", "'tag'") if word in sent] == []
    venue = desk.agent.feed().venue
    assert (venue.name, venue.real) in (
        ("alpaca (paper)", False),
        (f"ccxt:{getattr(broker, 'exchange', '')} (live)", True),
    )


@only(*SHIPPED)
def test_the_check_only_reads(ship, broker):
    desk = ship(f"allow {broker.symbol}")
    before = desk.status.entry
    result = desk.run("--check")
    assert (result.returncode, result.stdout.count("\nok ")) == (0, 8), result.stdout
    assert "only loopback" in result.stdout
    assert {method for method, path, _ in broker.requests if path != "/info"} <= {"GET"}
    assert (desk.status.entry, (desk.folder / "venue").exists()) == (before, False)
