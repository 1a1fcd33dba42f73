"""What a principal can sign. Each body is a stored format, named in a command by its `kind`."""

from dataclasses import dataclass, replace
from datetime import datetime

from authority.core.format.commands.body import Body, Ids, Tools
from authority.core.format.commands.orders import (
    Abstain,
    Cancel,
    Check,
    Close,
    Order,
    Protect,
    Replace,
)
from authority.core.format.commands.owners import (
    Amend,
    Approve,
    Dismiss,
    Enroll,
    Found,
    Halt,
    Lift,
    Reject,
    Resume,
    Revoke,
    Rotate,
    Upgrade,
)
from authority.core.format.commands.reports import (
    Alarm,
    Armed,
    Closed,
    Closing,
    Connect,
    Correct,
    Facts,
    Fill,
    Income,
    Listing,
    Position,
    Prices,
    Replaced,
    Sending,
    Split,
    Statement,
    Tick,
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
from authority.core.format.editions import LATEST, upgrade_first
from mandate.editions import beyond

__all__ = [
    "BODIES",
    "DRY_RUNS",
    "Abstain",
    "Accept",
    "Alarm",
    "Amend",
    "Approve",
    "Armed",
    "Body",
    "Cancel",
    "Check",
    "Claim",
    "Close",
    "Closed",
    "Closing",
    "Command",
    "Comment",
    "Connect",
    "Correct",
    "Dismiss",
    "Dispatch",
    "Draft",
    "Enroll",
    "Facts",
    "Fill",
    "Found",
    "Halt",
    "Ids",
    "Income",
    "Lift",
    "Listing",
    "Order",
    "Position",
    "Prices",
    "Propose",
    "Protect",
    "Reject",
    "Replace",
    "Replaced",
    "Resume",
    "Revoke",
    "Rotate",
    "Sending",
    "Source",
    "Sources",
    "Split",
    "Statement",
    "Submit",
    "Summarise",
    "Tick",
    "Tools",
    "Transfer",
    "Transition",
    "Upgrade",
    "order_command_id",
    "task_command_id",
]

BODIES: dict[str, type[Body]] = {
    body.kind: body
    for body in (
        *(Found, Amend, Enroll, Revoke, Rotate, Halt, Resume, Approve, Dismiss),
        *(Order, Check, Replace, Cancel, Abstain),
        *(Prices, Sending, Fill, Closed, Replaced, Statement, Transfer),
        *(Upgrade, Reject, Protect, Close),
        *(Tick, Closing, Armed, Split, Income, Correct, Listing, Connect, Alarm, Facts),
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

    def under(self, edition: int) -> "Command":
        """As an account of this edition reads it: what came later makes the body malformed."""
        if edition < LATEST and self.kind != Upgrade.kind and (need := beyond(edition, self.body)):
            return replace(self, body=None, fault=upgrade_first(need.what, need.edition, edition))
        return self
