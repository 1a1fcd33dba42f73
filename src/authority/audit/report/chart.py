"""Lays a series out as the coordinates of an SVG chart."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from authority.audit.report.series import Range, Series
from authority.audit.report.timeline import Place, Span
from mandate.numbers import money

WIDTH = 1040
LEFT, RIGHT, TOP, BOTTOM = 84, 1028, 12, 224
# The lanes of trips, halts, closes and overrides lie between the plot and its times.
LANE = 20
HEIGHT = BOTTOM + 4 * LANE + 34

_TIME_LABELS = 5
_NARROWEST = 5
# A wild order would flatten the rest, so the scale makes only this much room for refusals.
_MOST_ABOVE = 1.6


class Bar(NamedTuple):
    x: float
    width: float
    span: Span


@dataclass(frozen=True)
class Chart:
    """`exposure`, `area` and `ceiling` are SVG paths."""

    exposure: str
    area: str
    ceiling: str
    refusals: list[tuple[float, float]]
    levels: list[tuple[float, str]]
    ticks: list[tuple[float, str]]
    lanes: list[tuple[str, int, list[Bar]]]


def chart(
    series: Series,
    currency: str,
    label: Callable[[int], str],
    lanes: dict[str, list[Span]],
    axis: Callable[[Place], int],
) -> Chart:
    points = series.points
    start, span = points[0].at, max(series.end - points[0].at, 1)
    highest = max(max(p.exposure.high, p.ceiling.high if p.ceiling else 0) for p in points)
    refused = max(point.refused for point in points)
    levels = _levels(max(highest, min(refused, highest * _MOST_ABOVE)) * 1.02 or 1)
    top = float(levels[-1])

    def x(at: int) -> float:
        return round(LEFT + (at - start) / span * (RIGHT - LEFT), 1)

    def y(value: float) -> float:
        return round(BOTTOM - min(max(value / top, 0), 1) * (BOTTOM - TOP), 1)

    def bar(each: Span) -> Bar:
        left = min(x(axis(each.start)), RIGHT - _NARROWEST)
        return Bar(left, round(max(x(axis(each.end)) - left, _NARROWEST), 1), each)

    exposure = _steps(((x(point.at), point.exposure) for point in points), y)
    ticks = sorted({start + span * n // (_TIME_LABELS - 1) for n in range(_TIME_LABELS)})
    return Chart(
        exposure,
        f"{exposure}V{BOTTOM}H{LEFT}Z",
        _steps(((x(point.at), point.ceiling) for point in points if point.ceiling), y),
        [(x(point.at), y(point.refused)) for point in points if point.refused],
        [(y(float(level)), money(level, currency)) for level in levels],
        [(x(at), label(at)) for at in ticks],
        [
            (name, BOTTOM + 12 + LANE * number, list(map(bar, spans)))
            for number, (name, spans) in enumerate(lanes.items())
        ],
    )


def _steps(ranges: Iterable[tuple[float, Range]], y: Callable[[float], float]) -> str:
    """A value holds until the next, and a merged point is drawn from its lowest to its highest."""
    path: list[str] = []
    level = None
    for x, each in ranges:
        heights = [y(each.low), y(each.high), y(each.last)]
        if level is None:
            level = heights[0]
            path.append(f"M{x} {level}")
        if heights != [level] * 3:
            path.append(f"H{x}")
        for height in heights:
            if height != level:
                level = height
                path.append(f"V{height}")
    return "".join(path) + f"H{RIGHT}" if path else ""


def _levels(highest: float) -> list[Decimal]:
    """Round figures from zero to just past the highest."""
    power = math.floor(math.log10(highest / 5))
    size = next(size for size in (1, 2, 5, 10) if size * 10.0**power * 6 >= highest)
    count = math.ceil(highest / (size * 10.0**power))
    return [Decimal(f"{size * number}e{power}") for number in range(count + 1)]
