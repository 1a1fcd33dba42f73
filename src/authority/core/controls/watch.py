"""A line that the market or the clock moves, read off its track. Passing its bound trips it."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from decimal import Decimal

from authority.core.book.alarms import alarm_key
from authority.core.book.groupings import WHOLE
from authority.core.book.holding import Holding
from authority.core.book.orders import CENT
from authority.core.book.tracks import condition_of, grouping_of, is_per_position, kin
from authority.core.controls.rule import Question, Readings
from authority.core.format.editions import CONSEQUENCES
from authority.core.format.values import FigureUnit
from mandate.controls import Limit

# Takes a part of the scope, the time, and whether the present figure is wanted where the worst so
# far would do. None if there is nothing to measure.
Gauge = Callable[["Watch", str, datetime, bool], Decimal | None]

GAUGES: dict[str, Gauge] = {}


class Watch:
    def __init__(self, limit: Limit, readings: Readings, name: str | None = None) -> None:
        self.limit = limit
        self.readings = readings
        self.book = readings.book
        # Under edition 1, lines that measure the same share their track.
        own = readings.edition >= CONSEQUENCES
        self.track = readings.tracks[name or (str(limit.line) if own else kin(limit))]
        self.grouping = grouping_of(limit, readings.book, readings.mandate)
        self.per_position = is_per_position(limit)
        self._gauge = GAUGES[limit.title]

    @property
    def unit(self) -> FigureUnit:
        unit = self.limit.bound.unit
        return "money" if unit == "equity" else unit

    @property
    def is_split(self) -> bool:
        """It holds for several parts apart."""
        return self.per_position or self.limit.each is not None

    def label(self, holding: Holding) -> str:
        return holding.symbol if self.per_position else self.grouping.label(holding)

    def parts(self, holdings: Iterable[Holding]) -> list[str]:
        if not self.is_split:
            return [WHOLE]
        return sorted({self.label(each) for each in holdings if self.grouping.covers(each)})

    def members(self, part: str) -> Iterator[Holding]:
        """The live holdings in one part."""
        live = self.book.live
        for symbol in [part] if self.per_position else sorted(live):
            holding = live.get(symbol)
            if holding and self.grouping.covers(holding) and self.label(holding) == part:
                yield holding

    def figure(self, part: str, now: datetime, *, present: bool = False) -> Decimal | None:
        return self._gauge(self, part, now, present)

    def bound(self) -> Decimal | None:
        bound, equity = self.limit.bound, self.book.equity
        if bound.unit != "equity":
            return bound.value
        return None if equity is None else equity * bound.value * CENT

    def is_past(self, figure: Decimal | None) -> bool:
        if figure is None or (bound := self.bound()) is None:
            return False
        return figure < bound if self.limit.direction == "floor" else figure > bound

    def is_tripped(self, part: str) -> bool:
        trips = self.readings.trips
        return bool(trips) and alarm_key(self.limit.line, part) in trips


def condition(limit: Limit, readings: Readings) -> Callable[[datetime], bool] | None:
    """Whether a line's `when` holds. One that cannot be told holds."""
    asked = condition_of(limit)
    if asked is None or limit.when is None:
        return None
    watch = Watch(asked, readings, f"{limit.line} when")
    above, bound = limit.when.comparison == "above", limit.when.bound.value

    def holds(now: datetime) -> bool:
        figure = watch.figure(WHOLE, now, present=True)
        return figure is None or (figure > bound if above else figure < bound)

    return holds


def asking(limit: Limit, readings: Readings) -> Question | None:
    holds = condition(limit, readings)
    return holds and (lambda trial: holds(trial.now))
