"""Applies the events that move the book.

The usual ones only add to the archive. Reading it would make opening slower as the log grows.
"""

from datetime import datetime
from decimal import Decimal

from authority.core.book.book import set_mark
from authority.core.book.history import Move
from authority.core.book.holding import ZERO, BookOrder, Holding, Replacement
from authority.core.format import events as e
from authority.core.format.entry import Entry
from authority.core.format.values import EXIT_SUFFIX
from authority.core.state import State
from mandate.numbers import plain

_ONE = Decimal(1)


def admitted(state: State, event: e.Admitted, entry: Entry) -> None:
    order = BookOrder(
        event.order,
        event.sender,
        event.symbol,
        event.side,
        event.quantity,
        event.price,
        entry.position,
        entry.time,
        event.limit,
        event.trigger,
        event.stop_loss,
        event.take_profit,
        event.evidence,
        event.reducing,
    )
    state.book.restore_order(order)
    state.history.record("orders", Move(entry.time, order.symbol, _ONE), entry.time)


def replacement_admitted(state: State, event: e.ReplacementAdmitted, entry: Entry) -> None:
    order = state.book.orders[event.order]
    state.standing.held.pop(order.id, None)
    with state.book.changing(order.symbol) as holding:
        holding.release(order)
        order.replacement = Replacement(
            event.quantity,
            event.limit,
            event.price,
            event.reducing,
            event.sender,
            entry.position,
            entry.time,
        )
        holding.reserve(order)
    if event.counted:
        state.history.record("orders", Move(entry.time, order.symbol, _ONE), entry.time)


def replacement_settled(state: State, event: e.ReplacementSettled, entry: Entry) -> None:
    order = state.book.orders[event.order]
    with state.book.changing(order.symbol) as holding:
        holding.release(order)
        new, order.replacement = order.replacement, None
        if new and not event.rejected:
            order.quantity, order.limit = new.quantity, new.limit
            order.price, order.reducing = new.price, new.reducing
        _put_back(state, holding, order)


def cancel_requested(state: State, event: e.CancelRequested, entry: Entry) -> None:
    state.book.orders[event.order].cancel_requested = True


def closed(state: State, event: e.OrderClosed, entry: Entry) -> None:
    order = state.book.orders[event.order]
    with state.book.changing(order.symbol) as holding:
        holding.release(order)
        order.price, order.reducing = order.reserved_price, not order.adds_turnover
        order.replacement = None
        order.quantity = max(event.filled or ZERO, order.filled)
        order.closing = True
        _put_back(state, holding, order)


def marked(state: State, event: e.Marked, entry: Entry) -> None:
    for symbol, price in event.prices.items():
        with state.book.changing(symbol) as holding:
            set_mark(holding, price, event.time)


def permit_taken(state: State, event: e.PermitTaken, entry: Entry) -> None:
    state.archive.put(f"permit/{event.permit}", event.executor)


def filled(state: State, event: e.Filled, entry: Entry) -> None:
    book = state.book
    state.archive.put(f"fill/{event.fill}", event.digest)
    units = event.quantity if event.side == "buy" else -event.quantity
    order = state.filling(event.order)
    with book.changing(event.symbol) as holding:
        set_mark(holding, event.price, event.time)
        paid = units * event.price * holding.multiplier
        cash = -paid - event.fee if holding.multiplier else ZERO
        if _moved(state, Move(event.time, event.symbol, abs(paid), units, cash), entry.time):
            holding.position += units
        if order is None:
            return
        is_open = order.id in book.orders
        if is_open:
            holding.release(order)
        order.filled += event.quantity
        order.cost += event.quantity * event.price
        if is_open:
            _put_back(state, holding, order)
        else:
            state.retire(order)
        if order.has_exits:
            _open_exit(state, holding, order, is_first=is_open and not order.exit_began)
            order.exit_began = True
        elif order.is_exit and (parent := book.orders.get(order.id.removesuffix(EXIT_SUFFIX))):
            parent.exit_began = True


def stated(state: State, event: e.Stated, entry: Entry) -> None:
    book = state.book
    book.cash, book.statement_time = event.cash, event.time
    booked = book.positions()
    for symbol in sorted(booked.keys() | event.positions):
        if booked.get(symbol) != event.positions.get(symbol):
            with book.changing(symbol) as holding:
                holding.position = event.positions.get(symbol, ZERO)


def transferred(state: State, event: e.Transferred, entry: Entry) -> None:
    if event.transfer:
        state.archive.put(f"transfer/{event.transfer}", plain(event.amount))
    _moved(state, Move(event.time, "", ZERO, ZERO, event.amount), entry.time)
    state.standing.losses.transfer(event.amount, event.time)


def _moved(state: State, move: Move, now: datetime) -> bool:
    """Journal a fill or transfer and move cash. False if the statement already holds it."""
    book = state.book
    state.history.record("moves", move, now)
    book.moved_time = max(book.moved_time or move.time, move.time)
    if book.statement_time is not None and move.time < book.statement_time:
        return False
    book.cash += move.cash
    return True


def _put_back(state: State, holding: Holding, order: BookOrder) -> None:
    """Reserve what is left of a released order, or retire it if nothing is."""
    if order.reserved:
        state.book.orders[order.id] = order
        holding.reserve(order)
    else:
        state.book.orders.pop(order.id, None)
        state.standing.held.pop(order.id, None)
        state.retire(order)


def _open_exit(state: State, holding: Holding, parent: BookOrder, *, is_first: bool) -> None:
    exit_order = parent.exit()
    before = None if is_first else state.order(exit_order.id)
    if before:
        exit_order.filled, exit_order.cost = before.filled, before.cost
        if before.id in state.book.orders:
            holding.release(before)
            exit_order.cancel_requested = before.cancel_requested and not before.closing
    _put_back(state, holding, exit_order)
