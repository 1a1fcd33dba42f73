"""Applies the events that move the book.

The usual ones only add to the archive. Reading it would make opening slower as the log grows.
"""

from datetime import datetime
from decimal import Decimal

from authority.core.book import positions
from authority.core.book.history import Deed
from authority.core.book.holding import Fact, Holding
from authority.core.book.orders import ONE, ZERO, BookOrder, Replacement, worst_price
from authority.core.controls.activity import repeat_key
from authority.core.format import events as e
from authority.core.format.entry import Moment
from authority.core.format.values import EXIT_SUFFIX
from authority.core.state import State
from mandate.numbers import plain


def admitted(state: State, event: e.Admitted, moment: Moment) -> None:
    book, time = state.book, moment.time
    symbol, is_exit = book.mandate.resolve(event.symbol), event.order.endswith(EXIT_SUFFIX)
    sender, close = state.charter.by_name.get(event.sender), state.standing.closes.get(symbol)
    by_owner = sender is not None and sender.role == "owner"
    is_day = event.time_in_force == "day"
    with book.changing(symbol) as holding:
        order = BookOrder(
            *(event.order, event.sender, symbol, event.side, event.quantity, event.price),
            *(moment.position, time, event.limit, event.trigger, event.stop_loss),
            *(event.take_profit, event.evidence, event.reducing, is_exit),
            by_owner=close.closer == "veto" if close and event.closes else by_owner,
            worst_price=worst_price(event.side == "buy", event.limit, event.trigger, holding.mark),
            reduce_only=event.reduce_only,
            time_in_force=event.time_in_force,
            day_end=state.history.calendar.window("day", time)[1] if is_day else None,
            closes=event.closes,
            trail=event.trail,
            best=event.best,
            best_time=holding.mark_time if event.best else None,
            armed=event.quantity if is_exit else ZERO,
        )
        book.put(holding, order)
        if not event.reducing:
            holding.entries += 1
            positions.note(holding, "entry", time)
    state.expect(order.day_end, time)
    if is_exit or event.closes:
        return
    state.history.record("orders", Deed(time, symbol, event.side, ONE))
    if state.enforced.lines.minds_repeats:
        key = repeat_key(symbol, event.side, event.quantity, event.limit, event.trigger)
        state.archive.put(key, time.isoformat())


def replacement_admitted(state: State, event: e.ReplacementAdmitted, moment: Moment) -> None:
    order, time = state.book.orders[event.order], moment.time
    state.standing.held.pop(order.id, None)
    new = Replacement(
        event.quantity,
        event.limit,
        event.price,
        event.reducing,
        event.sender,
        moment.position,
        time,
    )
    with state.book.changing(order.symbol) as holding:
        state.book.put(holding, order.but(replacement=new))
        if event.quantity > order.quantity and not event.reducing:
            holding.entries += 1
            positions.note(holding, "entry", time)
    # It may have become an entry, with an age that counts from its admission.
    state.expect(None, order.admitted)
    if event.counted:
        for journal in ("orders", "replacements"):
            state.history.record(journal, Deed(time, order.symbol, order.side, ONE))


def replacement_settled(state: State, event: e.ReplacementSettled, moment: Moment) -> None:
    order = state.book.orders[event.order]
    new, order = order.replacement, order.but(replacement=None)
    if new and not event.rejected:
        worst = new.limit or order.worst_price
        order = order.but(
            quantity=new.quantity, limit=new.limit, price=new.price, reducing=new.reducing
        ).but(worst_price=worst)
    with state.book.changing(order.symbol) as holding:
        _put_back(state, holding, order)


def cancel_requested(state: State, event: e.CancelRequested, moment: Moment) -> None:
    order = state.book.orders[event.order]
    armed = order.armed if event.cause == "close" else ZERO
    state.book.revise(order.but(cancel_requested=True, armed=armed))


def shrunk(state: State, event: e.Shrunk, moment: Moment) -> None:
    order = state.book.orders[event.order]
    total, new = order.filled + event.units, order.replacement
    if not order.is_exit:
        new = new and new.but(quantity=min(new.quantity, total))
        order = order.but(quantity=min(order.quantity, total), replacement=new)
    elif order.cancel_requested:
        order = order.but(armed=event.units)
    else:
        order = order.but(armed=event.units, quantity=order.quantity - order.armed + event.units)
    state.book.revise(order)


def closed(state: State, event: e.OrderClosed, moment: Moment) -> None:
    order = state.book.orders[event.order]
    total = max(event.filled or ZERO, order.filled)
    with state.book.changing(order.symbol) as holding:
        armed = min(order.armed, order.quantity - total) if holding.shares_units else ZERO
        order = order.but(
            price=order.reserved_price,
            reducing=not order.is_entry,
            replacement=None,
            quantity=total,
            unfilled=max(order.quantity + order.unfilled - total, ZERO),
            closing=True,
            armed=ZERO,
        )
        _put_back(state, holding, _reopened(state, order, armed) if armed > ZERO else order)


def exit_armed(state: State, event: e.ExitArmed, moment: Moment) -> None:
    state.book.revise(state.book.orders[event.order].but(holder=event.holder))


def marked(state: State, event: e.Marked, moment: Moment) -> None:
    book = state.book
    for symbol in event.lapsed:
        with book.changing(symbol) as holding:
            holding.mark = holding.mark_time = None
    for symbol, price in event.prices.items():
        with book.changing(symbol) as holding:
            positions.set_mark(book, holding, price, event.time)


def permit_taken(state: State, event: e.PermitTaken, moment: Moment) -> None:
    state.archive.put(f"permit/{event.permit}", event.executor)


def filled(state: State, event: e.Filled, moment: Moment) -> None:
    book, time = state.book, event.time
    remember(state, event)
    buy, order = event.side == "buy", state.filling(event.order)
    units = event.quantity if buy else -event.quantity
    with book.changing(event.symbol) as holding:
        positions.set_mark(book, holding, event.price, min(time, moment.clock or time))
        paid = units * event.price * holding.multiplier
        cash = -paid - event.fee if holding.multiplier else ZERO
        held = holding.position
        if moved(state, Deed(time, event.symbol, event.side, abs(paid), units, cash)):
            positions.trade(book, holding, units, event.price, event.fee, moment.position, time)
            holding.restated = None
        if (held and (held > ZERO) != buy) or (order and order.reducing):
            positions.note(holding, "exit", time)
        for long in {each > ZERO for each in (held, holding.position) if each}:
            positions.note(holding, "long" if long else "short", time)
        if order:
            _fill_order(state, holding, book.orders.get(order.id, order), event)
    state.expect(None, time)


def _fill_order(state: State, holding: Holding, order: BookOrder, event: e.Filled) -> None:
    book, is_open = state.book, order.id in state.book.orders
    if not order.filled and _stopped_out(order, event.price):
        book.news.outcomes.append(("stop", order.symbol))
    began = order.exit_began
    order = order.but(
        filled=order.filled + event.quantity,
        cost=order.cost + event.quantity * event.price,
        exit_began=order.has_exits,
    )
    order.armed = min(order.armed, order.reserved)
    if is_open:
        _put_back(state, holding, order)
    else:
        state.retire(order)
    if order.has_exits:
        arm(state, holding, order, event.quantity, is_first=is_open and not began)
    elif order.is_exit and (parent := book.orders.get(order.id.removesuffix(EXIT_SUFFIX))):
        book.put(holding, parent.but(exit_began=True))


def _stopped_out(order: BookOrder, price: Decimal) -> bool:
    """A report does not say which of two exits filled, so it is the one nearer to the price."""
    if not order.is_exit:
        return order.reducing and order.trigger is not None
    stop, target = order.stop, order.take_profit
    return stop is not None and (target is None or abs(price - stop) <= abs(price - target))


def arm(
    state: State, holding: Holding, parent: BookOrder, units: Decimal, *, is_first: bool = False
) -> None:
    """Have the parent's exit protect this many more units."""
    new = parent.exit()
    old = None if is_first else state.order(new.id)
    is_open = old is not None and old.id in state.book.orders
    if not holding.shares_units:
        # Edition 1 opens it for all that has ever filled.
        if old:
            asked = is_open and old.cancel_requested and not old.closing
            new = new.but(filled=old.filled, cost=old.cost, cancel_requested=asked)
        _put_back(state, holding, new.but(armed=ZERO if new.cancel_requested else new.reserved))
        return
    best = {"best": holding.mark, "best_time": holding.mark_time} if new.trail else {}
    if old is None:
        parked = new.symbol in state.standing.closes
        new = new.but(quantity=units, armed=units, parked=parked, **best)
    else:
        # An exit's fill may have been reported before the fill that it sold.
        units = min(units, parent.filled - old.filled - (old.armed if is_open else ZERO))
        if units <= ZERO:
            return
        new = old.but(price=new.price, **({} if old.armed else best))
        if is_open and not old.closing:
            new = new.but(quantity=old.quantity + units, armed=old.armed + units)
        else:
            total = max(old.quantity, old.filled) if is_open else old.filled
            terms = {"stop_loss": parent.stop_loss, "take_profit": parent.take_profit}
            new = _reopened(state, new.but(quantity=total, **terms, **best), units)
    _put_back(state, holding, new)


def _reopened(state: State, order: BookOrder, units: Decimal) -> BookOrder:
    """An exit whose order at the venue has ended, armed again."""
    return order.but(
        quantity=order.quantity + units,
        armed=units,
        unfilled=ZERO,
        closing=False,
        cancel_requested=False,
        rearmed=order.rearmed + 1,
        parked=order.symbol in state.standing.closes,
        holder=None,
    )


def stated(state: State, event: e.Stated, moment: Moment) -> None:
    book = state.book
    book.cash, book.statement_time = event.cash, event.time
    booked = book.positions()
    for symbol in sorted(booked.keys() | event.positions):
        if units := event.positions.get(symbol, ZERO) - booked.get(symbol, ZERO):
            with book.changing(symbol) as holding:
                holding.restated = (event.time, holding.cost, holding.flow, holding.run)
                price = holding.mark or ZERO
                positions.trade(book, holding, units, price, ZERO, moment.position, event.time)
    state.expect(None, event.time)


def transferred(state: State, event: e.Transferred, moment: Moment) -> None:
    if event.transfer:
        state.archive.put(f"transfer/{event.transfer}", plain(event.amount))
    moved(state, Deed(event.time, "", "-", ZERO, ZERO, event.amount))
    for track in state.standing.tracks.values():
        if track.is_account:
            track.marks = {
                p: m.transferred(event.amount, event.time) for p, m in track.marks.items()
            }
    for symbol, close in state.standing.closes.items():
        if close.mark:
            mark = close.mark.transferred(event.amount, event.time)
            state.standing.closes[symbol] = close.but(mark=mark)


def listed(state: State, event: e.Listed, moment: Moment) -> None:
    book = state.book
    for symbol, currency in event.currencies.items():
        with book.changing(symbol) as holding:
            result, holding.currency = holding.result, currency
            book.described(holding).revalue()
            holding.flow = result - holding.worth
    state.rulebooks = {}


def facts_reported(state: State, event: e.FactsReported, moment: Moment) -> None:
    for symbol, values in event.facts.items():
        with state.book.changing(symbol) as holding:
            old = holding.facts
            newer = (name for name in values if name not in old or old[name].time <= event.time)
            holding.facts = old | {name: Fact(values[name], event.time) for name in newer}


def moved(state: State, deed: Deed) -> bool:
    """Journal a move of units or cash, and move the cash. False if the statement holds it."""
    book = state.book
    state.history.record("moves", deed)
    book.moved_time = max(book.moved_time or deed.time, deed.time)
    if book.statement_time is not None and deed.time < book.statement_time:
        return False
    book.cash += deed.cash
    return True


def remember(state: State, fill: e.Filled) -> None:
    """So that a repeat of it is known, and a correction finds it."""
    state.archive.put(f"fill/{fill.fill}", fill.digest)
    terms = f"{fill.symbol} {fill.side} {fill.quantity!s} {fill.price!s} {fill.fee!s}"
    line = f"{terms} {fill.time.isoformat()} {fill.digest} {fill.order or ''}"
    state.archive.put(f"booked/{fill.fill}", line)


def stored_fill(name: str, line: str) -> e.Filled:
    symbol, side, quantity, price, fee, time, digest, order = line.split(" ", 7)
    figures = {"quantity": Decimal(quantity), "price": Decimal(price), "fee": Decimal(fee)}
    what = {"fill": name, "digest": digest, "order": order or None, "symbol": symbol, "side": side}
    return e.Filled.model_validate(what | figures | {"time": datetime.fromisoformat(time)})


def _put_back(state: State, holding: Holding, order: BookOrder) -> None:
    """Reserve what is left of an order, or retire it if nothing is."""
    if order.reserved:
        state.book.put(holding, order)
    else:
        state.book.drop(holding, order.id)
        state.standing.held.pop(order.id, None)
        state.retire(order)
