"""A plain table: a header, trades, and whatever people put above, between and below them."""

import re
from collections import Counter
from collections.abc import Iterator

from authority.audit.trades.columns import Header
from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.rows import Row, RowError
from authority.audit.trades.vocabulary import meaning
from authority.sheets.dates import is_time
from authority.sheets.lines import HEADER_WITHIN_LINES, TOTAL, Line
from authority.sheets.numbers import is_number

_TOTAL = re.compile(rf"\b(?:{TOTAL})\b", re.IGNORECASE).search
_PIECES = re.compile(r"[\s,;|]+")
_LEADING_DIGITS = re.compile(r"[^0-9]{0,4}[0-9]{1,3}").fullmatch
_THOUSANDS = re.compile(r"[0-9]{3}(?:\.[0-9]+)?").fullmatch


def read_table(lines: Iterator[Line], findings: Findings) -> list[Row]:
    header = _find_header(lines, findings)
    if unread := header.unread():
        more = f" and {len(unread) - 12} more" if len(unread) > 12 else ""
        findings.note(f"columns not read: {', '.join(map(quoted, unread[:12]))}{more}")
    rows: list[Row] = []
    body: list[Line] = []
    is_elsewhere = False
    for line in lines:
        # Without its space, # may begin an order's number or a spreadsheet's #N/A.
        if line.cells[0].startswith("# "):
            findings.skip(line.number, "a comment")
        elif (
            not is_elsewhere
            and _marks_of_a_trade(header, line.cells) >= 2
            and _has_time(header, line.cells)
        ):
            body.append(line)
        elif not (other := Header(line.cells, findings.columns)).missing():
            findings.skip(line.number, "a repeated header")
            if other.is_round_trip != header.is_round_trip:
                cause = "positions and trades are both listed, and would count twice: keep one"
                raise findings.error(cause, line.number)
            rows += read_rows(header, body, findings)
            header, body, is_elsewhere = other, [], False
        elif is_elsewhere or (len(other.columns) >= 3 and not any(map(is_number, line.cells))):
            is_elsewhere = True
            findings.skip(line.number, "in a table that lacks the columns of trades")
            findings.note("a table that lacks the columns of trades was left out", line.number)
        elif reason := why_no_trade(header, line.cells):
            findings.skip(line.number, reason)
        else:
            body.append(line)
    return rows + read_rows(header, body, findings)


def read_rows(header: Header, lines: list[Line], findings: Findings) -> list[Row]:
    """The rows under one header, refusing any whose cells may have slipped a column."""
    width = len(header.names)
    named = max(place for place, name in enumerate(header.names, 1) if name)
    widths = Counter(len(line.cells) for line in lines)
    rows: list[Row] = []
    for number, cells in lines:
        try:
            # Spare cells are harmless only if they are empty and the exporter ends every row so.
            if any(cells[width:]) or (len(cells) > width and widths[len(cells)] < len(lines)):
                raise RowError(
                    f"{len(cells)} cells under a header of {width}: put quotation marks around a"
                    ' value that holds the delimiter, as in "1,200.50"'
                )
            if (len(widths) > 1 or any(cells[named:])) and _has_split_number(header, cells):
                raise RowError(
                    "a number seems to be split at its comma: put quotation marks around it, as in"
                    ' "1,200.50", or give every row as many cells as the header'
                )
            if len(cells) < named:
                findings.note("rows shorter than the header were read as ending early", number)
            for row in header.rows(number, cells):
                if rows and header.layout.get("time_carries") and not row.text("time"):
                    row.cells["time"] = rows[-1].cells["time"]
                rows.append(row)
        except RowError as error:
            findings.fault(number, error)
    return rows


def _has_split_number(header: Header, cells: list[str]) -> bool:
    place = max(header.columns[field][0].place for field in ("quantity", "price"))
    pair = cells[place : place + 2]
    return len(pair) == 2 and bool(_LEADING_DIGITS(pair[0]) and _THOUSANDS(pair[1]))


def _find_header(lines: Iterator[Line], findings: Findings) -> Header:
    above: list[tuple[Line, Header]] = []
    for line in lines:
        header = Header(line.cells, findings.columns)
        if not header.missing():
            for title, _ in above:
                if _marks_of_a_trade(header, title.cells) >= 2 and _has_time(header, title.cells):
                    cause = "a trade above the header: move the header to the top"
                    findings.fault(title.number, RowError(cause))
                else:
                    findings.skip(title.number, "above the header")
            return header
        above.append((line, header))
        if line.number >= HEADER_WITHIN_LINES:
            break
    if not above:
        raise findings.error("the file is empty: export the trades again")
    line, closest = min(above, key=lambda pair: len(pair[1].missing()))
    if any(line.cells[0].startswith(("{", "[")) for line, _ in above[1:]):
        cause = "this is neither a header nor JSON: remove what stands before and after the JSON"
        raise findings.error(cause, above[0][0].number)
    if len(closest.columns) >= 2:
        raise findings.error(closest.lack(), line.number)
    raise findings.error(
        "no header found: begin the file with the line time,symbol,side,quantity,price, and"
        " separate cells with commas, semicolons or tabs, or name the columns with --columns",
        above[0][0].number,
    )


def _has_time(header: Header, cells: list[str]) -> bool:
    texts = (header.text("time", cells), header.text("date", cells))
    return any(
        text[:2].isdigit() and len(text) > 4 and " " not in text[:5] for text in texts
    ) or any(map(is_time, texts))


def _marks_of_a_trade(header: Header, cells: list[str]) -> int:
    numbers = sum(is_number(header.text(field, cells)) for field in ("quantity", "price"))
    return numbers + _is_side(header.text("side", cells))


def _is_side(text: str) -> bool:
    return meaning(text, {}) in ("buy", "sell") and len(text) <= 40


def why_no_trade(header: Header, cells: list[str]) -> str | None:
    """Why a line is plainly no trade. One that may be a damaged trade must get an error instead."""
    side = header.text("side", cells)
    if meaning(side, header.own) == "skip" and not _has_time(header, cells):
        return f"not a trade: {quoted(side)}"
    if _has_time(header, cells) or _is_side(side):
        return None
    filled = [cell for cell in cells if cell]
    if _TOTAL(filled[0]):
        return "a total"
    if not any(header.text(field, cells) for field in ("time", "date", "symbol", "side")):
        return "no time, symbol or side"
    pieces = _PIECES.split(" ".join(filled)[:1000])
    if any(map(_is_side, pieces)) and sum(map(is_number, pieces)) >= 2:
        return None
    if not _marks_of_a_trade(header, cells) or (len(filled) == 2 and not is_number(filled[0])):
        return f"text, not a trade: {quoted(filled[0])}"
    return None
