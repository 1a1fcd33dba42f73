"""The events that tell the venue to start an order, or to end one."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from authority.core.book.orders import BookOrder, by_age
from authority.core.controls.rulebook import Rulebook
from authority.core.format import events as e
from authority.core.format.values import EXIT_SUFFIX
from authority.core.state import State


def admission(rulebook: Rulebook, symbol: str, **terms: Any) -> e.Admitted:
    plan = rulebook.plan(symbol)
    return e.Admitted(
        symbol=plan.symbol,
        multiplier=rulebook.mandate.multiplier(plan.symbol),
        currency=plan.currency,
        version=rulebook.version.number,
        **terms,
    )


def fresh_ids(state: State, prefix: str, entry: int) -> Iterator[str]:
    """Ids for the orders that the gate makes itself. An agent may have taken any name."""
    for number in count(1):
        name = f"{prefix}{entry}" + (f".{number}" if number > 1 else "")
        if not (state.order(name) or state.order(name + EXIT_SUFFIX)):
            yield name


def cancelling(order: BookOrder, cause: e.CancelCause) -> list[e.Event]:
    """An exit that is not at the venue needs no word from the venue to end."""
    request = e.CancelRequested(order=order.id, cause=cause)
    return [request, e.OrderClosed(order=order.id)] if order.parked else [request]


def cancel_entries(
    orders: Iterable[BookOrder],
    cause: e.CancelCause,
    chosen: Callable[[BookOrder], bool] = lambda order: True,
) -> list[e.Event]:
    working = (order for order in orders if order.is_entry and order.is_working and chosen(order))
    return [e.CancelRequested(order=each.id, cause=cause) for each in sorted(working, key=by_age)]
