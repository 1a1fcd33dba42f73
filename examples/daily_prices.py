"""A rule-based agent trades five stocks through the gate, on real daily prices from 2000 to 2013.

    python examples/daily_prices.py [--mandate FILE] [--until 2005-12-31] [--folder DIR]

It wants $4,000 of a stock whose close rises above its 50-day average, and sells when the close
falls below. The venue fills every admitted order at that close. The prices are the public-domain
bars in the `bokeh_sampledata` package.
"""

import argparse
import csv
import gzip
import importlib.util
import sys
import tempfile
from collections import Counter, defaultdict, deque
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

from authority import Account, AuthorityError, Key, Order, audit, create_account
from mandate import FileError, MandateError, compile_mandate, read_text

STAKE = Decimal(4000)
AVERAGE_DAYS = 50

# A day's close, and the same close adjusted for later splits and dividends.
Bars = dict[str, tuple[Decimal, Decimal]]


def daily_bars() -> dict[date, Bars]:
    package = importlib.util.find_spec("bokeh_sampledata")
    if package is None or package.origin is None:
        sys.exit("The prices come from bokeh_sampledata: pip install bokeh_sampledata")
    days: dict[date, Bars] = defaultdict(dict)
    with gzip.open(Path(package.origin).parent / "_data" / "stocks.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            prices = Decimal(row["Close"]), Decimal(row["Adj Close"])
            days[date.fromisoformat(row["Date"])][row["Ticker"]] = prices
    return dict(sorted(days.items()))


class Venue:
    """Reports each close, fills what was admitted, and states the positions after a split."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self.bars: Bars = {}

    def open_day(self, bars: Bars) -> None:
        before, self.bars = self.bars, self.bars | bars
        splits = {
            symbol: round(before[symbol][0] / before[symbol][1] / (close / adjusted))
            for symbol, (close, adjusted) in bars.items()
            if symbol in before
        }
        if any(ratio != 1 for ratio in splits.values()):
            status = self.account.status()
            held = {
                each.symbol: {
                    "quantity": each.quantity * splits.get(each.symbol, 1),
                    "price": self.bars[each.symbol][0],
                }
                for each in status.positions
            }
            self.account.report_statement(status.cash or 0, held)
        self.account.report_prices({symbol: close for symbol, (close, _) in bars.items()})

    def fill_all(self) -> None:
        for order in self.account.feed().orders:
            price = self.bars[order.symbol][0]
            self.account.report_fill(order.id, order=order.id, quantity=order.quantity, price=price)


class Agent:
    def __init__(self, account: Account) -> None:
        self.account = account
        self.recent: dict[str, deque[Decimal]] = defaultdict(lambda: deque(maxlen=AVERAGE_DAYS))
        self.above: dict[str, bool] = {}
        self.outcomes: Counter[str] = Counter()
        self.refusals: Counter[str] = Counter()

    def trade(self, bars: Bars) -> None:
        for symbol, (close, adjusted) in bars.items():
            recent = self.recent[symbol]
            recent.append(adjusted)
            above = len(recent) == AVERAGE_DAYS and adjusted * AVERAGE_DAYS > sum(recent)
            if above != self.above.get(symbol, False):
                self.above[symbol] = above
                (self.buy if above else self.sell)(symbol, close)

    def buy(self, symbol: str, close: Decimal) -> None:
        self.send(Order(side="buy", quantity=STAKE // close, symbol=symbol, limit=close))

    def sell(self, symbol: str, close: Decimal) -> None:
        for held in self.account.status().positions:
            if held.symbol == symbol:
                self.send(Order(side="sell", quantity=held.quantity, symbol=symbol, limit=close))

    def send(self, order: Order) -> None:
        decision = self.account.submit(order)
        if decision.outcome != "refused":
            self.outcomes["admitted" if decision else "held"] += 1
            return
        self.refusals.update(decision.rules)
        if decision.fit:
            smaller = self.account.submit(order.model_copy(update={"quantity": decision.fit}))
            self.outcomes["fitted" if smaller else "held"] += 1
        else:
            self.account.abstain(order.symbol, f"Nothing fits: {', '.join(decision.rules)}")
            self.outcomes["abstained"] += 1


def run(mandate: str, folder: Path, until: date) -> bool:
    days = {day: bars for day, bars in daily_bars().items() if day <= until}
    if not days:
        sys.exit("The prices begin on 2000-03-01: give a later --until")

    def closing_time(day: date) -> datetime:
        return datetime.combine(day, time(16), ZoneInfo("America/New_York"))

    now = closing_time(min(days))
    with create_account(folder, mandate, cash=20_000, clock=lambda: now) as owner:
        agent = Agent(owner.acting_as(Key.load(folder / "keys" / "agent.key")))
        venue = Venue(owner.acting_as(Key.load(folder / "keys" / "venue.key")))
        for day, bars in days.items():
            now = closing_time(day)
            venue.open_day(bars)
            agent.trade(bars)
            venue.fill_all()
        status = owner.status()
        audit.export(owner, folder / "log.jsonl")

    print(f"{len(days):,} trading days, {min(days)} to {max(days)}")
    for outcome, meaning in {
        "admitted": "admitted as asked",
        "fitted": "refused, then admitted at the fit",
        "abstained": "refused with no fit, so the agent abstained",
        "held": "held for an owner, and left to lapse",
    }.items():
        print(f"{agent.outcomes[outcome]:6} {meaning}")
    print("Refusals by rule:")
    for rule, count in agent.refusals.most_common():
        print(f"{count:6} {rule}")
    print(f"Equity at the end: ${status.equity:,.2f}. Splits while held: {status.incidents}.")
    verification = audit.verify(folder / "log.jsonl", account=owner.id)
    print(verification)
    return bool(verification)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--mandate", type=Path, default=Path(__file__).with_name("stocks.mandate"))
    parser.add_argument("--until", type=date.fromisoformat, default=date.max, metavar="DATE")
    parser.add_argument("--folder", type=Path, help="keep the account and its log there")
    arguments = parser.parse_args()
    try:
        mandate = read_text(arguments.mandate)
        compile_mandate(mandate, name=str(arguments.mandate))
        with tempfile.TemporaryDirectory() as scratch:
            verified = run(mandate, arguments.folder or Path(scratch), arguments.until)
    except (AuthorityError, FileError, MandateError) as error:
        sys.exit(str(error))
    sys.exit(0 if verified else 1)


if __name__ == "__main__":
    main()
