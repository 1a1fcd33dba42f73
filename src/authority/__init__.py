"""A signed mandate and a pre-trade gate between a trading agent and its owner's money.

The public interface is what `__all__` lists, here and in `authority.audit`, `authority.research`,
`authority.scenarios` and `authority.venues`. Every other module may change.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from authority.client.account import Account
    from authority.client.connection import connect
    from authority.client.founding import create_account
    from authority.client.signing import read_command, sign, write_command
    from authority.core.charter.matrix import Permission
    from authority.core.format.commands import (
        Amend,
        Claim,
        Enroll,
        Order,
        Resume,
        Revoke,
        Rotate,
        Source,
    )
    from authority.core.format.entry import Envelope
    from authority.core.format.events import Violation
    from authority.core.reads.decision import Decision
    from authority.core.reads.views import HeldView, MandateView, Matrix, Status, TaskView
    from authority.errors import (
        AuthorityError,
        DamagedLogError,
        InputError,
        NotPermittedError,
        UnavailableError,
    )
    from authority.log.keys import Key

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

# Imported on first use, so that `authority --help` starts at once.
_HOMES = {
    "client.account": "Account",
    "client.connection": "connect",
    "core.reads.decision": "Decision",
    "core.charter.matrix": "Permission",
    "core.format.commands": "Amend Claim Enroll Order Resume Revoke Rotate Source",
    "core.format.entry": "Envelope",
    "core.format.events": "Violation",
    "core.reads.views": "HeldView MandateView Matrix Status TaskView",
    "errors": "AuthorityError DamagedLogError InputError NotPermittedError UnavailableError",
    "client.founding": "create_account",
    "log.keys": "Key",
    "client.signing": "read_command sign write_command",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                value = globals()[name] = getattr(
                    importlib.import_module(f"authority.{module}"), name
                )
                return value
        raise AttributeError(f"module 'authority' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
