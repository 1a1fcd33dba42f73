"""What the venue reports."""

from decimal import Decimal

from tests.simulation.model.book import ZERO, Move, Order, Statement, Terms, bare, has_exits, weight
from tests.simulation.model.controls import Refused


def prices(model, signers, quoted):
    for symbol, price in sorted(quoted.items()):
        model.book.prices.append((model.resolve(symbol), model.now, price))
    take_equity(model)


def fill(model, signers, report):
    book = model.book
    parent = book.orders.get(report.get("order", "").removesuffix("/exit"))
    if parent and has_exits(parent.request) and report["order"] not in book.orders:
        _attach_exit(book, parent)  # Its fill has overtaken the parent's.
    order = book.orders.get(report.get("order"))
    if not order and "symbol" not in report:
        raise Refused("unknown")

    def content(each):
        what = each.get("order") or (bare(model.resolve(each["symbol"])), each["side"])
        return what, each["quantity"], each["price"]

    reused = [content(each) for each in model.fills if each["id"] == report["id"]]
    if content(report) in reused:
        return
    model.fills.append(report)
    symbol = model.resolve(order.symbol if order else report["symbol"])
    if order:
        order.symbol = symbol
    sign = 1 if (order.side if order else report["side"]) == "buy" else -1
    quantity, price, when = report["quantity"], report["price"], _when(model, report)
    if order and when[0] < parent.admitted:
        when = (parent.admitted, when[1])
    expected = order and quantity <= book.counted(order).quantity
    value = quantity * price * weight(model.mandate, symbol)
    cash = -sign * value - report.get("fee", ZERO)
    if model.mandate.is_foreign(symbol):
        cash = ZERO
    foreign = model.mandate.is_foreign(symbol) and symbol not in book.positions()
    units = sign * quantity
    book.moves.append(Move(when, cash, symbol, units, price, value, order and order.id, symbol))
    book.prices.append((symbol, when[0], price))
    if order and has_exits(order.request):
        _attach_exit(book, order)
    model.incidents += foreign or bool(reused) or not expected
    take_equity(model)


def closed(model, signers, report):
    order = model.book.orders.get(report["order"])
    if not order or not model.book.counted(order).quantity:
        raise Refused("unknown")
    if order.closed and "filled" not in report:
        raise Refused("unknown")
    order.closed, order.stated = True, report.get("filled", ZERO)


def replaced(model, signers, report):
    order = model.book.orders.get(report["order"])
    if not order or not order.pending or order.closed or not model.book.counted(order).quantity:
        raise Refused("unknown")
    order.terms, order.pending = order.terms if report.get("rejected") else order.pending, None


def statement(model, signers, report):
    book, rows = model.book, []
    first, before, when = not book.statements, book.positions(), _when(model, report)
    for symbol, held in sorted(report["positions"].items()):
        rows.append((model.resolve(symbol), held["quantity"]))
        book.prices.append((model.resolve(symbol), when[0], held["price"]))
    book.statements.append(Statement(when, report["cash"], rows))
    if when == max(each.when for each in book.statements):
        for move in book.moves:
            move.symbol = move.traded and model.resolve(move.traded)
    after = book.positions()
    foreign = any(model.mandate.is_foreign(symbol) for symbol in after.keys() - before)
    model.incidents += foreign or (not first and after != before)
    take_equity(model)


def transfer(model, signers, report):
    model.book.moves.append(Move(_when(model, report), report["amount"]))
    moved = (report["amount"], _when(model, report)[0], model.book.equity(model.mandate))
    model.history.append((model.now, "transfer", moved))


def _when(model, report):
    return min(report.get("time", model.now), model.now), model.arrivals


def take_equity(model):
    stated = max((each.when[0] for each in model.book.statements), default=None)
    model.history.append((model.now, "equity", (model.book.equity(model.mandate), stated)))


def _attach_exit(book, entry):
    filled = book.filled(entry.id)
    paid = sum(abs(move.units) * move.price for move in book.moves if move.order == entry.id)
    average = (paid / filled if filled else ZERO).quantize(Decimal("1e-18"))
    side = "sell" if entry.side == "buy" else "buy"
    terms = Terms(filled, None, average, True)
    attached = Order(f"{entry.id}/exit", entry.sender, entry.symbol, side, terms, is_exit=True)
    book.orders[attached.id] = attached
