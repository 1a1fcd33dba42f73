"""What the reads of an account's activity return: orders, fills, quotes, events and plans."""

from authority.core.format.commands import Order
from authority.core.format.values import OrderStatus, Side, TimeInForce
from authority.core.reads.decision import Decision
from authority.core.reads.views import PendingReplacement
from mandate.controls import Frozen
from mandate.numbers import Figure
from mandate.times import Instant


class OrderView(Frozen):
    """An order and what has become of it. `entry` and `time` are those of its command.

    The gate has `refused` it, or an owner or the venue has `rejected` it. `reason` says why it is
    held or why it ended unfilled. An exit stops out at `stop`, its trail included, and `request`
    is the id that its `protect` was given. `replaced_by` is the exit that a later `protect` put in
    its place.
    """

    id: str
    entry: int
    time: Instant
    updated: Instant
    sender: str
    status: OrderStatus
    reason: str = ""
    symbol: str
    side: Side
    quantity: Figure | None = None
    notional: Figure | None = None
    filled: Figure
    average_price: Figure | None = None
    limit: Figure | None = None
    trigger: Figure | None = None
    stop_loss: Figure | None = None
    take_profit: Figure | None = None
    trail: Figure | None = None
    reduce_only: bool = False
    time_in_force: TimeInForce = "gtc"
    is_exit: bool = False
    stop: Figure | None = None
    request: str | None = None
    replaced_by: str | None = None
    cancel_requested: bool = False
    replacement: PendingReplacement | None = None


class FillView(Frozen):
    """`id` is the venue's. The figures are as last corrected: a void fill has a quantity of 0."""

    id: str
    entry: int
    time: Instant
    order: str | None
    symbol: str
    side: Side
    quantity: Figure
    price: Figure
    fee: Figure


class Quote(Frozen):
    """An instrument's mark, under the instrument's own name."""

    symbol: str
    price: Figure
    time: Instant


class EventView(Frozen):
    """One thing that happened. `message` says it in words, and `reason` is as somebody gave it.

    `status` is what an event that ends an order made of it.
    """

    entry: int
    time: Instant
    type: str
    message: str
    order: str | None = None
    symbol: str | None = None
    side: Side | None = None
    quantity: Figure | None = None
    price: Figure | None = None
    status: OrderStatus | None = None
    reason: str = ""
    line: int | None = None
    task: str | None = None


class Plan(Frozen):
    """The orders that bring the book to `weights`. It is truthy only if all of them would pass.

    The first `sales` of them reduce positions. The others are judged as if those had filled, and
    the open orders in `awaits` too. `decisions` has the answer for each order, and `reason` the
    first obstacle. The symbols in `unpriced` have no order, since nothing can size one.
    """

    weights: dict[str, Figure]
    equity: Figure | None
    orders: tuple[Order, ...] = ()
    decisions: tuple[Decision, ...] = ()
    sales: int = 0
    awaits: tuple[str, ...] = ()
    unpriced: tuple[str, ...] = ()
    reason: str = ""

    def __bool__(self) -> bool:
        return not self.reason
