"""Signing what needs owners: here and now, or as a file that travels."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.options import AccountId, GateKey, Where, load_key, open_account
from authority.cli.output import Json, examples, finish, print_json, say
from authority.cli.views import print_diff
from authority.errors import InputError

if TYPE_CHECKING:
    from authority.client.account import Account
    from authority.core.format.commands import Body, Command
    from authority.core.format.entry import Envelope

app = typer.Typer()
PANEL = "Owners"

CommandFile = Annotated[Path, typer.Argument(metavar="FILE", help="A command written by --out.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask at a terminal.")]
Cosign = Annotated[
    list[str] | None, typer.Option("--cosign", metavar="KEY", help="Another owner's key.")
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Write it unsigned, for `sign` and `deliver`; valid 3 days."),
]


def sign_or_write(
    account: "Account",
    where: str,
    body: "Body",
    cosign: list[str] | None,
    out: Path | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Show a command, then deliver it under the keys at hand or write it to a file."""
    from authority.client.connection import folder_of
    from authority.client.signing import review, write_command

    if out and cosign:
        raise InputError("--out writes the command unsigned: add signatures with `authority sign`")
    if out and out.exists():
        raise InputError(f"{out} exists and is never overwritten: choose another name")
    envelope = account.prepare(body, valid_for=timedelta(days=3))
    command, prepared = review(envelope)
    if not as_json:
        show(command, prepared, out is not None)
    if out:
        write_command(envelope, out)
        report(envelope, out, as_json, "Each owner signs it with `authority sign`.")
        return
    keys = [load_key(key, folder_of(where)) for key in cosign or ()]
    confirm("Sign it?", yes or as_json)
    finish(account.send(prepared, cosigners=keys), as_json)


def show(command: "Command", body: "Body", as_file: bool, *, signing: bool = False) -> None:
    """What a signature would mean. Both come from `review`, and so from the signed text alone."""
    from authority.client.signing import compiled
    from authority.core.format.commands import Amend, Resume, Upgrade
    from authority.core.format.editions import CHANGES
    from mandate import check_mandate
    from mandate.numbers import money
    from mandate.times import instant_text

    say(f"{command.kind} on account {command.account}", "bold")
    hidden = {"text", "mandate", "against"} if isinstance(body, Amend) else {"lifts"}
    for name, value in body.model_dump(mode="json", exclude=hidden, exclude_defaults=True).items():
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        say(f"  {name}: {' '.join(text.split())}")
    if as_file:
        say(f"  valid until: {instant_text(command.expires.replace(microsecond=0))}")
    if command.keys:
        say(f"  signed by: {', '.join(key[:16] for key in command.keys)}")
    if isinstance(body, Amend):
        titles = ["Against the permanent mandate", "Against the temporary mandate, which it ends"]
        if len(body.against) == 1:
            titles = ["Against the mandate in force"]
        for title, text in zip(titles, body.against, strict=False):
            print_diff(compiled(text), body.mandate, title)
        if not body.against:
            say(f"It names no mandate to compare with. It says:\n{body.text.rstrip()}")
        # Whoever drafts it has seen these beside the file.
        for found in check_mandate(body.text, name="the new mandate") if signing else ():
            say(str(found), "yellow", error=True)
    for lift in body.lifts if isinstance(body, Resume) else ():
        where = f" in {lift.part.removesuffix('/')}" if lift.part else ""
        what = (
            f"the trip of line {lift.line}{where}, `{lift.what}`"
            if lift.line
            else f"the {lift.what}"
        )
        more = (
            ""
            if lift.allows is None
            else f", which allows a further loss of {money(lift.allows, lift.currency)}"
        )
        say(f"  It lifts {what}{more}.", "yellow")
    for edition in range(2, body.rules + 1) if isinstance(body, Upgrade) else ():
        say(f"What edition {edition} changes, for good:", "bold")
        for change in CHANGES.get(edition, ("This release does not know that edition.",)):
            say(f"  - {change}")


def confirm(question: str, yes: bool) -> None:
    if not yes and sys.stdin.isatty() and not typer.confirm(question, err=True):
        say("Nothing was signed.", error=True)
        raise typer.Exit(1)


def report(envelope: "Envelope", file: Path, as_json: bool, advice: str) -> None:
    from authority.cli.views import diff_fields
    from authority.client.signing import compiled, review

    command, body = review(envelope)
    if not as_json:
        say(f"Wrote {file}; signatures: {len(command.keys)}. {advice}")
        return
    new = getattr(body, "mandate", None)
    against = getattr(body, "against", ())
    diffs = [diff_fields(compiled(text), new) for text in against] if new else []
    print_json({"file": str(file), "kind": command.kind, "keys": command.keys, "diffs": diffs})


@app.command(rich_help_panel=PANEL, epilog=examples("authority sign raise.json --key owner.key"))
def sign(
    file: CommandFile,
    key: Annotated[str, typer.Option("--key", "-k", envvar="AUTHORITY_KEY", help="Your key file.")],
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Show a command file and add your signature. It needs no gate and no network."""
    from authority.client import signing
    from authority.core.charter.governance import MAX_VALIDITY

    envelope = signing.read_command(file)
    command, body = signing.review(envelope)
    left = command.expires - datetime.now(UTC)
    if not timedelta(0) < left <= MAX_VALIDITY:
        when = "has expired" if left <= timedelta(0) else "is dated to become valid later"
        raise InputError(f"{file} {when}: check this machine's clock, or have it drafted again")
    if not as_json:
        show(command, body, True, signing=True)
    own = load_key(key)
    confirm("Sign it?", yes or as_json)
    envelope = signing.sign(envelope, own)
    signing.write_command(envelope, file)
    report(envelope, file, as_json, "With enough of them, `authority deliver` it.")


@app.command(rich_help_panel=PANEL, epilog=examples("authority deliver desk raise.json"))
def deliver(
    where: Where,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="A signed command, or copies signed apart."),
    ],
    account_id: AccountId = None,
    gate_key: GateKey = None,
    as_json: Json = False,
) -> None:
    """Hand a signed command to the gate. Anyone can: it needs no key of its own."""
    from authority.client.signing import read_command, review
    from authority.core.format.entry import Envelope
    from authority.log.keys import Key

    copies = [read_command(file) for file in files]
    if len({copy.payload for copy in copies}) > 1:
        raise InputError("these files hold different commands: deliver them one at a time")
    signatures = dict.fromkeys(signature for copy in copies for signature in copy.signatures)
    envelope = Envelope(payload=copies[0].payload, signatures=tuple(signatures))
    if "://" in where:
        # A gate tells its account's id only to enrolled keys.
        account_id = account_id or review(envelope)[0].account
    with open_account(where, Key.generate(), account_id, gate_key) as account:
        finish(account.deliver(envelope), as_json)
