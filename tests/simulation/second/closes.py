"""Closes. A closer is "agent", "owner", or the line and the part of its scope that ordered it."""

from tests.simulation.model.book import ZERO
from tests.simulation.model.controls import Answer, Refused
from tests.simulation.second import exits, watch
from tests.simulation.second.book import Order


def close(model, sender, request, approved=False):
    if isinstance(request, dict):
        if not model.is_owner(sender):
            raise Refused("authority")
        if request["symbol"] not in model.closes:
            raise Refused("unknown")
        return withdraw(model, request["symbol"])
    symbols = [symbol for symbol in model.book.live() if request in ("all", symbol)]
    if not symbols and request != "all":
        raise Refused("unknown")
    closer = "agent" if model.roster[sender] == "agent" else "owner"
    if closer == "agent":
        if "all" in model.halts:
            raise Refused("halted")
        symbols = [
            s for s in symbols if closable(model, s, closer) or _in_the_way(model, s, closer)
        ]
        if not symbols and request != "all":
            raise Refused("floor.position" if exits.kept(model, request) else "authority")
        if not approved and not model.may_execute(sender):
            model.hold(f"close:{request}", sender, close, request)
            return Answer("held", frozenset({"approval"}))
    for symbol in symbols:
        begin(model, symbol, closer)
    return None


def _rank(closer):
    """A close gives way to one that fewer things can stop."""
    if isinstance(closer, tuple):
        return 2 if watch.code(closer[0]) in ("require.flat", "ceiling.position_age") else 1
    return {None: -1, "agent": 0, "owner": 3}[closer]


def begin(model, symbol, closer):
    if _rank(closer) > _rank(model.closes.get(symbol)):
        model.closes[symbol], model.confirmed[symbol] = closer, False
        model.awaited[symbol] = _in_the_way(model, symbol, closer)
        for order in model.awaited[symbol]:
            order.cancelling, order.parked = True, bool(order.armed)
        exits.trim(model, [symbol])


def withdraw(model, symbol, finished=False):
    del model.closes[symbol]
    for order in model.book.open(symbol):
        order.parked = False
        order.cancelling |= order.closes and not finished


def finish(model):
    for symbol, closer in list(model.closes.items()):
        entries = [each for each in _in_the_way(model, symbol, closer) if each.is_entry]
        if not closable(model, symbol, closer) and not entries:
            withdraw(model, symbol, finished=True)


def _in_the_way(model, symbol, closer):
    """The agent's close spares the orders of owners."""
    orders = [each for each in model.book.open(symbol) if each.cancelling or not each.parked]
    return [each for each in orders if not (closer == "agent" and model.is_owner(each.sender))]


def closable(model, symbol, closer):
    held = model.book.position(symbol)
    if closer != "agent":
        return abs(held)
    spared = [o for o in model.book.open(symbol) if model.is_owner(o.sender) and not o.is_exit]
    spared = sum(each.most for each in spared if each.sign * held < 0)
    return max(abs(held) - spared - exits.kept(model, symbol), ZERO)


def closing(model, sender, symbol):
    """The executor asks for the order of a close. Bad data never sells the account."""
    book, closer = model.book, model.closes.get(symbol)
    if not closer:
        raise Refused("unknown")
    orders = _in_the_way(model, symbol, closer)
    if any(each in model.awaited[symbol] or each.closes for each in orders):
        raise Refused("waiting")
    if "all" in model.halts and closer != "owner":
        raise Refused("waiting")
    if _rank(closer) == 1 and not model.confirmed[symbol]:
        fellows = [each for each in model.closes if model.closes[each] == closer]
        line = next(line for line in model.lines if watch.name(line) == closer[0])
        if not watch.is_passed(model, line, closer[1], model.tripped_at[closer]):
            model.met.append((line, "recovers"))
            for each in fellows:
                withdraw(model, each)
            return None
        model.confirmed |= dict.fromkeys(fellows, True)
    for each in orders:
        each.cancelling = True
    side, units = "sell" if book.position(symbol) > 0 else "buy", closable(model, symbol, closer)
    sender = closer if closer in ("agent", "owner") else "venue"
    order = Order(f"close:{model.entry}", sender, symbol, side, units, book.mark(symbol), model.now)
    if side == "buy":
        order.price *= (
            1 + min((line.percent for line in model.says("require.limit")), default=ZERO) / 100
        )
    order.reducing = order.reduce_only = True
    book.orders.append(order)
    return Answer(quantity=order.left)
