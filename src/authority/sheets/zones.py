"""From a wall-clock time and whatever the file says of its zone to one instant."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from mandate.times import zone, zone_names

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])([01]?[0-9])(?::?([0-5][0-9]))?").fullmatch
_UNIVERSAL = ("Z", "UTC", "GMT")
# These name a region, whichever season it is.
_REGIONS = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
# These name one season of a region. CST and IST are left out: several regions use them.
_SEASONS = {
    abbreviation: name
    for name, abbreviations in {
        "America/New_York": "EST EDT",
        "America/Chicago": "CDT",
        "America/Denver": "MST MDT",
        "America/Los_Angeles": "PST PDT",
        "Europe/London": "BST",
        "Europe/Berlin": "CET CEST",
        "Europe/Athens": "EET EEST",
        "Asia/Hong_Kong": "HKT",
        "Asia/Tokyo": "JST",
        "Asia/Seoul": "KST",
        "Australia/Sydney": "AEST AEDT",
        "Pacific/Auckland": "NZST NZDT",
    }.items()
    for abbreviation in abbreviations.split()
}


def is_zone(label: str) -> bool:
    """Whether a word of a column's name is a timezone."""
    upper = label.upper()
    known = (*_UNIVERSAL, *_REGIONS, *_SEASONS, "CST", "IST")
    return upper in known or bool(_OFFSET(upper)) or label.lower() in zone_names()


def labelled(local: datetime, label: str, default: tzinfo) -> datetime:
    """The instant of a wall-clock time that comes with an offset, abbreviation or zone name."""
    label = label.upper()
    if label in _UNIVERSAL:
        return local.replace(tzinfo=UTC)
    if offset := _OFFSET(label):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return local.replace(tzinfo=timezone(-span if offset[1] == "-" else span)).astimezone(UTC)
    if label in _REGIONS:
        return in_zone(local, zone(_REGIONS[label]))
    if "/" in label and label.lower() in zone_names():
        return in_zone(local, zone(zone_names()[label.lower()]))
    for region in (default, zone(_SEASONS[label])) if label in _SEASONS else (default,):
        for instant in _instants(local, region):
            if instant.astimezone(region).tzname() == label:
                return instant
    if label in _SEASONS:
        raise ValueError(
            f"{_SEASONS[label]} was not on {label} then, so the hour is in doubt: write the offset,"
            " as in -05:00, or drop the abbreviation and pass --timezone"
        )
    raise ValueError(
        "its zone is unknown or could be one of several: pass the --timezone that uses it on that"
        " date, or write the offset, as in -06:00"
    )


def in_zone(local: datetime, region: tzinfo) -> datetime:
    """The instant of a wall-clock time, which the zone's clocks must have shown exactly once."""
    instants = _instants(local, region)
    if len(instants) == 1:
        return instants[0]
    if instants:
        raise ValueError(
            f"ambiguous: this time came twice in {region} as the clocks went back: add its offset,"
            " as in 01:30:00-04:00"
        )
    raise ValueError(
        f"this time never came in {region}, as the clocks went forward: correct it, or pass the"
        " file's own --timezone"
    )


def _instants(local: datetime, region: tzinfo) -> list[datetime]:
    first, second = (local.replace(tzinfo=region, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first == second:
        return [first]
    # In a gap the two readings come out in reverse order (PEP 495).
    return [first, second] if first < second else []
