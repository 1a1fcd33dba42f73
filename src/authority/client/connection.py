"""`connect`: picks a local account or the HTTP client."""

import os
from pathlib import Path

from authority.client.account import Account
from authority.client.link import Link, LocalLink
from authority.errors import InputError
from authority.gate import folder as layout
from authority.gate.clocks import Clock
from authority.gate.gate import Gate
from authority.log.keys import Key

KeySource = str | os.PathLike[str] | Key


def connect(
    where: str | os.PathLike[str],
    key: KeySource,
    *,
    passphrase: str | None = None,
    account: str | None = None,
    gate_key: KeySource | None = None,
    clock: Clock | None = None,
) -> Account:
    """Open an account in a folder, at a postgresql:// URL or behind an http(s):// gate.

    `key` is a `Key`, a key file, or a name in the folder's `keys/`. `account` is the id to expect,
    and picks one where there are several. `gate_key` is the gate's private key for a database, and
    the public key to trust for a remote gate. `clock` replaces the system's for a local gate.
    """
    folder = folder_of(where)
    if folder:
        layout.read_settings(folder)
    own = key if isinstance(key, Key) else Key.load(layout.find_key(key, folder), passphrase)
    if os.fspath(where).startswith(("http://", "https://")):
        if clock is not None:
            raise InputError("a remote gate keeps its own time: leave out the clock")
        from authority.client.remote import remote_link

        return Account(remote_link(os.fspath(where), own, account=account, gate_key=gate_key), own)
    return Account(local_link(where, account=account, gate_key=gate_key, clock=clock), own)


def folder_of(where: str | os.PathLike[str]) -> Path | None:
    return None if "://" in os.fspath(where) else Path(where)


def local_link(
    where: str | os.PathLike[str],
    *,
    account: str | None = None,
    gate_key: KeySource | None = None,
    clock: Clock | None = None,
) -> Link:
    given = () if gate_key is None else (gate_key,)
    gate_keys = [each if isinstance(each, Key) else Key.load(each) for each in given]
    if folder := folder_of(where):
        if account not in (None, layout.read_settings(folder).account):
            raise InputError(f"{folder} holds another account than {account}: check the path")
        gate, store = layout.open_gate(folder, gate_keys=gate_keys, clock=clock)
        return LocalLink(gate, store.close)
    if not layout.is_database_url(os.fspath(where)):
        raise InputError("an account is a folder, or a postgresql://, http:// or https:// URL")
    store = layout.open_store(os.fspath(where))
    try:
        if account is None:
            found = store.accounts()
            if len(found) != 1:
                raise InputError(f"the database has {len(found)} accounts: give the id of one")
            (account,) = found
        return LocalLink(Gate(store, account, layout.keyring(gate_keys), clock=clock), store.close)
    except BaseException:
        store.close()
        raise
