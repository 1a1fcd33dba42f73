from concurrent.futures import ThreadPoolExecutor

import pytest

from authority import InputError
from authority.core.reads.words import terms
from tests.desk import buy, sell

MANDATE = "ceiling account $10,000\n"
WEIGHTS = {"AAPL": "0.3", "MSFT": "60%"}


@pytest.fixture
def make(make_desk):
    """$10,000 of equity, nearly all in NVDA and AAPL, so that nothing can be bought at first."""

    def make(more="", **options):
        desk = make_desk(MANDATE + more, **options)
        held = {"NVDA": {"quantity": 40, "price": 100}, "AAPL": {"quantity": 25, "price": 200}}
        desk.venue.report_statement(1000, held)
        desk.venue.report_prices({"MSFT": 70, "BTC/USD": 30_000})
        return desk

    return make


def fill_all(desk):
    for order in desk.agent.orders(status="open"):
        price = desk.agent.quotes(order.symbol)[order.symbol].price
        desk.venue.report_fill(order.id, order=order.id, quantity=order.quantity, price=price)


def positions(desk):
    return {each.symbol: each.quantity for each in desk.agent.status().positions}


@pytest.mark.parametrize(
    ("more", "weights", "orders"),
    [
        ("", WEIGHTS, ["sell 10 AAPL reduce only", "sell 40 NVDA reduce only", "buy 85 MSFT"]),
        ("", {"AAPL": 0.5, "NVDA": 0.4, "btc-usd": 0.1}, ["buy 0.03333333 BTC/USD"]),
        ("", {"AAPL": 0.5, "NVDA": -0.1}, ["sell 40 NVDA reduce only", "sell 10 NVDA"]),
        ("deny market orders", {"AAPL": 0.5, "NVDA": 0.5}, ["buy 10 NVDA limit 100"]),
        ("instrument MSFT step 10", {"AAPL": 0.5, "NVDA": 0.4, "MSFT": 0.1}, ["buy 10 MSFT"]),
    ],
)
def test_a_plan_sells_first_and_changes_nothing(make, more, weights, orders):
    desk = make(more)
    before = desk.agent.status()
    plan = desk.agent.plan(weights)
    assert plan and list(map(terms, plan.orders)) == orders
    assert desk.agent.status() == before


@pytest.mark.parametrize(
    ("more", "weights", "reason"),
    [
        ("ceiling position $5,500", WEIGHTS, "buy 85 MSFT is refused. ceiling.position"),
        ("ceiling orders 2 per day", WEIGHTS, "ceiling.orders"),
        ("require approval above $5,000", WEIGHTS, "buy 85 MSFT is held"),
        ("", {"MSFT": 0.6, "BTC/USD": 0.6}, "ceiling.account"),
        ("", {"AMD": 0.1}, "no price for AMD"),
    ],
)
def test_nothing_is_sold_for_a_plan_that_would_not_pass(make, more, weights, reason):
    desk = make(more)
    assert not desk.agent.plan(weights)
    result = desk.agent.rebalance(weights, wait=0)
    assert not result and reason in result.reason
    assert desk.agent.orders() == ()


@pytest.mark.parametrize("weights", [{"A": "much"}, {"A B C!?": 1}, {"a": 1, "A": 1}, ["A"]])
def test_unusable_weights_are_an_error(desk, weights):
    with pytest.raises(InputError, match="weights"):
        desk.agent.plan(weights)


@pytest.mark.parametrize("rules", [1, 2])
@pytest.mark.parametrize("planned", [True, False])
def test_a_retry_goes_on_and_trades_nothing_twice(make, planned, rules):
    desk = make(rules=rules)
    given = desk.agent.plan(WEIGHTS) if planned else WEIGHTS
    for _ in range(2):
        result = desk.agent.rebalance(given, wait=0)
        assert (bool(result), result.stopped) == (False, "rebalance:AAPL:1")
        assert list(map(terms, result.remaining)) == ["buy 85 MSFT"]
    fill_all(desk)
    assert desk.agent.rebalance(given, wait=0) and desk.agent.rebalance(given, wait=0)
    fill_all(desk)
    assert desk.agent.rebalance(given, wait=0)
    assert (positions(desk), len(desk.agent.orders())) == ({"AAPL": 15, "MSFT": 85}, 3)


def test_it_waits_for_the_sales_and_buys_with_what_they_brought(make):
    desk = make()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(desk.agent.rebalance, {"AAPL": 0.5, "MSFT": 0.5})
        (admitted,) = desk.venue.events(wait=30)
        desk.venue.report_fill("f1", order=admitted.order, quantity=40, price=100, fee=1000)
        assert running.result(30)
    assert desk.agent.orders()[-1].quantity == 4500 // 70


def test_it_stops_at_a_sale_that_the_venue_rejects(make):
    desk = make()
    plan = desk.agent.plan(WEIGHTS)
    desk.agent.rebalance(plan, wait=0)
    desk.venue.report_closed("rebalance:NVDA:1", reason="rejected: halted stock")
    result = desk.agent.rebalance(plan)
    assert result.stopped == "rebalance:NVDA:1" and "halted stock" in result.reason
    assert [x.id for x in desk.agent.plan(WEIGHTS).orders] == [
        "rebalance:NVDA:2",
        "rebalance:MSFT:1",
    ]


def test_a_plan_that_no_longer_passes_is_not_begun(make):
    desk = make()
    plan = desk.agent.plan(WEIGHTS)
    desk.owner.halt()
    assert "halted" in desk.agent.rebalance(plan).reason and desk.agent.orders() == ()


def test_open_orders_count_and_exits_do_not(make):
    desk = make()
    desk.agent.protect("NVDA", stop_loss=90)
    desk.agent.submit(sell(4, "AAPL", 210, id="s"))
    desk.agent.submit(buy(5, "MSFT", 60, id="b"))
    plan = desk.agent.plan(WEIGHTS)
    assert plan and ([x.quantity for x in plan.orders], plan.awaits) == ([6, 40, 80], ("s",))


@pytest.mark.parametrize("rules", [1, 2])
def test_a_retry_learns_that_a_purchase_was_rejected_and_a_new_plan_mends_it(make, rules):
    desk, weights = make(rules=rules), {"AAPL": 0.5, "NVDA": 0.4, "MSFT": 0.07}
    plan = desk.agent.plan(weights)
    assert desk.agent.rebalance(plan)
    desk.venue.report_closed("rebalance:MSFT:1", reason="rejected: halted at the exchange")
    again = desk.agent.rebalance(plan)
    assert not again and again.stopped == "rebalance:MSFT:1"
    assert "is rejected. rejected: halted at the exchange" in again.reason
    assert desk.agent.rebalance(weights)
    fill_all(desk)
    assert positions(desk)["MSFT"] == 10


def test_a_retry_learns_that_a_held_sale_was_approved(make):
    desk = make("agent may not execute orders")
    plan = desk.agent.plan({"AAPL": 0.5})
    assert not desk.agent.submit(plan.orders[0])
    assert desk.owner.approve(desk.owner.status().held[0])
    assert desk.agent.submit(plan.orders[0]).status == "open"


@pytest.mark.parametrize(("filled", "goes_on"), [("39.95", True), ("39", False)])
def test_a_remainder_too_small_for_the_venue_strands_nothing(make, filled, goes_on):
    desk, weights = make(), {"AAPL": 0.5, "MSFT": 0.4}
    desk.agent.rebalance(weights, wait=0)
    desk.venue.report_fill("f", order="rebalance:NVDA:1", quantity=filled, price=100)
    desk.venue.report_closed("rebalance:NVDA:1")
    seen = desk.agent.status().entry
    with ThreadPoolExecutor() as pool:
        running = pool.submit(desk.agent.rebalance, weights)
        (admitted,) = desk.venue.events(seen, wait=30)
        desk.venue.report_closed(admitted.order, reason="rejected: below the least size")
        assert bool(running.result(30)) == goes_on
    assert [x.symbol for x in desk.agent.orders(status="open")] == ["MSFT"] * goes_on
