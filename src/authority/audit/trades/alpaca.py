"""Alpaca's three accounts of a fill: an activity, a stream event, and the order's totals."""

from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.json_items import Item, cell
from authority.audit.trades.rows import Row, RowError


def is_alpaca(item: Item) -> bool:
    keys = item.keys()
    return bool(keys & {"activity_type", "filled_avg_price", "stream"}) or any(
        pair <= keys for pair in ({"event", "order"}, {"transaction_time", "order_id"})
    )


def read_alpaca(items: list[tuple[int, Item]], findings: Findings) -> list[Row]:
    found: list[tuple[int, str, Row]] = []
    for number, item in items:
        try:
            if "stream" in item or "event" in item:
                fills, rank = _event(number, item, findings), 1
            elif "filled_avg_price" in item:
                fills, rank = _order(number, item), 2
                if not fills:
                    findings.skip(number, "an order with nothing filled")
            else:
                fills, rank = _activity(number, item, findings), 0
            found += [(rank, order, row) for order, row in fills]
        except RowError as error:
            findings.fault(number, error)
    # The three share no id but the order's, so each order is taken from one of them alone.
    best: dict[str, int] = {}
    for rank, order, _ in found:
        best[order] = min(rank, best.get(order, rank))
    rows = []
    for rank, order, row in found:
        if order and rank > best[order]:
            findings.skip(row.number, f"the fills of order {quoted(order)} are listed elsewhere")
            continue
        if rank == 2:
            findings.note("a filled order was read as one trade, at its average price")
        rows.append(row)
    return rows


def _activity(number: int, item: Item, findings: Findings) -> list[tuple[str, Row]]:
    kind = cell(item, "activity_type").text.removeprefix("ActivityType.")
    if kind.upper() not in ("FILL", ""):
        findings.skip(number, f"not a fill: activity {quoted(kind)}")
        return []
    keys = {"time": "transaction_time", "quantity": "qty", "execution": "id"}
    keys |= {name: name for name in ("symbol", "side", "price")}
    row = Row(number, {name: cell(item, key) for name, key in keys.items()})
    return [(cell(item, "order_id").text, row)]


def _event(number: int, item: Item, findings: Findings) -> list[tuple[str, Row]]:
    event = _inner(item, "data") if "stream" in item else item
    kind = cell(event, "event")
    name = kind.text.removeprefix("TradeEvent.").lower()
    if name in ("trade_bust", "trade_correct"):
        raise RowError("this changes an earlier fill: remove it, and mend that fill", kind)
    if name not in ("fill", "partial_fill"):
        findings.skip(number, f"not a fill: event {quoted(name or cell(item, 'stream').text)}")
        return []
    order = _inner(event, "order")
    keys = {"time": "timestamp", "quantity": "qty", "price": "price", "execution": "execution_id"}
    cells = {name: cell(event, key) for name, key in keys.items()}
    cells |= {name: cell(order, name) for name in ("symbol", "side")}
    return [(cell(order, "id").text, Row(number, cells))]


def _order(number: int, order: Item) -> list[tuple[str, Row]]:
    legs = order.get("legs") or []
    if not isinstance(legs, list) or not all(isinstance(leg, dict) for leg in legs):
        raise RowError("'legs' is not a list of orders: export the orders again")
    fills = []
    filled = cell(order, "filled_qty")
    # The parent of a multi-leg option order only sums up its legs.
    summary = legs and cell(order, "order_class").text.lower().endswith("mleg")
    if not summary and (filled.text.strip("0.") or "filled_qty" not in order):
        cells = {name: cell(order, name) for name in ("symbol", "side")}
        cells["time"] = cell(order, "filled_at", "updated_at")
        cells["price"] = cell(order, "filled_avg_price")
        cells |= {"quantity": filled, "execution": cell(order, "id")}
        fills.append((cells["execution"].text, Row(number, cells)))
    return fills + [fill for leg in legs for fill in _order(number, leg)]


def _inner(item: Item, name: str) -> Item:
    inner = item.get(name)
    if not isinstance(inner, dict):
        raise RowError(f"{name!r} is not an object: save each event whole")
    return inner
