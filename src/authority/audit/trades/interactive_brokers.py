"""Interactive Brokers' Flex queries and activity statements: many sections, one of them trades.

A Flex query may wrap its sections in BOF, BOA, BOS ... EOS, EOA, EOF records, and may begin each
line with HEADER or DATA and a section code. A statement begins each line with the section's name
and Header or Data.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from authority.audit.trades.columns import Header
from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.records import read_records
from authority.audit.trades.rows import MAX_ROWS, Row
from authority.audit.trades.table import read_rows, why_no_trade
from authority.audit.trades.vocabulary import key
from authority.sheets.lines import Line
from authority.sheets.numbers import is_number

_RECORDS = {"BOF", "BOA", "BOS", "EOS", "EOA", "EOF", "MSG"}
_TRADE_CODES = {"TRNT", "Trades", "Transaction History"}
_TRADE_NAMES = {"ibcommission", "ibexecid"}
_OWN_NAMES = _TRADE_NAMES | {"clientaccountid", "currencyprimary", "levelofdetail"}
_COMMON_NAMES = _OWN_NAMES | {"description", "reportdate", "settledate", "fromdate", "assetclass"}
_EXECUTION_LEVELS = {"", "execution", "trade"}


@dataclass
class _Section:
    code: str
    number: int
    header: Header
    lines: list[Line] = field(default_factory=list)

    def claim(self) -> int:
        """How sure it is that these are the trades. Other sections repeat them, in like columns."""
        keys = set(map(key, self.header.names))
        dated = bool(keys & {"datetime", "tradedate"})
        by_names = keys & _TRADE_NAMES or (dated and {"tradeprice", "quantity"} <= keys)
        if not self.lines and self.header.missing():
            return 0
        if self.code in _TRADE_CODES or (by_names and not self.code):
            return 2
        return int(not self.header.missing() and "buysell" in keys)


def is_interactive_brokers(top: list[Line]) -> bool:
    return any(
        cells[0] in ("BOF", "BOS", "HEADER")
        or cells[:2] in (["Statement", "Header"], ["Trades", "Header"])
        or not _OWN_NAMES.isdisjoint(map(key, cells))
        for _, cells in top
    )


def read_interactive_brokers(lines: Iterator[Line], findings: Findings) -> list[Row]:
    sections = _sections(lines, findings)
    claims = [section.claim() for section in sections]
    best = max(claims, default=0)
    if not best:
        raise findings.error(
            "no section of trades: add Trades to the Flex query, with Symbol, DateTime, Buy/Sell,"
            " Quantity and TradePrice"
        )
    rows: list[Row] = []
    for place, (section, claim) in enumerate(zip(sections, claims, strict=True)):
        if place or claim < best:
            findings.skip(section.number, "a section's header")
        if claim < best:
            name = f"section {quoted(section.code)}" if section.code else "a section"
            for line in section.lines:
                findings.skip(line.number, f"in {name}, which is not the trades")
        elif section.header.missing():
            raise findings.error(section.header.lack(), section.number)
        else:
            rows += read_rows(section.header, section.lines, findings)
    return _finest_level(rows, findings)


def read_flex_xml(text: str, findings: Findings) -> list[Row]:
    """A Flex query as XML has the same names, as attributes. Its items are its executions."""
    findings.row_word = "item"
    items: list[dict[str, str]] = []

    def element(name: str, fields: dict[str, str]) -> None:
        if name in ("Trade", "TradeConfirm"):
            items.append(fields)
        if len(items) > MAX_ROWS:
            raise findings.error(f"more than {MAX_ROWS:,} items: export a shorter period")

    parser = expat.ParserCreate()
    parser.StartElementHandler = element
    try:
        # A Flex query has no document type, whose entities could unpack to any size.
        parser.Parse("" if "<!DOCTYPE" in text else text.lstrip(), True)
    except expat.ExpatError as error:
        raise findings.error(f"not a whole Flex query ({error}): download it again") from None
    return _finest_level(read_records(list(enumerate(items, 1)), findings)[1], findings)


def _sections(lines: Iterator[Line], findings: Findings) -> list[_Section]:
    sections: list[_Section] = []
    current: _Section | None = None
    code = ""
    unended: int | None = None
    for number, cells in lines:
        first, second = [*cells, ""][:2]
        if first in _RECORDS and not _is_data(current, cells):
            findings.skip(number, f"a header or trailer record ({first})")
            unended = {"BOF": number, "EOF": None}.get(first, unended)
            if first != "MSG":
                current, code = None, second if first == "BOS" else ""
        elif first == "HEADER" or second == "Header":
            current = _Section(
                second if first == "HEADER" else first, number, Header(cells, findings.columns)
            )
            sections.append(current)
        elif first != "DATA" and second != "Data" and _is_header(cells, bool(code and not current)):
            current = _Section(code, number, Header(cells, findings.columns))
            sections.append(current)
        elif current is None:
            if _is_data(sections[-1] if sections else None, cells) or first == "DATA":
                raise findings.error("data without a header: export the query again", number)
            findings.skip(number, "outside any section")
        elif second in ("SubTotal", "Total"):
            findings.skip(number, "a total")
        elif second == "Notes":
            findings.skip(number, "a note")
        elif not current.header.missing() and (reason := why_no_trade(current.header, cells)):
            findings.skip(number, reason)
        else:
            current.lines.append(Line(number, cells))
    if unended is not None:
        raise findings.error("this BOF has no EOF, so the file is cut: download it again", unended)
    return sections


def _is_data(section: _Section | None, cells: list[str]) -> bool:
    """Tells a trade in the symbol BOS or EOS from the record of that name."""
    return (
        section is not None
        and len(cells) == len(section.header.names)
        and section.header.text("symbol", cells) == cells[0]
        and all(is_number(section.header.text(name, cells)) for name in ("quantity", "price"))
    )


def _is_header(cells: list[str], expected: bool) -> bool:
    if any(cell[:1].isdigit() for cell in cells):
        return False
    common = len(_COMMON_NAMES.intersection(map(key, cells)))
    return (expected and any(cells[1:])) or common + len(Header(cells, {}).columns) >= 2


def _finest_level(rows: list[Row], findings: Findings) -> list[Row]:
    """A query may list each trade as executions, as an order, as closed lots and in summaries."""
    levels = [key(row.text("level")) for row in rows]
    wanted = _EXECUTION_LEVELS
    if wanted.isdisjoint(levels):
        wanted = {"order"}
    # A statement lists executions only under orders that had several.
    kept = []
    for place, (row, level) in enumerate(zip(rows, levels, strict=True)):
        statement = key(row.cells["level"].column) == "datadiscriminator" if level else False
        if statement and level == "order":
            keep = levels[place + 1 : place + 2] != ["trade"]
        else:
            keep = level in wanted
        if keep:
            kept.append(row)
            if level == "order":
                findings.note("orders listed without their executions were read as one trade each")
        else:
            findings.skip(row.number, f"not an execution: {quoted(row.text('level'))}")
    return kept
