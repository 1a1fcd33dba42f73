"""What a principal can sign. Each body is a stored format, named in a command by its `kind`."""

from dataclasses import dataclass
from datetime import datetime

from authority.core.format.commands.body import Body, Ids, Tools
from authority.core.format.commands.orders import Abstain, Cancel, Check, Order, Replace
from authority.core.format.commands.owners import (
    Amend,
    Approve,
    Dismiss,
    Enroll,
    Found,
    Halt,
    Resume,
    Revoke,
    Rotate,
)
from authority.core.format.commands.reports import (
    Closed,
    Fill,
    Position,
    Prices,
    Replaced,
    Sending,
    Statement,
    Transfer,
)
from authority.core.format.commands.research import (
    Accept,
    Claim,
    Comment,
    Dispatch,
    Draft,
    Propose,
    Source,
    Sources,
    Submit,
    Summarise,
    Transition,
)

__all__ = [
    "BODIES",
    "DRY_RUNS",
    "Abstain",
    "Accept",
    "Amend",
    "Approve",
    "Body",
    "Cancel",
    "Check",
    "Claim",
    "Closed",
    "Command",
    "Comment",
    "Dismiss",
    "Dispatch",
    "Draft",
    "Enroll",
    "Fill",
    "Found",
    "Halt",
    "Ids",
    "Order",
    "Position",
    "Prices",
    "Propose",
    "Replace",
    "Replaced",
    "Resume",
    "Revoke",
    "Rotate",
    "Sending",
    "Source",
    "Sources",
    "Statement",
    "Submit",
    "Summarise",
    "Tools",
    "Transfer",
    "Transition",
    "order_command_id",
    "task_command_id",
]

BODIES: dict[str, type[Body]] = {
    body.kind: body
    for body in (
        *(Found, Amend, Enroll, Revoke, Rotate, Halt, Resume, Approve, Dismiss),
        *(Order, Check, Replace, Cancel, Abstain),
        *(Prices, Sending, Fill, Closed, Replaced, Statement, Transfer),
        *(Dispatch, Submit, Draft, Accept, Transition, Summarise, Propose, Comment),
    )
}
DRY_RUNS = frozenset({Check.kind, Draft.kind})


def order_command_id(order_id: str) -> str:
    """The command id under which clients send an order, so that sending it twice is a retry."""
    return f"order:{order_id}"


def task_command_id(task: str) -> str:
    """The same for a dispatch."""
    return f"task:{task}"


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
    payload: str
