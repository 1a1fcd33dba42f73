"""An account's folder.

account.json      the account's id, and where its log is
log.sqlite        the log, unless that is in PostgreSQL
gate.key          the gate's key; a rotation adds gate-2.key and so on
checkpoint.json   if it is there, a log that is behind it does not open
keys/             the principals' keys, until they move to where they are used
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from authority.core.format.values import Hex32
from authority.errors import InputError, describe
from authority.gate.clocks import Clock
from authority.gate.gate import Gate, Keyring
from authority.log import checkpoints
from authority.log.envelopes import strict_json
from authority.log.files import create_file
from authority.log.keys import Key
from authority.store.sqlite import open_sqlite
from authority.store.streams import Store
from mandate.controls import Frozen
from mandate.files import read_text

LOG = "log.sqlite"
SETTINGS = "account.json"
CHECKPOINT = "checkpoint.json"
GATE_KEY = "gate.key"
KEYS = "keys"


class Settings(Frozen):
    format: Literal[1]
    account: Hex32
    # A postgresql:// URL, or a SQLite file's path from this folder.
    store: str


def is_database_url(where: str) -> bool:
    return where.startswith(("postgresql://", "postgres://"))


def open_store(where: str, folder: Path = Path(), *, create: bool = False) -> Store:
    if is_database_url(where):
        from authority.store.postgres import open_postgres

        return open_postgres(where, create=create)
    return open_sqlite(folder / where, create=create)


def read_settings(folder: Path) -> Settings:
    path = folder / SETTINGS
    if not os.path.isfile(path):
        raise InputError(
            f"{folder} is no account folder, as it has no {SETTINGS}: check the path, or make an"
            " account with `authority init`"
        )
    try:
        return Settings.model_validate(strict_json(read_text(path, max_bytes=1 << 16)))
    except ValueError as error:
        raise InputError(f"cannot use {path}: {describe(error)}") from None


def write_settings(folder: Path, account: str, store: str) -> None:
    text = Settings(format=1, account=account, store=store).model_dump_json(indent=2) + "\n"
    # A database URL may hold a password.
    create_file(folder / SETTINGS, text.encode(), private=is_database_url(store))


def keyring(given: Iterable[Key] = (), folder: Path | None = None) -> Keyring:
    """The gate's keys: those given, and a folder's, which are read only when one is needed."""
    keys = {key.public: key for key in given}

    def find(public: str) -> Key:
        faults = []
        if public not in keys and folder:
            for path in sorted(folder.glob("gate*.key")):
                try:
                    key = Key.load(path)
                    keys[key.public] = key
                except InputError as error:
                    faults.append(f" ({error})")
        if public not in keys:
            where = f"put it in {folder} as gate*.key, or " if folder else ""
            raise InputError(
                f"the gate's private key {public[:16]} is not at hand{''.join(faults[:1])}, so"
                f" nothing was written: {where}give it as the gate key"
            )
        return keys[public]

    return find


def open_gate(
    folder: Path, *, gate_keys: Iterable[Key] = (), clock: Clock | None = None
) -> tuple[Gate, Store]:
    """The gate of a folder's account, and the store that the caller must close."""
    settings = read_settings(folder)
    kept = folder / CHECKPOINT
    checkpoint = checkpoints.load(kept) if os.path.lexists(kept) else None
    store = open_store(settings.store, folder)
    try:
        keys = keyring(gate_keys, folder)
        return Gate(store, settings.account, keys, clock=clock, checkpoint=checkpoint), store
    except BaseException:
        store.close()
        raise


def find_key(key: str | os.PathLike[str], folder: Path | None) -> Path:
    """A key file by its path, or by its name in the account's folder.

    Where only the public half is left there, that stands for the key in an SSH agent.
    """
    candidates = [Path(key)]
    if folder:
        candidates += [folder / KEYS / f"{os.fspath(key)}{end}" for end in ("", ".key", ".pub")]
    for path in candidates:
        if os.path.isfile(path):
            return path
    also = f", here or in {folder / KEYS}" if folder else ""
    fix = "give its path"
    if key in ("data", "guardian"):
        fix += f", or make one with `authority key new` and have the owners enroll it as {key}"
    raise InputError(f"there is no key file {os.fspath(key)}{also}: {fix}")


@contextmanager
def building(folder: Path) -> Iterator[Path]:
    """A private place to build a folder in. The folder appears whole, or not at all."""
    try:
        # Inside a folder that exists, which may be the working directory or a mount point.
        inside = folder.is_dir()
        if any(folder.iterdir()) if inside else os.path.lexists(folder):
            raise InputError(f"{folder} exists and is never overwritten: choose a new or empty one")
        folder.absolute().parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(".new", ".", folder if inside else folder.absolute().parent))
        try:
            yield draft
            if inside:
                for path in sorted(draft.iterdir(), key=lambda path: path.name == SETTINGS):
                    path.rename(folder / path.name)
            else:
                draft.rename(folder)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise InputError(f"cannot make {folder}: {error.strerror}") from None
