"""Who is enrolled and which mandate is in force.

A charter changes only through `Charter.adopt`, from a command that owners signed. It takes nothing
from events or snapshots, so the gate's key cannot change it.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from authority.core.charter.lines import Lines
from authority.core.format.commands import Amend, Command, Enroll, Found, Revoke, Rotate, Upgrade
from authority.core.format.editions import FIRST, IDS_FOLLOW_ROTATION
from authority.core.format.entry import NO_HASH
from authority.core.format.events import Event, Upgraded
from authority.core.format.values import GATE
from mandate.compiled import Mandate
from mandate.roles import DEFAULT_POWERS, Power, Role

KINDS = frozenset({Found.kind, Amend.kind, Enroll.kind, Revoke.kind, Rotate.kind, Upgrade.kind})


@dataclass(frozen=True, slots=True)
class Member:
    """A principal on the roster. `entry` is the position that gave it its key."""

    name: str
    role: Role
    key: str
    tools: tuple[str, ...] | None
    entry: int
    earlier_keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class Version:
    """One mandate as its owners signed it. With `until` it is temporary."""

    number: int
    text: str
    mandate: Mandate
    entry: int
    time: datetime
    signers: tuple[str, ...]
    reason: str
    until: datetime | None

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.mandate)

    @cached_property
    def powers(self) -> dict[Role, frozenset[Power]]:
        return {role: self.mandate.powers(role) for role in DEFAULT_POWERS}


@dataclass
class Charter:
    account: str
    # Every key that the gate has had, the present one last.
    gate_keys: list[str]
    permanent: Version
    latest: Version
    edition: int
    by_key: dict[str, Member] = field(default_factory=dict)
    by_name: dict[str, Member] = field(default_factory=dict)
    # A key never returns, or the commands that it once signed would return with it.
    retired_keys: set[str] = field(default_factory=set)
    used_ids: set[tuple[str, str]] = field(default_factory=set)
    # The hashes of the entries that made this charter, by position, and the last of them.
    entries: dict[int, str] = field(default_factory=dict)
    basis: str = NO_HASH

    @classmethod
    def founded(cls, account: str, body: Found, time: datetime) -> "Charter":
        """A charter with the first mandate and nobody enrolled yet."""
        owners = tuple(
            m.name for m in body.members if m.role == "owner" and m.name not in body.absent
        )
        first = Version(1, body.text, body.mandate, 1, time, owners, "", None)
        return cls(account, [body.gate], first, first, body.rules or FIRST)

    @property
    def gate_key(self) -> str:
        return self.gate_keys[-1]

    def in_force(self, now: datetime) -> Version:
        latest = self.latest
        return latest if latest.until is None or now < latest.until else self.permanent

    def copy(self) -> "Charter":
        parts = (list, dict, set)
        return replace(self, **{n: v.copy() for n, v in vars(self).items() if type(v) in parts})

    def id_keys(self, member: Member) -> tuple[str, ...]:
        """The keys whose commands have used up this principal's ids."""
        if member.earlier_keys and self.edition >= IDS_FOLLOW_ROTATION:
            return (member.key, *member.earlier_keys)
        return (member.key,)

    def owners(self) -> int:
        return sum(member.role == "owner" for member in self.by_key.values())

    def signers(self, keys: tuple[str, ...]) -> tuple[Member, ...]:
        """Whose command it is: the owners among these enrolled keys, or else the first key.

        Anyone can add a signature to an envelope, so a further non-owner's counts for nothing.
        """
        if len(keys) == 1:
            return (self.by_key[keys[0]],)
        members = [self.by_key[key] for key in keys]
        return tuple(member for member in members if member.role == "owner") or (members[0],)

    def adopt(self, command: Command, position: int, time: datetime, entry_hash: str) -> None:
        """Take over a command that `governance.authorise` has passed."""
        signers = self.signers(command.keys)
        self.used_ids.update((signer.key, command.id) for signer in signers)
        self.entries[position] = self.basis = entry_hash
        match command.body:
            case Amend() as body:
                self.latest = Version(
                    self.latest.number + 1,
                    body.text,
                    body.mandate,
                    position,
                    time,
                    tuple(signer.name for signer in signers),
                    body.reason,
                    body.until,
                )
                if body.until is None:
                    self.permanent = self.latest
            case Enroll() as body:
                self.enroll(body, position)
            case Revoke() as body:
                self._unseat(body.name)
            case Rotate() as body if body.name == GATE:
                self.gate_keys.append(body.key)
            case Rotate() as body:
                old = self._unseat(body.name)
                earlier = (old.key, *old.earlier_keys)
                self._seat(replace(old, key=body.key, entry=position, earlier_keys=earlier))
            case Upgrade() as body:
                self.edition = body.rules

    def enroll(self, body: Enroll, position: int) -> None:
        self._seat(Member(body.name, body.role, body.key, body.tools, position))

    def _seat(self, member: Member) -> None:
        self.by_key[member.key] = self.by_name[member.name] = member

    def _unseat(self, name: str) -> Member:
        member = self.by_name.pop(name)
        del self.by_key[member.key]
        self.retired_keys.add(member.key)
        return member


def edition_after(charter: Charter, events: tuple[Event, ...]) -> int:
    """The edition that an entry is written in. That of an upgrade is the new one."""
    first = events[0] if events else None
    return first.rules if isinstance(first, Upgraded) else charter.edition
