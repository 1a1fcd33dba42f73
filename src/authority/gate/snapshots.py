"""Snapshots, which only speed up opening.

One is signed by the gate and tied to an entry's hash. Roster and mandate are never taken from it:
it lists the entries that made them, and those are verified again. The archive is stored as pages
that each snapshot extends by a chunk; a page is read, and checked against the snapshot's hash for
it, when a command first needs it.
"""

import hashlib
import logging
from datetime import datetime
from decimal import Decimal, localcontext
from typing import Annotated

from pydantic import Field

from authority.core.book.archive import Archive
from authority.core.book.holding import Holding
from authority.core.book.orders import BookOrder
from authority.core.format.entry import NO_HASH
from authority.core.state import Standing, State
from authority.errors import DamagedLogError, describe
from authority.log import chain, lines
from authority.log.keys import Key
from authority.store.streams import Store
from mandate.controls import Frozen
from mandate.numbers import ARITHMETIC

SNAPSHOT = "application/vnd.mandate-authority.snapshot.v2+json"
# The state's shape is no stored format. A release keeps to snapshots of its own shape, in streams
# of their own, and replays a log that has none.
_SHAPE = 2
INTERVAL = 1000

_TRIES = 3
_Position = Annotated[int, Field(ge=1, lt=2**53)]
_logger = logging.getLogger("authority")


class DamagedSnapshotError(Exception):
    """A page turned out to be damaged when it was first read. Replay the log instead."""


class _Snapshot(Frozen):
    position: _Position
    head: str
    lineage: tuple[_Position, ...]
    standing: Standing
    cash: Decimal
    statement_time: datetime | None
    moved_time: datetime | None
    holdings: list[Holding]
    orders: list[BookOrder]
    # The position and hash of each page's last chunk.
    pages: dict[str, tuple[int, str]]


def stream_of(account: str) -> str:
    return f"{account}.{_SHAPE}"


class Snapshots:
    """The snapshots of one account, as one state has loaded and saved them."""

    def __init__(self, store: Store, account: str) -> None:
        self._store = store
        self._account = account
        self._stream = stream_of(account)
        self._position = 0
        self._pages: dict[str, tuple[int, str]] = {}

    def load(self) -> State | None:
        """The state at the latest good snapshot."""
        for position, raw in self._store.saved(self._stream, _TRIES).items():
            try:
                return self._restore(raw)
            except (ValueError, DamagedLogError) as error:
                cause = describe(error) if isinstance(error, ValueError) else error
                _logger.warning("ignoring the snapshot at entry %s: %s", position, cause)
        return None

    def due(self, state: State) -> bool:
        """A large book waits longer, so that snapshots stay a small part of what is stored."""
        size = len(state.book.holdings) + len(state.book.orders)
        return state.position - self._position >= max(INTERVAL, size // 2)

    def save(self, state: State, key: Key) -> None:
        # Whatever happens, the next try waits for its turn.
        self._position = state.position
        pages, parts = dict(self._pages), {}
        for name, added in state.archive.unsaved.items():
            before, digest = pages.get(name, (0, NO_HASH))
            chunk = f"{before} {digest}\n".encode() + added
            parts[f"{self._stream}/{name}"] = chunk
            pages[name] = (state.position, hashlib.sha256(chunk).hexdigest())
        book = state.book
        snapshot = _Snapshot(
            position=state.position,
            head=state.head,
            lineage=tuple(state.charter.entries),
            standing=state.standing,
            cash=book.cash,
            statement_time=book.statement_time,
            moved_time=book.moved_time,
            holdings=list(book.holdings.values()),
            orders=list(book.orders.values()),
            pages=pages,
        )
        parts[self._stream] = lines.wrap(snapshot.model_dump_json().encode(), key, SNAPSHOT)
        if self._store.save(state.position, parts):
            self._pages = pages
            state.archive.saved(pages, self._read_page)

    def _restore(self, raw: bytes) -> State:
        body, key = lines.verified(raw, SNAPSHOT)
        snapshot = _Snapshot.model_validate_json(body)
        charter = chain.charter_of(map(self._line, snapshot.lineage), self._account)
        tied = self._line(snapshot.position)
        lines.check_signature(tied.raw, snapshot.position)
        if tied.hash != snapshot.head or charter.basis != chain.basis_after(tied):
            raise ValueError("it does not belong to the entry at its position")
        if not key == tied.key == charter.gate_key:
            raise ValueError("it is not signed by this account's gate")

        self._position, self._pages = snapshot.position, snapshot.pages
        state = State(charter, tied.entry.time, Archive.restored(self._pages, self._read_page))
        state.position, state.head, state.standing = snapshot.position, tied.hash, snapshot.standing
        book = state.book
        book.cash, book.statement_time = snapshot.cash, snapshot.statement_time
        book.moved_time = snapshot.moved_time
        with localcontext(ARITHMETIC):
            book.restore(snapshot.holdings, snapshot.orders)
        return state

    def _line(self, position: int) -> lines.Line:
        for raw in self._store.read(self._account, position - 1, 1):
            line = lines.parse(raw, position)
            if line.entry.position == position:
                return line
        raise ValueError(f"it names entry {position}, which the log does not have")

    def _read_page(self, name: str) -> bytes:
        stored = self._store.saved(f"{self._stream}/{name}")
        position, digest = self._pages[name]
        chunks = []
        while position:
            chunk = stored.get(position, b"")
            if hashlib.sha256(chunk).hexdigest() != digest:
                raise DamagedSnapshotError(f"its page {name} is damaged at entry {position}")
            header, _, added = chunk.partition(b"\n")
            chunks.append(added)
            before, _, digest = header.decode().partition(" ")
            position = int(before)
        return b"".join(reversed(chunks))
