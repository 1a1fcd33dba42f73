"""What a watch keeps between runs: its place in the log, its alerts and who has had them."""

import hashlib
import os
import sqlite3
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from authority.errors import InputError, describe
from authority.log.checkpoints import Checkpoint
from authority.store.locks import FileLock
from mandate.files import read_text, write_text

Level = Literal["failure", "warning", "info"]
LEVELS: tuple[Level, ...] = ("failure", "warning", "info")

KEPT_ALERTS = 300
CHECKPOINT = "checkpoint.json"
_FILE = "watch.json"


class Alert(BaseModel):
    """An alert about a held order names in `held` the entry that holds it."""

    number: int = 0
    time: datetime
    kind: str
    level: Level
    title: str
    body: str
    entry: int | None = None
    held: int | None = None


class Tally(BaseModel):
    """What has happened since the last summary, and the equity then, moved by each transfer."""

    since: datetime
    equity: Decimal | None
    counts: dict[str, int] = {}


class Memory(BaseModel):
    """`place` is the last entry that passed the audit, and that alerts were made from.

    `troubles` says when each that lasts was last told, and `delivered` gives the number of the
    last alert that each destination took.
    """

    format: Literal[1] = 1
    place: Checkpoint | None = None
    tally: Tally | None = None
    troubles: dict[str, datetime] = {}
    made: int = 0
    alerts: list[Alert] = []
    delivered: dict[str, int] = {}

    def add(self, alert: Alert) -> None:
        """The oldest that everyone has had go first. After them, a flood drops its least urgent."""
        self.made += 1
        self.alerts.append(alert.model_copy(update={"number": self.made}))
        if len(self.alerts) > KEPT_ALERTS:
            had = max(self.delivered.values(), default=0)
            self.alerts.remove(
                min(self.alerts, key=lambda x: (x.number > had, -LEVELS.index(x.level), x.number))
            )


class Shelf:
    """The memories of the accounts that this user watches, each in a folder named by its id.

    A gate that is down names no account, so each address also remembers which one it had.
    """

    def __init__(self, root: Path | None, where: str) -> None:
        home = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
        self._root = root or Path(home, "mandate-authority", "watch")
        self._address = "at-" + digest(where if "://" in where else os.path.realpath(where))
        self._lock: FileLock | None = None
        self._saved: dict[str, str] = {}
        self.folder = self._root

    def last_account(self) -> str | None:
        pointer = self._root / f"{self._address}.txt"
        return read_text(pointer, 100).strip() if pointer.exists() else None

    def open(self, account: str | None) -> Memory:
        folder = self._root / (account or self._address)
        lock = FileLock(folder / "lock")
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            is_mine = lock.take()
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"cannot keep the watch's place in {self._root} ({error}): give a folder as --state"
            ) from None
        if not is_mine:
            raise InputError(
                f"another watch of this account uses {self._root}: stop it and give one watch every"
                " --notify, or give this one its own --state"
            )
        if account and account != self.last_account():
            write_text(self._root / f"{self._address}.txt", account)
        path = folder / _FILE
        try:
            memory = Memory.model_validate_json(read_text(path)) if path.exists() else Memory()
        except ValueError as error:
            raise InputError(
                f"cannot use {path} ({describe(error)}): restore it, or remove it to start afresh"
            ) from None
        self.close()
        self.folder, self._lock, self._saved = folder, lock, {}
        return memory

    def save(self, memory: Memory, checkpoint: str) -> None:
        """`checkpoint` is the text of one that the gate has signed, or empty."""
        for name, text in ((_FILE, memory.model_dump_json()), (CHECKPOINT, checkpoint)):
            if text and text != self._saved.get(name):
                write_text(self.folder / name, text)
                self._saved[name] = text

    def close(self) -> None:
        if self._lock:
            self._lock.close()


def digest(secret: str) -> str:
    """A name for a URL that does not give away its password or token."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()[:16]
