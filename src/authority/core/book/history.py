"""Calendar and rolling windows over past orders and fills.

Every order and fill goes into a journal for its day, whatever the mandate asks, so a window that an
amendment adds counts what came before it. A sum over a window is a difference of two running sums.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

from authority.core.book.archive import Archive
from authority.core.book.book import Book
from authority.core.book.calendar import INSTANT, NEVER, Calendar
from authority.core.book.groupings import EVERYTHING, WHOLE, Grouping
from authority.core.book.orders import ZERO
from mandate.controls import Period, Rolling

Journal = Literal["orders", "replacements", "moves"]

_PRUNE_AT = 4096


class Deed(NamedTuple):
    """An admission (`amount` 1), a fill (`amount` is its value), or any other move."""

    time: datetime
    symbol: str
    side: str
    amount: Decimal
    units: Decimal = ZERO
    cash: Decimal = ZERO


class Selection(NamedTuple):
    journal: Journal
    window: Period | Rolling
    grouping: Grouping
    side: str | None


class Tally:
    """The deeds of one selection, summed for each part of its scope."""

    __slots__ = (
        *("_bounds", "_dynamic", "_history", "_parts", "_reach", "_regroupings", "_selection"),
    )

    def __init__(self, history: "History", selection: Selection) -> None:
        self._history = history
        self._selection = selection
        window = selection.window
        self._reach = None if isinstance(window, str) else timedelta(0, window.seconds) - INSTANT
        self._bounds = (NEVER, NEVER)
        self._dynamic = selection.grouping.is_dynamic
        self._regroupings = history.book.regroupings
        # Each deed's time, and the sum of the deeds before each, with one more sum at the end.
        self._parts: dict[str, tuple[list[datetime], list[Decimal]]] = {}

    def start(self, now: datetime) -> datetime:
        """The first instant that counts."""
        if self._reach is not None:
            return now - self._reach
        start, end = self._bounds
        if not start <= now < end:
            assert isinstance(self._selection.window, str)
            start, _ = self._bounds = self._history.calendar.window(self._selection.window, now)
        return start

    def sum(self, now: datetime, part: str = WHOLE) -> Decimal:
        if self._dynamic and self._regroupings != self._history.book.regroupings:
            # Membership is judged at each decision, so the past is sorted again.
            self.read_journal()
        found = self._parts.get(part)
        if found is None:
            return ZERO
        times, sums = found
        return sums[-1] - sums[bisect_left(times, self.start(now))]

    def read_journal(self) -> None:
        history = self._history
        self._parts, self._regroupings = {}, history.book.regroupings
        self.add(sorted(history.since(self._selection.journal, self.start(history.earliest))))

    def take_over(self, other: "Tally") -> None:
        self._regroupings = other._regroupings
        self._parts = {part: (t.copy(), s.copy()) for part, (t, s) in other._parts.items()}

    def add(self, deeds: Iterable[Deed]) -> None:
        _, _, grouping, side = self._selection
        book = self._history.book
        for deed in deeds:
            if not deed.amount or side not in (None, deed.side):
                continue
            part: str | None = WHOLE
            if grouping is not EVERYTHING:
                part = grouping.part(book.holdings.get(deed.symbol) or book.blank(deed.symbol))
            if part is None:
                continue
            times, sums = self._parts.setdefault(part, ([], [ZERO]))
            at = bisect_right(times, deed.time)
            times.insert(at, deed.time)
            sums[at + 1 :] = [before + deed.amount for before in sums[at:]]
            if len(times) % _PRUNE_AT == 0:
                gone = bisect_left(times, self.start(self._history.earliest))
                del times[:gone], sums[:gone]


class History:
    """The journals, and the tallies that the mandates in force have asked for."""

    def __init__(
        self, archive: Archive, book: Book, earliest: datetime, source: "History | None" = None
    ) -> None:
        """With a `source` it is a fork, which reads that one's tallies in place of the journals."""
        self.book = book
        self.calendar = Calendar.of(book.mandate)
        # No tally is asked about a time before this.
        self.earliest = earliest
        self._archive = archive
        self._source = source
        self._own: list[tuple[Journal, Deed]] = []
        self._tallies: dict[Selection, Tally] = {}

    def record(self, journal: Journal, deed: Deed) -> None:
        time = deed.time.isoformat()
        line = f"{time} {deed.symbol} {deed.side} {deed.amount!s} {deed.units!s} {deed.cash!s}"
        self._archive.note(f"{journal}/{time[:10]}", line)
        if self._source is not None:
            self._own.append((journal, deed))
        for selection, tally in self._tallies.items():
            if selection.journal == journal:
                tally.add((deed,))

    def since(self, journal: Journal, start: datetime) -> Iterator[Deed]:
        resolve = self.book.mandate.resolve
        for name in self._archive.journals(f"{journal}/", start.date().isoformat()):
            for line in self._archive.journal(name):
                text, symbol, side, *figures = line.split(" ")
                if (time := datetime.fromisoformat(text)) >= start:
                    yield Deed(time, resolve(symbol), side, *map(Decimal, figures))

    def tally(self, selection: Selection) -> Tally:
        """A tally that stays up to date."""
        tally = self._tallies.get(selection)
        if tally is None:
            tally = Tally(self, selection)
            if self._source is None:
                tally.read_journal()
            else:
                tally.take_over(self._source.tally(selection))
                tally.add(deed for journal, deed in self._own if journal == selection.journal)
            self._tallies[selection] = tally
        return tally
