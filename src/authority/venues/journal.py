"""What the executor must not forget in a crash: above all, what it may already have sent."""

import hashlib
import secrets
import sqlite3
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, Field

from authority.errors import InputError
from authority.store.locks import FileLock
from authority.venues.protocol import Ticket
from authority.venues.shelf import shelf

FILE = "executor.sqlite"
_LOCK = "executor.lock"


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


class Tracked(BaseModel):
    """An order, from its permit until it and its exits are finished and booked."""

    order: str
    ticket: Ticket
    admitted: datetime
    sending: Attempt
    replacing: Attempt | None = None
    # The client ids of replacements that were requested, and then reported rejected.
    abandoned: list[str] = []
    # The venue has acknowledged it, or shown it.
    taken: bool = False
    reported_fills: list[str] = []


class Transfers(BaseModel):
    """The ids of the transfers that have been dealt with, and when each was first seen."""

    checked: datetime
    seen: dict[str, datetime] = {}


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
            self.transfers = records.get(Transfers, "transfers")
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

    def save(self, tracked: Tracked) -> None:
        with shelf(self._path) as records:
            records.put(tracked, "order", tracked.order)
        self.orders[tracked.order] = tracked

    def forget(self, tracked: Tracked) -> None:
        with shelf(self._path) as records:
            records.drop("order", tracked.order)
        del self.orders[tracked.order]

    def save_transfers(self, transfers: Transfers) -> None:
        with shelf(self._path) as records:
            records.put(transfers, "transfers")
        self.transfers = transfers

    def close(self) -> None:
        self._lock.close()
