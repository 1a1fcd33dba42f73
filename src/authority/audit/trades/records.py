"""JSON objects: Alpaca's and ccxt's by the keys in `layouts.toml`, and others as a table's rows."""

from authority.audit.trades.columns import Header
from authority.audit.trades.findings import Findings, quoted
from authority.audit.trades.json_items import Item, cell
from authority.audit.trades.model import Format
from authority.audit.trades.rows import Cell, Row, RowError
from authority.audit.trades.vocabulary import RECORDS

# A fill, its order's id, and whether it is a trade (0), an event (1) or the order's sum (2).
_Fill = tuple[Row, str, int]


def read_records(items: list[tuple[int, Item]], findings: Findings) -> tuple[Format, list[Row]]:
    """The format of most of the objects, and the rows of all of them."""
    counts: dict[Format, int] = {"json": 0, "alpaca": 0, "ccxt": 0}
    fills: list[_Fill] = []
    header = Header([], {})
    for number, item in items:
        format = "json" if findings.columns else _format(item)
        counts[format] += 1
        try:
            if format == "json":
                header = header if list(item) == header.names else Header([*item], findings.columns)
                fills += [(row, "", 0) for row in _plain(number, item, header)]
            elif found := (_ccxt if format == "ccxt" else _alpaca)(number, item):
                fills += found
            else:
                findings.skip(number, "an order with nothing filled")
        except _NoFill as other:
            findings.skip(number, f"not a fill: {other}")
        except RowError as error:
            findings.fault(number, error)
    # The three share no id but the order's, so each order is taken from one of them alone.
    best = {order: rank for _, order, rank in sorted(fills, key=lambda fill: -fill[2])}
    rows = []
    for row, order, rank in fills:
        if order and rank > best[order]:
            findings.skip(row.number, f"the fills of order {quoted(order)} are listed elsewhere")
            continue
        if rank == 2:
            findings.note("a filled order was read as one trade, at its average price")
        rows.append(row)
    return max(counts, key=counts.__getitem__), rows


class _NoFill(Exception):
    pass


def _format(item: Item) -> Format:
    keys = item.keys()
    if any(set(marks.split()) <= keys for marks in RECORDS["alpaca_marks"]):
        return "alpaca"
    is_like_ccxt = keys & {"timestamp", "datetime"} and keys & {"symbol", "info"}
    is_other = "amount" not in keys or keys & {"quantity", "qty", "commission"}
    return "ccxt" if is_like_ccxt and not is_other else "json"


def _plain(number: int, item: Item, header: Header) -> list[Row]:
    if header.missing():
        raise RowError(header.lack())
    values = [""] * len(item)
    for field, columns in header.columns.items():
        for place, name, _ in columns:
            is_flag = field == "side" and isinstance(item[name], bool)
            values[place] = str(item[name]) if is_flag else cell(item, name).text
    return list(header.rows(number, values))


def _fill(number: int, item: Item, kind: str, rank: int) -> list[_Fill]:
    cells = {field: cell(item, *names.split()) for field, names in RECORDS[kind].items()}
    if rank == 2 and cells["quantity"].text and not cells["quantity"].text.strip("0."):
        return []
    lists = {field: [cells.pop(field)] for field in ("side", "amount") if field in cells}
    return [(Row(number, cells, lists), cells.pop("order").text, rank)]


def _ccxt(number: int, item: Item) -> list[_Fill]:
    is_order = "filled" in item
    fills = _fill(number, item, "ccxt_order" if is_order else "ccxt_trade", 2 * is_order)
    # `fees` repeats `fee` when there is one, and stands alone when there are several.
    listed = item["fees"] if isinstance(item.get("fees"), list) else []
    for row, _, _ in fills:
        row.lists["fee"] = [fee for fee in map(_fee, listed) if fee.text] or [_fee(item.get("fee"))]
    return fills


def _fee(fee: object) -> Cell:
    parts = fee if isinstance(fee, dict) else {"cost": fee}
    return Cell("fee", cell(parts, "cost").text, cell(parts, "currency").text)


def _alpaca(number: int, item: Item) -> list[_Fill]:
    if "stream" in item or "event" in item:
        event = _inner(item, "data") if "stream" in item else item
        kind = cell(event, "event")
        name = kind.text.removeprefix("TradeEvent.").lower()
        if name in ("trade_bust", "trade_correct"):
            raise RowError("this changes an earlier fill: remove it, and mend that fill", kind)
        if name not in ("fill", "partial_fill"):
            raise _NoFill(f"event {quoted(name or cell(item, 'stream').text)}")
        order = {f"order.{key}": value for key, value in _inner(event, "order").items()}
        return _fill(number, event | order, "alpaca_event", 1)
    if "filled_avg_price" not in item:
        activity = cell(item, "activity_type").text.removeprefix("ActivityType.")
        if activity.upper() not in ("FILL", ""):
            raise _NoFill(f"activity {quoted(activity)}")
        return _fill(number, item, "alpaca_activity", 0)
    legs = item.get("legs") or []
    if not isinstance(legs, list) or not all(isinstance(leg, dict) for leg in legs):
        raise RowError("'legs' is not a list of orders: export the orders again")
    # The parent of a multi-leg option order only sums up its legs.
    is_sum = legs and cell(item, "order_class").text.lower().endswith("mleg")
    own = [] if is_sum else _fill(number, item, "alpaca_order", 2)
    return own + [
        fill for leg in legs for fill in _alpaca(number, {"filled_avg_price": None} | leg)
    ]


def _inner(item: Item, name: str) -> Item:
    if not isinstance(inner := item.get(name), dict):
        raise RowError(f"{name!r} is not an object: save each event whole")
    return inner
