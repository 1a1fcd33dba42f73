"""Makes a new account."""

import os
import secrets
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from authority.client.account import VALIDITY, Account, PublicKey
from authority.client.calls import Numeric
from authority.client.link import LocalLink
from authority.core.format.commands import Enroll, Found, Statement
from authority.core.format.editions import FIRST, LATEST
from authority.core.format.entry import Envelope
from authority.errors import InputError, describe
from authority.gate import folder as layout
from authority.gate.clocks import Clock, checked_clock
from authority.gate.gate import Gate, found
from authority.log import envelopes
from authority.log.keys import AgentKey, Key, public_key, save_public
from authority.store.streams import Store
from mandate import compile_mandate
from mandate.roles import Role

_FOUNDING_ROLES: tuple[Role, ...] = ("agent", "worker", "venue", "auditor")


def found_account(
    store: Store,
    text: str,
    cast: Mapping[str, tuple[Role, PublicKey]],
    gate_key: Key,
    now: datetime,
    rules: int = LATEST,
) -> str:
    """Write the first entry, and give the account's id. Each owner who has a `Key` signs it."""
    owners = {name: key for name, (role, key) in cast.items() if role == "owner"}
    mandate = compile_mandate(text, rules=rules)
    try:
        members = tuple(
            Enroll(name=n, role=role, key=public_key(key)) for n, (role, key) in cast.items()
        )
        body = Found(
            gate=gate_key.public,
            members=members,
            text=text,
            mandate=mandate,
            rules=rules if rules > FIRST else None,
            absent=tuple(name for name, key in owners.items() if not isinstance(key, Key)),
        )
    except ValueError as error:
        raise InputError(describe(error)) from None
    stored = body.signed_form()
    payload = envelopes.command_payload(
        "", secrets.token_hex(12), Found.kind, now + VALIDITY, stored
    )
    envelope = Envelope(payload=payload)
    for key in owners.values():
        if isinstance(key, Key):
            envelope = envelopes.sign(envelope, key)
    return found(store, envelope, gate_key, now)


def owner_names(count: int) -> list[str]:
    return [f"owner{number}" if number > 1 else "owner" for number in range(1, count + 1)]


def create_account(
    folder: str | os.PathLike[str],
    mandate: str,
    *,
    cash: Numeric | None = None,
    owners: Mapping[str, PublicKey] | None = None,
    passphrase: str | None = None,
    store: str | None = None,
    clock: Clock | None = None,
) -> Account:
    """Make an account in a new folder from a mandate's text, and open it as its first owner.

    It gets new keys in `keys/` for `agent`, `worker`, `venue` and `auditor`, and for as many owners
    as the mandate requires (`owner`, `owner2`, ...), those protected by `passphrase`. The keys of
    `owners` are used instead, and are not stored. An owner who is elsewhere is given by a public
    key; if all are, a key `owner` is made here too. `cash` is the opening balance, and `store` a
    postgresql:// URL to keep the log in.
    """
    folder = Path(folder)
    quorum = compile_mandate(mandate).quorum
    if store is not None and not layout.is_database_url(store):
        raise InputError("the store must be a postgresql:// URL; leave it out for SQLite")
    try:
        opening = None if cash is None else Statement.model_validate({"cash": cash})
    except ValueError as error:
        raise InputError(describe(error)) from None
    owners = owners or {}
    signers = [key for key in owners.values() if isinstance(key, Key)]
    missing = () if signers else owner_names(1 if owners else quorum)
    made = {name: Key.generate() for name in (*missing, *_FOUNDING_ROLES)}
    if taken := sorted(made.keys() & owners.keys()):
        raise InputError(f"the name {taken[0]} is that of a role: give the owner another")
    cast: dict[str, tuple[Role, PublicKey]] = {name: ("owner", made[name]) for name in missing}
    cast |= {name: ("owner", key) for name, key in owners.items()}
    cast |= {role: (role, made[role]) for role in _FOUNDING_ROLES}
    gate_key = Key.generate()

    with layout.building(folder) as draft:
        gate_key.save(draft / layout.GATE_KEY)
        (draft / layout.KEYS).mkdir(0o700)
        for name, key in made.items():
            key.save(draft / layout.KEYS / f"{name}.key", passphrase if name in missing else None)
        log = layout.open_store(store or layout.LOG, draft, create=True)
        try:
            account = found_account(log, mandate, cast, gate_key, checked_clock(clock)())
            if opening:
                gate = Gate(log, account, layout.keyring([gate_key]), clock=clock)
                Account(LocalLink(gate), made["venue"]).send(opening)
        finally:
            log.close()
        for name, given in owners.items():
            if isinstance(given, AgentKey):
                save_public(given.public, draft / layout.KEYS / f"{name}.pub")
        layout.write_settings(draft, account, store or layout.LOG)

    gate, log = layout.open_gate(folder, clock=clock)
    return Account(LocalLink(gate, log.close), signers[0] if signers else made["owner"])
