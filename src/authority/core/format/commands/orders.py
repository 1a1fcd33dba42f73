"""What an agent signs about orders."""

from typing import Self

from pydantic import (
    model_validator,
)

from authority.core.format.commands.body import Body, Ids
from authority.core.format.values import Hex32, Note, OrderId, Reference, Side
from mandate.numbers import Positive
from mandate.symbols import Symbol


class _AboutOrders(Body):
    needs = ("propose", "orders")


class Order(_AboutOrders):
    """An order. Without a `limit` it is a market order; with a `trigger` it is a stop order.

    `evidence` names the tasks that back it, and `context` is the digest of the rendered context
    that its agent saw.
    """

    kind = "order"
    id: OrderId | None = None
    side: Side
    quantity: Positive
    symbol: Symbol
    limit: Positive | None = None
    trigger: Positive | None = None
    stop_loss: Positive | None = None
    take_profit: Positive | None = None
    evidence: Ids = ()
    note: Note = ""
    context: Hex32 | None = None


class Check(Order):
    kind = "check"


class Replace(_AboutOrders):
    """`quantity` is the new unfilled quantity."""

    kind = "replace"
    order: Reference
    quantity: Positive | None = None
    limit: Positive | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if self.quantity is None and self.limit is None:
            raise ValueError("give a new quantity, a new limit, or both")
        return self


class Cancel(_AboutOrders):
    kind = "cancel"
    order: Reference


class Abstain(_AboutOrders):
    kind = "abstain"
    symbol: Symbol
    reason: Note
