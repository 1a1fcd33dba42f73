"""Backtests here beside the same in another copy: python benchmarks/backtest.py OTHER/bin/python

A copy that has a `Simulator` uses it. An older one uses a real account whose folder is in memory,
so that no disk slows it. The copies take turns, and must reach the same decisions and the same
equity. The figures are processor time, that of the strategy included. It needs Linux.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import cache
from itertools import islice
from pathlib import Path

import authority
from authority import Order

EXAMPLES = Path(__file__).parents[1] / "examples"
START = datetime(2000, 3, 1, 14, tzinfo=UTC)
BARS = 2000
ROUNDS = 7
CASH = 20_000


@cache
def days() -> list:
    from daily_prices import daily_bars

    return list(islice(daily_bars().items(), BARS))


def minutes(agent, venue, outcomes: Counter) -> Iterator[datetime]:
    """One stock walks at random. Every fifth minute an order goes out, and fills at once."""
    rng, price, held = random.Random(1), Decimal(100), 0
    for minute in range(BARS):
        yield START + timedelta(minutes=minute)
        price += Decimal(rng.randint(-20, 20)).scaleb(-2)
        venue.report_prices({"IBM": price})
        if minute % 5 == 0:
            units = -held if held and rng.random() < 0.4 else rng.randint(1, 20)
            side, name = "buy" if units > 0 else "sell", f"o{minute}"
            order = Order(id=name, side=side, quantity=abs(units), symbol="IBM", limit=price)
            outcomes[(decision := agent.submit(order)).outcome] += 1
            if decision:
                venue.report_fill(name, order=name, quantity=abs(units), price=price)
                held += units


def daily(agent, venue, outcomes: Counter) -> Iterator[datetime]:
    """examples/daily_prices.py: each bar opens a new day, and the book is read after each."""
    from daily_prices import Agent, Venue

    trader, market = Agent(agent), Venue(venue)
    for day, bars in days():
        yield datetime(day.year, day.month, day.day, 21, tzinfo=UTC)
        market.open_day(bars)
        trader.trade(bars)
        market.fill_all()
    outcomes.update(trader.outcomes)


BACKTESTS = {"minutes": minutes, "daily": daily}


def run(name: str, stack: ExitStack) -> str:
    mandate, now, outcomes = (EXAMPLES / "stocks.mandate").read_text(), [START], Counter()
    opening = {"cash": CASH, "clock": lambda: now[0]}
    if hasattr(authority, "Simulator"):
        agent = venue = authority.Simulator(mandate, **opening)
    else:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        owner = stack.enter_context(authority.create_account(folder, mandate, **opening))
        keys = (authority.Key.load(folder / f"keys/{role}.key") for role in ("agent", "venue"))
        agent, venue = map(owner.acting_as, keys)
    start = time.process_time()
    for bar_time in BACKTESTS[name](agent, venue, outcomes):
        now[0] = bar_time
    seconds, status = time.process_time() - start, agent.status()
    return f"{seconds} {status.entry} entries, {dict(outcomes)}, equity {status.equity:.2f}"


def work() -> None:
    sys.path.insert(0, str(EXAMPLES))
    for name in map(str.strip, sys.stdin):
        with ExitStack() as stack:
            print(run(name, stack), flush=True)


def compare(other: str, stack: ExitStack) -> None:
    def turn(copy: subprocess.Popen[str], name: str) -> tuple[float, str]:
        print(name, file=copy.stdin, flush=True)
        seconds, _, result = copy.stdout.readline().strip().partition(" ")
        return float(seconds), result

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    copies = [
        stack.enter_context(subprocess.Popen([python, __file__, "--work"], **pipes))
        for python in (other, sys.executable)
    ]
    print(f"{'seconds':10}{'other':>8}{'this':>8}{'times as fast':>15}")
    for name in BACKTESTS:
        rounds = [[turn(copy, name) for copy in copies] for _ in range(ROUNDS + 1)][1:]
        results = {result for pair in rounds for _, result in pair}
        if len(results) > 1:
            sys.exit(f"The copies disagree: {results}")
        pairs = [(theirs, ours) for (theirs, _), (ours, _) in rounds]
        theirs, ours = map(statistics.median, zip(*pairs, strict=True))
        ratio = statistics.median(one / two for one, two in pairs)
        print(f"{name:10}{theirs:8.2f}{ours:8.2f}{ratio:15.2f}  {results.pop()}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["--work"]:
        work()
    else:
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("python", type=os.path.abspath, help="the other copy's interpreter")
        with ExitStack() as stack:
            compare(parser.parse_args().python, stack)
