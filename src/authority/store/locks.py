"""A lock between processes. The system drops it when its holder dies, so none is left behind."""

import sqlite3
from pathlib import Path


class FileLock:
    """SQLite's lock on a file that stays empty, which works wherever SQLite does.

    It is for one thread at a time. Every release takes this kind, so an old one is kept out too.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: sqlite3.Connection | None = None

    def take(self) -> bool:
        """False if another holds it, and `sqlite3.Error` if the file cannot be used."""
        try:
            if self._file is None:
                file = sqlite3.connect(
                    self._path, timeout=0, isolation_level=None, check_same_thread=False
                )
                file.execute("PRAGMA journal_mode=MEMORY")
                self._file = file
            self._file.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            return False
        return True

    def release(self) -> None:
        if self._file:
            self._file.rollback()

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()
