"""An exchange's holidays and short days, written as `closed` lines.

The dates go into the signed text, so no decision and no audit depends on the calendar library.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from mandate import sentences
from mandate.controls import Closed, Scope
from mandate.parser import parse_line
from mandate.plain_words import refuse_plain_words
from mandate.report import Line, Mistake
from mandate.times import zone, zone_names

_DAY = timedelta(days=1)
_DATES_A_LINE = 6
_MAX_YEARS = 30


def closed_lines(
    exchange: str, first: date, last: date, timezone: str | None, scope: str
) -> list[str]:
    """The lines for these days, in `timezone` or else the exchange's own, under a comment.

    Raises `ValueError` with the cause and the fix.
    """
    within = _scope(scope)
    target = zone(zone_names().get(timezone.lower(), timezone)) if timezone else None
    calendar, version = _calendar(exchange.upper(), first, last)
    local = zone(calendar.tz.key)
    target = target or local
    days: dict[tuple[int, int], list[date]] = defaultdict(list)
    for start, end in _closures(calendar, first, last, local):
        for day, minutes in _by_day(start, end, target):
            days[minutes].append(day)
    lines = [
        f"# {calendar.name} from {first} to {last}, by exchange_calendars {version}.",
        f"# These dates and times need `timezone {target.key}`. For another, pass --timezone.",
    ]
    for (opens, ends), dates in sorted(days.items()):
        for index in range(0, len(dates), _DATES_A_LINE):
            some = tuple(dates[index : index + _DATES_A_LINE])
            closed = Closed(days=some, start_minute=opens, end_minute=ends, scope=within)
            lines.append(closed.text("USD"))
    return lines


def _scope(text: str) -> Scope | None:
    try:
        node = parse_line(f"closed 2030-12-31 {text}")
        assert node is not None
        refuse_plain_words(Line(0, ""), node)
        return sentences.scope(node).get("scope")
    except Mistake as mistake:
        raise ValueError(f"{mistake.message}: give a list such as @stocks or SPY,QQQ") from None


def _calendar(name: str, first: date, last: date) -> tuple[Any, str]:
    if not 0 <= (last - first).days <= 366 * _MAX_YEARS:
        raise ValueError(f"--until must be from {first} to {_MAX_YEARS} years after it")
    try:
        import exchange_calendars as library
    except ImportError as error:
        raise ValueError(
            f"this needs {error.name}, which is not installed: in a copy of the mandate-authority"
            ' source, run pip install ".[calendar]"'
        ) from None
    names = library.get_calendar_names()
    if name not in names:
        fix = "use a market's code, such as XNYS, XNAS, XLON, XETR or CMES"
        raise ValueError(f"there is no calendar {name[:40]!a}: {fix}")
    # Whole years, since the library refuses a range that holds no session.
    start, end = date(first.year, 1, 1), date(last.year, 12, 31)
    try:
        return library.get_calendar(name, start=start, end=end), library.__version__
    except (ValueError, library.errors.CalendarError) as error:
        raise ValueError(f"{name} has no calendar for those dates: {error}") from None


def _closures(
    calendar: Any, first: date, last: date, local: tzinfo
) -> Iterator[tuple[datetime, datetime]]:
    """Each span in which the exchange would be open in a usual week, and is not."""
    sessions = set(calendar.sessions.date)
    early = {day.date(): calendar.closes[day].to_pydatetime() for day in calendar.early_closes}
    late = {day.date(): calendar.opens[day].to_pydatetime() for day in calendar.late_opens}
    for offset in range((last - first).days + 1):
        day = first + offset * _DAY
        start, end = (datetime.combine(each, time(), local) for each in (day, day + _DAY))
        if day not in sessions and calendar.weekmask[day.weekday()] == "1":
            yield start, end
        if day in late and late[day] > start:
            yield start, late[day]
        if day in early and early[day] < end:
            yield early[day], end


def _by_day(
    start: datetime, end: datetime, target: tzinfo
) -> Iterator[tuple[date, tuple[int, int]]]:
    """A span as minutes of each day that it touches in a timezone."""
    start, end = start.astimezone(target), end.astimezone(target)
    for offset in range((end.date() - start.date()).days + 1):
        day = start.date() + offset * _DAY
        opens = start.hour * 60 + start.minute if day == start.date() else 0
        ends = end.hour * 60 + end.minute if day == end.date() else 1440
        if opens < ends:
            yield day, (opens, ends)
