"""Dates and times as people and brokers write them. One file has one order of day and month."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache

from babel.dates import get_month_names
from dateutil import parser

from authority.audit.trades import zones
from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.model import DateOrder
from authority.audit.trades.rows import Cell, Row, RowError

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
_DATED = re.compile(rf"{_DAY}(?:(?:t| at |[;,_-]? ?| - ){_CLOCK})?", re.IGNORECASE).fullmatch
_CLOCK_ALONE = re.compile(_CLOCK, re.IGNORECASE).fullmatch
_SECONDS = re.compile(
    r"([1-3][0-9]{9})(?:[.,]([0-9]{1,9})|((?:[0-9]{3}){1,3})(?:\.0+)?)?"
).fullmatch
_SERIAL = re.compile(r"([2-7][0-9]{4})(?:[.,]([0-9]{1,20}))?").fullmatch
_DAY_FRACTION = re.compile(r"0[.,]([0-9]{3,20})").fullmatch
_SHORTENED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE).fullmatch
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SERIAL_ZERO = date(1899, 12, 30)
_MIDNIGHT = time()
_EXAMPLE = "write one such as 2026-03-09 14:30:00"
_NO_DATE = f"a time without a date: {_EXAMPLE}, or fill a date column"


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


def _tidy(text: str) -> str:
    # A trade that was booked late has both days: `03/17/2026 as of 03/16/2026`.
    return " ".join(text.split()).rpartition(" as of ")[2] if len(text) <= 100 else ""


def _dated(text: str) -> re.Match[str] | None:
    match = _DATED(text)
    is_named = match and any(map(str.isalpha, match["day"]))
    return None if match and is_named and not calendar_day(match["day"], day_first=False) else match


def is_time(text: str) -> bool:
    text = _tidy(text)
    return bool(_dated(text) or _CLOCK_ALONE(text) or _SECONDS(text))


def _clock(match: re.Match[str]) -> time | None:
    if not (text := match["clock"]):
        return None
    text = re.sub(r"^(\d\d)(\d\d)(\d\d)", r"\1:\2:\3", text)
    text = text.replace(".", ":", 2) if match["colon"] == "." else text
    # Some brokers write 14:30 PM.
    text = re.sub(r"(?i)^((?:1[3-9]|2\d)\S*?) ?p\.?m\.?", r"\1", text)
    try:
        return _PARSER.parse(text, _EPOCH).time()
    except ValueError:
        raise ValueError(f"no such time of day: {_EXAMPLE}") from None


def _microseconds(fraction: str | None) -> int:
    return int((fraction or "").ljust(6, "0")[:6])


def _part_of_day(fraction: str) -> time:
    # A spreadsheet's fraction is a rounded binary number, good to the second.
    scale = 10 ** len(fraction)
    seconds = min((int(fraction) * 86400 + scale // 2) // scale, 86399)
    return time(seconds // 3600, seconds // 60 % 60, seconds % 60)


def _time_of_day(text: str) -> tuple[time | None, str] | None:
    """The time and zone of a cell that holds no date."""
    if fraction := _DAY_FRACTION(text):
        return _part_of_day(fraction[1]), ""
    # A spreadsheet drops the zero of 093000.
    match = _CLOCK_ALONE("0" + text if len(text) == 5 and text.isdigit() else text)
    return (_clock(match), match["zone"] or "") if match else None


class Times:
    """Reads a file's times by the order of day and month that is given or that the file shows."""

    def __init__(
        self, rows: Iterable[Row], order: DateOrder | None, zone: tzinfo, findings: Findings
    ) -> None:
        self._zone = zone
        self._findings = findings
        self._order = order
        self._order_given = order is not None
        self._because = f"--dates {order} was given"
        if order is None:
            self._learn_order(rows)

    def _learn_order(self, rows: Iterable[Row]) -> None:
        # The first clear date settles it. `_day_and_month` refuses any later one that disagrees.
        for row in rows:
            self._order = self._order or row.layout.get("dates")
            for text in (row.text("time"), row.text("date")):
                if (match := _DATED(_tidy(text))) and match["first"]:
                    low, high = sorted(map(int, match.group("first", "next")))
                    if 1 <= low <= 12 < high <= 31:
                        self._order = "dmy" if int(match["first"]) == high else "mdy"
                        self._because = f"{self._findings.at(row.number)} has {quoted(text)}"
                        return

    def read(self, row: Row) -> datetime:
        cells = [cell for name in ("time", "date") if (cell := row.cells.get(name))]
        filled = [cell for cell in cells if cell.text]
        if not filled:
            raise RowError(f"the time is empty: {_EXAMPLE}", cells[0])
        cell = filled[0]
        stated = row.text("zone") or cell.unit or filled[-1].unit
        try:
            if epoch := _SECONDS(cell.text):
                fraction = _microseconds(epoch[2] or epoch[3])
                return _EPOCH + timedelta(seconds=int(epoch[1]), microseconds=fraction)
            beside_date = len(cells) == 2 and cell is cells[0]
            alone = _time_of_day(_tidy(cell.text)) if beside_date else None
            if alone is None:
                day, clock, label = self._parts(cell)
            elif len(filled) == 1:
                raise ValueError(_NO_DATE)
            else:
                day, clock, label = self._parts(filled[1])
                if clock not in (None, _MIDNIGHT, alone[0]):
                    raise ValueError(f"{quoted(filled[1].column)} has another time: remove one")
                clock, label = alone[0], alone[1] or label
            return self._instant(row.number, day, clock, label or stated)
        except ValueError as error:
            raise RowError(str(error), cell) from None

    def _instant(self, row: int, day: date, clock: time | None, label: str) -> datetime:
        if clock is None:
            self._findings.note(
                f"dates without a time of day were read as the start of the day in {self._zone}",
                row,
            )
            return datetime.combine(day, _MIDNIGHT, self._zone).astimezone(UTC)
        if label:
            return zones.labelled(datetime.combine(day, clock), label, self._zone)
        self._findings.note(f"times without a zone were read as {self._zone}")
        return zones.in_zone(datetime.combine(day, clock), self._zone)

    def _parts(self, cell: Cell) -> tuple[date, time | None, str]:
        text = _tidy(cell.text)
        try:
            if match := _dated(text):
                return self._day(match), _clock(match), match["zone"] or ""
        except ValueError as error:
            raise RowError(str(error), cell) from None
        if serial := _SERIAL(text):
            self._findings.note("dates such as 46090 were read as a spreadsheet's count of days")
            day = _SERIAL_ZERO + timedelta(days=int(serial[1]))
            return day, _part_of_day(serial[2]) if serial[2] else None, ""
        if _SHORTENED(text):
            raise RowError("a spreadsheet has cut digits off this time: export it again", cell)
        if _CLOCK_ALONE(text):
            raise RowError(_NO_DATE, cell)
        raise RowError(f"not a date and time: {_EXAMPLE}", cell)

    def _day(self, match: re.Match[str]) -> date:
        text = match["day"]
        if match["first"]:
            day, month = self._day_and_month(match)
            text = f"{day}/{month}/{match['year']}" if month <= 12 else ""
            if len(match["year"]) == 2:
                self._findings.note("dates with a two-digit year were read with the year last")
        if found := calendar_day(text, day_first=not text[:4].isdigit()):
            return found
        raise ValueError(f"no such date: {_EXAMPLE}")

    def _day_and_month(self, match: re.Match[str]) -> tuple[int, int]:
        first, following = int(match["first"]), int(match["next"])
        if len(match["year"]) == 2 and match["mark"] == "-" and not self._order_given:
            raise ValueError(
                "ambiguous: the year may come first or last: write it with four digits or, if it"
                " is last, pass --dates dmy or --dates mdy"
            )
        if self._order:
            day, month = (first, following) if self._order == "dmy" else (following, first)
            if day <= 12 < month <= 31:
                raise ValueError(
                    f"day and month are the other way round here, but {self._because}: write every"
                    " date in the same order"
                )
            return day, month
        if first == following or max(first, following) > 12 or not min(first, following):
            return first, following
        if match["mark"] == ".":
            self._findings.note("dates with points were read as day.month.year")
            return first, following
        raise ValueError(
            "ambiguous: the day or the month may come first, and no other date settles it: pass"
            " --dates dmy or --dates mdy"
        )
