"""Dates and times of day as people and spreadsheets write them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from functools import lru_cache

from babel.dates import get_month_names
from dateutil import parser

_NUMERIC = (
    r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<next>\d\d?)(?P=mark) ?(?P<year>(?:19|2\d)\d\d|\d\d)"
)
_DAY = (
    rf"(?P<day>(?:19|2\d)\d\d(?:[-/.]\d\d?[-/.](?:\d\d?(?!\d)|\d\d)|\d{{4}})|{_NUMERIC}"
    r"|[^:]{0,12}?[^\W\d]{3}[^:]{0,30}?\d\d)"
)
# A fraction needs seconds before it: a spreadsheet shows 14:09:30.5 as 09:30.5. What follows a
# zone, as in `-0400 (Eastern Daylight Time)`, only names it again.
_CLOCK = (
    r"(?P<clock>(?:\d\d?(?P<colon>[:.])\d\d(?:(?P=colon)\d\d(?:[.,]\d{1,9})?)?"
    r"|\d{6}(?:\.\d{1,9})?)(?: ?[ap]\.?m\b\.?)?)"
    r"(?: ?(?P<open>\()?(?P<zone>(?:utc|gmt)? ?[-+]\d[\d:]{0,4}|[a-z][a-z_/]{0,40})(?(open)\))"
    r"(?:(?<=\d)(?: ?\([a-z ]{2,40}\)| ?\[[a-z_/]{2,40}\]| [a-z]{3,4}))?)?"
)
DATED = re.compile(rf"{_DAY}(?:(?:t| at |[;,_-]? ?| - ){_CLOCK})?", re.IGNORECASE).fullmatch
CLOCK_ALONE = re.compile(_CLOCK, re.IGNORECASE).fullmatch
SECONDS = re.compile(r"([1-3][0-9]{9})(?:[.,]([0-9]{1,9})|((?:[0-9]{3}){1,3})(?:\.0+)?)?").fullmatch
SERIAL = re.compile(r"([2-7][0-9]{4})(?:[.,]([0-9]{1,20}))?").fullmatch
_DAY_FRACTION = re.compile(r"0[.,]([0-9]{3,20})").fullmatch
SHORTENED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE).fullmatch
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SERIAL_ZERO = date(1899, 12, 30)
EXAMPLE = "write one such as 2026-03-09 14:30:00"


class _Months(parser.parserinfo):
    MONTHS = [  # noqa: RUF012
        tuple(
            get_month_names(width, locale=language)[month].strip(".")
            for language in ("en", "en_GB", "de", "fr", "es", "it", "nl", "pt", "sv")
            for width in ("wide", "abbreviated")
        )
        for month in range(1, 13)
    ]


_PARSER = parser.parser(_Months())


@lru_cache(maxsize=4096)
def calendar_day(text: str, *, day_first: bool) -> date | None:
    """None unless the text has a year, a month and a day, so that no default shows through."""
    text = re.sub(r"(?<=\d)(?=[^\W\d]{3})|(?<=[^\W\d])(?=\d)|\. ", " ", text)
    try:
        one, other = (
            _PARSER.parse(text, datetime(n * 4 + 2000, n, n), True, dayfirst=day_first)  # noqa: DTZ001
            for n in (1, 3)
        )
    except (ValueError, OverflowError):
        return None
    return one.date() if one == other and 1900 <= one.year < 3000 else None


def tidy(text: str) -> str:
    # A trade that was booked late has both days: `03/17/2026 as of 03/16/2026`.
    return " ".join(text.split()).rpartition(" as of ")[2] if len(text) <= 100 else ""


@lru_cache(maxsize=16)
def dated(text: str) -> re.Match[str] | None:
    match = DATED(text)
    is_named = match and any(map(str.isalpha, match["day"]))
    return None if match and is_named and not calendar_day(match["day"], day_first=False) else match


def is_time(text: str) -> bool:
    text = tidy(text)
    return bool(dated(text) or CLOCK_ALONE(text) or SECONDS(text))


def clock_of(match: re.Match[str]) -> time | None:
    if not (text := match["clock"]):
        return None
    if match["colon"] == ":":
        with suppress(ValueError):
            return time.fromisoformat(text)
    text = re.sub(r"^(\d\d)(\d\d)(\d\d)", r"\1:\2:\3", text)
    text = text.replace(".", ":", 2) if match["colon"] == "." else text
    # Some brokers write 14:30 PM.
    text = re.sub(r"(?i)^((?:1[3-9]|2\d)\S*?) ?p\.?m\.?", r"\1", text)
    try:
        return _PARSER.parse(text, EPOCH).time()
    except ValueError:
        raise ValueError(f"no such time of day: {EXAMPLE}") from None


def microseconds(fraction: str | None) -> int:
    return int((fraction or "").ljust(6, "0")[:6])


def part_of_day(fraction: str) -> time:
    # A spreadsheet's fraction is a rounded binary number, good to the second.
    scale = 10 ** len(fraction)
    seconds = min((int(fraction) * 86400 + scale // 2) // scale, 86399)
    return time(seconds // 3600, seconds // 60 % 60, seconds % 60)


def time_of_day(text: str) -> tuple[time | None, str] | None:
    """The time and zone of a cell that holds no date."""
    if fraction := _DAY_FRACTION(text):
        return part_of_day(fraction[1]), ""
    # A spreadsheet drops the zero of 093000.
    match = CLOCK_ALONE("0" + text if len(text) == 5 and text.isdigit() else text)
    return (clock_of(match), match["zone"] or "") if match else None
