"""Where a mandate's days, weeks and months begin and end."""

from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from mandate.compiled import Mandate
from mandate.controls import Period
from mandate.times import zone

NEVER = datetime.max.replace(tzinfo=UTC)
LONG_AGO = datetime.min.replace(tzinfo=UTC)
# An age that equals its bound passes, so a deadline falls this much after the bound.
INSTANT = timedelta(microseconds=1)
_DAY = timedelta(days=1)


@lru_cache(maxsize=64)
def _at(local: ZoneInfo, day: date, minute: int) -> datetime:
    return (datetime.combine(day, time(), local) + timedelta(minutes=minute)).astimezone(UTC)


class Calendar(NamedTuple):
    local: ZoneInfo
    day_start_minute: int

    @classmethod
    def of(cls, mandate: Mandate) -> "Calendar":
        return cls(zone(mandate.timezone), mandate.day_start_minute)

    def at(self, day: date, minute: int = 0) -> datetime:
        """The instant at which local clocks show this many minutes past a date's midnight."""
        return _at(self.local, day, minute)

    def start_of(self, day: date) -> datetime:
        return self.at(day, self.day_start_minute)

    def week_minute(self, now: datetime) -> int:
        shown = now.astimezone(self.local)
        return shown.weekday() * 1440 + shown.hour * 60 + shown.minute

    def window(self, period: Period, now: datetime) -> tuple[datetime, datetime]:
        """The start (included) and end (excluded) of the window that holds `now`."""
        day = now.astimezone(self.local).date()
        if now >= self.start_of(day + _DAY):
            # Clocks that go back across midnight show the old date once more.
            day += _DAY
        elif self.day_start_minute and now < self.start_of(day):
            day -= _DAY
        if period == "day":
            first, after = day, day + _DAY
        elif period == "week":
            first = day - timedelta(days=day.weekday())
            after = first + timedelta(days=7)
        else:
            first = day.replace(day=1)
            after = (first + timedelta(days=31)).replace(day=1)
        return self.start_of(first), self.start_of(after)
