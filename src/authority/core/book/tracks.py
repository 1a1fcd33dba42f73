"""The watermarks of the lines that the market moves.

A measure starts when a mandate first declares it and runs from then on, so that neither a recovery
nor an amendment forgets a loss. It starts afresh with its window, after a pause, and on a resume.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from authority.core.book.book import Book, News
from authority.core.book.calendar import NEVER, Calendar
from authority.core.book.groupings import UNKNOWN, WHOLE, Grouping
from authority.core.book.holding import Holding
from authority.core.book.orders import ZERO, Shared
from authority.core.book.watermark import Watermark
from authority.core.charter.lines import is_watched
from mandate.compiled import Mandate
from mandate.controls import Limit, Rolling, Since

_SERIES = ("loss", "profit", "drawdown")
# What each count counts.
_COUNTS = {"stops": "stop", "losses": "loss"}
_MAX_COUNTED = 10_000
_NOTHING_YET = Watermark(ZERO, level=ZERO)


def is_per_position(limit: Limit) -> bool:
    return limit.window == "position" or limit.measure in ("position age", "order age")


def kin(limit: Limit) -> str:
    """What a line measures, whatever its bound, condition and consequence."""
    same = {"measure", "window", "daily_close", "scope", "each"}
    return limit.model_dump_json(include=same, exclude_defaults=True)


def condition_of(limit: Limit) -> Limit | None:
    """A line's `when`, as a limit that is passed when the figure is above its bound."""
    if (when := limit.when) is None:
        return None
    direction: Literal["ceiling", "floor"] = "floor" if when.measure == "equity" else "ceiling"
    return Limit.model_construct(
        direction=direction, measure=when.measure, bound=when.bound, window=when.window
    )


def grouping_of(limit: Limit, book: Book, mandate: Mandate) -> Grouping:
    return book.grouping(mandate, limit.scope, limit.each)


@dataclass
class Track(Shared):
    """One line's watermarks, by the part of its scope. Unlike them, it is changed in place."""

    limit: Limit
    # When its window next turns. Until its day comes, a `since` window is `waiting`.
    end: datetime = NEVER
    waiting: bool = False
    # Equity at the window's start, for a line with a scope.
    base: Decimal | None = None
    marks: dict[str, Watermark] = field(default_factory=dict)

    @property
    def is_account(self) -> bool:
        """It follows equity, where a line with a scope follows the result of trading there."""
        limit = self.limit
        plain = limit.scope is None and limit.each is None and limit.window != "position"
        return plain and limit.measure in _SERIES

    def begin(self, book: Book, now: datetime) -> None:
        window, calendar = self.limit.window, Calendar.of(book.mandate)
        self.end, self.waiting, self.base = NEVER, False, book.equity
        if self.limit.daily_close:
            self.end = calendar.window("day", now)[1]
        elif isinstance(window, Since) and now < calendar.start_of(window.day):
            self.end, self.waiting = calendar.start_of(window.day), True
        elif isinstance(window, str) and window != "position" and window != "row":
            self.end = calendar.window(window, now)[1]
        if self.is_account and not self.marks:
            self.marks = {WHOLE: Watermark(book.equity, book.statement_time).afresh(None)}

    def turn(self, book: Book, now: datetime) -> None:
        """Called before an entry's events, so values are still those of the boundary."""
        for part, mark in list(self.marks.items()):
            if not self.limit.daily_close:
                self.restart(part, book)
            elif mark.value is not None and mark.level is not None and mark.value > mark.level:
                self.marks[part] = mark.peaked(self._base(book))
        self.begin(book, now)

    def restart(self, part: str, book: Book) -> None:
        if mark := self.marks.get(part):
            if self.is_account:
                mark = mark.but(value=book.equity, value_stated=book.statement_time)
            self.marks[part] = mark.afresh(self._base(book))

    def restart_position(self, symbol: str, book: Book, now: datetime) -> None:
        holding = book.holdings.get(symbol)
        if holding and (run := holding.run):
            level = holding.mark if self.limit.measure == "drawdown" else holding.result
            self.marks[symbol] = Watermark(level=level, restarted=(now, run.entry))

    def observe(self, book: Book, mandate: Mandate, news: News, now: datetime) -> None:
        limit = self.limit
        if self.is_account:
            if book.equity is not None:
                self._see(WHOLE, self.marks[WHOLE], book.equity, news.jumps, book, now)
        elif limit.measure in _COUNTS:
            self._count(grouping_of(limit, book, mandate), book, news, now)
        elif is_per_position(limit):
            for symbol in self.marks.keys() & news.results:
                self._follow_position(symbol, book)
        elif limit.measure in _SERIES:
            self._follow_results(grouping_of(limit, book, mandate), book, news, now)

    def _counts(self, grouping: Grouping, holding: Holding) -> bool:
        """A loss in an instrument that may lie outside the scope must not close those inside."""
        if self.limit.action == "close":
            return grouping.surely_covers(holding)
        return grouping.part(holding) not in (None, UNKNOWN)

    def _base(self, book: Book) -> Decimal | None:
        return None if self.is_account else book.equity

    def _see(
        self,
        part: str,
        mark: Watermark,
        value: Decimal,
        jumps: dict[str, datetime],
        book: Book,
        now: datetime,
    ) -> None:
        if jumps:
            mark = mark.doubting(jumps, now)
        stated = book.statement_time if self.is_account else None
        self.marks[part] = mark.seeing(self.limit, value, stated, self._base(book), now)

    def _follow_results(self, grouping: Grouping, book: Book, news: News, now: datetime) -> None:
        if self.base is None and book.equity is not None:
            self.base = book.equity
            self.marks = {part: mark.but(base=self.base) for part, mark in self.marks.items()}
        changes: dict[str, Decimal] = {}
        jumps: dict[str, dict[str, datetime]] = {}
        for symbol, before in news.results.items():
            holding = book.holdings[symbol]
            if (change := holding.result - before) and self._counts(grouping, holding):
                part = grouping.label(holding)
                changes[part] = changes.get(part, ZERO) + change
                if symbol in news.jumps:
                    jumps.setdefault(part, {})[symbol] = news.jumps[symbol]
        for part, change in changes.items():
            mark = self.marks.get(part) or _NOTHING_YET.but(base=self.base)
            self._see(part, mark, (mark.value or ZERO) + change, jumps.get(part, {}), book, now)

    def _follow_position(self, symbol: str, book: Book) -> None:
        mark, holding = self.marks[symbol], book.holdings[symbol]
        if (run := holding.run) and self.limit.measure == "drawdown" and holding.mark:
            best = (max if run.long else min)(mark.level or holding.mark, holding.mark)
            self.marks[symbol] = mark.but(level=best)

    def _count(self, grouping: Grouping, book: Book, news: News, now: datetime) -> None:
        window = self.limit.window
        for outcome, symbol in news.outcomes:
            holding = book.holdings[symbol]
            if not self._counts(grouping, holding):
                continue
            part = grouping.label(holding)
            if outcome == _COUNTS[self.limit.measure]:
                times = self.counted(part, now)[-_MAX_COUNTED:]
                self.marks[part] = Watermark(times=(*times, now))
            elif outcome == "gain" and window == "row":
                self.marks.pop(part, None)

    def counted(self, part: str, now: datetime) -> tuple[datetime, ...]:
        times = self.marks[part].times if part in self.marks else ()
        if isinstance(window := self.limit.window, Rolling):
            start = now - timedelta(seconds=window.seconds)
            return tuple(time for time in times if time > start)
        return times


def wanted(mandate: Mandate) -> dict[str, Limit]:
    """The tracks that a mandate needs, by name: `7` for line 7, and `7 when` for its condition."""
    found = {}
    for limit in mandate.uniform:
        if isinstance(limit, Limit):
            if is_watched(limit):
                found[str(limit.line)] = limit
            if condition := condition_of(limit):
                found[f"{limit.line} when"] = condition
    return found


def hand_over(
    old: dict[str, Track], mandate: Mandate, book: Book, now: datetime
) -> tuple[dict[str, Track], dict[str, str]]:
    """The tracks under another mandate, and the old name of each that goes on.

    A line goes on from the same line, else from one of its kin. A track of the whole account that
    no line wants is kept under its kin's name, so that a line which comes back forgets nothing.
    """
    kins = {name: kin(track.limit) for name, track in old.items()}
    new: dict[str, Track] = {}
    sources: dict[str, str] = {}
    needed = wanted(mandate)
    texts = {limit.text("") for limit in needed.values()}
    for name, limit in needed.items():
        own, text = kin(limit), limit.text("")
        ranked = [
            (
                other.endswith("when") != name.endswith("when"),
                track.limit.text("") != text,
                not other[0].isdigit(),
                track.limit.text("") in texts,
                track.limit.then != limit.then,
                other,
            )
            for other, track in old.items()
            if kins[other] == own
        ]
        if ranked:
            source = sources[name] = min(ranked)[-1]
            new[name] = old[source].but(limit=limit, marks=old[source].marks.copy())
        else:
            new[name] = Track(limit)
            new[name].begin(book, now)
    in_use = {kin(limit) for limit in needed.values()}
    for name, track in sorted(old.items()):
        if track.is_account and kins[name] not in in_use:
            new.setdefault(kins[name], track)
    return new, sources
