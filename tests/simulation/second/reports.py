"""What the venue and the data key report."""

from tests.simulation.model.book import ZERO
from tests.simulation.model.controls import Refused
from tests.simulation.second import exits
from tests.simulation.second.book import SIGN, Row


def tick(model, sender, now):
    """Every entry does a tick's work."""


def facts(model, sender, report):
    for symbol, named in report.items():
        model.facts += [(model.now, symbol, name, value) for name, value in named.items()]


def _book(model, kind, symbol=None, price=None, **more):
    model.book.rows.append(Row(kind, model.now, symbol, price, **more))
    if price:
        exits.follow(model, symbol, price)


def prices(model, sender, quoted):
    for symbol, price in quoted.items():
        _book(model, "price", symbol, price)


def fill(model, sender, report):
    book, quantity, price = model.book, report["quantity"], report["price"]
    order = book.find(report.get("order"))
    if order:
        symbol, sign = order.symbol, order.sign
        model.incidents += quantity > order.most
    elif symbol := report.get("symbol"):
        sign = SIGN[report["side"]]
        model.incidents += 1
    else:
        raise Refused("unknown")
    stop = order and order.is_exit and exits.stop(order)
    target = stop and order.take_profit
    stopped = bool(stop) and not (target and abs(price - target) < abs(price - stop))
    stopped |= bool(order and order.trigger and order.reducing)
    stopped &= not any(row.order is order for row in book.rows)  # Its first fill tells.
    cash = -sign * quantity * price * book.multiplier(symbol) - report.get("fee", ZERO)
    more = {"units": sign * quantity, "cash": cash, "id": report["id"], "stopped": stopped}
    _book(model, "fill", symbol, price, order=order, **more)
    for each in filter(None, [order, order and order.pending]):
        each.left = max(each.left - quantity, ZERO)
        each.armed = min(each.armed, each.left)
    if order and order.has_exits and not order.is_exit:
        exits.attach(model, order, quantity, price)


def closed(model, sender, order_id):
    order = model.book.find(order_id)
    if not order or not order.most:
        raise Refused("unknown")
    model.incidents += bool(order.armed and not (order.cancelling or order.parked))
    order.left, order.pending, order.cancelling = order.armed, None, False
    order.parked = bool(order.armed) and order.symbol in model.closes


def replaced(model, sender, report):
    order = model.book.find(report["order"])
    if not order or not order.pending or not order.most:
        raise Refused("unknown")
    if not report.get("rejected"):
        for name in ("left", "limit", "price", "worst", "reducing"):
            setattr(order, name, getattr(order.pending, name))
    order.pending = None


def statement(model, sender, report):
    book, stated = model.book, report["positions"]
    before, cash = book.positions(), book.cash()
    for symbol in sorted({*before, *stated}):
        row = stated.get(symbol, {"quantity": ZERO, "price": None})
        units = row["quantity"] - book.position(symbol)
        paid = units * (row["price"] or book.mark(symbol)) * book.multiplier(symbol)
        _book(model, "stated", symbol, row["price"], units=units, cash=-paid)
    _book(model, "stated", cash=report["cash"] - sum(row.cash for row in book.rows))
    if cash is not None:
        model.incidents += before != book.positions() or (
            100 * abs(report["cash"] - cash) > abs(book.equity())
        )


def transfer(model, sender, report):
    _book(model, "transfer", cash=report["amount"])


def income(model, sender, report):
    _book(model, "income", report.get("symbol"), cash=report["amount"])


def correct(model, sender, report):
    row = next((row for row in model.book.rows if row.id == report["fill"]), None)
    if not row:
        raise Refused("unknown")
    size = model.book.multiplier(row.symbol)
    fee = -row.cash - row.units * row.price * size
    row.units = report["quantity"].copy_sign(row.units) * row.ratio
    row.price = report["price"] / row.ratio
    row.cash = -row.units * row.price * size - fee if row.units else ZERO
    exits.trim(model, [row.symbol])


def split(model, sender, report):
    """The past is told again in the new units."""
    symbol, ratio = report["symbol"], report["ratio"]
    orders = [each for each in model.book.orders if each.symbol == symbol]
    orders += [each.pending for each in orders if each.pending]
    for each in [*model.book.about(symbol), *orders]:
        for name in ("units", "ratio", "left", "armed"):
            if hasattr(each, name):
                setattr(each, name, getattr(each, name) * ratio)
        for name in ("price", "limit", "trigger", "stop_loss", "take_profit", "best", "worst"):
            if getattr(each, name, None):
                setattr(each, name, getattr(each, name) / ratio)
