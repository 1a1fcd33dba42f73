"""What happened: a closed set of frozen events with fixed names. An unknown one is an error."""

from typing import Annotated, Literal

from pydantic import Field

from authority.core.format.commands import Dispatch, Order, Replace, Source, Transition
from authority.core.format.records import Evidence, Proposal, Summary
from authority.core.format.values import HaltLevel, Side
from mandate.controls import Frozen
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


class Halted(Frozen):
    type: Literal["halted"] = "halted"
    level: HaltLevel


class Resumed(Frozen):
    type: Literal["resumed"] = "resumed"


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
    terms: Order | Replace
    value: Figure


class Lapsed(Frozen):
    type: Literal["lapsed"] = "lapsed"
    order: str


class CancelRequested(Frozen):
    type: Literal["cancel_requested"] = "cancel_requested"
    order: str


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
    | ProposalClosed,
    Field(discriminator="type"),
]
