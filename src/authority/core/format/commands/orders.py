"""What an agent signs about orders."""

from decimal import Decimal
from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from authority.core.format.commands.body import Body, Ids
from authority.core.format.editions import CONSEQUENCES, PROTECTING_EXITS, TRUE_WORTH
from authority.core.format.values import Hex32, Note, OrderId, Reference, Side, TimeInForce
from mandate.editions import since
from mandate.numbers import Positive, plain, to_decimal
from mandate.signed import Flag
from mandate.symbols import Symbol


def _percentage(value: object) -> Decimal:
    number = to_decimal(value.strip().removesuffix("%") if isinstance(value, str) else value)
    if not 0 < number < 100:
        raise ValueError(f"a trail is a percentage between 0 and 100, not {plain(number)}")
    return number


# 2 and "2%" are both two percent.
Trail = Annotated[Positive, BeforeValidator(_percentage)]


class _AboutOrders(Body):
    needs = ("propose", "orders")


class Order(_AboutOrders):
    """An order. Without a `limit` it is a market order; with a `trigger` it is a stop order.

    `notional` is an amount of money in place of `quantity`. `stop_loss`, `take_profit` and `trail`
    (a percentage behind the best mark) protect what it buys. A `reduce_only` order only ever sells
    what is held, and shares those units with the exits. `evidence` names the tasks that back it,
    and `context` is the digest of the rendered context that its agent saw.
    """

    kind = "order"
    id: OrderId | None = None
    side: Side
    quantity: Positive | None = None
    symbol: Symbol
    limit: Positive | None = None
    trigger: Positive | None = None
    stop_loss: Positive | None = None
    take_profit: Positive | None = None
    evidence: Ids = ()
    note: Note = ""
    context: Hex32 | None = None
    notional: Positive | None = since(TRUE_WORTH)
    trail: Trail | None = since(PROTECTING_EXITS)
    reduce_only: Flag = since(PROTECTING_EXITS, False)
    time_in_force: TimeInForce = since(CONSEQUENCES, "gtc")

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if self.quantity is None and self.notional is None:
            raise ValueError("quantity: this field is required")
        if self.quantity is not None and self.notional is not None:
            raise ValueError("give a quantity or a notional, not both")
        return self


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


class Protect(_AboutOrders):
    """New exits for a whole position. What is left out stays as it was."""

    first_edition = PROTECTING_EXITS
    kind = "protect"
    symbol: Symbol
    stop_loss: Positive | None = None
    take_profit: Positive | None = None
    trail: Trail | None = None

    @model_validator(mode="after")
    def _protects(self) -> Self:
        if not (self.stop_loss or self.take_profit or self.trail):
            raise ValueError("give a stop_loss, a take_profit or a trail")
        return self


class Close(_AboutOrders):
    """Close one position, or `all`. With `withdraw`, an owner calls that off."""

    first_edition = CONSEQUENCES
    kind = "close"
    symbol: Symbol | None = None
    all: Flag = False
    withdraw: Flag = False
    reason: Note = ""

    @model_validator(mode="after")
    def _names_what_to_close(self) -> Self:
        if self.all == (self.symbol is not None):
            raise ValueError("give either a symbol or all")
        return self
