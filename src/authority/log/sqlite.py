"""The default store: one SQLite file, which any number of processes may share."""

import os
import sqlite3
import sys
import time
from contextlib import suppress
from pathlib import Path

from eventsourcing.persistence import PersistenceError
from eventsourcing.sqlite import (
    SQLiteAggregateRecorder,
    SQLiteConnection,
    SQLiteConnectionPool,
    SQLiteDatastore,
)

from authority.errors import AuthorityError, InputError, UnavailableError
from authority.log.store import ENTRIES_TABLE, SNAPSHOTS_TABLE, Store

if sys.platform != "win32":
    import fcntl

_FAULTS = (PersistenceError, sqlite3.Error)
_LOCK_SECONDS = 5
_TURN_SECONDS = 1.0


class _Pool(SQLiteConnectionPool):
    """Opens no file that is not there, and does not leave durability to a build's default."""

    synchronous = "FULL"

    @staticmethod
    def detect_memory_mode(db_name: str) -> bool:
        return False

    def _create_connection(self) -> SQLiteConnection:
        connection = sqlite3.connect(
            self.db_name,
            uri=True,
            check_same_thread=False,
            isolation_level=None,
            timeout=_LOCK_SECONDS,
        )
        try:
            connection.execute(f"PRAGMA synchronous={self.synchronous}")
            connection.execute("PRAGMA fullfsync=ON")
        except sqlite3.Error:
            connection.close()
            raise
        connection.row_factory = sqlite3.Row
        return SQLiteConnection(connection, max_age=None)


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
    datastore = SQLiteDatastore(uri, originator_id_type="text")
    datastore.pool = pool = _Pool(db_name=uri, max_overflow=64)
    pool.synchronous = "FULL" if durable else "OFF"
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


def _create_tables(datastore: SQLiteDatastore) -> None:
    with datastore.get_connection(commit=True) as connection:
        cursor = connection.cursor()
        cursor.execute("PRAGMA journal_mode=WAL")
        for table in (ENTRIES_TABLE, SNAPSHOTS_TABLE):
            # The library's columns. Its WITHOUT ROWID would give every entry an overflow page.
            cursor.execute(
                f"CREATE TABLE IF NOT EXISTS {table} (originator_id TEXT, originator_version"
                " INTEGER, topic TEXT, state BLOB, PRIMARY KEY (originator_id, originator_version))"
            )
