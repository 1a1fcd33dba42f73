"""Rules that read the calendar."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache

from authority.core.book.calendar import NEVER, Calendar
from authority.core.controls.rule import Readings, Rule, rules_for
from authority.core.controls.trial import Trial
from mandate import controls as c
from mandate.controls.schedule import week_minutes

_DAY = timedelta(days=1)
_minutes = lru_cache(maxsize=64)(week_minutes)


def _shutting(
    control: c.Hours | c.Closed | c.RequireFlat,
    readings: Readings,
    is_shut: Callable[[datetime], bool],
    message: str,
) -> Rule:
    def reached(trial: Trial) -> bool:
        # While the clock is behind the log, nobody knows which of the two is right.
        return is_shut(trial.now) or (readings.clock is not None and is_shut(readings.clock))

    scope = readings.book.grouping(readings.mandate, control.scope)
    cancels = isinstance(control, c.RequireFlat)
    return Rule(control, reached, 0, "none", message, scope, cancels="all" if cancels else None)


@rules_for(c.Hours)
def _hours(control: c.Hours, readings: Readings) -> Iterator[Rule]:
    minutes, minute = _minutes(control.spans), Calendar.of(readings.mandate).week_minute
    zone = readings.mandate.timezone
    message = f"It is outside the mandate's hours ({zone}). Wait until they open."
    yield _shutting(control, readings, lambda now: minute(now) not in minutes, message)


@rules_for(c.Closed)
def _closed(control: c.Closed, readings: Readings) -> Iterator[Rule]:
    days, local = frozenset(control.days), Calendar.of(readings.mandate).local
    start, end = control.start_minute, control.end_minute
    end += 1440 * (end <= start)

    def is_shut(now: datetime) -> bool:
        shown = now.astimezone(local)
        day, minute = shown.date(), shown.hour * 60 + shown.minute
        return (day in days and start <= minute < end) or (
            minute + 1440 < end and day - _DAY in days
        )

    message = f"The mandate closes {{symbol}} at this time ({local.key}). Wait until it opens."
    yield _shutting(control, readings, is_shut, message)


@rules_for(c.RequireFlat)
def _flat(control: c.RequireFlat, readings: Readings) -> Iterator[Rule]:
    calendar = Calendar.of(readings.mandate)
    fix = "Trade another instrument." if control.from_day else "Wait until that time is over."
    message = "The mandate wants no position in {symbol} now. " + fix
    yield _shutting(control, readings, _flat_times(control, calendar), message)


def _flat_times(control: c.RequireFlat, calendar: Calendar) -> Callable[[datetime], bool]:
    if control.from_day:
        start = calendar.at(control.from_day)
        return lambda now: now >= start
    minutes = _minutes(control.spans)
    return lambda now: calendar.week_minute(now) in minutes


def is_flat_time(control: c.RequireFlat, calendar: Calendar, now: datetime) -> bool:
    return _flat_times(control, calendar)(now)


def next_flat_time(control: c.RequireFlat, calendar: Calendar, after: datetime) -> datetime:
    """When a span next begins."""
    if control.from_day:
        starts = [calendar.at(control.from_day)]
    else:
        today = after.astimezone(calendar.local).date()
        monday = today - timedelta(days=today.weekday())
        days = ((week * 7 + span.day, span) for week in (0, 1) for span in control.spans)
        starts = [calendar.at(monday + day * _DAY, span.start_minute) for day, span in days]
    return min((start for start in starts if start > after), default=NEVER)


def expiry(control: c.ExpiresOn | c.ExpiresAt, calendar: Calendar) -> datetime:
    return control.instant if isinstance(control, c.ExpiresAt) else calendar.at(control.day + _DAY)


@rules_for(c.ExpiresOn, c.ExpiresAt)
def _expires(control: c.ExpiresOn | c.ExpiresAt, readings: Readings) -> Iterator[Rule]:
    end = expiry(control, Calendar.of(readings.mandate))
    message = "The mandate has expired. Only reducing orders pass until it is amended."
    yield Rule(control, lambda t: t.now >= end, 0, "none", message, cancels="all")
