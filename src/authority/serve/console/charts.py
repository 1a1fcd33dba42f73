"""Lays a figure and its limit out in a square of 1000, which the page stretches to fit."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from authority.audit.report.series import Point, Range
from authority.serve.console.history import EPOCH

_SIZE = 1000
_BANDS = 3


@dataclass(frozen=True)
class Chart:
    """`line`, `area`, `dot` and `limit` are SVG paths. `levels` run from the top down."""

    line: str
    area: str
    dot: str
    limit: str
    levels: list[Decimal]
    start: datetime
    end: datetime
    low: Decimal
    high: Decimal
    last_limit: Decimal | None


def chart(points: list[Point], start: int, end: int, *, from_zero: bool) -> Chart | None:
    # A value holds until the next, so the last one before the start is where the line begins.
    points = points[max(sum(point.at <= start for point in points) - 1, 0) :]
    if not points:
        return None
    start = max(start, points[0].at)
    end = max(end, start + 1)
    values = [point.exposure for point in points]
    drawn = [*values, *(point.ceiling for point in points if point.ceiling)]
    lowest, highest = min(each.low for each in drawn), max(each.high for each in drawn)
    levels = _levels(0 if from_zero else lowest, highest)
    top, bottom = float(levels[0]), float(levels[-1])

    def steps(ranges: Iterable[tuple[int, Range | None]]) -> str:
        path, level = "", None
        for at, each in ranges:
            x = round(max(at - start, 0) / (end - start) * _SIZE, 1)
            if each is None:
                path, level = path + f"H{x}" * (level is not None), None
                continue
            ys = [
                round((top - v) / (top - bottom) * _SIZE) for v in (each.low, each.high, each.last)
            ]
            if level is None:
                path, level = path + f"M{x} {ys[0]}", ys[0]
            if ys != [level] * 3:
                path += f"H{x}" + "".join(f"V{y}" for y in (ys if ys[0] != ys[1] else ys[:1]))
                level = ys[2]
        return path + f"H{_SIZE}" * (level is not None)

    line, last = steps((point.at, point.exposure) for point in points), points[-1].ceiling
    return Chart(
        line,
        f"{line}V{_SIZE}H0Z",
        f"M{_SIZE} {round((top - values[-1].last) / (top - bottom) * _SIZE)}h0",
        steps((point.at, point.ceiling) for point in points),
        levels,
        EPOCH + timedelta(seconds=start),
        EPOCH + timedelta(seconds=end),
        Decimal(min(each.low for each in values)),
        Decimal(max(each.high for each in values)),
        Decimal(last.last) if last else None,
    )


def _levels(low: float, high: float) -> list[Decimal]:
    """Round figures, evenly spaced, that enclose both."""
    if high - low < max(abs(high), 1) * 1e-4:
        room = max(abs(high) / 100, 1)
        low, high = low and low - room, high + room
    power = math.floor(math.log10((high - low) / _BANDS))
    steps = (Decimal(size).scaleb(power) for size in (1, 2, 3, 4, 5, 10, 20))
    spans = ((step, math.floor(low / float(step))) for step in steps)
    step, first = next((s, first) for s, first in spans if (first + _BANDS) * s >= high)
    return [(first + number) * step for number in range(_BANDS, -1, -1)]
