"""Where followers of a log have got to, kept in a SQLite file of their own.

A follower may be far from the log and need no right to write to its database.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eventsourcing.persistence import IntegrityError, Tracking
from eventsourcing.sqlite import SQLiteTrackingRecorder

from authority.errors import InputError
from authority.store.sqlite import FAULTS, open_datastore


class Bookmark:
    """One follower's place. The `name` says who follows which account, and may share a file."""

    def __init__(self, path: Path, name: str) -> None:
        self._path = path
        self._name = name
        self._recorder = SQLiteTrackingRecorder(open_datastore(path, create=True))
        with self._explaining():
            self._recorder.create_table()

    def position(self) -> int:
        """The last entry that was dealt with, or 0."""
        with self._explaining():
            return self._recorder.max_tracking_id(self._name) or 0

    def advance(self, position: int) -> None:
        """Durable when it returns. A bookmark never moves back."""
        with self._explaining(), suppress(IntegrityError):
            self._recorder.insert_tracking(Tracking(self._name, position))

    def close(self) -> None:
        self._recorder.datastore.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except FAULTS as error:
            raise InputError(
                f"cannot keep a place in {self._path} ({error}): check the path, its permissions"
                " and the disk's free space"
            ) from None
