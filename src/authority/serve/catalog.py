"""Which accounts a server has, and how each is opened. Every method may block."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from authority.errors import AuthorityError, InputError
from authority.gate import folder as layout
from authority.gate.clocks import Clock
from authority.gate.gate import Gate
from authority.log import checkpoints
from authority.log.keys import Key
from authority.store.streams import Store

_logger = logging.getLogger("authority.serve")


class Catalog:
    """`places` are account folders, folders of account folders, and postgresql:// URLs."""

    def __init__(
        self, places: Sequence[str], gate_keys: Sequence[Key] = (), clock: Clock | None = None
    ) -> None:
        # Each account's folder, or the URL of its database.
        self.homes: dict[str, Path | str] = {}
        self._places = places
        self._gate_keys = gate_keys
        self._clock = clock
        self._known_folders: set[str] = set()
        self._complaints: set[str] = set()
        # Accounts in one database share its connections.
        self._databases: dict[str, Store] = {}
        self._connecting: dict[str, threading.Lock] = {}
        try:
            for place in places:
                self._scan(place, at_start=True)
        except BaseException:
            self.close()
            raise

    def refresh(self) -> bool:
        """Find the accounts that were made since. False if some place could not be read."""
        complete = True
        for place in self._places:
            try:
                self._scan(place, at_start=False)
            except AuthorityError as error:
                self._complain(error)
                complete = False
        return complete

    def open(self, account: str, seen: tuple[int, str] | None) -> tuple[Gate, Callable[[], None]]:
        """An account's gate, and what closes it. `seen` is an entry that its log must reach."""
        home = self.homes[account]
        folder, where, checkpoint = None, str(home), None
        if isinstance(home, Path):
            folder, where = home, layout.read_settings(home).store
            if os.path.lexists(home / layout.CHECKPOINT):
                checkpoint = checkpoints.load(home / layout.CHECKPOINT)
        shared = layout.is_database_url(where)
        store = self._database(where) if shared else layout.open_store(where, Path(home))
        close: Callable[[], None] = (lambda: None) if shared else store.close
        try:
            keys = layout.keyring(self._gate_keys, folder)
            gate = Gate(store, account, keys, clock=self._clock, checkpoint=checkpoint, seen=seen)
            gate.signing_key()
        except BaseException:
            close()
            raise
        return gate, close

    def databases_answer(self) -> bool:
        try:
            for store in list(self._databases.values()):
                store.read("", 0, 1)
        except AuthorityError:
            return False
        return True

    def close(self) -> None:
        for store in list(self._databases.values()):
            store.close()

    def _scan(self, place: str, at_start: bool) -> None:
        if layout.is_database_url(place):
            if not self._gate_keys:
                raise InputError("a database holds no keys: give the gate's with --gate-key")
            for account in self._database(place).accounts():
                self.homes.setdefault(account, place)
        elif "://" in place:
            raise InputError("a gate serves folders and postgresql:// URLs, and no other URL")
        elif os.path.isfile(Path(place, layout.SETTINGS)) or not os.path.isdir(place):
            self._add(place, at_start)
        else:
            inside = _account_folders(place, set() if at_start else self._known_folders)
            if at_start and not inside:
                raise InputError(
                    f"{place} is no account folder and holds none: check the path, or make an"
                    " account with `authority init`"
                )
            for folder in inside:
                try:
                    layout.read_settings(Path(folder))
                except InputError as error:
                    self._complain(error)
                else:
                    self._add(folder, at_start)

    def _add(self, name: str, at_start: bool) -> None:
        if name in self._known_folders:
            return
        folder = Path(name)
        account = layout.read_settings(folder).account
        self._known_folders.add(name)
        first = self.homes.get(account)
        if not isinstance(first, Path) or not os.path.isfile(first / layout.SETTINGS):
            self.homes[account] = folder
        elif first.resolve() != folder.resolve():
            twice = InputError(f"{first} and {folder} hold the same account: move the copy away")
            if at_start:
                raise twice
            self._complain(twice)

    def _database(self, url: str) -> Store:
        with self._connecting.setdefault(url, threading.Lock()):
            if url not in self._databases:
                self._databases[url] = layout.open_store(url)
            return self._databases[url]

    def _complain(self, error: AuthorityError) -> None:
        if str(error) not in self._complaints:
            self._complaints.add(str(error))
            _logger.warning("skipped", extra={"fields": {"cause": str(error)}})


def _account_folders(parent: str, known: set[str]) -> list[str]:
    try:
        # A name with a leading dot is an account that is still being made.
        names = [name for name in os.listdir(parent) if not name.startswith(".")]
    except OSError as error:
        raise InputError(f"cannot read {parent}: {error.strerror}") from None
    folders = (os.path.join(parent, name) for name in sorted(names))
    return [
        folder
        for folder in folders
        if folder not in known and os.path.isfile(os.path.join(folder, layout.SETTINGS))
    ]
