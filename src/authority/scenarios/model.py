"""The scenario format: which steps there are, who signs them, and what they can expect."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from authority.core.format.values import Answer, Outcome
from mandate.controls import Count, Frozen
from mandate.editions import LATEST
from mandate.numbers import Figure
from mandate.roles import Role
from mandate.symbols import Symbol


class Kind(NamedTuple):
    signer: str
    # The keys of its mapping. None where they are the user's own, such as symbols.
    fields: str | None = ""
    # The field that a lone word stands for.
    word: str = ""
    expects: str = ""


_ORDER = "id side quantity symbol limit trigger stop_loss take_profit evidence note"
_ORDER += " reduce_only notional time_in_force trail"
_DRAFT = Kind("worker", "task text claims sources", expects="claims proposals controls")

KINDS = {
    "order": Kind("agent", _ORDER, expects="fit quantity"),
    "check": Kind("agent", _ORDER, expects="fit quantity"),
    "replace": Kind("agent", "order quantity limit", expects="fit"),
    "cancel": Kind("agent", "order", "order"),
    "protect": Kind("agent", "symbol stop_loss take_profit trail"),
    "close": Kind("agent", "symbol withdraw", "symbol"),
    "abstain": Kind("agent", "symbol reason"),
    "prices": Kind("venue", None),
    "fill": Kind("venue", "id order close symbol side quantity price fee time"),
    "closed": Kind("venue", "order filled", "order"),
    "replaced": Kind("venue", "order rejected", "order"),
    "statement": Kind("venue", "cash positions time"),
    "transfer": Kind("venue", "amount time", "amount"),
    "tick": Kind("venue", "when", "when"),
    "closing": Kind("venue", "symbol", "symbol", "quantity"),
    "split": Kind("venue", "symbol ratio time id"),
    "income": Kind("venue", "amount symbol kind time id quantity"),
    "correct": Kind("venue", "fill quantity price fee"),
    "alarm": Kind("venue", "message halt", "message"),
    "facts": Kind("data", None),
    "upgrade": Kind("owner", "edition", "edition"),
    "reject": Kind("owner", "order", "order"),
    "amend": Kind("owner", "mandate reason base until"),
    "halt": Kind("owner", "level close", "level"),
    "resume": Kind("owner", "reason only", "reason"),
    "approve": Kind("owner", "order", "order"),
    "enroll": Kind("owner", "name role"),
    "revoke": Kind("owner", "name", "name"),
    "resend": Kind("", "label", "label", "fit quantity claims proposals controls"),
    "dispatch": Kind("agent", "task turn symbol goal purpose to sources fresh attempts after"),
    "draft": _DRAFT,
    "submit": _DRAFT,
    "accept": Kind("agent", "task", "task"),
    "evidence": Kind("", "task", "task", "worker turn timely instrument supported"),
    "summarise": Kind("agent", "of text"),
    "may": Kind("agent", "power", "power"),
    "state": Kind(
        "",
        "when",
        "when",
        "ceiling version exposure positions cash equity incidents proposals"
        " cancelling closing tripped warned stops",
    ),
    "context": Kind("agent", "when", "when", "system_has system_lacks others_have"),
}
READS = frozenset({"evidence", "may", "state", "context"})


class ExpectedStop(Frozen):
    quantity: Figure
    price: Figure


class Expect(Frozen):
    """Only the keys that a step names are compared."""

    outcome: Outcome = "accepted"
    rules: frozenset[str] = frozenset()
    fit: Figure | None = None
    quantity: Figure | None = None
    cancelling: frozenset[str] = frozenset()
    closing: frozenset[Symbol] = frozenset()
    tripped: frozenset[Count] = frozenset()
    warned: frozenset[Count] = frozenset()
    stops: dict[Symbol, ExpectedStop] | None = None
    claims: Count = 0
    proposals: Count = 0
    controls: tuple[str, ...] = ()
    worker: str | None = None
    turn: str | None = None
    timely: tuple[Answer, ...] = ()
    instrument: tuple[Answer, ...] = ()
    supported: tuple[Answer, ...] = ()
    ceiling: Figure | None = None
    version: Count = 0
    exposure: Figure | None = None
    positions: dict[Symbol, Figure] | None = None
    cash: Figure | None = None
    equity: Figure | None = None
    incidents: Count = 0
    system_has: tuple[str, ...] = ()
    system_lacks: tuple[str, ...] = ()
    others_have: tuple[str, ...] = ()


@dataclass(frozen=True)
class Step:
    """`kind` is empty in a step that only moves the clock or reopens the account."""

    line: int
    kind: str
    fields: dict[str, Any]
    expect: Expect
    by: tuple[str, ...]
    at: datetime | None
    wait: timedelta
    tamper: bool
    reopen: bool
    label: str | None


@dataclass(frozen=True)
class Scenario:
    name: str
    file: Path
    line: int
    mandate: str
    start: datetime
    cast: dict[str, Role]
    steps: tuple[Step, ...]
    rules: int = LATEST
