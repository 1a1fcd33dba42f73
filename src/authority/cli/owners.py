"""An owner's commands on mandate, roster and halts."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.console import Json, examples, finish, say
from authority.cli.options import instant, on_account
from authority.cli.signing import PANEL, Cosign, Out, Yes, sign_or_write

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


def read_mandate(file: Path) -> str:
    """A file's text, if it compiles. Its warnings go to standard error."""
    from mandate import check_mandate, compile_mandate, read_text

    text = read_text(file)
    compile_mandate(text, name=str(file))
    for warning in check_mandate(text, name=str(file)):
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
    body = account.amendment(read_mandate(file), reason=reason, until=end, proposals=cite or ())
    sign_or_write(account, where, body, cosign, out, yes, as_json)


@app.command(rich_help_panel=PANEL, epilog=examples("authority enroll desk news worker news.pub"))
@on_account("owner")
def enroll(
    account: "Account",
    where: str,
    name: str,
    role: Annotated[str, typer.Argument(help="owner, agent, worker, venue or auditor.")],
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
    reason: str = "",
    as_json: Json = False,
) -> None:
    """Refuse new entries and ask the venue to cancel the open ones. One owner is enough."""
    finish(account.halt("all" if everything else "entries", reason), as_json)


@app.command(rich_help_panel=PANEL, epilog=examples('authority resume desk --reason "All clear"'))
@on_account("owner")
def resume(
    account: "Account",
    where: str,
    reason: Annotated[str, typer.Option(help="Why; it goes into the log.")],
    cosign: Cosign = None,
    out: Out = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Lift every halt and trip. A tripped measure starts again from present equity."""
    from authority.core.format.commands import Resume

    body = Resume(reason=reason, stop=account.status().stop)
    sign_or_write(account, where, body, cosign, out, yes, as_json)
