"""A backtest here beside the same in another copy: python benchmarks/backtest.py OTHER/bin/python

It is that of examples/daily_prices.py, with its mandate. A copy that has a `Simulator` uses it. An
older one uses a real account whose folder is in memory, so that no disk slows it. The copies take
turns, and must reach the same decisions and the same equity. The figures are processor time.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime
from datetime import time as time_of_day
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

EXAMPLES = Path(__file__).parents[1] / "examples"
DAYS = 2000
ROUNDS = 5
CASH = 20_000


def backtest(days: dict, stack: ExitStack) -> str:
    from daily_prices import Agent, Venue

    import authority

    mandate, zone = (EXAMPLES / "stocks.mandate").read_text(), ZoneInfo("America/New_York")
    times = [datetime.combine(day, time_of_day(16), zone) for day in days]
    now = times[0]
    if hasattr(authority, "Simulator"):
        accounts = [authority.Simulator(mandate, cash=CASH, clock=lambda: now)] * 2
    else:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        owner = authority.create_account(folder, mandate, cash=CASH, clock=lambda: now)
        keys = (authority.Key.load(folder / f"keys/{name}.key") for name in ("agent", "venue"))
        accounts = list(map(stack.enter_context(owner).acting_as, keys))
    agent, venue = Agent(accounts[0]), Venue(accounts[1])
    start = time.process_time()
    for closing_time, bars in zip(times, days.values(), strict=True):
        now = closing_time
        venue.open_day(bars)
        agent.trade(bars)
        venue.fill_all()
    seconds, status = time.process_time() - start, accounts[0].status()
    return f"{seconds} {status.entry} entries, {dict(agent.outcomes)}, equity {status.equity:.2f}"


def work() -> None:
    sys.path.insert(0, str(EXAMPLES))
    from daily_prices import daily_bars

    days = dict(islice(daily_bars().items(), DAYS))
    for _ in sys.stdin:
        with ExitStack() as stack:
            print(backtest(days, stack), flush=True)


def compare(other: str, stack: ExitStack) -> None:
    def turn(copy: subprocess.Popen[str]) -> tuple[float, str]:
        print(file=copy.stdin, flush=True)
        seconds, _, result = copy.stdout.readline().strip().partition(" ")
        return float(seconds), result

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    copies = [
        stack.enter_context(subprocess.Popen([python, __file__, "--work"], **pipes))
        for python in (other, sys.executable)
    ]
    rounds = [[turn(copy) for copy in copies] for _ in range(ROUNDS + 1)][1:]
    results = {result for pair in rounds for _, result in pair}
    if len(results) > 1:
        sys.exit(f"The copies disagree: {results}")
    pairs = [(theirs, ours) for (theirs, _), (ours, _) in rounds]
    theirs, ours = map(statistics.median, zip(*pairs, strict=True))
    ratio = statistics.median(one / two for one, two in pairs)
    print(f"{DAYS} days, {results.pop()}")
    print(f"other {theirs:.2f} s, this {ours:.2f} s: {ratio:.2f} times as fast")


if __name__ == "__main__":
    if sys.argv[1:] == ["--work"]:
        work()
    else:
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("python", type=os.path.abspath, help="the other copy's interpreter")
        with ExitStack() as stack:
            compare(parser.parse_args().python, stack)
