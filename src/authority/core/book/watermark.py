"""One measured series, such as equity: the level that it is held against, and the worst so far."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from authority.core.book.orders import ZERO, Shared
from mandate.controls import Limit, Rolling

HUNDRED = Decimal(100)
_OUTDONE = 64
_DOUBTS = 8
_POINTS = 512


class Point(NamedTuple):
    """A value that a rolling window still sees. It held `until` a time."""

    value: Decimal
    until: datetime
    stated: datetime | None


class Doubt(NamedTuple):
    """How a watermark stood before some marks jumped, in case that was a split.

    Without a `level`, it has started afresh since.
    """

    jumps: dict[str, datetime]
    time: datetime
    level: Decimal | None
    worst: Decimal
    worst_percent: Decimal
    stated: datetime | None


@dataclass
class Watermark(Shared):
    value: Decimal | None = None
    value_stated: datetime | None = None
    # A window's baseline, or the peak.
    level: Decimal | None = None
    # The time of the statement that `level` rests on. Transfers dated before it are in `level`.
    stated: datetime | None = None
    # What a percentage is of, where that is not the level.
    base: Decimal | None = None
    worst: Decimal = ZERO
    worst_percent: Decimal = ZERO
    # Lower peaks that rest on older statements. A deposit that is reported late may lift one above.
    outdone: tuple[tuple[Decimal, datetime], ...] = ()
    points: tuple[Point, ...] = ()
    # For a count: when each thing happened.
    times: tuple[datetime, ...] = ()
    # For one position: when it was restarted, and the run that this belongs to.
    restarted: tuple[datetime, int] | None = None
    doubts: tuple[Doubt, ...] = ()

    def afresh(self, base: Decimal | None) -> "Watermark":
        doubts = tuple([x if x.level is None else x._replace(level=None) for x in self.doubts])
        value, stated = self.value, self.value_stated
        return Watermark(value, stated, value, stated, base, doubts=doubts)

    def level_at(self, limit: Limit, now: datetime) -> Decimal | None:
        if not isinstance(limit.window, Rolling) or self.value is None:
            return self.level
        start = now - timedelta(seconds=limit.window.seconds)
        first = next((point.value for point in self.points if point.until > start), self.value)
        return max(first, self.value) if limit.measure == "drawdown" else first

    def fall(self, limit: Limit, level: Decimal) -> tuple[Decimal, Decimal]:
        """How far the value has gone the wrong way from a level: in money, and in percent."""
        assert self.value is not None
        fall = self.value - level if limit.measure == "profit" else level - self.value
        if fall <= ZERO:
            return ZERO, ZERO
        base = level if self.base is None else self.base
        return fall, fall * HUNDRED / base if base > ZERO else HUNDRED

    def seeing(
        self,
        limit: Limit,
        value: Decimal,
        stated: datetime | None,
        base: Decimal | None,
        now: datetime,
    ) -> "Watermark":
        """`base` is what a percentage would be of if this value became the level."""
        new = self.but(value=value, value_stated=stated)
        if self.level is None:
            return new.but(level=value, stated=stated, base=base)
        if isinstance(limit.window, Rolling):
            return new.but(points=self._points(limit, value, now), base=base)
        if limit.measure == "drawdown" and not limit.daily_close and value > self.level:
            return new.peaked(base)
        fall, percent = new.fall(limit, self.level)
        new.worst, new.worst_percent = max(self.worst, fall), max(self.worst_percent, percent)
        return new

    def peaked(self, base: Decimal | None) -> "Watermark":
        outdone = self.outdone
        if self.level is not None and self.stated is not None and self.stated != self.value_stated:
            outdone = (*outdone[-_OUTDONE:], (self.level, self.stated))
        return self.but(level=self.value, stated=self.value_stated, base=base, outdone=outdone)

    def transferred(self, amount: Decimal, time: datetime) -> "Watermark":
        """A transfer is neither profit nor loss, so it moves every level that lacks it."""
        if self.level is None or self.stated is None or self.value is None:
            return self

        def moved(level: Decimal, stated: datetime | None) -> Decimal:
            return level + amount if stated is not None and time >= stated else level

        known = (*self.outdone, (self.level, self.stated))
        *outdone, (level, stated) = sorted((moved(each, at), at) for each, at in known)
        return self.but(
            level=level,
            stated=stated,
            outdone=tuple(outdone),
            value=moved(self.value, self.value_stated),
            points=tuple(p._replace(value=moved(p.value, p.stated)) for p in self.points),
            doubts=tuple(
                d if d.level is None else d._replace(level=moved(d.level, d.stated))
                for d in self.doubts
            ),
        )

    def doubting(self, jumps: dict[str, datetime], now: datetime) -> "Watermark":
        doubt = Doubt(jumps, now, self.level, self.worst, self.worst_percent, self.stated)
        return self.but(doubts=(*self.doubts[1 - _DOUBTS :], doubt))

    def doubt_about(self, symbol: str, time: datetime) -> Doubt | None:
        """From the first jump of this instrument's mark that is dated at or after a time."""
        return next((d for d in self.doubts if symbol in d.jumps and d.jumps[symbol] >= time), None)

    def corrected(self, limit: Limit, doubt: Doubt, error: Decimal, value: Decimal) -> "Watermark":
        """Every value since the doubt arose was too low by `error`, and `value` is right."""
        assert self.value is not None
        points = tuple(point for point in self.points if point.until <= doubt.time)
        new = self.but(points=points, doubts=self.doubts[: self.doubts.index(doubt)], value=value)
        if self.level is None:
            return new
        if doubt.level is None:
            return new.but(level=self.level + value - self.value)
        new = new.but(level=doubt.level, worst=doubt.worst, worst_percent=doubt.worst_percent)
        new.stated, new.outdone = doubt.stated, tuple(o for o in new.outdone if o[0] < doubt.level)
        if self.level == doubt.level and self.worst > doubt.worst and limit.measure != "profit":
            # What is left of the worst fall once the error is taken out was real.
            real = new.but(value=self.level - self.worst + error).fall(limit, self.level)
            new.worst, new.worst_percent = max(new.worst, real[0]), max(new.worst_percent, real[1])
        return new

    def _points(self, limit: Limit, value: Decimal, now: datetime) -> tuple[Point, ...]:
        assert isinstance(limit.window, Rolling) and self.value is not None
        if value == self.value:
            return self.points
        start = now - timedelta(seconds=limit.window.seconds)
        points = [point for point in self.points if point.until > start]
        if limit.measure == "drawdown":
            while points and points[-1].value <= self.value:
                points.pop()
        points.append(Point(self.value, now, self.value_stated))
        if len(points) > _POINTS:
            # The two that lie closest together become one, with the stricter value.
            at = min(range(1, len(points) - 1), key=lambda n: points[n + 1][1] - points[n - 1][1])
            stricter = (min if limit.measure == "profit" else max)(points[at : at + 2], key=_value)
            points[at : at + 2] = [stricter._replace(until=points[at + 1].until)]
        return tuple(points)


def _value(point: Point) -> Decimal:
    return point.value
