"""Commands that look at an account."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from authority.cli import views
from authority.cli.options import on_account
from authority.cli.output import Json, examples, print_json, say, table

if TYPE_CHECKING:
    from authority.client.account import Account

app = typer.Typer()
_PANEL = "Look"


@app.command(rich_help_panel=_PANEL, epilog=examples("authority status desk"))
@on_account("agent")
def status(account: "Account", as_json: Json = False) -> None:
    """Show the book, and each control with its use and headroom."""
    (print_json if as_json else views.print_status)(account.status())


@app.command(
    rich_help_panel=_PANEL,
    epilog=examples("authority mandate desk", "authority mandate desk --text > next.mandate"),
)
@on_account("agent")
def mandate(
    account: "Account",
    text: Annotated[bool, typer.Option("--text", help="Print its text alone.")] = False,
    as_json: Json = False,
) -> None:
    """Show the mandate in force and who signed it."""
    view = account.mandate()
    if as_json:
        print_json({"account": account.id, "digest": view.compiled.digest, **dict(view)})
    elif text:
        say(view.text.rstrip())
    else:
        views.print_mandate(view)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority matrix desk"))
@on_account("agent")
def matrix(account: "Account", as_json: Json = False) -> None:
    """Show who may observe, propose, amend, execute, report and veto."""
    (print_json if as_json else views.print_matrix)(account.matrix())


@app.command(
    rich_help_panel=_PANEL,
    epilog=examples(
        "authority may desk amend mandate", "authority may desk observe book --as worker"
    ),
)
@on_account("agent")
def may(
    account: "Account",
    verb: Annotated[str, typer.Argument(help="observe, propose, amend, execute, report or veto.")],
    subject: Annotated[str, typer.Argument(help="As in the matrix: mandate, book, orders...")],
    name: Annotated[str | None, typer.Option("--as", help="Ask about this principal.")] = None,
    as_json: Json = False,
) -> None:
    """Ask the matrix one question. Exits 1 for no."""
    power: Any = (verb.lower(), subject.lower())
    permission = account.may(*power, name=name)
    if as_json:
        print_json(permission)
    else:
        say(permission.reason, "green" if permission else "red")
    raise typer.Exit(0 if permission else 1)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority incidents desk"))
@on_account("agent")
def incidents(account: "Account", as_json: Json = False) -> None:
    """List what the venue reported that the gate did not expect."""
    from mandate.times import instant_text

    found = account.incidents()
    if as_json:
        print_json(found)
    elif found:
        rows = ((each.entry, instant_text(each.time), each.message) for each in found)
        table(["entry", "time", "incident"], rows)
    else:
        say("No incidents.")
