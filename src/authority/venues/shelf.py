"""Durable records for the executor and the paper venue: JSON by kind and key, in SQLite."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from authority.errors import InputError, UnavailableError

FORMAT = 1

Record = TypeVar("Record", bound=BaseModel)


class Records:
    """A shelf's contents, within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def get(self, model: type[Record], kind: str, key: str = "") -> Record | None:
        row = self._run("SELECT body FROM records WHERE kind=? AND key=?", (kind, key)).fetchone()
        return model.model_validate_json(row[0]) if row else None

    def all(self, model: type[Record], kind: str) -> dict[str, Record]:
        """Every record of a kind, in the order in which they were first put."""
        return {key: model.model_validate_json(body) for key, body in self.texts(kind).items()}

    def texts(self, kind: str) -> dict[str, str]:
        return dict(self._run("SELECT key, body FROM records WHERE kind=? ORDER BY rowid", (kind,)))

    def put(self, record: BaseModel, kind: str, key: str = "") -> None:
        self._run(
            "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT (kind, key)"
            " DO UPDATE SET body=excluded.body WHERE body != excluded.body",
            (kind, key, record.model_dump_json()),
        )

    def drop(self, kind: str, key: str) -> None:
        self._run("DELETE FROM records WHERE kind=? AND key=?", (kind, key))


@contextmanager
def shelf(path: Path) -> Iterator[Records]:
    """One transaction: on disk when the block ends, undone if it raises. Processes take turns."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as connection:
            connection.execute("PRAGMA synchronous=FULL")
            connection.execute("BEGIN IMMEDIATE")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version == 0:
                connection.execute("CREATE TABLE records (kind, key, body, UNIQUE (kind, key))")
                connection.execute(f"PRAGMA user_version={FORMAT}")
            elif version != FORMAT:
                raise InputError(f"{path} has format {version}: upgrade mandate-authority")
            yield Records(connection)
            connection.execute("COMMIT")
    except sqlite3.OperationalError as error:
        raise UnavailableError(f"cannot use {path}: {error}") from None
    except (sqlite3.DatabaseError, ValidationError):
        raise InputError(f"{path} is damaged: restore it from a backup") from None
    except OSError as error:
        raise InputError(f"cannot use {path}: {error.strerror}") from None
