"""JSON objects, each handed to the reader of its kind."""

from authority.audit.trades.alpaca import is_alpaca, read_alpaca
from authority.audit.trades.ccxt_trades import is_ccxt, read_ccxt
from authority.audit.trades.columns import Header
from authority.audit.trades.findings import Findings
from authority.audit.trades.json_items import Item, cell
from authority.audit.trades.model import Format
from authority.audit.trades.rows import Row, RowError


def read_records(items: list[tuple[int, Item]], findings: Findings) -> tuple[Format, list[Row]]:
    """The format of most of the objects, and the rows of all of them."""
    kinds: dict[Format, list[tuple[int, Item]]] = {"json": [], "alpaca": [], "ccxt": []}
    for number, item in items:
        kind: Format = "alpaca" if is_alpaca(item) else "ccxt" if is_ccxt(item) else "json"
        kinds["json" if findings.columns else kind].append((number, item))
    rows = read_alpaca(kinds["alpaca"], findings) + read_ccxt(kinds["ccxt"], findings)
    rows += read_plain(kinds["json"], findings)
    rows.sort(key=lambda row: row.number)
    return max(kinds, key=lambda kind: len(kinds[kind])), rows


def read_plain(items: list[tuple[int, Item]], findings: Findings) -> list[Row]:
    """Objects whose keys are a plain table's column names."""
    rows: list[Row] = []
    header = Header([], {})
    for number, item in items:
        if (names := list(item)) != header.names:
            header = Header(names, findings.columns)
        try:
            if header.missing():
                raise RowError(header.lack())
            values = [""] * len(names)
            for field, columns in header.columns.items():
                for place, name, _ in columns:
                    is_flag = field == "side" and isinstance(item[name], bool)
                    values[place] = str(item[name]) if is_flag else cell(item, name).text
            rows += header.rows(number, values)
        except RowError as error:
            findings.fault(number, error)
    return rows
