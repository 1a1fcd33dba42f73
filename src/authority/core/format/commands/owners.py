"""What owners sign."""

from typing import Annotated

from pydantic import (
    Field,
    StringConstraints,
)

from authority.core.format.commands.body import Body, Ids, Tools
from authority.core.format.values import HaltLevel, Hex32, Name, Note, Reference
from mandate.compiled import Mandate
from mandate.controls import Count
from mandate.roles import Role
from mandate.times import Instant

MandateText = Annotated[str, StringConstraints(max_length=1 << 20)]


class _ByOwner(Body):
    needs = ("amend", "mandate")


class Enroll(_ByOwner):
    """`tools` bounds what this principal may hand to workers; without it there is no bound."""

    kind = "enroll"
    name: Name
    role: Role
    key: Hex32
    tools: Tools | None = None


class Found(_ByOwner):
    kind = "found"
    gate: Hex32
    members: Annotated[tuple[Enroll, ...], Field(min_length=1, max_length=1000)]
    text: MandateText
    mandate: Mandate


class Amend(_ByOwner):
    """`against` holds the texts that signers away from the gate saw the diff against: the
    permanent mandate, then any temporary one. The gate refuses the amendment if they are others.
    """

    kind = "amend"
    text: MandateText
    mandate: Mandate
    base: Count
    reason: Note
    until: Instant | None = None
    proposals: Ids = ()
    against: Annotated[tuple[MandateText, ...], Field(max_length=2)] = ()


class Revoke(_ByOwner):
    kind = "revoke"
    name: Name
    # The key that the signers meant, in case the name has a new one by the time this arrives.
    key: Hex32 | None = None


class Rotate(_ByOwner):
    kind = "rotate"
    name: Name
    key: Hex32
    # The key that the signers meant to retire, in case the name has another holder by then.
    replaces: Hex32 | None = None


class Halt(_ByOwner):
    kind = "halt"
    level: HaltLevel
    reason: Note = ""


class Resume(_ByOwner):
    """`stop` is the position of the latest halt or trip, 0 if there has been none."""

    kind = "resume"
    stop: Count
    reason: Note


class Approve(_ByOwner):
    kind = "approve"
    order: Reference
    hash: Hex32


class Dismiss(_ByOwner):
    kind = "dismiss"
    proposal: Reference
    reason: Note = ""
