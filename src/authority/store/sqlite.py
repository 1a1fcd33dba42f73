"""The default store: one SQLite file, which any number of processes may share."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from eventsourcing.domain import EventSourcingError
from eventsourcing.sqlite import (
    SQLiteApplicationRecorder,
    SQLiteConnection,
    SQLiteConnectionPool,
    SQLiteDatastore,
)

from authority.errors import AuthorityError, InputError, UnavailableError
from authority.store.streams import ENTRIES_TABLE, SNAPSHOTS_TABLE, Store

if sys.platform != "win32":
    import fcntl

FAULTS = (EventSourcingError, sqlite3.Error)
_TURN_SECONDS = 1.0
_LAST = (
    f"SELECT originator_version, state FROM {ENTRIES_TABLE} WHERE originator_id = ?"
    " ORDER BY originator_version DESC LIMIT 1"
)


class _Pool(SQLiteConnectionPool):
    """The library's pool. A test fails without each of these differences."""

    def __init__(self, uri: str, create: bool, durable: bool) -> None:
        super().__init__(db_name=uri)
        # Or the pool would write to a file that turns out to be no log.
        self.is_journal_mode_wal = not create
        self._durable = durable

    def _create_connection(self) -> SQLiteConnection:
        connection = super()._create_connection()
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA synchronous={'FULL' if self._durable else 'OFF'}")
            cursor.execute("PRAGMA fullfsync=ON")
        return connection

    def get_connection(
        self, timeout: float | None = None, *, is_writer: bool | None = None
    ) -> SQLiteConnection:
        # The pool never frees its lock for writers after one fails to connect. SQLite has its own.
        return super().get_connection(timeout)

    def close(self) -> None:
        # Closing a connection under the thread that uses it crashes Python. It closes once dropped.
        with self._put_condition:
            self._in_use.clear()
            super().close()


def _datastore(path: Path, *, create: bool, durable: bool) -> SQLiteDatastore:
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
    datastore = SQLiteDatastore(uri, originator_id_type="text")
    datastore.pool = _Pool(uri, create, durable)
    return datastore


class _Lookout:
    """Tells whether a gate is up to date, at a fifth of the cost of a read through the pool.

    Its connection never writes, so SQLite's count of others' commits is a count of all.
    """

    def __init__(self, path: Path, uri: str) -> None:
        self._path = path
        self._uri = uri
        self._lock = threading.Lock()
        self._cursor: sqlite3.Cursor | None = None
        self._closed = False

    def last(self, account: str) -> Any:
        return self.ask(_LAST, (account,))

    def ask(self, query: str = "PRAGMA data_version", values: tuple[str, ...] = ()) -> Any:
        with self._lock:
            try:
                return (self._cursor or self._connect()).execute(query, values).fetchone()
            except sqlite3.Error as error:
                raise _explained(self._path, error) from None

    def _connect(self) -> sqlite3.Cursor:
        if self._closed:
            raise sqlite3.ProgrammingError("the account has been closed")
        self._cursor = sqlite3.connect(self._uri, uri=True, check_same_thread=False).cursor()
        return self._cursor

    def close(self) -> None:
        with self._lock:
            if self._cursor:
                self._cursor.connection.close()
            self._cursor, self._closed = None, True


class _Turns:
    """An advisory lock, so that a process which is behind can catch up and still get its append.

    Without it a busy writer wins every race, and another process's halt could wait for ever.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._threads = threading.Lock()
        self._file: BinaryIO | None = None

    @contextmanager
    def take(self) -> Iterator[None]:
        if sys.platform == "win32" or not self._threads.acquire(timeout=_TURN_SECONDS):
            yield
            return
        try:
            deadline = time.monotonic() + _TURN_SECONDS
            while not self._lock(fcntl.LOCK_EX | fcntl.LOCK_NB) and time.monotonic() < deadline:
                time.sleep(0.0005)
            yield
        finally:
            self._lock(fcntl.LOCK_UN)
            self._threads.release()

    def _lock(self, how: int) -> bool:
        """False if another process has its turn. Where there can be no lock, nobody has."""
        try:
            if self._file is None:
                self._file = open(self._path, "ab", buffering=0)  # noqa: SIM115
            fcntl.flock(self._file, how)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    def close(self) -> None:
        with self._threads:
            if self._file:
                self._file.close()
            self._file = None


def open_sqlite(path: Path, *, create: bool = False, durable: bool = True) -> Store:
    """Without `durable` a commit may not survive a power cut, which suits throwaway accounts."""
    if not create and not os.path.isfile(path):
        raise InputError(f"{path} is missing: restore the account from an export")
    datastore = _datastore(path, create=create, durable=durable)
    # The plain recorder's table is WITHOUT ROWID, which gives every entry an overflow page.
    entries = SQLiteApplicationRecorder(datastore, ENTRIES_TABLE)
    snapshots = SQLiteApplicationRecorder(datastore, SNAPSHOTS_TABLE)
    lookout = _Lookout(path, datastore.pool.db_name)
    turns = _Turns(path.with_name(path.name + "-turn"))

    def explain(error: Exception) -> AuthorityError:
        return _explained(path, error)

    def accounts() -> list[str]:
        query = f"SELECT originator_id FROM {ENTRIES_TABLE} WHERE originator_version = 1"
        try:
            with datastore.transaction(commit=False) as cursor:
                cursor.execute(query)
                return [row[0] for row in cursor.fetchall()]
        except FAULTS as error:
            raise explain(error) from None

    def close() -> None:
        turns.close()
        lookout.close()
        datastore.close()

    if create:
        try:
            entries.create_table()
            snapshots.create_table()
        except FAULTS as error:
            close()
            raise explain(error) from None
    quick = (turns.take, lookout.ask, lookout.last)
    return Store(entries, snapshots, accounts, close, explain, FAULTS, *quick)


def _explained(path: Path, error: Exception) -> AuthorityError:
    cause = str(error) or "the account has been closed"
    if any(sign in cause for sign in ("not a database", "no such table", "malformed")):
        return InputError(f"{path} is no usable log ({cause}): restore it from an export")
    return UnavailableError(
        f"cannot use {path} ({cause}): check the disk's free space, the folder's permissions"
        " and what else holds the file, then try again"
    )
