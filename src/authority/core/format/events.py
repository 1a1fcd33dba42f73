"""What happened: a closed set of frozen events with fixed names. An unknown one is an error."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from authority.core.format.commands import (
    Close,
    Dispatch,
    Order,
    Protect,
    Replace,
    Source,
    Transition,
)
from authority.core.format.editions import CONSEQUENCES, FULL_REPORTS, PROTECTING_EXITS
from authority.core.format.records import Evidence, Proposal, Summary
from authority.core.format.values import (
    FigureUnit,
    HaltLevel,
    Holder,
    IncomeKind,
    Side,
    TimeInForce,
)
from mandate.controls import Frozen
from mandate.editions import since
from mandate.numbers import Figure
from mandate.roles import Role
from mandate.times import Instant


class Violation(Frozen):
    """One broken rule, with a sentence that says what to do.

    A control gives its `line` and text, its `bound` and the value `reached`. A finding about a
    draft gives its `place`, and as `repairs` the right value or every one that would do.
    """

    rule: str
    message: str
    line: int | None = None
    control: str | None = None
    bound: Figure | None = None
    reached: Figure | None = None
    place: str | None = None
    repairs: tuple[str, ...] = ()


# Authority. These only describe: roster and mandate are read from the owners' signed payload.


class Enrolled(Frozen):
    type: Literal["enrolled"] = "enrolled"
    name: str
    role: Role
    key: str


class Revoked(Frozen):
    type: Literal["revoked"] = "revoked"
    name: str
    key: str


class Rotated(Frozen):
    type: Literal["rotated"] = "rotated"
    name: str
    key: str


class Amended(Frozen):
    type: Literal["amended"] = "amended"
    version: int
    digest: str
    until: Instant | None = None


class Upgraded(Frozen):
    type: Literal["upgraded"] = "upgraded"
    rules: int


# Halts, trips and closes


class Halted(Frozen):
    type: Literal["halted"] = "halted"
    level: HaltLevel
    reason: str = since(CONSEQUENCES, "")


class Resumed(Frozen):
    """The halt is lifted. Under edition 1 every trip is too."""

    type: Literal["resumed"] = "resumed"


class Reverted(Frozen):
    """A temporary mandate has lapsed, and `version` is in force again."""

    type: Literal["reverted"] = "reverted"
    version: int


class Crossing(Frozen):
    """A line's figure is past its bound. `part` is the instrument, or the value of the fact, for a
    line that holds for each apart.
    """

    line: int
    control: str
    part: str = ""
    unit: FigureUnit
    bound: Figure | None = None
    figure: Figure | None = None


class Tripped(Crossing):
    """It `ends` at the time `until`, with the position, or when an owner resumes."""

    type: Literal["tripped"] = "tripped"
    ends: Literal["time", "position", "resume"]
    until: Instant | None = None


class Lifted(Frozen):
    type: Literal["lifted"] = "lifted"
    line: int
    part: str = ""
    cause: Literal["time", "position", "resume", "split"]


class Warned(Crossing):
    """A line that is about one order only does not stay crossed, and so never `stands`."""

    type: Literal["warned"] = "warned"
    stands: bool = True


class Cleared(Frozen):
    type: Literal["cleared"] = "cleared"
    line: int
    part: str = ""


# `veto` is an owner's or a guardian's. `line` is a trip, and `time` a line that the clock passed.
Closer = Literal["agent", "line", "time", "veto"]


class CloseOrdered(Frozen):
    type: Literal["close_ordered"] = "close_ordered"
    symbol: str
    closer: Closer
    by: str | None = None
    line: int | None = None
    part: str = ""


class CloseEnded(Frozen):
    """Any `cause` but `flat` and `dust` withdraws it. `recovered`: the line is no longer passed."""

    type: Literal["close_ended"] = "close_ended"
    symbol: str
    cause: Literal["flat", "dust", "owner", "recovered", "lifted", "impossible"]


# Orders


class Admitted(Frozen):
    """The entry that holds this is the order's permit. `symbol` is the instrument's own name."""

    type: Literal["admitted"] = "admitted"
    order: str
    sender: str
    side: Side
    quantity: Figure
    symbol: str
    limit: Figure | None = None
    trigger: Figure | None = None
    stop_loss: Figure | None = None
    take_profit: Figure | None = None
    evidence: tuple[str, ...] = ()
    price: Figure
    multiplier: Figure
    currency: str
    reducing: bool
    version: int
    trail: Figure | None = since(PROTECTING_EXITS)
    # For an exit that keeps an earlier trail: the best mark so far.
    best: Figure | None = since(PROTECTING_EXITS)
    reduce_only: bool = since(PROTECTING_EXITS, False)
    time_in_force: TimeInForce = since(CONSEQUENCES, "gtc")
    # It carries out a close.
    closes: bool = since(CONSEQUENCES, False)


class ReplacementAdmitted(Frozen):
    """A replacement's permit. `quantity` is the order's new total, filled part included."""

    type: Literal["replacement_admitted"] = "replacement_admitted"
    order: str
    sender: str
    quantity: Figure
    limit: Figure | None = None
    price: Figure
    reducing: bool
    counted: bool
    version: int


class Held(Frozen):
    type: Literal["held"] = "held"
    order: str
    sender: str
    terms: Order | Replace | Protect | Close
    value: Figure


class Lapsed(Frozen):
    type: Literal["lapsed"] = "lapsed"
    order: str


class Rejected(Frozen):
    type: Literal["rejected"] = "rejected"
    order: str
    reason: str = ""


CancelCause = Literal[
    "asked", "halt", "trip", "mandate", "day", "age", "silence", "position", "protect", "close"
]


class CancelRequested(Frozen):
    """An exit that is cancelled for a `close` stays armed, and the executor holds it."""

    type: Literal["cancel_requested"] = "cancel_requested"
    order: str
    cause: CancelCause = since(CONSEQUENCES, "asked")


class Shrunk(Frozen):
    """An exit or a reducing order has only this many `units` left, as its position has shrunk."""

    type: Literal["shrunk"] = "shrunk"
    order: str
    units: Figure


class Abstained(Frozen):
    type: Literal["abstained"] = "abstained"
    symbol: str


class PriceWanted(Frozen):
    type: Literal["price_wanted"] = "price_wanted"
    symbol: str


# The venue


class Marked(Frozen):
    type: Literal["marked"] = "marked"
    prices: dict[str, Figure]
    time: Instant
    lapsed: tuple[str, ...] = since(FULL_REPORTS, ())


class PermitTaken(Frozen):
    type: Literal["permit_taken"] = "permit_taken"
    permit: int
    executor: str


class Filled(Frozen):
    """`digest` stands for the content, by which a repeat is known."""

    type: Literal["filled"] = "filled"
    fill: str
    digest: str
    order: str | None = None
    symbol: str
    side: Side
    quantity: Figure
    price: Figure
    fee: Figure
    time: Instant


class OrderClosed(Frozen):
    type: Literal["closed"] = "closed"
    order: str
    filled: Figure | None = None


class ReplacementSettled(Frozen):
    type: Literal["replacement_settled"] = "replacement_settled"
    order: str
    rejected: bool


class Stated(Frozen):
    """Cash and positions now: the statement's, with every later fill and transfer on top."""

    type: Literal["stated"] = "stated"
    cash: Figure
    positions: dict[str, Figure]
    time: Instant


class Transferred(Frozen):
    type: Literal["transferred"] = "transferred"
    transfer: str | None = None
    amount: Figure
    time: Instant


class ExitArmed(Frozen):
    type: Literal["armed"] = "armed"
    order: str
    holder: Holder


class SplitBooked(Frozen):
    """`units` is what the position moves by. A split that is `undated` comes after all that is
    booked, even at its very `time`.
    """

    type: Literal["split"] = "split"
    split: str
    symbol: str
    ratio: Figure
    units: Figure
    time: Instant
    undated: bool

    def follows(self, time: datetime | None) -> bool:
        return time is None or time < self.time or (self.undated and time == self.time)


class Earned(Frozen):
    type: Literal["income"] = "income"
    income: str | None = None
    amount: Figure
    symbol: str | None = None
    source: IncomeKind
    time: Instant
    # What a fee in kind took from the position.
    units: Figure | None = None


class Corrected(Frozen):
    type: Literal["corrected"] = "corrected"
    was: Filled
    now: Filled


class Listed(Frozen):
    type: Literal["listed"] = "listed"
    currencies: dict[str, str]


class Connected(Frozen):
    type: Literal["connected"] = "connected"
    venue: str
    real: bool


class FactsReported(Frozen):
    type: Literal["facts"] = "facts"
    facts: dict[str, dict[str, str]]
    time: Instant


class IncidentRaised(Frozen):
    type: Literal["incident"] = "incident"
    causes: tuple[str, ...]
    message: str


# Research


class Dispatched(Frozen):
    type: Literal["dispatched"] = "dispatched"
    task: Dispatch


class Read(Frozen):
    """A draft or a submission was read into claims and proposals."""

    task: str
    claims: int
    proposals: tuple[str | None, ...] = ()


class Drafted(Read):
    type: Literal["drafted"] = "drafted"


class Submitted(Read):
    """`dropped` counts the claims that are gone since the task's first draft."""

    type: Literal["submitted"] = "submitted"
    by_worker: bool
    dropped: int


class SourcesBrought(Frozen):
    type: Literal["sources_brought"] = "sources_brought"
    task: str
    sources: dict[str, Source]


class Claimed(Frozen):
    type: Literal["claimed"] = "claimed"
    evidence: Evidence


class TaskAccepted(Frozen):
    type: Literal["task_accepted"] = "task_accepted"
    task: str
    claims: int
    dropped: int


class TaskRefused(Frozen):
    type: Literal["task_refused"] = "task_refused"
    task: str


class Transitioned(Frozen):
    type: Literal["transitioned"] = "transitioned"
    transition: Transition


class Summarised(Frozen):
    type: Literal["summarised"] = "summarised"
    summary: Summary


class ProposalMade(Frozen):
    type: Literal["proposed"] = "proposed"
    proposal: Proposal


class Commented(Frozen):
    type: Literal["commented"] = "commented"
    proposal: str
    reason: str


class ProposalClosed(Frozen):
    type: Literal["proposal_closed"] = "proposal_closed"
    proposal: str
    adopted: bool


Event = Annotated[
    Enrolled
    | Revoked
    | Rotated
    | Amended
    | Halted
    | Resumed
    | Admitted
    | ReplacementAdmitted
    | Held
    | Lapsed
    | CancelRequested
    | Abstained
    | PriceWanted
    | Marked
    | PermitTaken
    | Filled
    | OrderClosed
    | ReplacementSettled
    | Stated
    | Transferred
    | IncidentRaised
    | Dispatched
    | Drafted
    | Submitted
    | SourcesBrought
    | Claimed
    | TaskAccepted
    | TaskRefused
    | Transitioned
    | Summarised
    | ProposalMade
    | Commented
    | ProposalClosed
    | Upgraded
    | Reverted
    | Tripped
    | Lifted
    | Warned
    | Cleared
    | CloseOrdered
    | CloseEnded
    | Rejected
    | Shrunk
    | ExitArmed
    | SplitBooked
    | Earned
    | Corrected
    | Listed
    | Connected
    | FactsReported,
    Field(discriminator="type"),
]
