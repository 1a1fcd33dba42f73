"""One pre-trade check of ten rules: as numbers for the peers, and as a real mandate and account."""

import random
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from authority import Account, Key, Order, create_account

ALLOW = [f"S{number:02}" for number in range(50)]
DENY = ["S48", "S49", "X01", "X02", "X03"]
MAX_QUANTITY, COLLAR_BPS = 500, 200
# In cents, as the peers take them.
MAX_NOTIONAL, POSITION_CAP, CEILING, TURNOVER = 1_000_000, 2_500_000, 8_000_000, 20_000_000

MANDATE = f"""\
allow {", ".join(ALLOW)}
deny {", ".join(DENY)}
deny short
deny market orders
ceiling order ${MAX_NOTIONAL // 100}
ceiling order {MAX_QUANTITY} units
ceiling position ${POSITION_CAP // 100}
ceiling account ${CEILING // 100}
ceiling turnover ${TURNOVER // 100} per rolling 24h
require limit within {COLLAR_BPS // 100}%
"""
HELD = ALLOW[:6]


class Case(NamedTuple):
    """An order and the state that it is judged against. Money is in cents."""

    symbol: str = "S01"
    side: str = "buy"
    type: str = "limit"
    qty: int = 10
    price: int = 10_000
    ref: int = 10_000
    position: int = 500_000
    exposure: int = 3_000_000
    turnover: int = 5_000_000


# Each breaks one rule: the peers' name for it, and our code.
BREACHES = {
    ("allow", "allow"): Case(symbol="ZZZ"),
    ("deny", "deny.symbol"): Case(symbol="S49"),
    ("side", "deny.short"): Case(side="short", position=0),
    ("type", "deny.market"): Case(type="stop"),
    ("notional", "ceiling.order"): Case(qty=101),
    ("qty", "ceiling.order"): Case(qty=501, price=100, ref=100),
    ("position", "ceiling.position"): Case(qty=90, position=2_000_000, symbol="S02", price=10_001),
    ("ceiling", "ceiling.account"): Case(exposure=CEILING),
    ("turnover", "ceiling.turnover"): Case(turnover=TURNOVER),
    ("collar", "require.limit"): Case(price=10_201),
}


def compliant(count: int) -> list[Case]:
    """Orders that pass every rule, so that no engine can stop early."""
    rng = random.Random(1)
    symbols = [rng.choice(ALLOW[:48]) for _ in range(count)]
    return [
        Case(
            symbol,
            qty=rng.randint(1, 60),
            price=rng.randint(9_850, 10_150),
            position=500_000 if symbol in HELD else 0,
        )
        for symbol in symbols
    ]


def dollars(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def fields(case: Case) -> dict[str, str]:
    """The order as it would arrive in a request."""
    return {
        "side": "buy" if case.side == "buy" else "sell",
        "quantity": str(case.qty),
        "symbol": case.symbol,
        "limit" if case.type == "limit" else "trigger": str(dollars(case.price)),
    }


def order(case: Case) -> Order:
    return Order.model_validate(fields(case))


class Desk(NamedTuple):
    owner: Account
    agent: Account
    venue: Account


def desk_of(owner: Account, folder: Path) -> Desk:
    agent, venue = (
        owner.acting_as(Key.load(folder / "keys" / f"{name}.key")) for name in ("agent", "venue")
    )
    return Desk(owner, agent, venue)


def new_desk(folder: Path, mandate: str = MANDATE, **options: object) -> Desk:
    desk = desk_of(create_account(folder, mandate, **options), folder)
    desk.venue.report_prices(dict.fromkeys(ALLOW, 100))
    return desk


def desk_in_state(folder: Path, case: Case | None = None, **options: object) -> Desk:
    """An account whose book is that of one case, or that of every compliant order."""
    desk = new_desk(folder, **options)
    if case is None:
        case, held = Case(), {symbol: {"quantity": 50, "price": 100} for symbol in HELD}
    else:
        held = {
            case.symbol: {"quantity": case.position // case.ref, "price": dollars(case.ref)},
            "REST": {"quantity": 1, "price": dollars(case.exposure - case.position)},
        }
    desk.venue.report_fill(
        "f", symbol="SOLD", side="sell", quantity=1, price=dollars(case.turnover)
    )
    desk.venue.report_statement(0, held)
    return desk


def trade(desk: Desk, number: int, quantity: int) -> None:
    """Five entries: a price, a buy, its fill, a sell and its fill."""
    symbol, price = ALLOW[number % 48], dollars(9_850 + number * 37 % 300)
    desk.venue.report_prices({symbol: price})
    for side in ("buy", "sell"):
        name = f"{side}-{number}"
        sent = Order(id=name, side=side, quantity=quantity, symbol=symbol, limit=price)
        if not (decision := desk.agent.submit(sent)):
            raise SystemExit(f"expected a pass, got {decision}")
        desk.venue.report_fill(name, order=name, quantity=quantity, price=price)
