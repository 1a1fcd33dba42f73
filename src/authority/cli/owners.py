"""An owner's commands on mandate, roster and halts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.options import instant, on_account
from authority.cli.output import Json, examples, finish, print_json, say
from authority.cli.signing import PANEL, Cosign, Out, Yes, sign_or_write
from authority.errors import InputError

if TYPE_CHECKING:
    from authority.client.account import Account

app = typer.Typer()

Until = Annotated[
    str | None,
    typer.Option(metavar="WHEN", help="Make it temporary: a timestamp, or a duration such as 2h."),
]
PublicKey = Annotated[
    str, typer.Argument(metavar="PUBLIC_KEY", help="A .pub file, or the key in hexadecimal.")
]


def read_mandate(file: Path, rules: int | None = None) -> str:
    """A file's text, if it compiles. Its warnings go to standard error."""
    from mandate import check_mandate, compile_mandate, read_text
    from mandate.editions import LATEST

    text = read_text(file)
    compile_mandate(text, name=str(file), rules=rules or LATEST)
    for warning in check_mandate(text, name=str(file), rules=rules or LATEST):
        say(str(warning), "yellow", error=True)
    return text


@app.command(
    rich_help_panel=PANEL,
    epilog=examples(
        'authority amend desk next.mandate --reason "Earnings week" --until 5d',
        'authority amend desk next.mandate --reason "Grow" --key auditor --out raise.json',
    ),
)
@on_account("owner")
def amend(
    account: "Account",
    where: str,
    file: Annotated[Path, typer.Argument(metavar="MANDATE", help="The whole new mandate.")],
    reason: Annotated[str, typer.Option(help="Why; it goes into the log.")],
    until: Until = None,
    cite: Annotated[
        list[str] | None, typer.Option(metavar="PROPOSAL", help="A proposal that this adopts.")
    ] = None,
    cosign: Cosign = None,
    out: Out = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Replace the mandate, after showing what gets looser and what tighter."""
    end = instant(until, "--until", account.now()) if until else None
    text = read_mandate(file, account.mandate().rules)
    body = account.amendment(text, reason=reason, until=end, proposals=cite or ())
    sign_or_write(account, where, body, cosign, out, yes, as_json)


@app.command(rich_help_panel=PANEL, epilog=examples("authority enroll desk news worker news.pub"))
@on_account("owner")
def enroll(
    account: "Account",
    where: str,
    name: str,
    role: Annotated[
        str, typer.Argument(help="owner, guardian, agent, worker, venue, data or auditor.")
    ],
    public: PublicKey,
    tool: Annotated[
        list[str] | None, typer.Option(help="A tool that it may hand to workers; by default, any.")
    ] = None,
    cosign: Cosign = None,
    out: Out = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Add a principal to the roster."""
    from authority.core.format.commands import Enroll
    from authority.log.keys import public_key

    fields = {"name": name, "role": role.lower(), "key": public_key(public), "tools": tool or None}
    sign_or_write(account, where, Enroll.model_validate(fields), cosign, out, yes, as_json)


@app.command(rich_help_panel=PANEL, epilog=examples("authority revoke desk worker"))
@on_account("owner")
def revoke(
    account: "Account",
    where: str,
    name: str,
    cosign: Cosign = None,
    out: Out = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Take a principal off the roster. Its key can never return."""
    from authority.core.format.commands import Revoke

    sign_or_write(account, where, Revoke(name=name), cosign, out, yes, as_json)


@app.command(
    rich_help_panel=PANEL,
    epilog=examples(
        "authority rotate desk agent agent-2.pub",
        "authority key new desk/gate-2.key && authority rotate desk gate desk/gate-2.pub",
    ),
)
@on_account("owner")
def rotate(
    account: "Account",
    where: str,
    name: Annotated[str, typer.Argument(help="A principal, or `gate`.")],
    public: PublicKey,
    cosign: Cosign = None,
    out: Out = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Give a principal or the gate a new key, and retire the old one."""
    from authority.core.format.commands import Rotate
    from authority.log.keys import public_key

    body = Rotate(name=name, key=public_key(public))
    sign_or_write(account, where, body, cosign, out, yes, as_json)


@app.command(
    rich_help_panel=PANEL, epilog=examples("authority halt desk", "authority halt desk --all")
)
@on_account("owner")
def halt(
    account: "Account",
    everything: Annotated[
        bool, typer.Option("--all", help="Stop reducing orders too, but for an owner's.")
    ] = False,
    close: Annotated[bool, typer.Option("--close", help="Close every position too.")] = False,
    reason: str = "",
    as_json: Json = False,
) -> None:
    """Refuse new entries and cancel the open ones. One owner or guardian is enough."""
    finish(account.halt("all" if everything else "entries", reason, close=close), as_json)


@app.command(
    rich_help_panel=PANEL,
    epilog=examples(
        'authority resume desk --reason "All clear"',
        'authority resume desk --reason "The feed is back" --only halt',
    ),
)
@on_account("owner")
def resume(
    account: "Account",
    where: str,
    reason: Annotated[str, typer.Option(help="Why; it goes into the log.")],
    only: Annotated[
        str | None,
        typer.Option(metavar="halt|LINE", help="Lift just the halt, or one line's trip."),
    ] = None,
    cosign: Cosign = None,
    out: Out = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Lift halts and trips, after showing each. A tripped measure starts again from now."""
    which = only.strip().lower() if only else None
    if which and which != "halt" and not which.isdecimal():
        raise InputError("--only takes `halt`, or the number of a tripped line from the status")
    body = account.resumption(
        reason, only="halt" if which == "halt" else int(which) if which else None
    )
    sign_or_write(account, where, body, cosign, out, yes, as_json)


@app.command(rich_help_panel=PANEL, epilog=examples("authority upgrade desk"))
@on_account("owner")
def upgrade(
    account: "Account",
    where: str,
    cosign: Cosign = None,
    out: Out = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Raise the account to the latest edition of the rules, after showing what changes."""
    from authority.core.format.commands import Upgrade
    from authority.core.format.editions import LATEST

    if account.mandate().rules == LATEST:
        if as_json:
            print_json({"outcome": "accepted", "rules": [], "entry": None, "edition": LATEST})
        else:
            say(f"The account is at the latest edition of the rules already, {LATEST}.")
        return
    sign_or_write(account, where, Upgrade(rules=LATEST), cosign, out, yes, as_json)
