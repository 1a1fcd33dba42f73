"""The worst loss and drawdown so far.

A measure starts when a mandate first declares it and runs from then on, so that neither a recovery
nor an amendment forgets a trip. Only an owner's resume restarts one.
"""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal

from authority.core.book.book import Book
from authority.core.book.history import calendar_window
from authority.core.book.holding import ZERO
from mandate.compiled import Mandate
from mandate.controls import DrawdownCeiling, LossCeiling, Period
from mandate.times import zone

_HUNDRED = Decimal(100)
_OUTDONE = 64


@dataclass(slots=True)
class Measure:
    """`level` is a loss window's baseline or the peak; `worst` is money or percent below it."""

    level: Decimal | None = None
    # The time of the statement that `level` rests on. Transfers dated before it are in `level`.
    statement_time: datetime | None = None
    worst: Decimal = ZERO
    end: datetime | None = None
    # Lower peaks that rest on older statements. A deposit that is reported late may lift one above.
    outdone: list[tuple[Decimal, datetime]] = field(default_factory=list)

    def set_level(self, book: Book) -> None:
        self.level, self.statement_time = book.equity, book.statement_time

    def restart(self, book: Book) -> None:
        self.set_level(book)
        self.worst, self.outdone = ZERO, []

    def worst_at(self, now: datetime) -> Decimal:
        return self.worst if self.end is None or now < self.end else ZERO


@dataclass(slots=True)
class Losses:
    windows: dict[Period, Measure] = field(default_factory=dict)
    drawdown: Measure | None = None

    def declare(self, mandate: Mandate, book: Book, now: datetime) -> None:
        for control in mandate.controls:
            if isinstance(control, LossCeiling) and control.period not in self.windows:
                end = calendar_window(control.period, now, zone(mandate.timezone))[1]
                self.windows[control.period] = Measure(book.equity, book.statement_time, end=end)
            elif isinstance(control, DrawdownCeiling) and self.drawdown is None:
                self.drawdown = Measure(book.equity, book.statement_time)

    def roll(self, book: Book, now: datetime) -> None:
        """Begin new windows. Called before each entry, so equity is still the boundary's."""
        for period, window in self.windows.items():
            if window.end is not None and now >= window.end:
                window.restart(book)
                window.end = calendar_window(period, now, zone(book.mandate.timezone))[1]

    def observe(self, book: Book) -> None:
        equity = book.equity
        if equity is None:
            return
        for window in self.windows.values():
            if window.level is None:
                window.set_level(book)
            else:
                window.worst = max(window.worst, window.level - equity)
        if peak := self.drawdown:
            if peak.level is None or equity > peak.level:
                if peak.level is not None and peak.statement_time not in (
                    None,
                    book.statement_time,
                ):
                    assert peak.statement_time is not None
                    peak.outdone = [*peak.outdone[-_OUTDONE:], (peak.level, peak.statement_time)]
                peak.set_level(book)
            elif equity < peak.level:
                fall = (peak.level - equity) * _HUNDRED / peak.level if peak.level > 0 else _HUNDRED
                peak.worst = max(peak.worst, fall)

    def transfer(self, amount: Decimal, time: datetime) -> None:
        for measure in (*self.windows.values(), self.drawdown):
            if not measure or measure.level is None or measure.statement_time is None:
                continue
            levels = [
                (level + amount if time >= stated else level, stated)
                for level, stated in (*measure.outdone, (measure.level, measure.statement_time))
            ]
            *measure.outdone, (measure.level, measure.statement_time) = sorted(levels)

    def tripped(self, mandate: Mandate, now: datetime) -> dict[str, Measure]:
        """The measures that are past a bound of this mandate: `drawdown`, or a loss's period."""
        trips: dict[str, Measure] = {}
        if self.windows or self.drawdown:
            for control in mandate.controls:
                if isinstance(control, LossCeiling):
                    if (window := self.windows[control.period]).worst_at(now) > control.amount:
                        trips[control.period] = window
                elif isinstance(control, DrawdownCeiling):
                    assert self.drawdown is not None
                    if self.drawdown.worst > control.percent:
                        trips["drawdown"] = self.drawdown
        return trips
