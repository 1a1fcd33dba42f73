"""Controls that read the calendar. All times are local to the mandate's timezone."""

from collections.abc import Hashable
from datetime import date
from functools import lru_cache
from typing import Literal, Self

from pydantic import model_validator

from mandate.controls.parts import (
    DAYS,
    BaseControl,
    Minute,
    Reading,
    Scope,
    Span,
    clock_text,
    scope_text,
)
from mandate.editions import SENTENCES, since
from mandate.signed import Flag
from mandate.times import Instant, instant_text


class _OnTheCalendar(BaseControl):
    def reads(self) -> frozenset[Reading]:
        return frozenset({"calendar"})


class Hours(_OnTheCalendar):
    """Every `hours` line of one scope, as one schedule."""

    example = "hours mon-fri 09:30-16:00"
    kind: Literal["hours"] = "hours"
    spans: tuple[Span, ...]
    scope: Scope | None = since(SENTENCES)

    def open_minutes(self) -> frozenset[int]:
        return week_minutes(self.spans)

    def level(self) -> int:
        return len(self.open_minutes())

    def covers(self, other: Self) -> bool:
        return self.open_minutes() <= other.open_minutes()

    def text(self, currency: str) -> str:
        """One line for each range of times."""
        return "\n".join(f"hours {said}{scope_text(self.scope)}" for said in _ranges(self.spans))


class Closed(_OnTheCalendar):
    """No entries on these dates, between these times. `end <= start` crosses midnight."""

    first_edition = SENTENCES
    example = "closed 2026-12-25, 2027-01-01"
    kind: Literal["closed"] = "closed"
    days: tuple[date, ...]
    start_minute: Minute = 0
    end_minute: Minute = 1440
    scope: Scope | None = None

    def level(self) -> int:
        return self.start_minute - self._end()

    def family(self) -> tuple[Hashable, ...]:
        return self.kind, self.days

    def covers(self, other: Self) -> bool:
        return self.start_minute <= other.start_minute and self._end() >= other._end()

    def _end(self) -> int:
        return self.end_minute + (1440 if self.end_minute <= self.start_minute else 0)

    def text(self, currency: str) -> str:
        start, end = self.start_minute, self.end_minute
        times = "" if (start, end) == (0, 1440) else f" {clock_text(start)}-{clock_text(end)}"
        return f"closed {', '.join(map(str, self.days))}{times}{scope_text(self.scope)}"


class RequireFlat(_OnTheCalendar):
    """Either `spans`, or all time from the first instant of `from_day`."""

    first_edition = SENTENCES
    example = "require flat mon-fri 15:50-16:00 then close"
    kind: Literal["require.flat"] = "require.flat"
    spans: tuple[Span, ...] = ()
    from_day: date | None = None
    scope: Scope | None = None
    close: Flag = False

    def level(self) -> int | date:
        return self.from_day or -len(week_minutes(self.spans))

    @model_validator(mode="after")
    def _says_when(self) -> Self:
        if bool(self.spans) == bool(self.from_day):
            raise ValueError("`require flat` takes either hours or a first day")
        return self

    def closes(self) -> bool:
        return self.close

    def family(self) -> tuple[Hashable, ...]:
        return self.kind, self.from_day is None

    def covers(self, other: Self) -> bool:
        return (
            super().covers(other)
            and self.close >= other.close
            and week_minutes(self.spans) >= week_minutes(other.spans)
        )

    def text(self, currency: str) -> str:
        end = scope_text(self.scope) + (" then close" if self.close else "")
        when = [f"from {self.from_day}"] if self.from_day else _ranges(self.spans)
        return "\n".join(f"require flat {said}{end}" for said in when)


class ExpiresOn(_OnTheCalendar):
    """Ends with a local day."""

    example = "expires 2030-12-31"
    kind: Literal["expired.day"] = "expired.day"
    day: date

    def level(self) -> date:
        return self.day

    def text(self, currency: str) -> str:
        return f"expires {self.day.isoformat()}"


class ExpiresAt(BaseControl):
    """Ends at an instant."""

    example = "expires 2030-12-31T21:00:00Z"
    kind: Literal["expired.instant"] = "expired.instant"
    instant: Instant

    def level(self) -> date:
        return self.instant

    def text(self, currency: str) -> str:
        return f"expires {instant_text(self.instant)}"


@lru_cache(maxsize=64)
def week_minutes(spans: tuple[Span, ...]) -> frozenset[int]:
    """The minutes of the local week that the spans cover, counted from Monday 00:00."""
    minutes = 0  # One bit each: a schedule can have thousands of spans.
    for span in spans:
        end = span.end_minute + (1440 if span.end_minute <= span.start_minute else 0)
        minutes |= ((1 << end) - (1 << span.start_minute)) << span.day * 1440
    return frozenset(m % 10080 for m, bit in enumerate(f"{minutes:b}"[::-1]) if bit == "1")


def _ranges(spans: tuple[Span, ...]) -> list[str]:
    days: dict[tuple[int, int], list[int]] = {}
    for span in spans:
        days.setdefault((span.start_minute, span.end_minute), []).append(span.day)
    return [f"{_day_list(on)} {clock_text(a)}-{clock_text(b)}" for (a, b), on in days.items()]


def _day_list(days: list[int]) -> str:
    if len(days) > 1 and days == list(range(days[0], days[-1] + 1)):
        return f"{DAYS[days[0]]}-{DAYS[days[-1]]}"
    return ", ".join(DAYS[day] for day in days)
