"""A trade file's times. One file has one order of day and month."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.model import DateOrder
from authority.audit.trades.rows import Cell, Row, RowError
from authority.sheets import dates, zones

_MIDNIGHT = time()
_NO_DATE = f"a time without a date: {dates.EXAMPLE}, or fill a date column"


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
                if (match := dates.DATED(dates.tidy(text))) and match["first"]:
                    low, high = sorted(map(int, match.group("first", "next")))
                    if 1 <= low <= 12 < high <= 31:
                        self._order = "dmy" if int(match["first"]) == high else "mdy"
                        self._because = f"{self._findings.at(row.number)} has {quoted(text)}"
                        return

    def read(self, row: Row) -> datetime:
        cells = [cell for name in ("time", "date") if (cell := row.cells.get(name))]
        filled = [cell for cell in cells if cell.text]
        if not filled:
            raise RowError(f"the time is empty: {dates.EXAMPLE}", cells[0])
        cell = filled[0]
        stated = row.text("zone") or cell.unit or filled[-1].unit
        try:
            if epoch := dates.SECONDS(cell.text):
                fraction = dates.microseconds(epoch[2] or epoch[3])
                return dates.EPOCH + timedelta(seconds=int(epoch[1]), microseconds=fraction)
            beside_date = len(cells) == 2 and cell is cells[0]
            alone = dates.time_of_day(dates.tidy(cell.text)) if beside_date else None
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
        text = dates.tidy(cell.text)
        try:
            if match := dates.dated(text):
                return self._day(match), dates.clock_of(match), match["zone"] or ""
        except ValueError as error:
            raise RowError(str(error), cell) from None
        if serial := dates.SERIAL(text):
            self._findings.note("dates such as 46090 were read as a spreadsheet's count of days")
            day = dates.SERIAL_ZERO + timedelta(days=int(serial[1]))
            return day, dates.part_of_day(serial[2]) if serial[2] else None, ""
        if dates.SHORTENED(text):
            raise RowError("a spreadsheet has cut digits off this time: export it again", cell)
        if dates.CLOCK_ALONE(text):
            raise RowError(_NO_DATE, cell)
        raise RowError(f"not a date and time: {dates.EXAMPLE}", cell)

    def _day(self, match: re.Match[str]) -> date:
        text = match["day"]
        if match["first"]:
            day, month = self._day_and_month(match)
            text = f"{day}/{month}/{match['year']}" if month <= 12 else ""
            if len(match["year"]) == 2:
                self._findings.note("dates with a two-digit year were read with the year last")
        if found := dates.calendar_day(text, day_first=not text[:4].isdigit()):
            return found
        raise ValueError(f"no such date: {dates.EXAMPLE}")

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
