"""The measures that an order moves, with open orders at their worst."""

from decimal import Decimal

from tests.simulation.model.book import ZERO
from tests.simulation.second import calendar, exits, scopes
from tests.simulation.second.book import SIGN, coin

ENDLESS = Decimal("Infinity")
SIDES = SIGN | {"long": 1, "short": -1}


def level(model, bound):
    return bound.value * model.book.equity() / 100 if bound.unit == "equity" else bound.value


def concerns(model, line, order, by_facts=False):
    might = by_facts and line.scope and model.mandate.tests(line.scope.names)
    if not (might or scopes.covers(model, line, order.symbol)):
        return False
    if line.side and SIDES[line.side] != order.sign:
        return False
    if line.measure == "cash":
        return order.side == "buy"
    if line.direction == "floor" and line.measure in ("position", "exposure"):
        return order.side == "sell"
    return True


def crosses(model, line, order, orders, asked=None):
    """`orders` holds the judged `order` as it would count. `asked` is what it asks for."""
    reached = figure(model, line, order, orders, asked)
    if reached is None:
        return False
    bound = level(model, line.bound)
    return reached > bound if line.direction == "ceiling" else reached < bound


def figure(model, line, order, orders, asked):
    """None where the line has nothing to say of this order."""
    book, in_units, is_floor = model.book, line.bound.unit == "units", line.direction == "floor"
    if (name := scopes.part(model, line, order.symbol)) is None:
        return -ENDLESS if is_floor else ENDLESS
    known = {*book.traded(), *(each.symbol for each in (*book.orders, order))}
    symbols = scopes.together(model, line, name, known, surely=is_floor)
    signs = [SIDES[line.side]] if line.side else [1, -1]
    mine = [each for each in orders if each.symbol in symbols and each.sign in signs]

    def exposure(symbol, in_units=in_units):
        return max(book.side(symbol, sign, orders, in_units) for sign in signs)

    def size(symbol, units, price):
        return units if in_units else units * (price or 0) * book.multiplier(symbol)

    def value(each, units):
        sign = each.sign if each.is_entry else 1
        return units if in_units else units * book.worth(each.symbol, sign, each.dearest)

    def recent(time):
        return calendar.inside(model.mandate, line.window, time, model.now)

    match line.title:
        case "ceiling exposure" if line.above:

            def is_large(symbol):
                pairs = [each for each in symbols if coin(each) == coin(symbol)]
                total = sum(exposure(each, line.above.unit == "units") for each in pairs)
                return total > level(model, line.above)

            return sum(map(exposure, filter(is_large, symbols))) if is_large(order.symbol) else None
        case "ceiling account" | "ceiling exposure" | "ceiling position":
            return sum(map(exposure, symbols))
        case "ceiling net exposure":
            ours = sum(book.side(symbol, order.sign, orders, in_units) for symbol in symbols)
            for symbol in symbols:
                against = max(-order.sign * book.position(symbol), ZERO)
                closing = sum(o.most for o in orders if (o.symbol, o.side) == (symbol, order.side))
                if (still := against - closing) > 0:
                    price = book.worth(symbol, -order.sign, book.mark(symbol))
                    ours -= still * (1 if in_units else price)
            return ours
        case "ceiling instruments":
            live = {*book.positions(), *(each.symbol for each in mine)} & {*symbols}
            taken = [s for s in live if abs(book.position(s)) >= (book.step(s) or 0)]
            taken += [each.symbol for each in mine if each.is_entry]
            return len({symbol if line.each else coin(symbol) for symbol in taken})
        case "ceiling risk":
            return sum(risk(book, symbol, orders) for symbol in symbols)
        case "ceiling volatility":
            daily = {s: scopes.fact(model, s, "volatility") for s in symbols if exposure(s)}
            return ENDLESS if None in daily.values() else sum(exposure(s) * daily[s] for s in daily)
        case "floor order" if asked.reducing and asked.left == -order.sign * book.position(
            order.symbol
        ):
            return None
        case "ceiling order" | "floor order":
            return value(asked, asked.left)
        case "ceiling orders" | "ceiling replacements":
            counted = [
                kind
                for kind, each in [*model.admissions, (model.kind(order), asked)]
                if each.symbol in symbols and each.sign in signs and recent(each.time)
            ]
            if line.measure == "orders":
                return len(counted)
            return None if model.kind(order) == "order" else len(counted) - counted.count("order")
        case "ceiling turnover":
            fills = [row for row in book.rows if row.kind == "fill" and row.symbol in symbols]
            fills = [row for row in fills if row.units.compare(0) in signs and recent(row.time)]
            due = sum(size(o.symbol, o.most, o.dearest) for o in mine if o.is_entry or o is order)
            return due + sum(size(row.symbol, abs(row.units), row.price) for row in fills)
        case "ceiling open orders":
            return None if order.pending else sum(not each.is_exit for each in mine)
        case "ceiling entries":
            if model.kind(order) == "replacement" or not order.is_entry:
                return None
            since = model.admissions[model.idle.get(order.symbol, 0) :]
            return 1 + sum(
                each.symbol == order.symbol and each.is_entry and kind != "replacement"
                for kind, each in since
            )
        case "floor cash":
            buys = [each for each in orders if each.side == "buy"]
            return book.cash() - sum(size(each.symbol, each.most, each.dearest) for each in buys)
        case "floor position" | "floor exposure":
            shared = order.symbol if order.reduce_only else None
            orders = [each for each in orders if not (each.is_exit and each.symbol == shared)]
            others = {s: max(left(book, s, orders), ZERO) for s in symbols}
            units = others | {order.symbol: left(book, order.symbol, orders)}
            return sum(size(s, units[s], book.mark(s)) for s in symbols)
    raise AssertionError(f"the model has no row for {line.title}")


def left(book, symbol, orders):
    """A holding less open sales. An exit and a `reduce_only` order sell the same units."""
    held = book.position(symbol)
    sales = [each for each in orders if (each.symbol, each.side) == (symbol, "sell")]
    exits = sum(each.most for each in sales if each.is_exit)
    flagged = sum(each.most for each in sales if each.reduce_only)
    return held - sum(each.most for each in sales) + min(exits, flagged)


def risk(book, symbol, orders):
    def way(sign, price, stop):
        if stop is None:
            return price if sign > 0 else ENDLESS
        return max(sign * (price - stop), ZERO)

    held, lots = book.position(symbol), []
    sign, mark = 1 if held > 0 else -1, book.mark(symbol)
    stopped = [each for each in orders if each.symbol == symbol and each.armed and exits.stop(each)]
    lots += [(each.armed, way(sign, mark, exits.stop(each))) for each in stopped]
    lots.append((abs(held) - sum(each.armed for each in stopped), way(sign, mark, None)))
    for each in orders:
        if each.symbol == symbol and each.is_entry:
            price = max(each.worst, (each.pending or each).worst, key=lambda p: each.sign * p)
            lots.append((each.most, way(each.sign, price, exits.planned(each, price))))
    return sum(units * far for units, far in lots if units > 0) * book.multiplier(symbol)
