"""Exposure and its ceiling along a log, in a bounded number of points that lose no peak."""

from dataclasses import dataclass

MAX_POINTS = 700


@dataclass(slots=True)
class Range:
    """The highest, the lowest and the last of some values. Floats, as they are only drawn."""

    high: float
    low: float
    last: float

    def extend(self, later: "Range") -> None:
        self.high, self.low = max(self.high, later.high), min(self.low, later.low)
        self.last = later.last


@dataclass(slots=True)
class Point:
    """All that happened from `at` to the next point. `refused` is the most that an order which
    the account ceiling refused would have reached.
    """

    at: int
    exposure: Range
    ceiling: Range | None
    refused: float

    def extend(self, later: "Point") -> None:
        self.exposure.extend(later.exposure)
        self.refused = max(self.refused, later.refused)
        if self.ceiling and later.ceiling:
            self.ceiling.extend(later.ceiling)
        else:
            self.ceiling = later.ceiling or self.ceiling


class Series:
    """Points closer than a width are merged, and the width doubles whenever there are too many."""

    def __init__(self) -> None:
        self.points: list[Point] = []
        self.end = 0
        self._width = 1

    def add(self, at: int, exposure: float, ceiling: float | None, refused: float) -> None:
        bound = None if ceiling is None else Range(ceiling, ceiling, ceiling)
        self._append(Point(at, Range(exposure, exposure, exposure), bound, refused))
        self.end = at
        while len(self.points) > MAX_POINTS:
            self._width *= 2
            finer, self.points = self.points, []
            for point in finer:
                self._append(point)

    def _append(self, point: Point) -> None:
        if self.points and self.points[-1].at // self._width == point.at // self._width:
            self.points[-1].extend(point)
        else:
            self.points.append(point)
