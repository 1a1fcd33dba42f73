"""Controls that read the calendar. All times are local to the mandate's timezone."""

from datetime import date
from typing import Literal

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

    kind: Literal["hours"] = "hours"
    spans: tuple[Span, ...]
    scope: Scope | None = since(SENTENCES)

    def open_minutes(self) -> frozenset[int]:
        return week_minutes(self.spans)

    def text(self, currency: str) -> str:
        """One line for each range of times."""
        return "\n".join(f"hours {said}{scope_text(self.scope)}" for said in _ranges(self.spans))


class Closed(_OnTheCalendar):
    """No entries on these dates, between these times. `end <= start` crosses midnight."""

    first_edition = SENTENCES
    kind: Literal["closed"] = "closed"
    days: tuple[date, ...]
    start_minute: Minute = 0
    end_minute: Minute = 1440
    scope: Scope | None = None

    def text(self, currency: str) -> str:
        start, end = self.start_minute, self.end_minute
        times = "" if (start, end) == (0, 1440) else f" {clock_text(start)}-{clock_text(end)}"
        return f"closed {', '.join(map(str, self.days))}{times}{scope_text(self.scope)}"


class RequireFlat(_OnTheCalendar):
    """Either `spans`, or all time from the first instant of `from_day`."""

    first_edition = SENTENCES
    kind: Literal["require.flat"] = "require.flat"
    spans: tuple[Span, ...] = ()
    from_day: date | None = None
    scope: Scope | None = None
    close: Flag = False

    def text(self, currency: str) -> str:
        end = scope_text(self.scope) + (" then close" if self.close else "")
        when = [f"from {self.from_day}"] if self.from_day else _ranges(self.spans)
        return "\n".join(f"require flat {said}{end}" for said in when)


class ExpiresOn(_OnTheCalendar):
    """Ends with a local day."""

    kind: Literal["expired.day"] = "expired.day"
    day: date

    def text(self, currency: str) -> str:
        return f"expires {self.day.isoformat()}"


class ExpiresAt(BaseControl):
    """Ends at an instant."""

    kind: Literal["expired.instant"] = "expired.instant"
    instant: Instant

    def text(self, currency: str) -> str:
        return f"expires {instant_text(self.instant)}"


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
