"""Days, windows and spans in the mandate's timezone."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

PERIODS = ("day", "week", "month")


def local(mandate, instant):
    return instant.astimezone(ZoneInfo(mandate.timezone))


def dawn(mandate, day):
    """The instant at which the mandate's day turns on that date."""
    turn = time(*divmod(mandate.day_start_minute, 60))
    return datetime.combine(day, turn, ZoneInfo(mandate.timezone)).astimezone(UTC)


def period(mandate, name, instant):
    """The first instant of the day, week or month, and that of the next."""
    day = local(mandate, instant).date()
    day -= timedelta(instant < dawn(mandate, day))
    if name == "day":
        days = day, day + timedelta(1)
    elif name == "week":
        days = day - timedelta(day.weekday()), day + timedelta(7 - day.weekday())
    else:
        days = day.replace(day=1), date(day.year + day.month // 12, day.month % 12 + 1, 1)
    return [dawn(mandate, each) for each in days]


def window_start(mandate, window, now):
    """None for a window that has no start of its own."""
    if window in PERIODS:
        return period(mandate, window, now)[0]
    if hasattr(window, "seconds"):
        return now - timedelta(seconds=window.seconds)
    return dawn(mandate, window.day) if hasattr(window, "day") else None


def inside(mandate, window, instant, now):
    """A calendar window includes its first instant, and a rolling one has just forgotten it."""
    start = window_start(mandate, window, now)
    return not start or instant > start or (instant == start and window in PERIODS)


def span_began(mandate, spans, now):
    """The local time at which the span began that holds this instant. None outside them all."""
    here = local(mandate, now).replace(tzinfo=None, second=0)
    minute = here.weekday() * 1440 + here.hour * 60 + here.minute
    for span in spans:
        since = (minute - span.day * 1440 - span.start_minute) % (7 * 1440)
        if since < ((span.end_minute - span.start_minute) % 1440 or 1440):
            return here - timedelta(minutes=since)
    return None


def shuts(mandate, line, now):
    """Whether a line about the time forbids entry orders now."""
    here = local(mandate, now)
    match line.kind:
        case "hours":
            return not span_began(mandate, line.spans, now)
        case "closed":
            minute = here.hour * 60 + here.minute
            return here.date() in line.days and line.start_minute <= minute < line.end_minute
        case "require.flat" if line.from_day:
            return here.date() >= line.from_day
        case "require.flat":
            return bool(span_began(mandate, line.spans, now))
        case "expired.day":
            return here.date() > line.day
        case "expired.instant":
            return now >= line.instant
    return False
