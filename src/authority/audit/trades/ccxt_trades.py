"""ccxt's unified trades, and its orders by what they filled."""

from authority.audit.trades.findings import Findings
from authority.audit.trades.json_items import Item, cell
from authority.audit.trades.rows import Cell, Row, RowError


def is_ccxt(item: Item) -> bool:
    keys = item.keys()
    if "amount" not in keys or keys & {"quantity", "qty", "commission"}:
        return False
    return bool(keys & {"timestamp", "datetime"}) and bool(keys & {"symbol", "info"})


def read_ccxt(items: list[tuple[int, Item]], findings: Findings) -> list[Row]:
    rows = []
    traded = {item["order"] for _, item in items if isinstance(item.get("order"), str)}
    for number, item in items:
        try:
            cells = {name: cell(item, name) for name in ("symbol", "side", "price")}
            cells["time"] = cell(item, "timestamp", "datetime")
            cells |= {"quantity": cell(item, "amount"), "execution": cell(item, "id")}
            if "filled" in item:
                cells["time"] = cell(item, "lastTradeTimestamp", "timestamp", "datetime")
                cells |= {"quantity": cell(item, "filled"), "price": cell(item, "average", "price")}
                if cells["execution"].text in traded:
                    findings.skip(number, "an order whose trades are listed elsewhere")
                    continue
                if cells["quantity"].text and not cells["quantity"].text.strip("0."):
                    findings.skip(number, "an order with nothing filled")
                    continue
                findings.note("a filled order was read as one trade, at its average price")
            rows.append(Row(number, cells, _fees(item), {"amount": [cell(item, "cost")]}))
        except RowError as error:
            findings.fault(number, error)
    return rows


def _fees(item: Item) -> list[Cell]:
    # `fees` repeats `fee` when there is one, and stands alone when there are several.
    listed = item.get("fees")
    if isinstance(listed, list) and (fees := [fee for fee in map(_fee, listed) if fee.text]):
        return fees
    return [_fee(item.get("fee"))]


def _fee(fee: object) -> Cell:
    if isinstance(fee, dict):
        return Cell("fee", cell(fee, "cost").text, cell(fee, "currency").text)
    return cell({"fee": fee}, "fee")
