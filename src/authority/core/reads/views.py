"""What a read returns."""

from typing import Literal

from pydantic import Field

from authority.core.format.commands import Close, Dispatch, Order, Protect, Replace
from authority.core.format.events import Admitted, Closer, ReplacementAdmitted
from authority.core.format.records import Evidence, Summary
from authority.core.format.values import FigureUnit, HaltLevel, Holder, Side, TimeInForce
from authority.core.research.tasks import Progress
from mandate.compiled import Mandate
from mandate.controls import Frozen
from mandate.numbers import Figure
from mandate.roles import Power, Role
from mandate.times import Instant


class Principal(Frozen):
    """One row of the authority matrix. `entry` is the position that enrolled its key."""

    name: str
    role: Role
    key: str
    entry: int
    powers: tuple[Power, ...]
    tools: tuple[str, ...] | None = None


class Matrix(Frozen):
    version: int
    quorum: int
    gate_key: str
    principals: tuple[Principal, ...]


class SignedMandate(Frozen):
    version: int
    text: str
    compiled: Mandate
    entry: int
    time: Instant
    signers: tuple[str, ...]
    reason: str
    until: Instant | None


class MandateView(SignedMandate):
    """The mandate in force. An amendment replaces version `latest`.

    While a temporary mandate is in force, `permanent` is the one that returns after it.
    """

    latest: int
    permanent: SignedMandate | None
    rules: int = 1


class Gauge(Frozen):
    """A control with its use and headroom, where it has a running figure.

    For a control on each instrument, `symbol` is the one that uses most of it. For one on each
    value of a fact, `part` is that value.
    """

    rule: str
    control: str
    line: int
    unit: FigureUnit = "none"
    used: Figure | None = None
    bound: Figure | None = None
    headroom: Figure | None = None
    symbol: str | None = None
    # It would refuse any order in its scope that is not reducing.
    closed: bool = False
    # False while its `when` does not hold.
    applies: bool = True
    part: str | None = None


class PositionView(Frozen):
    """`result` is all that trading the instrument has made or lost, `unrealised` included."""

    symbol: str
    quantity: Figure
    mark: Figure | None
    mark_time: Instant | None
    value: Figure
    exposure: Figure
    average_price: Figure
    cost: Figure
    unrealised: Figure
    result: Figure
    mark_age_seconds: int | None


class StopView(Frozen):
    """The units of a position that a stop protects, and the farthest of those stops.

    `holder` is None until an executor has said who watches them, or if that differs among them.
    """

    symbol: str
    quantity: Figure
    price: Figure
    holder: Holder | None


class TripView(Frozen):
    """A line that is tripped or, with no `ends`, one that stands crossed and only warns.

    `part` is the instrument or the fact's value, for a line that holds for each apart.
    """

    line: int
    rule: str
    control: str
    part: str
    unit: FigureUnit
    bound: Figure | None
    figure: Figure | None
    ends: Literal["time", "position", "resume"] | None
    until: Instant | None
    words: str


class CloseView(Frozen):
    """`waiting` is what keeps the next permit back: a halt, cancels, or its own last `order`."""

    symbol: str
    closer: Closer
    by: str | None
    line: int | None
    entry: int
    time: Instant
    confirmed: bool
    order: str | None
    waiting: Literal["halt", "cancels", "order"] | None


class VenueView(Frozen):
    name: str
    real: bool


class PendingReplacement(Frozen):
    """`quantity` is the new total. `revoked`: its sender has since lost the key that signed it."""

    quantity: Figure
    limit: Figure | None
    permit: int
    admitted: Instant
    revoked: bool
    reducing: bool


class OpenOrder(Frozen):
    """`quantity` is the total, and `reserved` what of it still counts, at `price` a unit.

    `closing`: the venue has closed it, and stated fills that are not booked yet. `closes`: it
    carries out a close. An exit protects `armed` units and stops out at `stop`, trail included. It
    is `parked` while a close keeps it from the venue, and `rearmed` counts its new starts there.
    """

    id: str
    sender: str
    symbol: str
    side: Side
    quantity: Figure
    filled: Figure
    reserved: Figure
    price: Figure
    limit: Figure | None
    trigger: Figure | None
    stop_loss: Figure | None
    take_profit: Figure | None
    multiplier: Figure
    currency: str
    permit: int
    admitted: Instant
    reducing: bool
    is_exit: bool
    cancel_requested: bool
    revoked: bool
    closing: bool
    replacement: PendingReplacement | None
    by_owner: bool
    reduce_only: bool
    time_in_force: TimeInForce
    closes: bool
    trail: Figure | None
    stop: Figure | None
    armed: Figure
    rearmed: int
    parked: bool
    holder: Holder | None

    @property
    def only_reduces(self) -> bool:
        """It was admitted as reducing, and so was any replacement that is pending."""
        return self.reducing and (self.replacement is None or self.replacement.reducing)


class HeldView(Frozen):
    id: str
    sender: str
    terms: Order | Replace | Protect | Close
    value: Figure
    entry: int
    hash: str
    lapses: Instant


class Status(Frozen):
    """The book as of `entry`. Cash and equity are None until a statement has come.

    `ceiling` is the lowest account ceiling in money. `stop` numbers the latest halt or trip, and
    `tripped` names each of the `trips` by its period, or else by its measure. `controls` is empty
    for a reader who may not observe the mandate. `rules` is the edition, `venue_time` that of the
    venue's latest entry, and `notes` says what an owner should see to.
    """

    entry: int
    time: Instant
    version: int
    currency: str
    ceiling: Figure | None
    exposure: Figure
    cash: Figure | None
    equity: Figure | None
    halt: HaltLevel | None
    tripped: tuple[str, ...]
    stop: int
    incidents: int
    proposals: int
    positions: tuple[PositionView, ...]
    orders: tuple[OpenOrder, ...]
    held: tuple[HeldView, ...]
    controls: tuple[Gauge, ...]
    rules: int
    halt_reason: str
    halted_by: str | None
    trips: tuple[TripView, ...]
    warned: tuple[TripView, ...]
    closes: tuple[CloseView, ...]
    stops: tuple[StopView, ...]
    venue: VenueView | None
    venue_time: Instant | None
    notes: tuple[str, ...]


class FeedInstrument(Frozen):
    """`wanted` is when an order in it was last refused for lack of a fresh price.

    `kept` is what a floor keeps the agent's exits and sales from selling.
    """

    symbol: str
    aliases: tuple[str, ...]
    multiplier: Figure
    position: Figure
    mark: Figure | None
    mark_time: Instant | None
    wanted: Instant | None
    kept: Figure
    # As the venue has listed it.
    currency: str | None


class Feed(Frozen):
    """What a venue acts on: the open orders, and the instruments that need prices.

    `price_age_seconds` is the tightest `require price` bound, if there is one. `taken` gives, for
    each open order whose permit has been taken, the executor that has it. A tick is due at
    `deadline`. `clock` is the gate's clock, while that is behind the log's `time`.
    """

    entry: int
    time: Instant
    currencies: tuple[str, ...]
    halt: HaltLevel | None
    cash: Figure | None
    statement_time: Instant | None
    price_age_seconds: int | None
    orders: tuple[OpenOrder, ...]
    taken: dict[str, str]
    instruments: tuple[FeedInstrument, ...]
    rules: int
    deadline: Instant | None
    clock: Instant | None
    closes: tuple[CloseView, ...]
    venue: VenueView | None
    # The line and the part of each trip that stands.
    tripped: tuple[tuple[int, str], ...]


class Permit(Frozen):
    """An admission whose gate signature has been verified."""

    entry: int
    hash: str
    time: Instant
    terms: Admitted | ReplacementAdmitted


class Incident(Frozen):
    entry: int
    time: Instant
    causes: tuple[str, ...]
    message: str


class TaskView(Frozen):
    """A private source has its text and time blanked for a reader who does not accept tasks."""

    task: Dispatch
    progress: Progress
    waiting: tuple[str, ...]


class Item(Frozen):
    """A claim or a summary. Only an `accepted` claim can back an order."""

    record: Evidence | Summary
    status: Literal["accepted", "pending", "refused", "superseded", "derived"]
    # Sent only to a reader who asks for headings.
    heading: str | None = Field(default=None, exclude_if=lambda heading: heading is None)
