"""One entry of the log: a signed command, the time, and what the gate decided."""

from typing import Annotated, Final, Literal

from pydantic import Field, StringConstraints

from authority.core.format.events import Event, Violation
from authority.core.format.records import Sorting
from authority.core.format.values import Hex32, Outcome
from mandate.controls import Frozen
from mandate.numbers import Figure
from mandate.times import Instant

FORMAT: Final = 1
# Raise this with any change that could make `decide` answer an old command differently.
RULES_VERSION = 1
NO_HASH = "0" * 64
MAX_SIGNATURES = 32


class Signature(Frozen):
    """`keyid` is the public key itself, in hexadecimal."""

    keyid: Hex32
    sig: Annotated[str, StringConstraints(max_length=100)]


class Envelope(Frozen):
    """Signed but unverified text: a DSSE envelope with its payload left readable."""

    payload: str
    signatures: Annotated[tuple[Signature, ...], Field(max_length=MAX_SIGNATURES)] = ()


class Entry(Frozen):
    """`previous` is the hash of the entry before, and `basis` that of the latest earlier entry
    that changed roster or mandate. `kind`, `id`, `by` and `content` repeat what the signed
    `command` says, for readers that do not verify it.
    """

    format: Literal[1]
    position: int
    previous: Hex32
    basis: Hex32
    time: Instant
    rules: int
    tzdata: str
    kind: str
    id: str
    by: Annotated[tuple[str, ...], Field(min_length=1)]
    content: str
    command: Envelope
    sorting: Sorting | None = None
    outcome: Outcome
    violations: tuple[Violation, ...] = ()
    fit: Figure | None = None
    events: tuple[Event, ...] = ()
