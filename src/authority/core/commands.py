"""What a principal can sign. Each body is a stored format, named in a command by its `kind`."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import (
    Field,
    StringConstraints,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from authority.core.values import (
    MAX_CLAIMS,
    MAX_SOURCE_CHARACTERS,
    MAX_SYMBOLS,
    HaltLevel,
    Handover,
    Hex32,
    Id,
    Label,
    Move,
    Name,
    Note,
    OrderId,
    Reference,
    Side,
    Text,
)
from mandate.compiled import Mandate
from mandate.controls import Count, Frozen, Seconds
from mandate.numbers import NotNegative, Number, Positive
from mandate.roles import Power, Role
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
Ids = Annotated[tuple[Reference, ...], Field(max_length=256)]
Tools = Annotated[tuple[Id, ...], Field(max_length=256)]
MandateText = Annotated[str, StringConstraints(max_length=1 << 20)]


class Body(Frozen):
    kind: ClassVar[str]
    needs: ClassVar[Power]

    def signed_form(self) -> str:
        """JSON without defaults, so that a field added later troubles no older gate."""
        # A control's `kind` is a default too, and must stay.
        keeps_kinds = isinstance(self, Amend | Found)
        return self.model_dump_json(exclude_none=True, exclude_defaults=not keeps_kinds)


class _ByOwner(Body):
    needs = ("amend", "mandate")


class _AboutOrders(Body):
    needs = ("propose", "orders")


class _ByVenue(Body):
    needs = ("report", "book")


class _ByParent(Body):
    needs = ("execute", "tasks")


# Owners


class Enroll(_ByOwner):
    """`tools` bounds what this principal may hand to workers; without it there is no bound."""

    kind = "enroll"
    name: Name
    role: Role
    key: Hex32
    tools: Tools | None = None


class Found(_ByOwner):
    kind = "found"
    gate: Hex32
    members: Annotated[tuple[Enroll, ...], Field(min_length=1, max_length=1000)]
    text: MandateText
    mandate: Mandate


class Amend(_ByOwner):
    """`against` holds the texts that signers away from the gate saw the diff against: the
    permanent mandate, then any temporary one. The gate refuses the amendment if they are others.
    """

    kind = "amend"
    text: MandateText
    mandate: Mandate
    base: Count
    reason: Note
    until: Instant | None = None
    proposals: Ids = ()
    against: Annotated[tuple[MandateText, ...], Field(max_length=2)] = ()


class Revoke(_ByOwner):
    kind = "revoke"
    name: Name
    # The key that the signers meant, in case the name has a new one by the time this arrives.
    key: Hex32 | None = None


class Rotate(_ByOwner):
    kind = "rotate"
    name: Name
    key: Hex32


class Halt(_ByOwner):
    kind = "halt"
    level: HaltLevel
    reason: Note = ""


class Resume(_ByOwner):
    """`stop` is the position of the latest halt or trip, 0 if there has been none."""

    kind = "resume"
    stop: Count
    reason: Note


class Approve(_ByOwner):
    kind = "approve"
    order: Reference
    hash: Hex32


class Dismiss(_ByOwner):
    kind = "dismiss"
    proposal: Reference
    reason: Note = ""


# Orders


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


# The venue


class Prices(_ByVenue):
    """A price is as of its entry in `times`, else of `time`, else of its arrival."""

    kind = "prices"
    prices: BySymbol[Positive]
    time: Instant | None = None
    times: BySymbol[Instant] | None = None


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
    rejected: bool = False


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


# Research


class Source(Frozen):
    """A `private` source is withheld from the worker, and checked only at acceptance."""

    text: Annotated[str, StringConstraints(max_length=MAX_SOURCE_CHARACTERS)]
    time: Instant | None = None
    private: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value


Sources = Annotated[dict[Label, Source], Field(max_length=64)]


class Dispatch(_ByParent):
    """A task for one worker. `purpose` tells it what the checks on its claims are for."""

    kind = "dispatch"
    task: Id
    to: Name
    symbol: Symbol
    goal: Text
    purpose: Note = ""
    turn: Id | None = None
    sources: Sources = Field(default_factory=dict)
    fresh_seconds: Seconds = 900
    attempts: Annotated[int, Field(ge=1, le=100)] = 3
    drafts: Annotated[int, Field(ge=0, le=1000)] = 20
    after: Ids = ()
    tools: Tools = ()
    parent: Id | None = None
    workflow: Id | None = None


class Claim(Frozen):
    """One statement of a worker. `occurrence`, from 1, picks among repeats of the quote."""

    text: Text
    symbol: Symbol | None = None
    observed: Instant | None = None
    source: Label | None = None
    quote: Text | None = None
    occurrence: Annotated[int, Field(ge=1, le=1000)] | None = None


class Submit(Body):
    """Free `text` or structured `claims`, with any `sources` that the worker brought itself."""

    kind = "submit"
    needs = ("propose", "evidence")
    task: Id
    text: Text | None = None
    claims: Annotated[tuple[Claim, ...], Field(max_length=MAX_CLAIMS)] | None = None
    sources: Sources = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.text is not None and self.claims is not None:
            raise ValueError("give text or claims, not both")
        return self


class Draft(Submit):
    kind = "draft"


class Accept(_ByParent):
    """`submission` is the position of the submission that the parent read."""

    kind = "accept"
    task: Id
    submission: Count | None = None


class Transition(_ByParent):
    """What follows a task: the policy's `proposed` move, and the one `chosen` (None: vetoed).

    A chosen `block` blocks the task, and a chosen `retry` with `to` hands it to that worker.
    `failure` says why the worker produced nothing, which uses an attempt.
    """

    kind = "transition"
    task: Id
    proposed: Move
    chosen: Move | None = None
    changed_by: Label | None = None
    reason: Note = ""
    to: Name | None = None
    handover: Handover | None = None
    failure: Note | None = None
    # The tasks that the move leads to.
    targets: Ids = ()
    # An operator ends the task's whole workflow.
    stop: bool = False

    @model_validator(mode="after")
    def _explains_a_fresh_worker(self) -> Self:
        if self.to is not None and self.handover is None:
            raise ValueError("a fresh worker needs a `handover` reason")
        return self


class Summarise(Body):
    """`of` names tasks, claims, proposals or earlier summaries."""

    kind = "summarise"
    needs = ("propose", "evidence")
    of: Annotated[Ids, Field(min_length=1)]
    text: Text


class Propose(Body):
    """`control` is the statement that the proposal would mean, as `ceiling account $15,000`."""

    kind = "propose"
    needs = ("propose", "amendments")
    text: Note
    control: Note | None = None


class Comment(_ByParent):
    """The parent's reasons, attached to a proposal."""

    kind = "comment"
    proposal: Reference
    reason: Note


BODIES: dict[str, type[Body]] = {
    body.kind: body
    for body in (
        *(Found, Amend, Enroll, Revoke, Rotate, Halt, Resume, Approve, Dismiss),
        *(Order, Check, Replace, Cancel, Abstain),
        *(Prices, Fill, Closed, Replaced, Statement, Transfer),
        *(Dispatch, Submit, Draft, Accept, Transition, Summarise, Propose, Comment),
    )
}
DRY_RUNS = frozenset({Check.kind, Draft.kind})


def order_command_id(order_id: str) -> str:
    """The command id under which clients send an order, so that sending it twice is a retry."""
    return f"order:{order_id}"


@dataclass(slots=True)
class Command:
    """A command whose signatures are good. Only `authority.log.envelopes` makes one."""

    account: str
    id: str
    kind: str
    expires: datetime
    # None if the body is malformed, and then `fault` says how.
    body: Body | None
    fault: str
    # A digest of kind and body: a retry may be signed afresh and is still the same command.
    content: str
    keys: tuple[str, ...]
