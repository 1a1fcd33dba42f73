"""What the venue signs."""

from decimal import Decimal
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from authority.core.format.commands.body import Body
from authority.core.format.values import MAX_SYMBOLS, Note, Reference, Side
from mandate.controls import Count, Frozen
from mandate.numbers import NotNegative, Number, Positive
from mandate.signed import Flag
from mandate.symbols import Symbol
from mandate.times import Instant

T = TypeVar("T")


def _each_symbol_once(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    read = handler(value)
    if len(read) != len(value):
        raise ValueError("two of these symbols are spellings of the same one; give it once")
    return read


BySymbol = Annotated[
    dict[Symbol, T], Field(max_length=MAX_SYMBOLS), WrapValidator(_each_symbol_once)
]


class _ByVenue(Body):
    needs = ("report", "book")


class Prices(_ByVenue):
    """A price is as of its entry in `times`, else of `time`, else of its arrival."""

    kind = "prices"
    prices: BySymbol[Positive]
    time: Instant | None = None
    times: BySymbol[Instant] | None = None


class Sending(_ByVenue):
    """An executor takes a permit for itself, before it sends it to the broker."""

    kind = "sending"
    order: Reference
    permit: Count
    executor: Reference


class Fill(_ByVenue):
    kind = "fill"
    id: Reference
    order: Reference | None = None
    symbol: Symbol | None = None
    side: Side | None = None
    quantity: Positive
    price: Positive
    fee: Number = Decimal(0)
    time: Instant | None = None

    @model_validator(mode="after")
    def _names_what_was_traded(self) -> Self:
        if self.order is None and (self.symbol is None or self.side is None):
            raise ValueError("give the order, or both symbol and side")
        return self


class Closed(_ByVenue):
    """`filled` is the order's total filled quantity, as the venue has it."""

    kind = "closed"
    order: Reference
    filled: NotNegative | None = None
    reason: Note = ""


class Replaced(_ByVenue):
    kind = "replaced"
    order: Reference
    rejected: Flag = False


class Position(Frozen):
    """A holding in a statement. A short one has a negative quantity."""

    quantity: Number
    price: Positive


class Statement(_ByVenue):
    kind = "statement"
    cash: Number
    positions: BySymbol[Position] = Field(default_factory=dict)
    time: Instant | None = None


class Transfer(_ByVenue):
    kind = "transfer"
    amount: Number
    time: Instant | None = None
    # The venue's own id. A transfer that repeats one changes nothing.
    id: Reference | None = None

    @model_validator(mode="after")
    def _moves_money(self) -> Self:
        if not self.amount:
            raise ValueError("the amount is zero; a deposit is positive, a withdrawal negative")
        return self
