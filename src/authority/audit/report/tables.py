"""The report's tables of results. Rows past a bound are summed into one, so totals still hold."""

from decimal import Decimal
from typing import NamedTuple

from authority.audit.results import ACCOUNT, Period, Result, Results
from authority.core.book.book import Book

_INSTRUMENTS = 50
_DAYS = 62


class InstrumentRow(NamedTuple):
    name: str
    held: Decimal | None
    result: Result


class DayRow(NamedTuple):
    name: str
    change: Period
    equity: Decimal


def by_instrument(results: Results, book: Book) -> list[InstrumentRow]:
    """Those that made or lost most, with the best first."""
    named = [pair for pair in results.instruments.items() if pair[0] != ACCOUNT]
    named.sort(key=lambda pair: (-abs(pair[1].total), pair[0]))
    positions = book.positions()
    rows = [InstrumentRow(name, positions.get(name), x) for name, x in named[:_INSTRUMENTS]]
    rows.sort(key=lambda row: -row.result.total)
    if rest := named[_INSTRUMENTS:]:
        rows.append(InstrumentRow(f"{len(rest):,} others", None, Result()))
        for _, result in rest:
            rows[-1].result.add(result)
    if ACCOUNT in results.instruments:
        rows.append(InstrumentRow("No instrument", None, results.instruments[ACCOUNT]))
    return rows


def by_day(results: Results) -> list[DayRow]:
    rows = [DayRow(f"{day}", x, results.equities[day]) for day, x in results.days.items()]
    if len(rows) <= _DAYS:
        return rows
    last = rows[-_DAYS - 1]
    earlier = DayRow(f"Up to {last.name}", Period(), last.equity)
    for row in rows[:-_DAYS]:
        earlier.change.add(row.change)
    return [earlier, *rows[-_DAYS:]]
