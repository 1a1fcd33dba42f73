"""The event store: one stream of signed lines for each account, and its snapshots.

It holds opaque bytes under fixed topics. Nothing that it returns is trusted.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from eventsourcing.persistence import (
    AggregateRecorder,
    IntegrityError,
    PersistenceError,
    StoredEvent,
)

from authority.errors import AuthorityError

ENTRIES_TABLE = "entries"
SNAPSHOTS_TABLE = "snapshots"


@dataclass(frozen=True)
class Store:
    entries: AggregateRecorder
    snapshots: AggregateRecorder
    # The ids of the accounts in it.
    accounts: Callable[[], list[str]]
    close: Callable[[], None]
    # Turns a database's error into ours, with no secret in it.
    explain: Callable[[Exception], AuthorityError]
    # The library passes some of a driver's errors on unwrapped.
    faults: tuple[type[Exception], ...] = (PersistenceError,)
    # Lets writers take turns. Correctness rests on the append alone.
    turn: Callable[[], AbstractContextManager[None]] = nullcontext
    # Equal to an earlier value only if nothing has been written since. It is far quicker than a
    # read, and a store that cannot tell gives a new value each time.
    version: Callable[[], object] = object
    # A quick look at an account's last entry, with its position, where a store has one.
    last: Callable[[str], tuple[int, object] | None] = lambda account: None
    # Makes this thread's appends one transaction. A file needs none: it is filled out of sight.
    together: Callable[[], AbstractContextManager[None]] = nullcontext

    def append(self, account: str, position: int, *lines: bytes) -> bool:
        """Store lines from this position on, durably and all or none. False if it is taken."""
        return self._insert(self.entries, _rows(account, position, lines))

    def fill(self, account: str, batches: Iterable[Sequence[bytes]]) -> bool:
        """Store a whole log, which no other gate sees in part. False if the account is there."""
        position = 1
        try:
            with self.together():
                for batch in batches:
                    self.entries.insert_events(_rows(account, position, batch))
                    position += len(batch)
        except IntegrityError:
            return False
        except self.faults as error:
            raise self.explain(error) from None
        return True

    def read(self, account: str, after: int, limit: int) -> list[bytes]:
        return [_bytes(row) for row in self._select(self.entries, account, after, limit)]

    def save(self, position: int, parts: dict[str, bytes]) -> bool:
        """Store one snapshot's parts, each in the stream of its name, all or none."""
        rows = [StoredEvent(stream, position, "snapshot", part) for stream, part in parts.items()]
        return self._insert(self.snapshots, rows)

    def saved(self, stream: str, limit: int | None = None) -> dict[int, bytes]:
        """The parts of a stream by position, newest first."""
        rows = self._select(self.snapshots, stream, None, limit, newest_first=True)
        return {row.originator_version: _bytes(row) for row in rows}

    def _insert(self, recorder: AggregateRecorder, rows: list[StoredEvent]) -> bool:
        try:
            recorder.insert_events(rows)
        except IntegrityError:
            return False
        except self.faults as error:
            raise self.explain(error) from None
        return True

    def _select(
        self,
        recorder: AggregateRecorder,
        stream: str,
        after: int | None,
        limit: int | None,
        newest_first: bool = False,
    ) -> Sequence[StoredEvent]:
        try:
            return recorder.select_events(stream, gt=after, limit=limit, desc=newest_first)
        except self.faults as error:
            raise self.explain(error) from None


def _rows(account: str, position: int, lines: Sequence[bytes]) -> list[StoredEvent]:
    return [StoredEvent(account, at, "entry", line) for at, line in enumerate(lines, position)]


def _bytes(row: StoredEvent) -> bytes:
    """SQLite hands back whatever type someone else has put in the column."""
    state: object = row.state
    return state if isinstance(state, bytes) else str(state).encode(errors="replace")
