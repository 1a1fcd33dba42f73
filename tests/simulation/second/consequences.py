"""Stop means stop: trips, closes, and the orders that are asked to cancel."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from tests.simulation.model.book import ZERO
from tests.simulation.second import amounts, calendar, closes, exits, scopes, terms, watch
from tests.simulation.second.book import SIGN, Order

EXPOSURES = ("ceiling.account", "ceiling.exposure", "ceiling.position", "ceiling.net_exposure")


@dataclass
class Trip:
    """It ends at `until`, or with the position that began at `run`, or when an owner resumes."""

    bound: Decimal
    until: datetime | None = None
    run: int | None = None


def settle(model):
    """What follows from the book and the clock as they stand."""
    moved = {row.symbol for row in model.book.rows[model.fresh :]} - {None}
    opened = [s for s in moved if (run := model.book.run(s)) and run.places[0] >= model.fresh]
    exits.trim(model, moved)
    _end_trips(model)
    model.warned = set()
    for line in model.lines:
        if watch.is_watched(line):
            _watch(model, line, opened)
        elif getattr(line, "action", None) == "warn" and _stands_crossed(model, line):
            model.warned.add(line.line)
            model.met.append((line, "warns"))
    for line in model.says("require.flat"):
        if line.close and calendar.shuts(model.mandate, line, model.now):
            span = line, calendar.span_began(model.mandate, line.spans, model.now)
            _close_under(model, line, opened if span in model.flat else model.book.positions())
            model.flat.append(span)
    for order in model.book.open():
        if _is_overdue(model, order):
            order.cancelling = True
    closes.finish(model)
    model.fresh, model.amended = len(model.book.rows), False
    live = model.book.live()
    for symbol in {each.symbol for _, each in model.admissions}:
        if symbol not in live or not (model.book.run(symbol) or model.book.open(symbol)):
            model.idle[symbol] = len(model.admissions)


def _stands_crossed(model, line):
    """Whether the book as it is has passed a line that orders move."""
    book = model.book
    if (book.equity() is None and watch.needs_equity(line)) or not watch.holds(model, line):
        return False
    symbols = {*book.traded(), *book.live()}
    nothing = [Order("", "", s, side, ZERO, ZERO, model.now) for s in symbols for side in SIGN]
    nothing = [each for each in nothing if scopes.part(model, line, each.symbol) is not None]
    return any(
        amounts.concerns(model, line, each) and amounts.crosses(model, line, each, book.open())
        for each in nothing
    )


def _end_trips(model):
    for (line, part), trip in list(model.trips.items()):
        run = trip.run is not None and model.book.run(part)
        present = next((each for each in model.lines if watch.name(each) == line), None)
        widened = present and present.bound.value > trip.bound
        if not present or (widened and not watch.is_passed(model, present, part)):
            lift(model, line, part, afresh=False)
            continue
        trip.bound = present.bound.value
        if trip.until and model.now >= trip.until:
            del model.trips[line, part]
            if line.action == "pause":
                model.starts[line, part] = watch.here(model)
            model.met.append((line, "ends"))
        elif trip.run is not None and not (run and run.places[0] == trip.run):
            del model.trips[line, part]
            model.met.append((line, "ends"))


def lift(model, line, part, afresh=True):
    del model.trips[line, part]
    if afresh:
        model.starts[line, part] = watch.here(model)
    for symbol, closer in list(model.closes.items()):
        if closer == (line, part):
            closes.withdraw(model, symbol)


def _watch(model, line, opened):
    for part in watch.parts(model, line):
        key = watch.name(line), part
        if key in model.trips and line.action == "close":
            _close_under(model, line, scopes.together(model, line, part, opened), part)
        if key in model.trips or not watch.holds(model, line):
            continue
        if not watch.is_passed(model, line, part):
            if line.action == "warn":
                model.met.append((line, "passes"))
            continue
        if line.action == "warn":
            model.warned.add(line.line)
            model.met.append((line, "acts"))
            continue
        trip = model.trips[key] = Trip(line.bound.value)
        model.tripped_at[key] = model.now
        if line.action != "halt" and line.window in calendar.PERIODS:
            trip.until = calendar.period(model.mandate, line.window, model.now)[1]
        if line.action == "pause":
            end = model.now + timedelta(seconds=line.then.seconds)
            trip.until = max(trip.until or end, end)
        elif line.action != "halt" and (line.window == "position" or "age" in line.measure):
            trip.run = model.book.run(part).places[0]
        if line.action == "close":
            symbols = scopes.together(model, line, part, model.book.positions())
            _close_under(model, line, symbols, part)


def _close_under(model, line, symbols, part=""):
    for symbol in symbols:
        if scopes.covers(model, line, symbol, surely=True):
            closes.begin(model, symbol, (watch.name(line), part))


def _is_overdue(model, order):
    mandate, now = model.mandate, model.now
    if order.time_in_force == "day" and now >= calendar.period(mandate, "day", order.time)[1]:
        return True
    if not order.is_entry:
        return False
    overdue = False
    for line in model.lines:
        if not scopes.covers(model, line, order.symbol):
            continue
        match watch.code(line):
            case "expired" | "require.flat":
                due = calendar.shuts(mandate, line, now)
            case "require.agent":
                silent = now - model.heard > timedelta(seconds=line.age_seconds)
                due = silent and model.roster[order.sender] == "agent"
            case "ceiling.order_age":
                due = now - order.time > timedelta(seconds=int(line.bound.value))
                due = due and watch.holds(model, line)
                if due and line.action == "warn":
                    model.warned |= set() if order.cancelling else {line.line}
                    continue
            case _ if watch.is_watched(line):
                due = (watch.name(line), scopes.part(model, line, order.symbol)) in model.trips
            case _:
                continue
        overdue |= due
        if due and not order.cancelling:
            model.met.append((line, "cancels"))
    return overdue


def enforce(model):
    """Under another mandate: cancel what is forbidden, then the newest until the rest fit."""
    entries = [each for each in model.book.open() if each.is_entry]
    for line in model.says("allow", "deny.symbol", "deny.short"):
        for order in entries:
            order.cancelling |= bool(terms.refuses(model, line, order))
    lines = [line for line in model.says(*EXPOSURES) if not line.action]
    if model.book.equity() is None:
        lines = [line for line in lines if not watch.needs_equity(line)]
    pairs = [(o, line) for o in reversed(entries) for line in lines if watch.holds(model, line)]
    while any(_is_too_much(model, *pair) for pair in pairs):
        for order, line in pairs:
            if _is_too_much(model, order, line):
                order.cancelling = True
                model.met.append((line, "cancels"))


def _is_too_much(model, order, line):
    """The line is passed, and the order is on the side of its instrument that counts."""
    book, symbol, in_units = model.book, order.symbol, line.bound.unit == "units"
    rest = [each for each in book.open() if each.armed or not each.cancelling]
    if order.cancelling or not amounts.concerns(model, line, order):
        return False
    ours, theirs = (book.side(symbol, order.sign * n, rest, in_units) for n in (1, -1))
    counts = line.side or line.measure == "net exposure" or ours >= theirs
    return counts and amounts.crosses(model, line, order, rest)
