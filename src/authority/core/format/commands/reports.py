"""What the venue signs."""

from decimal import Decimal
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    BeforeValidator,
    Field,
    StringConstraints,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from authority.core.format.commands.body import Body
from authority.core.format.editions import CONSEQUENCES, FULL_REPORTS, PROTECTING_EXITS, SENTENCES
from authority.core.format.values import (
    MAX_SYMBOLS,
    Holder,
    IncomeKind,
    Label,
    Note,
    Reference,
    Side,
)
from mandate.controls import Count, Frozen
from mandate.controls.parts import FactName
from mandate.editions import Need, since
from mandate.numbers import ARITHMETIC, NotNegative, Number, Positive, plain, to_decimal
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
    """A price is as of its entry in `times`, else of `time`, else of its arrival.

    `lapsed` are instruments whose marks are no longer kept up. Each loses its mark, unless it is
    held or on order.
    """

    kind = "prices"
    prices: BySymbol[Positive]
    time: Instant | None = None
    times: BySymbol[Instant] | None = None
    lapsed: Annotated[tuple[Symbol, ...], Field(max_length=MAX_SYMBOLS)] = since(FULL_REPORTS, ())


class Sending(_ByVenue):
    """An executor takes a permit for itself, before it sends it to the broker."""

    kind = "sending"
    order: Reference
    permit: Count
    executor: Reference


class Fill(_ByVenue):
    """`close` names a symbol whose close this fill belongs to, in place of `order`."""

    kind = "fill"
    id: Reference
    order: Reference | None = None
    symbol: Symbol | None = None
    side: Side | None = None
    quantity: Positive
    price: Positive
    fee: Number = Decimal(0)
    time: Instant | None = None
    close: Symbol | None = since(CONSEQUENCES)

    @model_validator(mode="after")
    def _names_what_was_traded(self) -> Self:
        if self.order is None and self.close is None and (self.symbol is None or self.side is None):
            raise ValueError("give the order, or both symbol and side")
        return self


class Closed(_ByVenue):
    """`filled` is the order's total filled quantity, as the venue has it.

    `dust`: what is left is less than the venue trades, so an exit or a close ends with it.
    """

    kind = "closed"
    order: Reference
    filled: NotNegative | None = None
    reason: Note = ""
    dust: Flag = since(PROTECTING_EXITS, False)


class Replaced(_ByVenue):
    kind = "replaced"
    order: Reference
    rejected: Flag = False


class Position(Frozen):
    """A holding in a statement. A short one has a negative quantity."""

    quantity: Number
    price: NotNegative

    def later_value(self) -> Need | None:
        return None if self.price else Need(FULL_REPORTS, "A price of 0")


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


class Tick(_ByVenue):
    """Brings the time to the gate, so that what is due gets done."""

    first_edition = CONSEQUENCES
    kind = "tick"


class Closing(_ByVenue):
    """An executor that has looked afresh at the venue asks for the permit of a close."""

    first_edition = CONSEQUENCES
    kind = "closing"
    symbol: Symbol


class Armed(_ByVenue):
    """Says who watches an exit from now on."""

    first_edition = PROTECTING_EXITS
    kind = "armed"
    order: Reference
    holder: Holder


class Split(_ByVenue):
    """`ratio` is the number of new units for one old, from `time` on."""

    first_edition = FULL_REPORTS
    kind = "split"
    symbol: Symbol
    ratio: Positive
    time: Instant | None = None
    id: Reference | None = None


class Income(_ByVenue):
    """Cash that is profit or loss, unlike a transfer. A charge is negative.

    A command has a `kind` of its own, so that of the income is its `source`. `quantity` is
    for a fee that was paid in units of `symbol`, and is negative too.
    """

    first_edition = FULL_REPORTS
    kind = "income"
    amount: Number
    symbol: Symbol | None = None
    source: IncomeKind
    time: Instant | None = None
    id: Reference | None = None
    quantity: Number | None = None

    @model_validator(mode="after")
    def _takes_units_of_a_symbol(self) -> Self:
        if self.quantity is not None and (self.symbol is None or self.quantity >= 0):
            raise ValueError("a fee in units needs their symbol, and a negative quantity")
        return self


class Correct(_ByVenue):
    """What a fill really was. A `quantity` of 0 voids it. What is left out stays as it was."""

    first_edition = FULL_REPORTS
    kind = "correct"
    fill: Reference
    quantity: NotNegative | None = None
    price: Positive | None = None
    fee: Number | None = None


class Listing(_ByVenue):
    """The currency that each instrument trades in, from the venue's own data."""

    first_edition = FULL_REPORTS
    kind = "listing"
    currencies: BySymbol[Annotated[str, StringConstraints(pattern=r"^[A-Z][A-Z0-9]{1,9}$")]]


class Connect(_ByVenue):
    """Which venue the reports come from, and whether its money is real."""

    first_edition = FULL_REPORTS
    kind = "connect"
    venue: Label
    real: Flag


class Alarm(_ByVenue):
    """Something at the venue that nothing explains. It is an incident, and may `halt` entries."""

    first_edition = FULL_REPORTS
    kind = "alarm"
    message: Note
    halt: Flag = False


def _fact(value: object) -> str:
    """A number in its one spelling, with 3% as 0.03, or a word in lower case."""
    if not isinstance(value, str):
        return plain(to_decimal(value))
    text = " ".join(value.lower().split())
    try:
        number = to_decimal(text.removesuffix("%"))
    except ValueError:
        if not text.isprintable():
            raise ValueError("a fact is a number or a few printable words") from None
        return text
    return plain(number.scaleb(-2, ARITHMETIC) if text.endswith("%") else number)


FactValue = Annotated[str, StringConstraints(min_length=1, max_length=100), BeforeValidator(_fact)]


class Facts(Body):
    """Values by symbol and name, as of `time`. Only a key in the role `data` signs them."""

    first_edition = SENTENCES
    kind = "facts"
    needs = ("report", "facts")
    facts: BySymbol[Annotated[dict[FactName, FactValue], Field(max_length=64)]]
    time: Instant | None = None

    @model_validator(mode="after")
    def _leaves_prices_alone(self) -> Self:
        if any("price" in values for values in self.facts.values()):
            raise ValueError("`price` is the venue's mark, and no fact: leave it out")
        return self
