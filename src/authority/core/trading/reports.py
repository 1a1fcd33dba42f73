"""Decides the venue's reports. What it reports is booked always; a surprise is an incident."""

import hashlib
from datetime import datetime
from decimal import Decimal

from authority.core.book.book import Book
from authority.core.book.orders import CENT, ZERO, BookOrder
from authority.core.format.commands import (
    Armed,
    Closed,
    Connect,
    Facts,
    Fill,
    Listing,
    Prices,
    Replaced,
    Sending,
    Statement,
    Transfer,
)
from authority.core.format.editions import FULL_REPORTS, PROTECTING_EXITS
from authority.core.format.events import (
    CancelRequested,
    CloseEnded,
    Connected,
    Event,
    ExitArmed,
    FactsReported,
    Filled,
    IncidentRaised,
    Listed,
    Marked,
    OrderClosed,
    PermitTaken,
    ReplacementSettled,
    Stated,
    Transferred,
)
from authority.core.format.values import Side
from authority.core.state import State
from authority.core.trading.orders import open_order
from authority.core.verdict import Refusal, Verdict, accepted
from authority.core.wording import some
from mandate.numbers import money, plain
from mandate.symbols import squashed

_LISTED = 10
_TWELVE_PLACES = Decimal("1e-12")


def prices(state: State, body: Prices, now: datetime) -> Verdict:
    by_time: dict[datetime, dict[str, Decimal]] = {}
    for symbol, price in sorted(body.prices.items()):
        time = arrived((body.times or {}).get(symbol, body.time) or state.clock, now)
        by_time.setdefault(time, {})[state.book.mandate.resolve(symbol)] = price
    events = [Marked(prices=marks, time=time) for time, marks in sorted(by_time.items())]
    book = state.book
    named = {book.mandate.resolve(symbol) for symbol in body.lapsed}
    if lapsed := sorted(s for s in named if s in book.holdings and s not in book.live):
        events.insert(0, Marked(prices={}, time=now, lapsed=tuple(lapsed)))
    return accepted(*events)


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
    seen = state.archive.every(f"fill/{body.id}")
    order, symbol, side = _filled(state, body)
    named = f"close {symbol}" if body.close else body.order
    if seen and symbol and (side or body.close):
        declared = book.mandate.instrument(symbol)
        spellings = (symbol, *(declared.aliases if declared else ()))
        if any(digest(named, s, body.side, body.quantity, body.price) in seen for s in spellings):
            return accepted()
    if not symbol or not side:
        what = f"position in {symbol}" if body.close else f"order {body.order}"
        raise Refusal("unknown", f"There is no {what}. Report the fill with symbol and side.")

    quantity, price, time = body.quantity, body.price, arrived(body.time, now)
    if order and time < order.admitted:
        # The venue's clock is coarse or behind: no statement from before an order holds its fill.
        time = order.admitted
    holding = book.holdings.get(symbol)
    if holding and holding.split and time < holding.split[0]:
        quantity, price = scaled(quantity * holding.split[1]), scaled(price / holding.split[1])
    causes = {}
    if seen:
        causes["fill.reused"] = f"The fill id {body.id} came before with other content."
    if order is None:
        closes = body.close and symbol in state.standing.closes and holding
        if not (closes and holding and holding.would_close(side == "buy", quantity)):
            causes["fill.unordered"] = (
                f"A {side} of {symbol} was filled that the gate never admitted."
            )
    elif order.id not in book.orders:
        causes["fill.closed"] = f"{order.id} was filled while it was not open."
    elif quantity > order.reserved:
        causes["fill.excess"] = f"{order.id} was filled beyond its quantity."
    if _newly_foreign(book, symbol):
        causes |= _foreign([symbol])
    event = Filled(
        fill=body.id,
        digest=digest(named, body.symbol or symbol, body.side, body.quantity, body.price),
        order=order.id if order else None,
        symbol=symbol,
        side=side,
        quantity=quantity,
        price=price,
        fee=body.fee,
        time=time,
    )
    return accepted(event, *incident(causes))


def _filled(state: State, body: Fill) -> tuple[BookOrder | None, str | None, Side | None]:
    """The order, symbol and side of a fill. An order of another symbol or side is none."""
    book = state.book
    order, symbol, side = state.filling(body.order), body.symbol or body.close, body.side
    symbol = book.mandate.resolve(symbol) if symbol else order.symbol if order else None
    if body.close and symbol:
        close, holding = state.standing.closes.get(symbol), book.live.get(symbol)
        order = order or book.orders.get((close and close.order) or "")
        if holding and holding.position and not side:
            side = "sell" if holding.position > ZERO else "buy"
    side = side or (order.side if order else None)
    return order if order and (order.symbol, order.side) == (symbol, side) else None, symbol, side


def closed(state: State, body: Closed) -> Verdict:
    # An order that is waiting for its stated fills may be closed again, with a corrected total.
    if body.filled is None or body.order not in state.book.orders:
        open_order(state, body.order)
    order, causes = state.book.orders[body.order], {}
    if body.dust:
        return accepted(*_dust(state, order, OrderClosed(order=body.order, filled=body.filled)))
    unasked = order.is_working and not order.parked and state.charter.edition >= PROTECTING_EXITS
    if unasked and order.armed and (body.filled or ZERO) < order.quantity:
        causes["exit.ended"] = f"The venue ended {order.id} unasked, so it is armed again."
    return accepted(OrderClosed(order=body.order, filled=body.filled), *incident(causes))


def _dust(state: State, order: BookOrder, ending: OrderClosed) -> list[Event]:
    """No later order could sell it either, so nothing is armed or permitted again."""
    if order.is_exit:
        return [CancelRequested(order=order.id, cause="position"), ending]
    close = state.standing.closes.get(order.symbol)
    if close and close.order == order.id:
        return [ending, CloseEnded(symbol=order.symbol, cause="dust")]
    return [ending]


def armed(state: State, body: Armed) -> Verdict:
    order = open_order(state, body.order)
    if not order.is_exit:
        raise Refusal("invalid", f"{order.id} is no exit. Only an exit has a holder.")
    news = order.holder != body.holder
    return accepted(*([ExitArmed(order=order.id, holder=body.holder)] if news else []))


def listing(state: State, body: Listing) -> Verdict:
    resolve = state.book.mandate.resolve
    return accepted(Listed(currencies={resolve(s): c for s, c in sorted(body.currencies.items())}))


def connect(state: State, body: Connect) -> Verdict:
    event = Connected(venue=body.venue, real=body.real)
    return accepted(*([] if event == state.standing.venue else [event]))


def facts(state: State, body: Facts, now: datetime) -> Verdict:
    known: dict[str, dict[str, str]] = {}
    for symbol, values in sorted(body.facts.items()):
        known.setdefault(state.book.mandate.resolve(symbol), {}).update(values)
    return accepted(FactsReported(facts=known, time=arrived(body.time or state.clock, now)))


def replaced(state: State, body: Replaced) -> Verdict:
    if open_order(state, body.order).replacement is None:
        raise Refusal("unknown", f"No replacement of {body.order} is pending.")
    return accepted(ReplacementSettled(order=body.order, rejected=body.rejected))


def statement(state: State, body: Statement, now: datetime) -> Verdict:
    book, time = state.book, arrived(body.time, now)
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
    unexplained = book.equity is not None and abs(cash - book.cash) > abs(book.equity) * CENT
    if unexplained and book.edition >= FULL_REPORTS:
        stated, had = (money(each, book.mandate.currency) for each in (cash, book.cash))
        causes["statement.cash"] = f"The venue has cash of {stated}, and the book had {had}."
    if new := [s for s in held if _newly_foreign(book, s)]:
        causes |= _foreign(new)
    return accepted(marked, Stated(cash=cash, positions=held, time=time), *incident(causes))


def transfer(state: State, body: Transfer, now: datetime) -> Verdict:
    seen = state.archive.every(f"transfer/{body.id}") if body.id else []
    if plain(body.amount) in seen:
        return accepted()
    causes = {}
    if seen:
        causes["transfer.reused"] = f"The transfer id {body.id} came before with another amount."
    event = Transferred(transfer=body.id, amount=body.amount, time=arrived(body.time, now))
    return accepted(event, *incident(causes))


def digest(
    order: str | None, symbol: str, side: str | None, quantity: Decimal, price: Decimal
) -> str:
    """Some venues number the fills of each instrument apart, so one for no order has its symbol."""
    what = order or f"{squashed(symbol)} {side}"
    return hashlib.sha256(f"{what} {plain(quantity)} {plain(price)}".encode()).hexdigest()[:16]


def arrived(time: datetime | None, now: datetime) -> datetime:
    return now if time is None or time > now else time


def scaled(figure: Decimal) -> Decimal:
    """After a split. A ratio of one for three cannot be written out, and must leave 100 of 300."""
    return Decimal(plain(figure.quantize(_TWELVE_PLACES)))


def _newly_foreign(book: Book, symbol: str) -> bool:
    holding = book.holdings.get(symbol) or book.blank(symbol)
    return not (holding.multiplier or holding.position)


def _foreign(symbols: list[str]) -> dict[str, str]:
    return {"currency": f"Held in another currency, and counted as zero: {some(symbols, _LISTED)}."}


def incident(causes: dict[str, str]) -> tuple[Event, ...]:
    if not causes:
        return ()
    return (IncidentRaised(causes=tuple(causes), message=" ".join(causes.values())),)
