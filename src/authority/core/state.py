"""Everything that `decide` reads: a fold over the log's entries."""

import hashlib
from collections.abc import Iterable
from contextvars import Context
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal, setcontext
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from authority.core.book.archive import Archive
from authority.core.book.book import Book
from authority.core.book.history import History
from authority.core.book.holding import BookOrder
from authority.core.book.watermarks import Losses
from authority.core.charter.roster import Charter
from authority.core.format.commands import Order, Replace
from authority.core.format.entry import NO_HASH
from authority.core.format.values import EXIT_SUFFIX, HaltLevel
from mandate.numbers import ARITHMETIC

if TYPE_CHECKING:
    from authority.core.controls.rulebook import Rulebook

HOLD = timedelta(minutes=15)

_BOOK_ORDER = TypeAdapter(BookOrder)


@dataclass(frozen=True, slots=True)
class HeldOrder:
    """An order or a replacement that waits for an owner. An approval names its `hash`."""

    id: str
    sender: str
    terms: Order | Replace
    value: Decimal
    entry: int
    hash: str
    lapses: datetime


@dataclass(slots=True)
class Standing:
    """The small facts of an account that are neither charter nor book."""

    halt: HaltLevel | None = None
    # The number of the latest halt or trip, which a resume must name.
    stop: int = 0
    trips: tuple[str, ...] = ()
    losses: Losses = field(default_factory=Losses)
    held: dict[str, HeldOrder] = field(default_factory=dict)
    # When each instrument was last refused for lack of a price, oldest first.
    wanted: dict[str, datetime] = field(default_factory=dict)
    incidents: int = 0
    open_proposals: int = 0

    def next_stop(self, position: int) -> int:
        """Its entry's position, unless the stop before it has that number."""
        return max(position, self.stop + 1)


class State:
    def __init__(self, charter: Charter, time: datetime, archive: Archive) -> None:
        self.charter = charter
        self.position = 0
        self.head = NO_HASH
        self.time = time
        self.archive = archive
        self.standing = Standing()
        self.book = Book(charter.permanent.mandate)
        self.history = History(archive, charter.permanent.mandate)
        # `exactly(function, *arguments)` calls it in our decimal context, whatever the caller's is.
        self.exactly = Context().run
        self.exactly(setcontext, ARITHMETIC.copy())
        # Derived from the above on first use, by mandate version.
        self.rulebooks: dict[int, Rulebook] = {}

    def follow_mandate(self) -> None:
        """Rebuild what depends on the mandate. A temporary one cannot change the book."""
        mandate = self.charter.permanent.mandate
        self.book = self.book.under(mandate)
        self.history = History(self.archive, mandate)
        self.rulebooks = {}

    def order(self, order_id: str) -> BookOrder | None:
        """An order that is open, or a copy of one that once was open or held."""
        if order := self.book.orders.get(order_id):
            return order
        stored = self.archive.get(f"order/{order_id}")
        if stored is None:
            return None
        order = _BOOK_ORDER.validate_json(stored)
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
        stored = _BOOK_ORDER.dump_json(order, exclude_defaults=True)
        self.archive.put(f"order/{order.id}", stored.decode())

    def executor_of(self, permit: int) -> str | None:
        return self.archive.get(f"permit/{permit}")

    def held(self, order_id: str, now: datetime) -> HeldOrder | None:
        held = self.standing.held.get(order_id)
        return held if held and now < held.lapses else None

    def trips(self, now: datetime) -> tuple[str, ...]:
        """With its window's end in the name, a trip of the next day is a new trip."""
        tripped = self.standing.losses.tripped(self.charter.in_force(now).mandate, now)
        return tuple(f"{name} {measure.end}" for name, measure in tripped.items())

    def stop(self, now: datetime) -> int:
        """The number of the latest halt or trip, even one that came as a mandate lapsed."""
        standing = self.standing
        noted = all(trip in standing.trips for trip in self.trips(now))
        return standing.stop if noted else standing.next_stop(self.position)

    def first_answer(self, key: str, command_id: str) -> tuple[int, str] | None:
        """The position and content of the command that used up this signer's id."""
        stored = self.archive.get(f"{key[:16]}/{command_id}")
        if stored is None:
            return None
        position, content = stored.split()
        return int(position), content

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
