"""How a mark or a change of units moves a position's cost, result, run and trailing stops.

Each function changes a holding inside `Book.changing`.
"""

from datetime import datetime
from decimal import Decimal

from authority.core.book.book import Book
from authority.core.book.holding import Holding
from authority.core.book.orders import CENT, ZERO, rounded
from authority.core.book.runs import Run

# A step of the mark that a split could explain. A stock dividend of 5% is 4.8%.
_JUMP = Decimal("0.04")


def set_mark(book: Book, holding: Holding, price: Decimal, time: datetime) -> None:
    """An older time never replaces a newer one."""
    if holding.mark_time is not None and time < holding.mark_time:
        return
    before = holding.mark
    holding.mark, holding.mark_time = price, time
    if not holding.position:
        return
    if before and abs(price - before) >= before * _JUMP:
        book.news.jumps.setdefault(holding.symbol, time)
    long = holding.position > ZERO
    if price and (run := holding.run) and _is_better(long, price, run.best):
        holding.run = run.but(best=price, best_time=time)
    if price and (exits := holding.against.exits):
        for order in [order for order in exits.values() if order.trail]:
            if order.best is None or _is_better(long, price, order.best):
                book.put(holding, order.but(best=price, best_time=time))


def trade(
    book: Book,
    holding: Holding,
    units: Decimal,
    price: Decimal,
    fee: Decimal,
    entry: int,
    time: datetime,
) -> None:
    """Add signed units at a price. A trade through zero ends one run and begins another."""
    held = holding.position
    if held and (held > ZERO) != (units > ZERO):
        closed = units if abs(units) <= abs(held) else -held
        holding.cost = rounded(holding.cost * (held + closed) / held)
        _move(holding, closed, price, fee)
        _end_if_flat(book, holding, entry, time)
        units, fee = units - closed, ZERO
    if not units:
        return
    opening = _result(holding)
    holding.cost += units * price
    _move(holding, units, price, fee)
    size, cost = abs(holding.position), abs(holding.cost)
    if run := holding.run:
        greatest = max(run.greatest_units, size), max(run.greatest_cost, cost)
        holding.run = run.but(greatest_units=greatest[0], greatest_cost=greatest[1])
    elif size >= holding.step:
        holding.run = Run(entry, time, units > ZERO, opening, size, cost, price, time)


def note(holding: Holding, what: str, time: datetime) -> None:
    holding.last = holding.last | {what: max(time, holding.last.get(what, time))}


def _move(holding: Holding, units: Decimal, price: Decimal, fee: Decimal) -> None:
    holding.position += units
    if holding.multiplier:
        holding.flow -= units * price * holding.multiplier + fee


def _end_if_flat(book: Book, holding: Holding, entry: int, time: datetime) -> None:
    """A share that is kept back must not hide a loss, so nearly flat is flat."""
    run = holding.run
    if run is None or abs(holding.position) >= max(holding.step, run.greatest_units * CENT):
        return
    result = _result(holding) - run.opening
    holding.run, holding.last_run = None, run.but(ended=entry, result=result)
    book.news.outcomes.append(("loss" if result < ZERO else "gain", holding.symbol))
    if result < ZERO:
        note(holding, "loss", time)


def _result(holding: Holding) -> Decimal:
    return holding.flow + holding.position * (holding.mark or ZERO) * holding.multiplier


def _is_better(long: bool, price: Decimal, best: Decimal) -> bool:
    return price > best if long else price < best
