"""How a mandate with every construct of the language scales with the book, and with a report."""

from itertools import count
from pathlib import Path

from timing import Job, interleaved
from workload import Desk, desk_of

from authority import Key, Order, create_account

HELD = [f"T{number:03}" for number in range(1000)]
MANDATE = """\
timezone America/New_York
day starts 17:00
group @liquid = where cap above $2bn and volume above $10M and kind is stock, etf
group @core = T000, T001, T002
allow @liquid
deny GME
deny short
ceiling account 300% of equity
ceiling account 100,000 units
ceiling account 200% of equity when drawdown above 10%
ceiling account 200% of equity when loss above $90,000 per day
ceiling long exposure 120% of equity
ceiling net exposure 120% of equity
ceiling exposure 90% of equity for each sector
ceiling exposure 90% of equity for positions above 0.05% of equity
ceiling exposure 80% of equity for @liquid then warn
ceiling position 10% of equity
ceiling order $50,000
floor order $10
ceiling risk 2% of equity for each instrument
ceiling risk 90% of equity
ceiling volatility $20,000 for each instrument
ceiling instruments 2000
ceiling open orders 5000
ceiling entries 50 per position
ceiling orders 100000 per rolling 24h including exits
ceiling replacements 10 per rolling 1m
ceiling buy turnover $900,000,000 per day for @liquid
ceiling turnover $900,000,000 per week for each sector then hold
floor cash -10% of equity
floor position 1 units for @core
floor exposure 1 units for @core
ceiling loss 30% per day then close
ceiling loss 50% since 2020-01-06 then halt
ceiling loss $9,000 per day for each instrument
ceiling loss 50% per position then close
ceiling drawdown 50% per position
ceiling profit $900,000 per day
ceiling drawdown $900,000 from daily close up to $1,000,100
ceiling drawdown 30% per rolling 12h then pause 3h
floor equity $90,000
ceiling cash 100% of equity then warn
ceiling stops 3 per rolling 6h
ceiling losses 4 in a row
ceiling position age 48h then close
ceiling order age 10h
hours mon-sun 00:00-24:00 for @core
closed 2020-12-25, 2021-01-01
require flat from 2099-03-12 then close
require wait 30m after exit
require wait 30m after loss
require wait 1m after same order
require wait 1h before reversing
require reward 2 times risk
require stop within 10%
require limit within 2%
require price newer than 1h
require facts newer than 7d
require agent newer than 1h
require approval above $40,000
"""


def desk_with(folder: Path, held: list[str]) -> Desk:
    """Each of these symbols has a position and an open order."""
    desk, data = desk_of(create_account(folder, MANDATE), folder), Key.generate()
    desk.owner.enroll("data", "data", data)
    facts = {"cap": "3e9", "volume": "2e7", "kind": "stock", "volatility": "2%"}
    by_symbol = {symbol: facts | {"sector": f"s{n % 11}"} for n, symbol in enumerate(HELD)}
    desk.owner.acting_as(data).report_facts(by_symbol)
    desk.venue.report_prices(dict.fromkeys(HELD, 100))
    desk.venue.report_statement(1e6, {symbol: {"quantity": 1, "price": 100} for symbol in held})
    for symbol in held:
        if not desk.agent.submit(entry(symbol, 1)):
            raise SystemExit(f"the mandate refuses an order in {symbol}")
    return desk


def entry(symbol: str, quantity: int) -> Order:
    terms = {"limit": 100, "stop_loss": 95, "take_profit": 115}
    return Order(side="buy", quantity=quantity, symbol=symbol, **terms)


def scaling(folder: Path, rounds: int) -> dict[str, list[float]]:
    new, large = desk_with(folder / "every-new", []), desk_with(folder / "every-large", HELD)
    orders = [entry(symbol, 3 + number % 9) for number, symbol in enumerate(HELD[::10])]
    if not all(desk.agent.check(order) for desk in (new, large) for order in orders):
        raise SystemExit("the gate refused a compliant order")
    checks = {
        "every_check_new": Job(lambda order: new.agent.check(order, fresh=False), orders),
        "every_check_large": Job(lambda order: large.agent.check(order, fresh=False), orders),
    }
    ticks = count()

    def report(desk: Desk, symbols: int) -> Job:
        def call(_: object) -> object:
            return desk.venue.report_prices(
                dict.fromkeys(HELD[:symbols], 100 + next(ticks) % 7 / 100)
            )

        return Job(call, [None])

    reports = {f"every_prices_{size}": report(large, size) for size in (1, 10, 100, 1000)}
    reports["every_prices_1_new"] = report(new, 1)
    return interleaved(checks, rounds) | interleaved(reports, max(rounds // 4, 3))
