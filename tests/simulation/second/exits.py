"""Exits protect, and never open."""

from dataclasses import replace
from decimal import Decimal

from tests.simulation.model.book import ZERO
from tests.simulation.model.controls import Answer, Refused
from tests.simulation.second import amounts, scopes, watch
from tests.simulation.second.book import Order


def _nearer(sign, order, best):
    trailing = order.trail and best * (100 - sign * order.trail) / 100
    stops = [each for each in (order.stop_loss, trailing) if each]
    return max(stops, key=lambda each: sign * each, default=None)


def planned(entry, price):
    """The stop that an entry order would get if it filled at that price."""
    return _nearer(entry.sign, entry, price)


def stop(exit):
    return _nearer(-exit.sign, exit, exit.best)


def armed(model, symbol=None):
    return [each for each in model.book.orders if each.armed and symbol in (None, each.symbol)]


def stops(model):
    """For each symbol, the units under a stop and the farthest price."""
    found = {}
    for each in filter(stop, armed(model)):
        units, price = found.get(each.symbol, (0, stop(each)))
        found[each.symbol] = units + each.armed, max(price, stop(each), key=lambda p: each.sign * p)
    return found


def follow(model, symbol, mark):
    for each in model.book.orders:
        if each.best and each.symbol == symbol:
            each.best = min(each.best, mark, key=lambda price: each.sign * price)


def attach(model, entry, units, price):
    """Arm the exit of an entry order for units that have just filled."""
    book = model.book
    if not (exit := book.find(f"{entry.id}/exit")):
        side = "sell" if entry.side == "buy" else "buy"
        exit = Order(f"{entry.id}/exit", entry.sender, entry.symbol, side, ZERO, price, model.now)
        exit.stop_loss, exit.take_profit = entry.stop_loss, entry.take_profit
        exit.trail, exit.is_exit, exit.reducing = entry.trail, True, True
        book.orders.insert(book.orders.index(entry) + 1, exit)  # It is as old as its entry.
    if not exit.armed:
        exit.best, exit.cancelling = price, exit.cancelling and bool(exit.left)
    # A correction may have taken back some of what filled before.
    unsold = abs(sum(row.units for row in book.rows if row.order in (entry, exit)))
    units = min(units, max(unsold - exit.armed, ZERO))
    exit.armed += units
    exit.left, exit.parked = exit.left + units, entry.symbol in model.closes
    fills = [row for row in book.rows if row.order is entry]
    average = sum(row.units * row.price for row in fills) / sum(row.units for row in fills)
    exit.price = average.quantize(Decimal("1e-18"))


def kept(model, symbol, actions=(None, "hold")):
    """The units of a long position that a floor keeps from the agent."""
    book, most = model.book, ZERO
    if book.position(symbol) <= 0:
        return ZERO
    for line in model.says("floor.position", "floor.exposure"):
        if line.action not in actions or not scopes.covers(model, line, symbol):
            continue
        if not watch.holds(model, line):
            continue
        if book.equity() is None and watch.needs_equity(line):
            return book.position(symbol)

        def unit(each, line=line):
            return (
                1 if line.bound.unit == "units" else (book.mark(each) or 0) * book.multiplier(each)
            )

        name, held = scopes.part(model, line, symbol), book.live()
        others = set(scopes.together(model, line, name, held, surely=True)) - {symbol}
        rest = sum(max(amounts.left(book, each, book.open()), 0) * unit(each) for each in others)
        most = max(most, (amounts.level(model, line.bound) - rest) / unit(symbol))
    held = book.position(symbol)
    step = book.step(symbol) or (Decimal("1e-8") if held % 1 else book.grain(symbol))
    return held - max(held - most, ZERO) // step * step if most else ZERO


def trim(model, symbols):
    """Exits total no more than the position, and nor do reducing orders. The newest give way."""
    for symbol in symbols:
        held = model.book.position(symbol)
        closers = [each for each in model.book.open(symbol) if not each.is_entry]
        sales = [each for each in closers if not each.is_exit]
        # A sale below a floor that only holds has had an owner's approval.
        for orders, floor in [
            ([each for each in closers if each.is_exit], kept(model, symbol)),
            ([each for each in sales if each.closes], kept(model, symbol)),
            ([each for each in sales if not each.closes], kept(model, symbol, [None])),
        ]:
            room, agents = abs(held), abs(held) - floor
            for each in orders:
                share = min(_working(each), room) if each.sign * held < 0 else ZERO
                if each.sender == "agent":
                    share = min(share, agents)
                    agents -= share
                room -= share
                shrink(each, share)


def _working(order):
    return order.armed if order.is_exit else ZERO if order.cancelling else order.most


def shrink(order, units):
    if units == _working(order):
        return
    if not units:
        order.cancel()
    order.armed = min(order.armed, units)
    for each in filter(None, [] if order.cancelling else [order, order.pending]):
        each.left = min(each.left, units)


def judge_cancel(model, sender, exit):
    if model.roster[sender] == "owner" or not exit.armed:
        return
    if not model.may_execute(sender):
        raise Refused("authority")
    rules = {"halted"} if "all" in model.halts else set()
    if model.says("require.stop"):
        rules.add("require.stop")
    if _riskier(model, exit, [each for each in model.book.open() if each is not exit]):
        rules.add("ceiling.risk")  # A cancel cannot wait for an approval.
    if rules:
        raise Refused(*rules)


def _riskier(model, exit, orders):
    """The consequences of the lines on risk that these exits would pass, if they add any."""
    book, actions = model.book, set()
    if amounts.risk(book, exit.symbol, orders) > amounts.risk(book, exit.symbol, book.open()):
        for line in model.says("ceiling.risk"):
            applies = scopes.covers(model, line, exit.symbol) and watch.holds(model, line)
            if applies and amounts.crosses(model, line, exit, orders):
                actions.add(line.action)
    return actions - {"warn"}


def protect(model, sender, request, approved=False):
    book, symbol = model.book, request["symbol"]
    if not (held := book.position(symbol)):
        raise Refused("unknown")
    if symbol in model.closes:
        raise Refused("closing")
    sign, by_owner = 1 if held > 0 else -1, model.is_owner(sender)
    for name, side in (("stop_loss", -sign), ("take_profit", sign)):
        if name in request and side * (request[name] - book.mark(symbol)) <= 0:
            raise Refused("invalid")
    if "all" in model.halts and not by_owner:
        raise Refused("halted")
    floor = ZERO if by_owner else kept(model, symbol)
    old = [o for o in armed(model, symbol) if not (floor and model.is_owner(o.sender))]
    spared = sum(each.armed for each in armed(model, symbol) if each not in old)
    if (units := abs(held) - max(floor, spared)) <= 0:
        raise Refused("floor.position")
    lots = list(_lots(model, sender, request, old, units))
    new = _merged(model, [lot for _, lot in lots])
    if not by_owner:
        orders = [*(each for each in book.open() if each not in old), *new]
        if book.side(symbol, -sign, orders) > book.side(symbol, -sign, book.open()):
            raise Refused("conflict")
        actions = _riskier(model, new[0], orders)
        rules = {"ceiling.risk"} if None in actions else set()
        if rules := rules | {_worsening(model, *lot) for lot in lots} - {None}:
            raise Refused(*rules)
        if not approved and (actions or not model.may_execute(sender)):
            model.hold(f"protect:{symbol}", sender, protect, request)
            return Answer("held", frozenset({"approval"}))
    for each in old:
        each.cancel()
    book.orders += new
    return Answer()


def _lots(model, sender, request, old, units):
    """Each old exit, then the bare units, with what they get. What is left out stays as it was."""
    symbol, mark = request["symbol"], model.book.mark(request["symbol"])
    side = "sell" if model.book.position(symbol) > 0 else "buy"
    bare = Order("", sender, symbol, side, units, mark, model.now, reducing=True, is_exit=True)
    for was in [*old, replace(bare, armed=units)]:
        share = min(was.armed, units)
        units -= share
        lot = replace(was, **request, left=share, armed=share, price=mark, cancelling=False)
        lot.sender = was.sender if model.is_owner(was.sender) else sender
        lot.best = mark if "trail" in request else was.best if was.trail else None
        if share:
            yield was, lot


def _merged(model, lots):
    """Units with the same terms share one exit."""
    merged = {}
    for lot in lots:
        terms = lot.sender, lot.stop_loss, lot.take_profit, lot.trail, lot.best
        name = f"protect:{model.entry}{f'.{len(merged) + 1}' if merged else ''}/exit"
        exit = merged.setdefault(terms, replace(lot, id=name, armed=ZERO))
        exit.left = exit.armed = exit.armed + lot.armed
    return sorted(merged.values(), key=lambda exit: exit.id)


def _worsening(model, was, lot):
    """The agent never widens a required stop or an owner's. A first stop is within the bound."""
    required, mark = model.says("require.stop"), model.book.mark(lot.symbol)
    if stop(was) and lot.sign * (stop(lot) - stop(was)) > 0:
        return "require.stop" if required else "authority" if model.is_owner(was.sender) else None
    is_first = stop(lot) and not any(map(stop, armed(model, lot.symbol)))
    too_far = is_first and any(100 * abs(mark - stop(lot)) > x.percent * mark for x in required)
    return "require.stop" if too_far else None
