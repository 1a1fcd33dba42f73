"""Orders and the account's other events as one list, newest first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from authority.client.account import Account
from authority.core.reads.outcomes import EventView, OrderView

Row = OrderView | EventView
R = TypeVar("R", OrderView, EventView)

# An order's own row tells the rest of what happens to it.
_TOLD_APART = ("filled", "corrected", "approved")
_EVENTS_TO_AN_ORDER = 3


@dataclass(frozen=True)
class Timeline:
    """`older` is the entry before which there is more."""

    rows: tuple[Row, ...] = ()
    older: int | None = None


def timeline(account: Account, before: int | None, orders: int) -> Timeline:
    placed, first_order = _page(account.orders, before, orders)
    events, first_event = _page(account.latest_events, before, orders * _EVENTS_TO_AN_ORDER)
    # Only from here on are both lists whole.
    first = max(first_order, first_event)
    rows: list[Row] = [order for order in placed if not order.id.endswith("/exit")]
    rows += (x for x in events if not x.task and (not x.order or x.type in _TOLD_APART))
    rows = sorted((row for row in rows if row.entry >= first), key=lambda row: row.entry)
    told = [row for above, row in pairwise([None, *rows]) if row and not _repeats(above, row)]
    return Timeline(tuple(reversed(told)), first or None)


def _repeats(earlier: Row | None, row: Row) -> bool:
    """A whole fill straight after its order says nothing that the order's row does not."""
    if not (isinstance(earlier, OrderView) and isinstance(row, EventView)):
        return False
    return (row.type, row.order, row.quantity) == ("filled", earlier.id, earlier.quantity)


def _page(
    read: Callable[..., Sequence[R]], before: int | None, limit: int
) -> tuple[Sequence[R], int]:
    """The latest items, with the first one's entry if there are earlier ones."""
    found = read(before=before, limit=limit)
    first = min((item.entry for item in found), default=0)
    return found, first if first and read(before=first, limit=1) else 0
