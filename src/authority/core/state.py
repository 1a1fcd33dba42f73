"""Everything that `decide` reads: a fold over the log's entries."""

import hashlib
from collections.abc import Iterable
from contextvars import Context
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal, setcontext
from functools import cache

from pydantic import TypeAdapter

from authority.core.book.alarms import CloseUnderWay, Trip
from authority.core.book.archive import Archive, Overlay
from authority.core.book.book import Book
from authority.core.book.calendar import LONG_AGO
from authority.core.book.history import History
from authority.core.book.orders import BookOrder, Shared
from authority.core.book.tracks import Track
from authority.core.charter.roster import Charter, Member, Version
from authority.core.controls.rulebook import Rulebook
from authority.core.format.commands import Close, Order, Protect, Replace
from authority.core.format.entry import NO_HASH
from authority.core.format.events import Connected, Warned
from authority.core.format.values import EXIT_SUFFIX, HaltLevel
from mandate.numbers import ARITHMETIC


@cache
def _stored_orders() -> TypeAdapter[BookOrder]:
    return TypeAdapter(BookOrder)


@dataclass(frozen=True, slots=True)
class HeldOrder:
    """What waits for an owner. An approval names its `hash`."""

    id: str
    sender: str
    terms: Order | Replace | Protect | Close
    value: Decimal
    entry: int
    hash: str
    lapses: datetime


@dataclass
class Standing(Shared):
    """The small facts of an account that are neither charter nor book."""

    halt: HaltLevel | None = None
    halt_reason: str = ""
    halted_by: str | None = None
    # The number of the latest halt or trip, which a resume must name.
    stop: int = 0
    # The version of the mandate that tracks, trips and warnings belong to.
    version: int = 1
    tracks: dict[str, Track] = field(default_factory=dict)
    trips: dict[str, Trip] = field(default_factory=dict)
    # Edition 1 has no event for a trip. These are the ones that `stop` has counted.
    counted_trips: tuple[str, ...] = ()
    warnings: dict[str, Warned] = field(default_factory=dict)
    closes: dict[str, CloseUnderWay] = field(default_factory=dict)
    held: dict[str, HeldOrder] = field(default_factory=dict)
    # When each instrument was last refused for lack of a price, oldest first.
    wanted: dict[str, datetime] = field(default_factory=dict)
    agent_time: datetime | None = None
    venue_time: datetime | None = None
    venue: Connected | None = None
    incidents: int = 0
    open_proposals: int = 0

    def next_stop(self, position: int) -> int:
        """Its entry's position, unless the stop before it has that number."""
        return max(position, self.stop + 1)

    def fork(self) -> "Standing":
        tracks = {name: t.but(marks=t.marks.copy()) for name, t in self.tracks.items()}
        copies = {name: part.copy() for name, part in vars(self).items() if type(part) is dict}
        return self.but(**copies | {"tracks": tracks})


class State(Shared):
    def __init__(self, charter: Charter, time: datetime, archive: Archive) -> None:
        self.charter = charter
        self.position = 0
        self.head = NO_HASH
        self.time = time
        self.archive = archive
        self.standing = Standing()
        self.book = Book(charter.permanent.mandate, charter.edition)
        self.history = History(archive, self.book, time)
        # `exactly(function, *arguments)` calls it in our decimal context, whatever the caller's is.
        self.exactly = Context().run
        self.exactly(setcontext, ARITHMETIC.copy())
        # The rest is derived from the above on first use.
        self.rulebooks: dict[int, Rulebook] = {}
        # Nothing becomes due before this. It may be too early, and is never too late.
        self.deadline = LONG_AGO
        # A fork that has done what is due, for reads until the next entry.
        self.ahead: State | None = None
        # In a fork: the gate's clock, while that is behind the log's time.
        self.clock: datetime | None = None

    def fork(self) -> "State":
        """A state that can be changed without changing this one, until this one changes.

        It shares all that it has not changed, the charter included, so it costs little.
        """
        archive, book = Overlay(self.archive), self.book.fork()
        history = History(archive, book, self.time, self.history)
        standing = self.standing.fork()
        return self.but(
            archive=archive, book=book, history=history, standing=standing, rulebooks={}, ahead=None
        )

    def follow_mandate(self) -> None:
        """Rebuild what depends on the mandate. A temporary one cannot change the book."""
        self.book = self.book.under(self.charter.permanent.mandate, self.charter.edition)
        self.history = History(self.archive, self.book, self.time)
        self.rulebooks = {}

    def expect(self, deadline: datetime | None, start: datetime | None) -> None:
        """Something falls due at a `deadline`, or begins to age at a `start`."""
        if start is not None and (age := self.enforced.lines.shortest_age) is not None:
            self.deadline = min(self.deadline, start + age)
        if deadline is not None:
            self.deadline = min(self.deadline, deadline)

    @property
    def enforced(self) -> Version:
        """The version in force as of the latest entry."""
        latest = self.charter.latest
        return latest if latest.number == self.standing.version else self.charter.permanent

    def order(self, order_id: str) -> BookOrder | None:
        """An order that is open, or a copy of one that once was open or held."""
        if order := self.book.orders.get(order_id):
            return order
        stored = self.archive.get(f"order/{order_id}")
        if stored is None:
            return None
        order = _stored_orders().validate_json(stored)
        order.symbol = self.book.mandate.resolve(order.symbol)
        return order

    def filling(self, order_id: str | None) -> BookOrder | None:
        """The order that a fill names. An exit's fill may arrive before the one that opens it."""
        if order_id is None:
            return None
        order = self.order(order_id)
        if order is None and order_id.endswith(EXIT_SUFFIX):
            parent = self.order(order_id.removesuffix(EXIT_SUFFIX))
            return parent.exit() if parent and parent.has_exits else None
        return order

    def retire(self, order: BookOrder) -> None:
        stored = _stored_orders().dump_json(order, exclude_defaults=True)
        self.archive.put(f"order/{order.id}", stored.decode())

    def executor_of(self, permit: int) -> str | None:
        return self.archive.get(f"permit/{permit}")

    def held(self, order_id: str, now: datetime) -> HeldOrder | None:
        held = self.standing.held.get(order_id)
        return held if held and now < held.lapses else None

    def first_answer(self, signer: Member, command_id: str) -> tuple[int, str] | None:
        """The position and content of the command that used up this signer's id."""
        for key in self.charter.id_keys(signer):
            if stored := self.archive.get(f"{key[:16]}/{command_id}"):
                position, content = stored.split()
                return int(position), content
        return None

    def short_of_quorum(self, command_id: str, signers: Iterable[str]) -> str:
        """What a `quorum` refusal uses up in place of the id: these signers' try at it, until
        roster or mandate change. Otherwise whoever found a half-signed file could fill the log.
        """
        return "\x1f".join((command_id, *sorted(signers), self.charter.basis[:16]))

    def delivery(self, payload: str) -> str:
        """What a dry run or a `duplicate` refusal uses up in place of the id: these signed bytes.
        Otherwise whoever has a copy could fill the log, or spend a worker's dry runs.
        """
        return "\x1f" + hashlib.sha256(payload.encode()).hexdigest()[:32]

    def use_id(self, key: str, command_id: str, position: int, content: str) -> None:
        self.archive.put(f"{key[:16]}/{command_id}", f"{position} {content}")
