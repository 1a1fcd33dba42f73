"""The default store: one SQLite file, which any number of processes may share."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from eventsourcing.domain import EventSourcingError
from eventsourcing.sqlite import (
    SQLiteApplicationRecorder,
    SQLiteConnection,
    SQLiteConnectionPool,
    SQLiteDatastore,
)

from authority.errors import AuthorityError, InputError, UnavailableError
from authority.store.locks import FileLock
from authority.store.streams import ENTRIES_TABLE, SNAPSHOTS_TABLE, Store

FAULTS = (EventSourcingError, sqlite3.Error)
_TURN_SECONDS = 1.0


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


def open_datastore(path: Path, *, create: bool, durable: bool = True) -> SQLiteDatastore:
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
    datastore = SQLiteDatastore(uri, originator_id_type="text")
    datastore.pool = _Pool(uri, create, durable)
    return datastore


class _Version:
    """SQLite's count of commits by other connections, asked on one that never writes."""

    def __init__(self, path: Path, uri: str) -> None:
        self._path = path
        self._uri = uri
        self._lock = threading.Lock()
        self._cursor: sqlite3.Cursor | None = None
        self._closed = False

    def read(self) -> object:
        with self._lock:
            try:
                cursor = self._cursor or self._connect()
                return cursor.execute("PRAGMA data_version").fetchone()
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
        self._threads = threading.Lock()
        self._processes = FileLock(path)

    @contextmanager
    def take(self) -> Iterator[None]:
        if not self._threads.acquire(timeout=_TURN_SECONDS):
            yield
            return
        try:
            deadline = time.monotonic() + _TURN_SECONDS
            with suppress(sqlite3.Error):
                while not self._processes.take() and time.monotonic() < deadline:
                    time.sleep(0.0005)
            yield
        finally:
            with suppress(sqlite3.Error):
                self._processes.release()
            self._threads.release()

    def close(self) -> None:
        with self._threads:
            self._processes.close()


def open_sqlite(path: Path, *, create: bool = False, durable: bool = True) -> Store:
    """Without `durable` a commit may not survive a power cut, which suits throwaway accounts."""
    if not create and not os.path.isfile(path):
        raise InputError(f"{path} is missing: restore the account from an export")
    datastore = open_datastore(path, create=create, durable=durable)
    # The plain recorder's table is WITHOUT ROWID, which gives every entry an overflow page.
    entries = SQLiteApplicationRecorder(datastore, ENTRIES_TABLE)
    snapshots = SQLiteApplicationRecorder(datastore, SNAPSHOTS_TABLE)
    version = _Version(path, datastore.pool.db_name)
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
        version.close()
        datastore.close()

    if create:
        try:
            entries.create_table()
            snapshots.create_table()
        except FAULTS as error:
            close()
            raise explain(error) from None
    return Store(entries, snapshots, accounts, close, explain, FAULTS, turns.take, version.read)


def _explained(path: Path, error: Exception) -> AuthorityError:
    cause = str(error) or "the account has been closed"
    if any(sign in cause for sign in ("not a database", "no such table", "malformed")):
        return InputError(f"{path} is no usable log ({cause}): restore it from an export")
    return UnavailableError(
        f"cannot use {path} ({cause}): check the disk's free space, the folder's permissions"
        " and what else holds the file, then try again"
    )
