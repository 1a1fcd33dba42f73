"""A signed mandate and a pre-trade gate between a trading agent and its owner's money.

The public interface is what `__all__` lists, here and in `authority.audit`, `authority.research`,
`authority.scenarios` and `authority.venues`. Every other module may change.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from authority.account import Account
    from authority.connection import connect
    from authority.core.answers import Decision, Permission
    from authority.core.commands import Amend, Claim, Enroll, Order, Resume, Revoke, Rotate, Source
    from authority.core.entry import Envelope
    from authority.core.events import Violation
    from authority.core.views import HeldView, MandateView, Matrix, Status, TaskView
    from authority.errors import (
        AuthorityError,
        DamagedLogError,
        InputError,
        NotPermittedError,
        UnavailableError,
    )
    from authority.founding import create_account
    from authority.log.keys import Key
    from authority.signing import read_command, sign, write_command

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
    "account": "Account",
    "connection": "connect",
    "core.answers": "Decision Permission",
    "core.commands": "Amend Claim Enroll Order Resume Revoke Rotate Source",
    "core.entry": "Envelope",
    "core.events": "Violation",
    "core.views": "HeldView MandateView Matrix Status TaskView",
    "errors": "AuthorityError DamagedLogError InputError NotPermittedError UnavailableError",
    "founding": "create_account",
    "log.keys": "Key",
    "signing": "read_command sign write_command",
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
