"""The executor under a flood, and what prices add to the log: python benchmarks/executor.py

It uses only the public interface, so another release's Python can run it too.
"""

import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from authority import Account, Key, Order, create_account
from authority.venues import Executor, PaperPrice, PaperVenue
from authority.venues.protocol import Quote, Ticket

SYMBOLS = [f"S{letter}{number}" for letter in "ABCDE" for number in range(10)]
FETCHES = 120
INTERVAL = timedelta(seconds=15)


class Venue(PaperVenue):
    """Notes when a purchase is cancelled, and dates each price apart as a broker does."""

    cancelled_at = 0.0
    sent = 0

    def send(self, ticket: Ticket) -> None:
        super().send(ticket)
        self.sent += 1

    def cancel(self, ticket: Ticket) -> None:
        super().cancel(ticket)
        if ticket.side == "buy":
            self.cancelled_at = self.cancelled_at or time.monotonic()

    def prices(self, symbols: Sequence[str]) -> dict[str, Quote]:
        quotes = super().prices(symbols).items()
        return {s: replace(q, time=q.time - timedelta(seconds=random.random())) for s, q in quotes}


@contextmanager
def desk(
    mandate: str, clock: Callable[[], datetime]
) -> Iterator[tuple[Account, Account, Venue, Executor]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "desk")
        with create_account(folder, mandate, cash=100_000, clock=clock) as owner:
            agent, venue = (
                owner.acting_as(Key.load(folder / f"keys/{role}.key"))
                for role in ("agent", "venue")
            )
            paper = Venue(folder / "venue", clock=clock)
            paper.quote(*(PaperPrice(symbol=symbol, price=100) for symbol in SYMBOLS))
            with Executor(venue, paper, folder / "venue", deadline=timedelta(hours=1)) as executor:
                executor.step()
                yield owner, agent, paper, executor


def flood(sales: int) -> tuple[float, float]:
    """Seconds from a halt amid the sales to the cancel, and of processor time for all of them."""
    with desk("ceiling account $8,000", lambda: datetime.now(UTC)) as (
        owner,
        agent,
        paper,
        executor,
    ):
        agent.submit(Order(side="buy", quantity=50, symbol=SYMBOLS[0], limit=100))
        agent.submit(Order(side="buy", quantity=10, symbol=SYMBOLS[0], limit=90))
        executor.step()
        for _ in range(sales):
            assert agent.submit(Order(side="sell", quantity="0.01", symbol=SYMBOLS[0], limit=120))
        stop, began = threading.Event(), time.process_time()
        thread = threading.Thread(target=executor.run, args=(stop,))
        thread.start()
        while paper.sent < 2 + sales // 10:
            time.sleep(0.01)
        owner.halt()
        halted = time.monotonic()
        while not paper.cancelled_at or paper.sent < 2 + sales:
            time.sleep(0.01)
        stop.set()
        thread.join()
        return paper.cancelled_at - halted, time.process_time() - began


def growth(held: int, more: str) -> float:
    """Megabytes a day, with 50 symbols whose prices all move by up to 1% between two fetches."""
    now = datetime(2026, 3, 9, 14, tzinfo=UTC)
    mandate = f"allow {', '.join(SYMBOLS)}\nceiling account $80,000\n{more}"
    with desk(mandate, lambda: now) as (owner, agent, paper, executor):
        for symbol in SYMBOLS[:held]:
            for _ in range(2):
                now += INTERVAL
                is_in = agent.submit(Order(side="buy", quantity=1, symbol=symbol, limit=100))
                executor.step()
                if is_in:
                    break
        start = owner.status().entry
        for _ in range(FETCHES):
            now += INTERVAL
            moved = {symbol: round(random.uniform(99.5, 100.5), 2) for symbol in SYMBOLS}
            paper.quote(*(PaperPrice(symbol=s, price=str(price)) for s, price in moved.items()))
            executor.step()
        size = sum(len(line) + 1 for line in owner.entries(start))
        return size * (timedelta(days=1) / (FETCHES * INTERVAL)) / 1e6


def main() -> None:
    random.seed(1)
    for more in ("", "require price newer than 60s"):
        for held in (0, 5, 10, 50):
            print(f"{held:3} of 50 held: {growth(held, more):5.1f} MB a day  {more}", flush=True)
    for sales in (250, 500, 1000):
        waited, spent = flood(sales)
        print(f"{sales:5} sales: cancelled after {waited:.2f} s, {spent:.1f} s of processor time")


if __name__ == "__main__":
    main()
