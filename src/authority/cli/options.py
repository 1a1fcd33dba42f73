"""The arguments that every command on an account shares."""

import functools
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from authority.errors import InputError

if TYPE_CHECKING:
    from datetime import datetime

    from authority.client.account import Account
    from authority.log.keys import Key

PASSPHRASE_VARIABLE = "AUTHORITY_PASSPHRASE"

_PANEL = "Account"
Where = Annotated[
    str,
    typer.Argument(metavar="ACCOUNT", help="Its folder, a postgresql:// URL or an http:// gate."),
]
KeyFile = Annotated[
    str,
    typer.Option(
        "--key",
        "-k",
        envvar="AUTHORITY_KEY",
        help="A key file, its name in the folder's keys/, or the .pub of a key in an SSH agent.",
        rich_help_panel=_PANEL,
    ),
]
AccountId = Annotated[
    str | None,
    typer.Option(
        "--account",
        envvar="AUTHORITY_ACCOUNT",
        metavar="ID",
        help="The account's id, where a URL has several.",
        rich_help_panel=_PANEL,
    ),
]
GateKey = Annotated[
    str | None,
    typer.Option(
        "--gate-key",
        envvar="AUTHORITY_GATE_KEY",
        metavar="FILE",
        help="The gate's key: private for a database, public for a remote gate.",
        rich_help_panel=_PANEL,
    ),
]


def load_key(key: str, folder: Path | None = None) -> "Key":
    """A passphrase comes from the environment or a prompt, never from the command line."""
    from authority.gate.folder import find_key
    from authority.log.keys import Key, PassphraseError

    path = find_key(key, folder)
    try:
        return Key.load(path, os.environ.get(PASSPHRASE_VARIABLE))
    except PassphraseError as error:
        if not sys.stdin.isatty():
            raise InputError(f"{error}, in {PASSPHRASE_VARIABLE} or at a terminal") from None
    return Key.load(path, typer.prompt(f"Passphrase for {path}", hide_input=True, err=True))


def key_for(where: str, key: str) -> "Key":
    """A missing account is a better message than a missing key in it."""
    from authority.client.connection import folder_of
    from authority.gate.folder import read_settings

    if folder := folder_of(where):
        read_settings(folder)
    return load_key(key, folder)


def open_account(
    where: str, key: "str | Key", account_id: str | None, gate_key: str | None
) -> "Account":
    from authority.client.connection import connect, folder_of
    from authority.gate.folder import read_settings

    if folder := folder_of(where):
        read_settings(folder)
    is_remote = where.startswith(("http://", "https://"))
    gate = load_key(gate_key) if gate_key and not is_remote else gate_key
    own = load_key(key, folder) if isinstance(key, str) else key
    return connect(where, own, account=account_id, gate_key=gate)


def on_account(default_key: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the ACCOUNT argument and the key options.

    The command's first parameter receives the open `Account`. If it has a parameter `where`, that
    receives the ACCOUNT argument as typed.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = list(inspect.signature(command).parameters.values())[1:]
        wants_where = any(parameter.name == "where" for parameter in own)
        named = inspect.Parameter.KEYWORD_ONLY
        parameters = [
            inspect.Parameter("where", named, annotation=Where),
            *(parameter.replace(kind=named) for parameter in own if parameter.name != "where"),
            inspect.Parameter("key", named, annotation=KeyFile, default=default_key),
            inspect.Parameter("account_id", named, annotation=AccountId, default=None),
            inspect.Parameter("gate_key", named, annotation=GateKey, default=None),
        ]

        def opened(
            where: str, key: str, account_id: str | None, gate_key: str | None, **rest: Any
        ) -> None:
            with open_account(where, key, account_id, gate_key) as account:
                command(account, **rest, **({"where": where} if wants_where else {}))

        functools.update_wrapper(opened, command, assigned=("__name__", "__doc__"), updated=())
        opened.__dict__["__signature__"] = inspect.Signature(parameters)
        opened.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return opened

    return decorate


def instant(text: str, option: str, now: "datetime | None" = None) -> "datetime":
    """A timestamp with its offset or, given `now`, also a duration from then."""
    from mandate.times import parse_duration, to_instant

    try:
        if now is not None and "-" not in text:
            return now + parse_duration(text)
        return to_instant(text)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None
