"""The default store: one SQLite file, which any number of processes may share."""

import os
import sqlite3
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from eventsourcing.persistence import IntegrityError
from eventsourcing.sqlite import SQLiteAggregateRecorder, SQLiteDatastore

from authority.errors import AuthorityError, InputError, UnavailableError
from authority.store.streams import ENTRIES_TABLE, SNAPSHOTS_TABLE, Store

if sys.platform != "win32":
    import fcntl

_FAULTS = (sqlite3.Error,)
_IDLE_CONNECTIONS = 5
_LOCK_SECONDS = 5
_TURN_SECONDS = 1.0


class _Datastore(SQLiteDatastore):
    """The library's pool and its layers of context managers cost more than the statements.

    This one opens no file that is not there, and does not leave durability to a build's default.
    """

    def __init__(self, uri: str, durable: bool) -> None:
        self.idle: list[sqlite3.Connection] = []
        self._closed = False
        self._uri = uri
        self._durable = durable
        super().__init__(uri, originator_id_type="text")

    def transaction(self, *, commit: bool) -> Any:
        return _Loan(self, commit)

    def connect(self) -> sqlite3.Connection:
        if self._closed:
            raise sqlite3.ProgrammingError("the account has been closed")
        connection = sqlite3.connect(
            self._uri,
            uri=True,
            check_same_thread=False,
            isolation_level=None,
            timeout=_LOCK_SECONDS,
        )
        try:
            connection.execute(f"PRAGMA synchronous={'FULL' if self._durable else 'OFF'}")
            connection.execute("PRAGMA fullfsync=ON")
        except sqlite3.Error:
            connection.close()
            raise
        connection.row_factory = sqlite3.Row
        return connection

    def take_back(self, cursor: sqlite3.Cursor) -> None:
        """A connection outlives a fault if it can: on a full disk a new one cannot even read."""
        connection = cursor.connection
        with suppress(sqlite3.Error):
            cursor.close()
            if connection.in_transaction:
                connection.rollback()
            if len(self.idle) < _IDLE_CONNECTIONS and not self._closed:
                self.idle.append(connection)
                return
        connection.close()

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                self.idle.pop().close()


class _Loan:
    """A cursor for one read, which needs no transaction, or for one transaction that writes."""

    __slots__ = ("_cursor", "_datastore", "_writes")

    def __init__(self, datastore: _Datastore, writes: bool) -> None:
        self._datastore = datastore
        self._writes = writes

    def __enter__(self) -> sqlite3.Cursor:
        try:
            connection = self._datastore.idle.pop()
        except IndexError:
            connection = self._datastore.connect()
        self._cursor = cursor = connection.cursor()
        if self._writes:
            cursor.execute("BEGIN")
        return cursor

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            if self._writes and error is None:
                self._cursor.execute("COMMIT")
        finally:
            self._datastore.take_back(self._cursor)
        if isinstance(error, sqlite3.IntegrityError):
            raise IntegrityError from error


class _Turn:
    """An advisory lock, so that a process which is behind can catch up and still get its append.

    Without it a busy writer wins every race, and another process's halt could wait for ever.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: int | None = None

    def __enter__(self) -> None:
        deadline = time.monotonic() + _TURN_SECONDS
        while sys.platform != "win32" and time.monotonic() < deadline:
            try:
                if self._file is None:
                    self._file = os.open(self._path, os.O_RDONLY | os.O_CREAT, 0o660)
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
            except BlockingIOError:
                time.sleep(0.0005)
            except OSError:
                return

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32" and self._file is not None:
            with suppress(OSError):
                fcntl.flock(self._file, fcntl.LOCK_UN)

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            os.close(file)

    __del__ = close


def open_sqlite(path: Path, *, create: bool = False, durable: bool = True) -> Store:
    """Without `durable` a commit may not survive a power cut, which suits throwaway accounts."""

    def explain(error: Exception) -> AuthorityError:
        cause = str(error)
        if any(sign in cause for sign in ("not a database", "no such table", "malformed")):
            return InputError(f"{path} is no usable log ({cause}): restore it from an export")
        return UnavailableError(
            f"cannot use {path} ({cause}): check the disk's free space, the folder's permissions"
            " and what else holds the file, then try again"
        )

    if not create and not os.path.isfile(path):
        raise InputError(f"{path} is missing: restore the account from an export")
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
    datastore = _Datastore(uri, durable)
    turn = _Turn(path.with_name(path.name + "-turn"))

    def accounts() -> list[str]:
        try:
            with datastore.transaction(commit=False) as cursor:
                cursor.execute(
                    f"SELECT originator_id FROM {ENTRIES_TABLE} WHERE originator_version = 1"
                )
                return [row[0] for row in cursor.fetchall()]
        except _FAULTS as error:
            raise explain(error) from None

    def close() -> None:
        datastore.close()
        turn.close()

    if create:
        try:
            _create_tables(datastore)
        except _FAULTS as error:
            close()
            raise explain(error) from None
    return Store(
        SQLiteAggregateRecorder(datastore, ENTRIES_TABLE),
        SQLiteAggregateRecorder(datastore, SNAPSHOTS_TABLE),
        accounts,
        close,
        explain,
        _FAULTS,
        lambda: turn,
    )


def _create_tables(datastore: _Datastore) -> None:
    with datastore.transaction(commit=False) as cursor:
        cursor.execute("PRAGMA journal_mode=WAL")
        for table in (ENTRIES_TABLE, SNAPSHOTS_TABLE):
            # The library's columns. Its WITHOUT ROWID would give every entry an overflow page.
            cursor.execute(
                f"CREATE TABLE IF NOT EXISTS {table} (originator_id TEXT, originator_version"
                " INTEGER, topic TEXT, state BLOB, PRIMARY KEY (originator_id, originator_version))"
            )
