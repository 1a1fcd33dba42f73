"""Calendar and rolling windows over past orders and fills.

Every order and fill goes into a journal for its day, whatever the mandate asks, so a window that an
amendment adds counts what came before it. A sum over a window is a difference of two running sums.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from authority.core.book.archive import Archive
from authority.core.book.book import Total
from authority.core.book.holding import ZERO
from mandate.compiled import Mandate
from mandate.controls import Period, Rolling
from mandate.times import zone

Window = Period | Rolling
Journal = Literal["orders", "moves"]

_TICK = timedelta(microseconds=1)
_PRUNE_AT = 4096


class Move(NamedTuple):
    """An admission (`amount` 1), a fill (`amount` is its value), or a transfer (no symbol)."""

    time: datetime
    symbol: str
    amount: Decimal
    units: Decimal = ZERO
    cash: Decimal = ZERO


def midnight(day: date, local: ZoneInfo) -> datetime:
    """The first instant of a local day."""
    return datetime.combine(day, time(), local).astimezone(UTC)


def calendar_window(period: Period, now: datetime, local: ZoneInfo) -> tuple[datetime, datetime]:
    """The start (included) and end (excluded) of the window that holds `now`."""
    day = now.astimezone(local).date()
    if now >= midnight(day + timedelta(days=1), local):
        # Clocks that go back across midnight show the old date once more.
        day += timedelta(days=1)
    if period == "day":
        first, after = day, day + timedelta(days=1)
    elif period == "week":
        first = day - timedelta(days=day.weekday())
        after = first + timedelta(days=7)
    else:
        first = day.replace(day=1)
        after = (first + timedelta(days=31)).replace(day=1)
    return midnight(first, local), midnight(after, local)


class Tally:
    """The moves of one scope in one window."""

    __slots__ = ("_calendar", "_local", "_reach", "_rolls", "_sums", "_times", "_window", "scope")

    def __init__(self, window: Window, scope: Total, local: ZoneInfo) -> None:
        self.scope = scope
        self._window = window
        self._local = local
        self._rolls = not isinstance(window, str)
        self._reach = (
            timedelta(0) if isinstance(window, str) else timedelta(seconds=window.seconds) - _TICK
        )
        self._calendar = (datetime.max.replace(tzinfo=UTC),) * 2
        # Each move's time plus the reach: in a rolling window, the last instant at which it counts.
        self._times: list[datetime] = []
        # One longer than `_times`: the sum of the moves before each.
        self._sums = [ZERO]

    def start(self, now: datetime) -> datetime:
        """The first instant that counts."""
        if self._rolls:
            return now - self._reach
        start, end = self._calendar
        if not start <= now < end:
            assert isinstance(self._window, str)
            start, end = self._calendar = calendar_window(self._window, now, self._local)
        return start

    def sum(self, now: datetime) -> Decimal:
        sums = self._sums
        return sums[-1] - sums[bisect_left(self._times, now if self._rolls else self.start(now))]

    def add(self, time: datetime, amount: Decimal, now: datetime) -> None:
        times, sums = self._times, self._sums
        time += self._reach
        at = bisect_right(times, time)
        times.insert(at, time)
        sums[at + 1 :] = [before + amount for before in sums[at:]]
        if len(times) % _PRUNE_AT == 0:
            gone = bisect_left(times, self.start(now) + self._reach)
            del times[:gone], sums[:gone]


class History:
    """The journals, and the tallies that the mandates in force have asked for."""

    def __init__(self, archive: Archive, mandate: Mandate) -> None:
        self._archive = archive
        self._mandate = mandate
        self._tallies: dict[Journal, dict[tuple[Window, Total], Tally]] = {
            "orders": {},
            "moves": {},
        }

    def record(self, journal: Journal, move: Move, now: datetime) -> None:
        time = move.time.isoformat()
        line = f"{time} {move.symbol} {move.amount!s} {move.units!s} {move.cash!s}"
        self._archive.note(f"{journal}/{time[:10]}", line)
        for tally in self._tallies[journal].values():
            if move.symbol and tally.scope.covers(move.symbol):
                tally.add(move.time, move.amount, now)

    def since(self, journal: Journal, start: datetime) -> Iterator[Move]:
        for name in self._archive.journals(f"{journal}/", start.date().isoformat()):
            for line in self._archive.journal(name):
                text, symbol, *figures = line.split(" ")
                if (time := datetime.fromisoformat(text)) >= start:
                    yield Move(time, self._mandate.resolve(symbol), *map(Decimal, figures))

    def tally(self, journal: Journal, window: Window, scope: Total, earliest: datetime) -> Tally:
        """A tally that stays up to date, good for any time from `earliest` on."""
        tally = self._tallies[journal].get((window, scope))
        if tally is None:
            tally = Tally(window, scope, zone(self._mandate.timezone))
            for move in sorted(self.since(journal, tally.start(earliest))):
                if move.symbol and scope.covers(move.symbol):
                    tally.add(move.time, move.amount, earliest)
            self._tallies[journal][window, scope] = tally
        return tally
