"""What owners sign."""

from typing import Annotated, Literal

from pydantic import (
    Field,
    StringConstraints,
)

from authority.core.format.commands.body import Body, Ids, Tools
from authority.core.format.editions import CONSEQUENCES, OWNERS_APART, VETO
from authority.core.format.values import MAX_SYMBOLS, HaltLevel, Hex32, Name, Note, Reference
from mandate.compiled import Mandate
from mandate.controls import Count
from mandate.editions import Frozen, Need, since
from mandate.numbers import Figure
from mandate.roles import LATER_WORDS, Role
from mandate.signed import WHOLE, Flag
from mandate.times import Instant

MandateText = Annotated[str, StringConstraints(max_length=1 << 20)]
# Edition 1 is the one that names none.
LaterEdition = Annotated[int, Field(ge=2, le=1000), WHOLE]


class _ByOwner(Body):
    needs = ("amend", "mandate")


class Enroll(_ByOwner):
    """`tools` bounds what this principal may hand to workers; without it there is no bound."""

    kind = "enroll"
    name: Name
    role: Role
    key: Hex32
    tools: Tools | None = None

    def later_value(self) -> Need | None:
        return Need(VETO, f"The role {self.role}") if self.role in LATER_WORDS else None


class Found(_ByOwner):
    """`absent` names the owners among the members who are enrolled without signing."""

    kind = "found"
    gate: Hex32
    members: Annotated[tuple[Enroll, ...], Field(min_length=1, max_length=1000)]
    text: MandateText
    mandate: Mandate
    rules: LaterEdition | None = since(2)
    absent: Annotated[tuple[Name, ...], Field(max_length=1000)] = since(OWNERS_APART, ())


class Upgrade(_ByOwner):
    first_edition = 2
    kind = "upgrade"
    rules: LaterEdition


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
    close: Flag = since(CONSEQUENCES, False)


class Lift(Frozen):
    """One thing that a resume lifts: the halt, or the trip of a `line`, perhaps in one `part` of
    its scope. `allows` is the further loss, in `currency`, before that line trips again.
    """

    what: Note
    line: Count | None = None
    part: Note = ""
    allows: Figure | None = None
    currency: Annotated[str, StringConstraints(max_length=12)] = ""


class Resume(_ByOwner):
    """`stop` is the position of the latest halt or trip, 0 if there has been none.

    `only` lifts just the halt, or the trips of one line. `lifts` is what the signers were shown.
    """

    kind = "resume"
    stop: Count
    reason: Note
    only: Literal["halt"] | Count | None = since(CONSEQUENCES)
    lifts: Annotated[tuple[Lift, ...], Field(max_length=MAX_SYMBOLS)] = since(CONSEQUENCES, ())


class Approve(_ByOwner):
    kind = "approve"
    order: Reference
    hash: Hex32


class Reject(Body):
    """`hash` names the held terms that the signer saw."""

    first_edition = VETO
    kind = "reject"
    needs = ("veto", "orders")
    order: Reference
    hash: Hex32
    reason: Note = ""


class Dismiss(_ByOwner):
    kind = "dismiss"
    proposal: Reference
    reason: Note = ""
