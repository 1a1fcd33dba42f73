"""What `decide` finds."""

from decimal import Decimal
from typing import NamedTuple

from authority.core.format.events import Event, Violation
from authority.core.format.values import Outcome


class Refusal(Exception):
    """Raised inside `decide` by a check that stops at the first failure."""

    def __init__(self, rule: str, message: str, *events: Event) -> None:
        self.violation = Violation(rule=rule, message=message)
        self.events = events


class Verdict(NamedTuple):
    """What `decide` found."""

    outcome: Outcome
    violations: tuple[Violation, ...] = ()
    fit: Decimal | None = None
    events: tuple[Event, ...] = ()
    # What an order in money came to.
    quantity: Decimal | None = None
    # How many of the events the time had made due before the command.
    due: int = 0


def accepted(*events: Event) -> Verdict:
    return Verdict("accepted", (), None, events)
