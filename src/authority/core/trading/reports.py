"""Decides the venue's reports. What it reports is booked always; a surprise is an incident."""

import hashlib
from datetime import datetime
from decimal import Decimal

from authority.core.book.book import Book
from authority.core.book.holding import ZERO
from authority.core.format.commands import (
    Closed,
    Fill,
    Prices,
    Replaced,
    Sending,
    Statement,
    Transfer,
)
from authority.core.format.events import (
    Event,
    Filled,
    IncidentRaised,
    Marked,
    OrderClosed,
    PermitTaken,
    ReplacementSettled,
    Stated,
    Transferred,
)
from authority.core.state import State
from authority.core.trading.orders import open_order
from authority.core.verdict import Refusal, Verdict, accepted
from authority.core.wording import some
from mandate.numbers import plain
from mandate.symbols import squashed

_LISTED = 10


def prices(state: State, body: Prices, now: datetime) -> Verdict:
    by_time: dict[datetime, dict[str, Decimal]] = {}
    for symbol, price in sorted(body.prices.items()):
        time = _arrived((body.times or {}).get(symbol, body.time), now)
        by_time.setdefault(time, {})[state.book.mandate.resolve(symbol)] = price
    return accepted(*(Marked(prices=marks, time=time) for time, marks in sorted(by_time.items())))


def sending(state: State, body: Sending) -> Verdict:
    taken_by = state.executor_of(body.permit)
    if taken_by == body.executor:
        return accepted()
    if taken_by is not None:
        raise Refusal("conflict", "Another executor has taken this permit. Run only one.")
    order = open_order(state, body.order)
    if body.permit not in (order.permit, order.replacement and order.replacement.permit):
        raise Refusal("unknown", f"Entry {body.permit} is no permit of {order.id}.")
    return accepted(PermitTaken(permit=body.permit, executor=body.executor))


def fill(state: State, body: Fill, now: datetime) -> Verdict:
    book = state.book
    order = state.filling(body.order)
    symbol = book.mandate.resolve(body.symbol) if body.symbol else order and order.symbol
    side = body.side or (order and order.side)
    if not symbol or not side:
        raise Refusal(
            "unknown", f"There is no order {body.order}. Report the fill with symbol and side."
        )
    if order and (order.symbol, order.side) != (symbol, side):
        order = None
    seen = state.archive.every(f"fill/{body.id}")
    if seen:
        declared = book.mandate.instrument(symbol)
        spellings = (symbol, *(declared.aliases if declared else ()))
        if any(_digest(body, spelling) in seen for spelling in spellings):
            return accepted()

    causes = {}
    if seen:
        causes["fill.reused"] = f"The fill id {body.id} came before with other content."
    if order is None:
        causes["fill.unordered"] = f"A {side} of {symbol} was filled that the gate never admitted."
    elif order.id not in book.orders:
        causes["fill.closed"] = f"{order.id} was filled while it was not open."
    elif body.quantity > order.reserved:
        causes["fill.excess"] = f"{order.id} was filled beyond its quantity."
    if _newly_foreign(book, symbol):
        causes |= _foreign([symbol])
    time = _arrived(body.time, now)
    if order and time < order.admitted:
        # The venue's clock is coarse or behind: no statement from before an order holds its fill.
        time = order.admitted
    event = Filled(
        fill=body.id,
        digest=_digest(body, body.symbol or symbol),
        order=order.id if order else None,
        symbol=symbol,
        side=side,
        quantity=body.quantity,
        price=body.price,
        fee=body.fee,
        time=time,
    )
    return accepted(event, *_incident(causes))


def closed(state: State, body: Closed) -> Verdict:
    # An order that is waiting for its stated fills may be closed again, with a corrected total.
    if body.filled is None or body.order not in state.book.orders:
        open_order(state, body.order)
    return accepted(OrderClosed(order=body.order, filled=body.filled))


def replaced(state: State, body: Replaced) -> Verdict:
    if open_order(state, body.order).replacement is None:
        raise Refusal("unknown", f"No replacement of {body.order} is pending.")
    return accepted(ReplacementSettled(order=body.order, rejected=body.rejected))


def statement(state: State, body: Statement, now: datetime) -> Verdict:
    book, time = state.book, _arrived(body.time, now)
    marks: dict[str, Decimal] = {}
    held: dict[str, Decimal] = {}
    for spelled, position in sorted(body.positions.items()):
        symbol = book.mandate.resolve(spelled)
        marks[symbol] = position.price
        held[symbol] = held.get(symbol, ZERO) + position.quantity
    marked = Marked(prices=marks, time=time)
    if book.statement_time is not None and time < book.statement_time:
        return accepted(marked)

    cash = body.cash
    if book.moved_time is not None and book.moved_time > time:
        for move in state.history.since("moves", time):
            if move.time > time:
                cash += move.cash
                held[move.symbol] = held.get(move.symbol, ZERO) + move.units
    held = {symbol: units for symbol, units in sorted(held.items()) if units}

    causes = {}
    booked = book.positions()
    if book.statement_time is not None and held != booked:
        differing = sorted(s for s in held.keys() | booked if held.get(s) != booked.get(s))
        causes["statement.differs"] = "The venue and the book differed: {}.".format(
            some(
                [
                    f"{s} {plain(held.get(s, ZERO))} against {plain(booked.get(s, ZERO))}"
                    for s in differing
                ],
                _LISTED,
            )
        )
    if new := [s for s in held if _newly_foreign(book, s)]:
        causes |= _foreign(new)
    return accepted(marked, Stated(cash=cash, positions=held, time=time), *_incident(causes))


def transfer(state: State, body: Transfer, now: datetime) -> Verdict:
    seen = state.archive.every(f"transfer/{body.id}") if body.id else []
    if plain(body.amount) in seen:
        return accepted()
    causes = {}
    if seen:
        causes["transfer.reused"] = f"The transfer id {body.id} came before with another amount."
    event = Transferred(transfer=body.id, amount=body.amount, time=_arrived(body.time, now))
    return accepted(event, *_incident(causes))


def _digest(fill: Fill, symbol: str) -> str:
    """Some venues number the fills of each instrument apart, so one for no order has its symbol."""
    what = fill.order or f"{squashed(symbol)} {fill.side}"
    content = f"{what} {plain(fill.quantity)} {plain(fill.price)}"
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def _arrived(time: datetime | None, now: datetime) -> datetime:
    return now if time is None or time > now else time


def _newly_foreign(book: Book, symbol: str) -> bool:
    return book.mandate.is_foreign(symbol) and not (
        symbol in book.live and book.live[symbol].position
    )


def _foreign(symbols: list[str]) -> dict[str, str]:
    return {"currency": f"Held in another currency, and counted as zero: {some(symbols, _LISTED)}."}


def _incident(causes: dict[str, str]) -> tuple[Event, ...]:
    if not causes:
        return ()
    return (IncidentRaised(causes=tuple(causes), message=" ".join(causes.values())),)
