"""Opens a trade file, tells its format from its content, and reads it whole or not at all."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import tzinfo
from decimal import localcontext
from itertools import chain, islice

from authority.audit.trades import interactive_brokers
from authority.audit.trades.amounts import Amounts
from authority.audit.trades.columns import Header
from authority.audit.trades.findings import Findings
from authority.audit.trades.history import history
from authority.audit.trades.json_items import split_json
from authority.audit.trades.model import DateOrder, DecimalMark, Format, TradeFile
from authority.audit.trades.records import read_records
from authority.audit.trades.rows import MAX_ROWS, Row, RowError
from authority.audit.trades.table import read_table
from authority.audit.trades.times import Times
from authority.audit.trades.values import Values
from authority.audit.trades.vocabulary import NAMES, OWN_WORDS
from authority.audit.trades.worth import with_lot_sizes
from authority.errors import InputError
from authority.sheets import lines
from mandate.files import FileError, decode
from mandate.numbers import ARITHMETIC

MAX_BYTES = 100_000_000

_JSON = re.compile(r"\s*+(?:\{|\[\s*+(?:[\[\]{]|\Z))").match
_MARKUP = re.compile(r"\s*+<(?:[?!]|html|table|Flex)", re.IGNORECASE).match


def read_trades(
    path: str | os.PathLike[str],
    *,
    timezone: tzinfo,
    dates: DateOrder | None = None,
    decimal: DecimalMark | None = None,
    columns: Mapping[str, str] | None = None,
) -> TradeFile:
    """Read a table of trades, an Interactive Brokers statement, or trades as JSON.

    `timezone` is that of times which state none. `dates` and `decimal` say how to read 01/02/2026
    and 1.234 where the file does not show it. `columns` names the column of a field, as in
    `{"symbol": "Code"}`. Raises `InputError`, naming the rows at fault, unless every row is either
    a trade or plainly something else.
    """
    if not isinstance(timezone, tzinfo):
        raise InputError("timezone must be a tzinfo, such as ZoneInfo('America/New_York')")
    if dates not in (None, "dmy", "mdy"):
        raise InputError(f"dates must be dmy or mdy, not {dates!a}")
    if decimal not in (None, "point", "comma"):
        raise InputError(f"decimal must be point or comma, not {decimal!a}")
    if unknown := [name for name in columns or () if name not in (*NAMES, *OWN_WORDS)]:
        known = ", ".join((*NAMES, *OWN_WORDS))
        raise InputError(f"columns must be among {known}, not {unknown[0]!a}")
    findings = Findings(os.fspath(path), columns or {})
    try:
        format, rows, point_is_usual = _rows(_text(path, findings), findings)
    except lines.LineError as error:
        raise findings.error(error.cause, error.number) from None
    numbers = ((row.number, cell) for row in rows for cell in row.numbers())
    amounts = Amounts(numbers, decimal, point_is_usual, findings)
    with localcontext(ARITHMETIC):
        values = Values(rows, format, amounts, Times(rows, dates, timezone, findings), findings)
        listed = [(row, trade) for row in rows if (trade := values.trade(row))]
        findings.raise_faults()
        listed = with_lot_sizes(listed, amounts, findings)
    times = []
    if len({trade.time for _, trade in listed}) == 1:
        # Only the other rows can show which way such a file runs. They earn no notes.
        quiet = Times(rows, dates, timezone, Findings("", {}))
        for row in rows:
            with suppress(RowError):
                times.append(quiet.read(row))
    trades = history(listed, times, findings)
    findings.raise_faults()
    skipped = sorted(findings.skipped, key=lambda each: each.row)
    if not trades:
        first = f" ({findings.at(skipped[0].row)}: {skipped[0].reason})" if skipped else ""
        raise findings.error(f"no trades in the file{first}: export a period that has some")
    return TradeFile(format, tuple(trades), tuple(skipped), findings.notes())


def _text(path: str | os.PathLike[str], findings: Findings) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "not a valid path"
        raise findings.error(f"cannot be read ({cause}): check the path") from None
    if len(data) > MAX_BYTES:
        raise findings.error(f"larger than {MAX_BYTES // 10**6} MB: export a shorter period")
    try:
        return decode(data)
    except FileError as error:
        raise findings.error(f"{str(error).partition(':')[0]}: save the trades as CSV") from None


def _rows(text: str, findings: Findings) -> tuple[Format, list[Row], bool]:
    """The format, its rows, and whether files like this one have decimal points as a rule."""
    if _JSON(text):
        return *read_records(split_json(text, findings), findings), True
    if "<FlexQueryResponse" in text[:500]:
        return "interactive-brokers", interactive_brokers.read_flex_xml(text, findings), True
    if _MARKUP(text):
        raise findings.error("this is XML or HTML: export the trades, or the Flex query, as CSV")
    if text.count("\n") > MAX_ROWS:
        raise findings.error(f"more than {MAX_ROWS:,} lines: export a shorter period")

    def fields_named(cells: list[str]) -> int:
        return len(Header(cells, findings.columns).columns) + 2 * (cells[:1] == ["BOF"])

    delimiter = lines.find_delimiter(text, fields_named)
    rest = lines.split(text, delimiter)
    top = list(islice(rest, lines.HEADER_WITHIN_LINES))
    if interactive_brokers.is_interactive_brokers(top):
        rows = interactive_brokers.read_interactive_brokers(chain(top, rest), findings)
        return "interactive-brokers", rows, delimiter != ";"
    return "table", read_table(chain(top, rest), findings), delimiter == ","
