"""One entry of the log: a signed command, the time, and what the gate decided."""

from datetime import datetime
from typing import Annotated, NamedTuple

from pydantic import Field, StringConstraints

from authority.core.format.editions import CONSEQUENCES, LATEST, TRUE_AGES, TRUE_WORTH
from authority.core.format.events import Event, Violation
from authority.core.format.records import Sorting
from authority.core.format.values import Hex32, Outcome
from mandate.editions import Frozen, since
from mandate.numbers import Figure
from mandate.times import Instant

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

    `rules` is the charter's edition, and each edition has the `format` of the same number. The
    first `due` events are what the time had made due before the command came. `clock` is there
    only if the gate's clock was behind `time`. `quantity` is what an order in money came to.
    """

    format: Annotated[int, Field(ge=1, le=LATEST)]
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
    due: int = since(CONSEQUENCES, 0)
    clock: Instant | None = since(TRUE_AGES)
    quantity: Figure | None = since(TRUE_WORTH)


class Moment(NamedTuple):
    """What applying an event may know of its entry, which need not be written yet."""

    position: int
    time: datetime
    by: tuple[str, ...] = ()
    clock: datetime | None = None
    violations: tuple[Violation, ...] = ()
