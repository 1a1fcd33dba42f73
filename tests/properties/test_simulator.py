"""A `Simulator` answers every call, and every read, as a real account does."""

import random
from collections import Counter
from datetime import timedelta

import pytest

from authority import Amend, InputError, Order, Simulator

MANDATES = [
    "ceiling account $20,000\nceiling position $9,000\nceiling orders 6 per day\ndeny short",
    "ceiling account $30,000\nceiling loss $300 per day then close\nrequire approval above $3,000",
    "ceiling account $30,000\nceiling drawdown 1%\nrequire stop within 10%\nceiling order age 5h",
    "ceiling account $30,000\nceiling turnover $9,000 per rolling 6h then warn\n"
    "ceiling loss $100 per position then close\nrequire price newer than 9h",
]
SYMBOLS = ("AAA", "BBB", "CCC")


def some_call(dice, status, marks, step):
    """Who calls, the call's name, and its arguments."""
    symbol = dice.choice(SYMBOLS)
    mark = marks[symbol]
    side = dice.choice(["buy", "buy", "sell"])
    size = dice.choice([{"quantity": dice.randint(1, 40)}, {"notional": dice.randint(50, 4000)}])
    order = Order(
        id=f"o{dice.randint(step - 3, step)}",
        side=side,
        symbol=symbol,
        limit=dice.choice([None, mark]),
        stop_loss=dice.choice([None, mark - 5 if side == "buy" else mark + 5]),
        reduce_only=side == "sell" and dice.random() < 0.5,
        time_in_force=dice.choice(["gtc", "day"]),
        **size,
    )
    marks[symbol] = max(20, mark + dice.randint(-4, 4))
    calls = [
        *[("agent", "submit", [order], {})] * 4,
        *[("venue", "report_prices", [dict(marks)], {})] * 3,
        ("agent", "check", [order], {"record": dice.random() < 0.5}),
        ("agent", "protect", [symbol], {"trail": dice.randint(1, 9)}),
        ("agent", "plan", [{symbol: "0.1"}], {}),
        dice.choice(
            [
                ("agent", "close_position", [symbol], {}),
                ("owner", "halt", [], {"reason": "Look"}),
                ("venue", "report_income", [5], {"kind": "dividend", "symbol": symbol}),
                ("venue", "report_transfer", [-50], {}),
                ("venue", "tick", [], {}),
            ]
        ),
    ]
    if status.halt or status.trips:
        calls.append(("owner", "resume", ["Go on"], {}))
    calls += [("venue", "permit_close", [close.symbol], {}) for close in status.closes]
    if status.held:
        calls.append(("owner", dice.choice(["approve", "approve", "reject"]), None, {}))
    if status.orders:
        live = dice.choice(status.orders)
        fill = {"order": live.id, "quantity": dice.choice([1, live.reserved, live.reserved])}
        calls += [("venue", "report_fill", [f"f{step}"], fill | {"price": marks[live.symbol]})] * 4
        calls.append(("venue", "report_closed", [live.id], {}))
        calls.append(("agent", "cancel", [live.id], {}))
        if live.replacement:
            calls.append(("venue", "report_replaced", [live.id], {}))
        else:
            calls.append(("agent", "replace", [live.id], {"quantity": dice.randint(1, 30)}))
    return dice.choice(calls)


def without_hashes(status):
    return status.model_dump(exclude={"held": {"__all__": {"hash"}}})


@pytest.mark.parametrize("seed", range(8))
def test_it_agrees_with_the_gate(make_desk, seed):
    dice, mandate = random.Random(seed), MANDATES[seed % len(MANDATES)]
    desk = make_desk(mandate)
    desk.venue.report_statement(25_000)
    simulator = Simulator(mandate, cash=25_000, clock=lambda: desk.now)
    marks, outcomes = dict.fromkeys(SYMBOLS, 100), Counter()
    for step in range(200):
        desk.wait(minutes=dice.choice([0, 1, 5, 200]))
        status = desk.agent.status()
        assert without_hashes(simulator.status()) == without_hashes(status)
        who, name, arguments, options = some_call(dice, status, marks, step)
        real, simulated = (
            getattr(x, name)(*(x.status().held[:1] if arguments is None else arguments), **options)
            for x in (getattr(desk, who), simulator)
        )
        assert simulated == real
        outcomes[bool(real)] += 1
    assert min(outcomes.values()) > 5
    for read in ("orders", "fills", "quotes", "events", "incidents"):
        assert getattr(simulator, read)() == getattr(desk.agent, read)()


def test_it_replays_an_id_never_waits_and_keeps_its_mandate(desk):
    simulator = Simulator("ceiling account $8,000", clock=lambda: desk.now)
    order = Order(id="o1", side="buy", quantity=1, symbol="AAA", limit=1)
    assert not simulator.submit(order).replayed and simulator.submit(order).replayed
    assert simulator.events(after=2, wait=timedelta(days=1).total_seconds()) == ()
    with pytest.raises(InputError, match="keeps its mandate"):
        simulator.send(Amend.model_construct())
