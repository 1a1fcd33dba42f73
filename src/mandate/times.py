"""Instants, durations and timezones.

Zones come from the `tzdata` package and never from the host, so that one version number says which
rules a decision used.
"""

import re
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib import resources
from typing import Annotated
from zoneinfo import ZoneInfo

import tzdata
from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

TZDATA_VERSION: str = tzdata.IANA_VERSION

_EARLIEST, _LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)
_UNIT_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
    **dict.fromkeys(("w", "week", "weeks"), 604800),
}
_RFC_3339 = re.compile(
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d:?[0-5]\d)", re.ASCII
)
_TERM = re.compile(r"([0-9]{1,9})\s*([a-z]+)\s*")


@cache
def zone_names() -> dict[str, str]:
    """Every zone's name, by its lower-case spelling."""
    names = resources.files("tzdata").joinpath("zones").read_text("ascii").split()
    return {name.lower(): name for name in names}


@cache
def zone(name: str) -> ZoneInfo:
    if zone_names().get(name.lower()) != name:
        raise ValueError(f"unknown timezone {name[:60]!a}: use a name such as America/New_York")
    with resources.files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as file:
        return ZoneInfo.from_file(file, key=name)


def parse_duration(text: str) -> timedelta:
    """Read `90s`, `15m`, `15 minutes` or `1h 30m`."""
    rest = text.strip().lower()
    terms = _TERM.findall(rest) if len(rest) <= 60 else []
    if not terms or _TERM.sub("", rest) or any(unit not in _UNIT_SECONDS for _, unit in terms):
        raise ValueError(f"{text[:40]!a} is not a duration: write one such as 90s, 15m, 24h or 7d")
    seconds = sum(int(count) * _UNIT_SECONDS[unit] for count, unit in terms)
    if seconds > 100 * 366 * 86400:
        raise ValueError(f"{text!a} is too long: a duration is at most 100 years")
    return timedelta(seconds=seconds)


def duration_text(seconds: int) -> str:
    """Spell a duration in the largest unit that divides it. One day is `24h`."""
    if seconds > 86400 and seconds % 86400 == 0:
        return f"{seconds // 86400}d"
    for unit, size in (("h", 3600), ("m", 60)):
        if seconds and seconds % size == 0:
            return f"{seconds // size}{unit}"
    return f"{seconds}s"


def to_instant(value: object) -> datetime:
    """Read a datetime or an ISO 8601 text that states its offset, and give it in UTC."""
    example = "write one such as 2026-03-09T14:00:00Z"
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            raise ValueError(f"{str(value)[:40]!a} is not a timestamp: {example}") from None
    if not isinstance(value, datetime):
        raise ValueError(f"expected a timestamp: {example}")
    if value.tzinfo is not UTC and value.utcoffset() is None:
        raise ValueError(f"{value.isoformat()} has no timezone: {example}")
    # In UTC, as it will be stored and read back.
    if not _EARLIEST <= value < _LATEST:
        raise ValueError(f"{value.isoformat()} is outside the years 1900 to 2999")
    return value if value.tzinfo is UTC else value.astimezone(UTC)


def _stored_instant(value: object) -> datetime:
    """What is signed keeps to one grammar, whatever else this Python can read."""
    if type(value) is datetime and value.tzinfo is UTC and _EARLIEST <= value < _LATEST:
        return value
    instant = to_instant(value)
    if isinstance(value, str) and not _RFC_3339.fullmatch(value):
        raise ValueError(f"write the time {value[:40]!a} as {instant_text(instant)}")
    return instant


def instant_text(time: datetime) -> str:
    return time.astimezone(UTC).isoformat()[:-6] + "Z"


Instant = Annotated[
    datetime,
    PlainValidator(_stored_instant),
    PlainSerializer(instant_text, return_type=str, when_used="json"),
    WithJsonSchema({"type": "string", "format": "date-time"}),
]
