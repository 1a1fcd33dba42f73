"""The answer that a sender gets."""

from dataclasses import dataclass, field
from decimal import Decimal

from authority.core.format.events import Event, ProposalMade, Read, Violation
from authority.core.format.values import OrderStatus, Outcome


@dataclass(frozen=True, slots=True)
class Decision:
    """The answer to a command. It is truthy only if the command was accepted.

    `fit` is the largest smaller quantity that would pass. `id` is the order, task, proposal or
    summary concerned. `entry` is the position in the log, None if nothing was written. A
    `replayed` answer is the one given when the same command first came; nothing happened again.
    `quantity` is that of the order, where it was admitted or was given in money. A replay from
    `submit` also has the order's present `status`, and the `reason` for it.
    """

    outcome: Outcome
    violations: tuple[Violation, ...] = ()
    fit: Decimal | None = None
    id: str | None = None
    entry: int | None = None
    replayed: bool = False
    events: tuple[Event, ...] = ()
    warnings: tuple[str, ...] = ()
    quantity: Decimal | None = None
    status: OrderStatus | None = field(default=None, compare=False)
    reason: str = field(default="", compare=False)

    def __bool__(self) -> bool:
        return self.outcome == "accepted"

    @property
    def rules(self) -> list[str]:
        """The code of each violated rule, once."""
        return list(dict.fromkeys(violation.rule for violation in self.violations))

    @property
    def claims(self) -> int:
        """How many claims a draft or a submission held."""
        return sum(event.claims for event in self.events if isinstance(event, Read))

    @property
    def proposals(self) -> list[str | None]:
        """For each proposal in a draft or a submission, the control it would mean, if known."""
        for event in self.events:
            if isinstance(event, Read):
                return list(event.proposals)
        return [e.proposal.control for e in self.events if isinstance(e, ProposalMade)]

    def __str__(self) -> str:
        lines = [self.outcome + (" (replayed)" if self.replayed else "")]
        lines += [f"  {violation.rule}: {violation.message}" for violation in self.violations]
        if self.fit is not None:
            lines.append(f"  fit: {self.fit:f}")
        if self.status:
            lines.append(f"  now {self.status}. {self.reason}".rstrip())
        return "\n".join(lines)
