from .client.account import Account
from .client.connection import connect
from .client.founding import create_account
from .client.signing import read_command, sign, write_command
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
    "AuthorityError",
    "Claim",
    "DamagedLogError",
    "Decision",
    "Enroll",
    "Envelope",
    "HeldView",
    "InputError",
    "Key",
    "MandateView",
    "Matrix",
    "NotPermittedError",
    "Order",
    "Permission",
    "Resume",
    "Revoke",
    "Rotate",
    "Source",
    "Status",
    "TaskView",
    "UnavailableError",
    "Violation",
    "connect",
    "create_account",
    "read_command",
    "sign",
    "write_command",
]
