"""Alerts for an owner who is away from the terminal."""

import json
import re
import signal
import sys
import threading
from collections.abc import Container
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from authority.cli.options import AccountId, GateKey, KeyFile, Where, key_for, open_account
from authority.cli.output import examples, print_json, say
from authority.errors import InputError

if TYPE_CHECKING:
    from authority.alerts.delivery import Destination
    from authority.alerts.watcher import Round, Watcher

app = typer.Typer()

_ROUND_SECONDS = 1


@app.command(
    rich_help_panel="Owners",
    epilog=examples(
        "authority watch desk --notify ntfys://ntfy.example.org/desk --test",
        "authority watch https://gate.example.org --key phone.key --notify 'tgram://TOKEN/CHAT'",
    ),
)
def watch(
    where: Where,
    notify: Annotated[
        list[str],
        typer.Option(
            metavar="URL",
            envvar="AUTHORITY_NOTIFY",
            show_default=False,
            help="Where alerts go, as an apprise URL. It may be repeated.",
        ),
    ],
    once: Annotated[
        bool, typer.Option("--once", help="Send what is new and stop. Exits 1 if the audit fails.")
    ] = False,
    test: Annotated[bool, typer.Option("--test", help="Send a test message and stop.")] = False,
    silence: Annotated[
        str, typer.Option(metavar="DURATION", help="How long the executor may say nothing.")
    ] = "15m",
    summary: Annotated[
        str | None,
        typer.Option(
            metavar="HH:MM|off", help="When the daily summary comes; by default, as the day ends."
        ),
    ] = None,
    state: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Where it keeps its place; by default, in ~/.local/state."
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON; as lines unless --once.")
    ] = False,
    key: KeyFile = "auditor",
    account_id: AccountId = None,
    gate_key: GateKey = None,
) -> None:
    """Send alerts to a phone, a chat or mail, and audit the log as it grows."""
    from authority.alerts.delivery import Destination
    from authority.alerts.watcher import GRACE, Watcher
    from mandate.times import parse_duration

    urls = dict.fromkeys(url.strip() for url in notify)
    destinations = [Destination(url, number) for number, url in enumerate(urls, 1)]
    try:
        patience = parse_duration(silence)
    except ValueError as error:
        raise InputError(f"--silence: {error}") from None
    if account_id and not re.fullmatch("[0-9a-f]{64}", account_id):
        raise InputError("an account's id is 64 hexadecimal digits: see its account.json")
    minute, own = _minute(summary), key_for(where, key)
    if test:
        with open_account(where, own, account_id, gate_key) as account:
            next(account.entries())
        return _test(destinations, account.id, as_json)
    watcher = Watcher(
        where,
        lambda: open_account(where, own, account_id, gate_key),
        destinations,
        account=account_id,
        state=state,
        silence=patience,
        grace=timedelta(0) if once else GRACE,
        summary=minute,
    )
    try:
        (_once if once else _until_stopped)(watcher, as_json)
    finally:
        watcher.close()


def _minute(summary: str | None) -> int | Literal["day", "off"]:
    if summary is None:
        return "day"
    if found := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", summary.strip()):
        return 60 * int(found[1]) + int(found[2])
    if summary.strip().lower() == "off":
        return "off"
    raise InputError("--summary takes a time of day such as 17:30, or `off`")


def _test(destinations: "list[Destination]", account: str, as_json: bool) -> None:
    from authority.alerts.delivery import Message

    message = Message("A test of alerts", f"Alerts of account {account} come here.", "info", 0)
    if failed := [each.name for each in destinations if not each.send(message)]:
        raise InputError(f"{', '.join(failed)} did not take the message: check the URL")
    if as_json:
        print_json({"sent": len(destinations)})
    else:
        say(f"Sent a test message to {', '.join(each.name for each in destinations)}.")


def _once(watcher: "Watcher", as_json: bool) -> None:
    done = watcher.round()
    if as_json:
        fields = {"entries": done.entries, "faults": done.faults, "undelivered": done.owed}
        print_json(fields | {"messages": _messages(done)})
    else:
        _print(done, {})
        if not done.tried and not done.faults:
            say(f"Nothing new. The log has passed the audit up to entry {done.entries:,}.")
    raise typer.Exit(
        1 if "audit" in done.faults else 2 if done.owed or "gate" in done.faults else 0
    )


def _until_stopped(watcher: "Watcher", as_json: bool) -> None:
    # A signal lets the round finish, so that what was delivered is known to have been.
    stopped = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.set())
    before = None
    while not stopped.is_set():
        done = watcher.round()
        if before is None:
            say(f"watching {watcher.label}, with state in {watcher.shelf.folder}", error=as_json)
        if as_json:
            for message in _messages(done):
                print(json.dumps(message))
        else:
            _print(done, before.faults if before else {})
        sys.stdout.flush()
        before = done
        stopped.wait(_ROUND_SECONDS)


def _messages(done: "Round") -> list[dict[str, object]]:
    return [
        {"to": name, "delivered": taken, "level": x.level, "title": x.title, "body": x.body}
        for name, x, taken in done.tried
    ]


def _print(done: "Round", known: Container[str]) -> None:
    for trouble, fault in done.faults.items():
        if trouble not in known:
            say(f"warning: {fault}", "yellow", error=True)
    for name, message, is_taken in done.tried:
        if is_taken:
            say(f"sent to {name}: {message.title}")
        else:
            say(f"warning: {name} did not take an alert; it is kept and tried again", error=True)
