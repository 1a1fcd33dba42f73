"""The authority matrix. Every command and every read asks it; what is not granted is refused."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime

from authority.core.charter.roster import Charter, Member
from authority.core.verdict import Refusal
from mandate.roles import SUBJECTS, Power

VETO: Power = ("veto", "orders")
EXECUTE: Power = ("execute", "orders")


@dataclass(frozen=True, slots=True)
class Permission:
    """An answer of the authority matrix, truthy if allowed, with the entry that it rests on."""

    allowed: bool
    reason: str
    entry: int | None

    def __bool__(self) -> bool:
        return self.allowed

    def __str__(self) -> str:
        return self.reason


def allows(charter: Charter, member: Member, power: Power, now: datetime) -> bool:
    return power in charter.in_force(now).powers[member.role]


def may(charter: Charter, member: Member, power: Power, now: datetime) -> Permission:
    """The same answer as `allows`, with its reason."""
    verb, subject = power
    if subject not in SUBJECTS.get(verb, ()):
        return Permission(False, f"nobody may {verb} {subject}: there is no such power", None)
    allowed = allows(charter, member, power, now)
    says = f"{member.name} may {'' if allowed else 'not '}{verb} {subject}"
    version = charter.in_force(now)
    for grant in version.mandate.grants:
        if (grant.role, grant.verb, grant.subject) == (member.role, verb, subject):
            where = f"line {grant.line} of mandate version {version.number}"
            return Permission(allowed, f"{says}: {where} says `{grant.text()}`", version.entry)
    holds = "has" if allowed else "lacks"
    reason = f"{says}: entry {member.entry} enrolled it as {member.role}, which {holds} that power"
    return Permission(allowed, reason, member.entry)


def sees_private(powers: Set[Power]) -> bool:
    """Whether a reader may know a task's private sources, and what was derived from them."""
    return ("execute", "tasks") in powers or ("observe", "log") in powers


def require(charter: Charter, member: Member, power: Power, now: datetime) -> None:
    if not allows(charter, member, power, now):
        raise Refusal("authority", f"{may(charter, member, power, now).reason}.")
