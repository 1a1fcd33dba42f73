from .client.account import Account
from .client.asynchronous import AsyncAccount, connect_async
from .client.connection import connect
from .client.founding import create_account
from .client.rebalancing import Rebalance
from .client.signing import read_command, sign, write_command
from .client.simulator import Simulator
from .core.charter.matrix import Permission
from .core.format.commands import (
    Amend,
    Claim,
    Enroll,
    Order,
    Resume,
    Revoke,
    Rotate,
    Source,
)
from .core.format.entry import Envelope
from .core.format.events import Violation
from .core.reads.decision import Decision
from .core.reads.outcomes import EventView, FillView, OrderView, Plan, Quote
from .core.reads.views import HeldView, MandateView, Matrix, Status, TaskView
from .errors import (
    AuthorityError,
    DamagedLogError,
    InputError,
    NotPermittedError,
    UnavailableError,
)
from .log.keys import Key

__all__ = [
    "Account",
    "Amend",
    "AsyncAccount",
    "AuthorityError",
    "Claim",
    "DamagedLogError",
    "Decision",
    "Enroll",
    "Envelope",
    "EventView",
    "FillView",
    "HeldView",
    "InputError",
    "Key",
    "MandateView",
    "Matrix",
    "NotPermittedError",
    "Order",
    "OrderView",
    "Permission",
    "Plan",
    "Quote",
    "Rebalance",
    "Resume",
    "Revoke",
    "Rotate",
    "Simulator",
    "Source",
    "Status",
    "TaskView",
    "UnavailableError",
    "Violation",
    "connect",
    "connect_async",
    "create_account",
    "read_command",
    "sign",
    "write_command",
]
