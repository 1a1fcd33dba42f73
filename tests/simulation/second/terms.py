"""The controls that are no limits: which orders, and when."""

from datetime import timedelta

from tests.simulation.second import calendar, exits, scopes, watch


def refuses(model, line, order, former=None):
    """`former` is the order that it would replace, which may still fill on its own terms."""
    book, symbol, now = model.book, order.symbol, model.now
    mark = book.mark(symbol)
    prices = [each.worst for each in (order, former) if each]

    def older(time, seconds):
        return now - time > timedelta(seconds=seconds)

    match line.kind:
        case "allow":
            return not scopes.member(model, line.names, symbol)
        case "deny.symbol":
            return scopes.member(model, line.names, symbol, any_pair=True) is not False
        case "deny.short":
            return order.side == "sell"
        case "deny.market":
            return not order.limit
        case "require.limit":
            return order.limit and 100 * order.sign * (order.limit - mark) > line.percent * mark
        case "require.stop":
            return not (order.stop_loss or order.trail) or not all(
                0 < 100 * order.sign * (price - exits.planned(order, price)) <= line.percent * price
                for price in prices
            )
        case "require.reward":
            return not (order.take_profit and (order.stop_loss or order.trail)) or any(
                not 0
                < line.times * order.sign * (price - exits.planned(order, price))
                <= order.sign * (order.take_profit - price)
                for price in prices
            )
        case "require.price":
            return older(book.quote(symbol).time, line.age_seconds)
        case "require.facts":
            times = {name: time for time, about, name, _ in model.facts if about == symbol}
            known = [times[name] for name in scopes.facts_used(model) or times if name in times]
            return not known or older(min(known), line.age_seconds)
        case "require.wait" if former and order.left <= former.left:
            return False
        case "require.wait":
            began = _events(model, line, order)
            return any(now - time < timedelta(seconds=line.seconds) for time in began)
        case "approval":
            return order.left * book.worth(symbol, order.sign, order.price) > line.amount
    return calendar.shuts(model.mandate, line, now)


def _events(model, line, order):
    """The times from which a wait runs."""
    rows, fills = model.book.about(order.symbol), []
    for at, row in enumerate(rows):
        if row.kind == "fill":
            fills.append((row, sum(each.units for each in rows[:at])))
    since = model.starts[watch.name(line), ""].admissions if line.after == "same order" else 0
    admitted = [each for kind, each in model.admissions[since:] if kind != "replacement"]
    admitted = [each for each in admitted if each.symbol == order.symbol]
    match line.after:
        case "exit":
            return [
                r.time for r, held in fills if held * r.units < 0 or (r.order and r.order.reducing)
            ]
        case "entry":
            return [each.time for each in admitted if each.is_entry]
        case "loss":
            runs = model.book.runs(order.symbol)
            return [run.end for run in runs if run.end and run.results[-1] < 0]
        case "same order":
            return [each.time for each in admitted if _same(each) == _same(order)]
    return [r.time for r, held in fills if min(order.sign * n for n in (held, held + r.units)) < 0]


def _same(order):
    return order.side, order.left, order.limit, order.trigger
