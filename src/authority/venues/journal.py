"""What the executor must not forget in a crash: above all, what it may already have sent."""

import hashlib
import secrets
import sqlite3
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel, Field

from authority.errors import InputError, UnavailableError
from authority.store.locks import FileLock
from authority.venues.protocol import ZERO, Placed, RejectedError, Ticket, TooSmallError, total
from authority.venues.reporting import log
from authority.venues.shelf import Records, shelf

FILE = "executor.sqlite"
_LOCK = "executor.lock"
# A transfer or a dividend is dated when it began, and listed up to days later.
LATE = timedelta(days=14)

ListKind = Literal["transfers", "activities"]


def client_id(account: str, order: str, permit: int, admitted: datetime) -> str:
    """The venue's name for a permit: 32 letters and digits, which every broker takes.

    Brokers keep these, so the derivation must never change. It holds the time because a log that
    was restored from a backup uses a position again.
    """
    time = admitted.astimezone(UTC).isoformat(timespec="microseconds")
    return "ma" + hashlib.sha256(f"{account} {permit} {time} {order}".encode()).hexdigest()[:30]


class Attempt(BaseModel):
    """One request that must not be made twice. `started` is on disk before the request leaves."""

    client_id: str
    started: datetime | None = None
    # Its permit is older than the journal, which therefore cannot say that it was not made.
    inherited: bool = False
    # Whether the gate gave its permit to this executor or to another. None until it is asked.
    ours: bool | None = None
    # Why it certainly did not happen, and will not be tried.
    refusal: str | None = None
    # The refusal is that it was for less than the venue trades.
    too_small: bool = False
    # The venue had no such order when the request could no longer be on its way.
    given_up: bool = False

    def refuse(self, error: RejectedError) -> None:
        self.refusal, self.too_small = str(error), isinstance(error, TooSmallError)


class Tracked(BaseModel):
    """One order at the venue, until it and its attached exits are finished and booked.

    Turn 0 carries out a permit. Later turns are the executor's own: an exit, or what is left of a
    reducing order that it had to take back.
    """

    order: str
    turn: int = 0
    ticket: Ticket
    admitted: datetime
    sending: Attempt
    replacing: Attempt | None = None
    # The client ids of replacements that were requested, and then reported rejected.
    abandoned: list[str] = []
    # The total quantity of each replacement that was requested, by its client id.
    totals: dict[str, Decimal] = {}
    # The venue has acknowledged it, or shown it.
    taken: bool = False
    reported_fills: list[str] = []
    # The book's name for each fill that the venue has an id for.
    fill_names: dict[str, str] = {}
    # Why the executor ends it, though the book has not asked.
    withdrawn: str | None = None
    # Its attached exits no longer carry the book's exit.
    detached: bool = False
    # Its ticket is in units from before a split.
    split: bool = False
    # The venue has since shown it in the new units, so the split explains no further change.
    rescaled: bool = False
    # The exit's count of new starts when this was sent.
    rearmed: int = 0

    # What the venue last showed, and when. Without a time it must be asked before anything is done.
    placed: Placed | None = Field(default=None, exclude=True)
    looked: datetime | None = Field(default=None, exclude=True)

    @property
    def key(self) -> str:
        return turn_key(self.order, self.turn)

    @property
    def is_untried(self) -> bool:
        return not (self.taken or self.sending.started or self.sending.refusal)

    @property
    def is_certain(self) -> bool:
        """Whether the venue has shown it with all of its fills."""
        return self.placed is not None and self.placed.complete

    @property
    def may_be_open(self) -> bool:
        if self.placed:
            return self.placed.open
        attempt = self.sending
        return self.taken or bool(attempt.started and not (attempt.refusal or attempt.given_up))

    @property
    def unfilled(self) -> Decimal:
        """The most that may still trade, or have traded unseen."""
        placed, quantity = self.placed, self.ticket.quantity
        if placed is None or not placed.complete:
            return max([quantity, *self.totals.values()]) if placed or self.may_be_open else ZERO
        if not placed.open:
            return ZERO
        if placed.altered:
            return placed.altered.unfilled
        quantity = self.totals.get(placed.terms_id, quantity)
        if (new := self.replacing) and new.started and new.client_id not in self.abandoned:
            quantity = max(quantity, self.totals.get(new.client_id, ZERO))
        return max(quantity - total(placed.fills), ZERO)

    @property
    def attached(self) -> Decimal:
        """The same for its attached exits."""
        placed = self.placed
        if placed is None or not placed.complete:
            return self.unfilled if self.ticket.has_exits else ZERO
        units = total(placed.fills) - total(placed.exit_fills)
        return abs(units) if placed.exit_open else ZERO


def turn_key(order: str, turn: int) -> str:
    # No order's id has a line break.
    return f"{order}\n{turn}" if turn else order


class Carried(BaseModel):
    """An order of the book that is past its turn 0."""

    turn: int = 1
    # A mark has passed the stop. As at a broker, it then sells whatever the price does next.
    stopped: bool = False
    # Of a split that a statement has shown and no report has booked.
    ratio: Decimal = Decimal(1)


class Listed(BaseModel):
    """The ids in a list of the venue's that have been dealt with, and when each was first seen."""

    checked: datetime
    seen: dict[str, datetime] = {}


class _Named(BaseModel):
    name: str


class Beginning(BaseModel):
    """Where the log stood when the journal was made. It cannot say what was sent before that."""

    entry: int
    time: datetime
    # The name under which this journal's executor takes permits at the gate.
    executor: str = Field(default_factory=lambda: secrets.token_hex(8))


class _Owner(BaseModel):
    account: str
    # None until a venue has shown that it is the book's.
    venue: str | None = None
    access: str | None = None


def claim(folder: Path, account: str, venue: str) -> None:
    """Tie a folder to its account, and refuse another venue than the one that it has served."""
    with shelf(folder / FILE) as records:
        owner = records.get(_Owner, "owner") or _Owner(account=account)
        if owner.account != account or owner.venue not in (None, venue):
            raise InputError(
                f"{folder} belongs to account {owner.account[:12]} at {owner.venue or 'no venue'},"
                f" not to {account[:12]} at {venue}: check the venue, or give another state folder"
            )
        records.put(owner, "owner")


class Journal:
    """The journal in `folder`, which one executor at a time may hold."""

    def __init__(self, folder: Path, account: str, venue: str, now: Beginning) -> None:
        self._path = folder / FILE
        claim(folder, account, venue)
        self._lock = FileLock(folder / _LOCK)
        try:
            is_ours = self._lock.take()
        except sqlite3.Error as error:
            raise InputError(f"cannot lock {folder} ({error}): check its permissions") from None
        if not is_ours:
            self.close()
            raise InputError(f"another executor is running on {folder}: stop it first")
        with shelf(self._path) as records:
            self.beginning = records.get(Beginning, "beginning") or now
            records.put(self.beginning, "beginning")
            self.orders = records.all(Tracked, "order")
            self.carried = records.all(Carried, "carried")
            self.lists = {kind: records.get(Listed, kind) for kind in get_args(ListKind)}
            self._owner = records.get(_Owner, "owner") or _Owner(account=account)
        if self._owner.venue is None:
            # Nothing has been sent from here, and these may have been noted for another venue.
            for tracked in list(self.orders.values()):
                self.forget(tracked)

    @property
    def access(self) -> str | None:
        """That of the venue which was last recognised as the book's."""
        return self._owner.access

    def tie(self, venue: str, access: str) -> None:
        owner = _Owner(account=self._owner.account, venue=venue, access=access)
        with shelf(self._path) as records:
            records.put(owner, "owner")
        self._owner = owner

    def save(self, tracked: Tracked, *, surely: bool = False) -> None:
        """Only `surely` raises if the disk fails: that must not hold up a cancel or a stop."""
        self.orders[tracked.key] = tracked
        if surely:
            with shelf(self._path) as records:
                records.put(tracked, "order", tracked.key)
        else:
            self._try(lambda records: records.put(tracked, "order", tracked.key))

    def withdraw(self, tracked: Tracked, reason: str) -> None:
        if not tracked.withdrawn:
            tracked.withdrawn = reason
            self.save(tracked)

    def forget(self, tracked: Tracked) -> None:
        def drop(records: Records) -> None:
            records.drop("order", tracked.key)
            for fill, name in tracked.fill_names.items():
                records.put(_Named(name=name), "fill", fill)

        del self.orders[tracked.key]
        self._try(drop)

    def fill_name(self, fill: str) -> str | None:
        """The book's name for the fill that the venue knows by this id."""
        for tracked in self.orders.values():
            if fill in tracked.fill_names:
                return tracked.fill_names[fill]
        with shelf(self._path) as records:
            named = records.get(_Named, "fill", fill)
        return named.name if named else None

    def carry(self, order: str, **changes: object) -> Carried:
        old = self.carried.get(order)
        new = self.carried[order] = (old or Carried()).model_copy(update=changes)
        if new != old:
            self._try(lambda records: records.put(new, "carried", order))
        return new

    def drop_carried(self, order: str) -> None:
        del self.carried[order]
        self._try(lambda records: records.drop("carried", order))

    def note(self, kind: ListKind, ids: Iterable[str], now: datetime) -> None:
        """Remember these as dealt with, for as long as the venue can list them again."""
        old = self.lists[kind]
        seen = {name: at for name, at in old.seen.items() if now - at < 2 * LATE} if old else {}
        listed = Listed(checked=now, seen=seen | {name: seen.get(name, now) for name in ids})
        if old is None or old.seen != listed.seen or now - old.checked > timedelta(days=1):
            self.lists[kind] = listed
            self._try(lambda records: records.put(listed, kind))

    def _try(self, write: Callable[[Records], None]) -> None:
        try:
            with shelf(self._path) as records:
                write(records)
        except UnavailableError as error:
            log.warning("%s", error)

    def close(self) -> None:
        self._lock.close()
