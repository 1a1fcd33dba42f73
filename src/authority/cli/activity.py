"""Commands that show what has happened: orders, fills, quotes and events."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from authority.cli.options import on_account
from authority.cli.output import Json, examples, print_json, say, table

if TYPE_CHECKING:
    from decimal import Decimal

    from authority.client.account import Account
    from authority.core.reads.outcomes import EventView

app = typer.Typer()
_PANEL = "Look"

_Symbol = Annotated[str | None, typer.Option(help="Only this instrument.")]
_After = Annotated[int | None, typer.Option(metavar="ENTRY", help="The earliest after this.")]
_Before = Annotated[int | None, typer.Option(metavar="ENTRY", help="The latest before this.")]
_Limit = Annotated[int, typer.Option(help="The most to show.")]


@app.command(
    rich_help_panel=_PANEL,
    epilog=examples("authority orders desk --status open", "authority orders desk o1"),
)
@on_account("agent")
def orders(
    account: "Account",
    order: Annotated[str | None, typer.Argument(metavar="[ORDER]", help="One order's id.")] = None,
    status: Annotated[
        str | None,
        typer.Option(help="held, open, filled, cancelled, rejected, expired or refused."),
    ] = None,
    symbol: _Symbol = None,
    after: _After = None,
    before: _Before = None,
    limit: _Limit = 100,
    as_json: Json = False,
) -> None:
    """List the latest orders, or one, with what has become of each."""
    from authority.core.reads.words import order_terms

    if order is None:
        wanted: Any = status and status.lower().replace("canceled", "cancelled")
        found = account.orders(
            status=wanted, symbol=symbol, after=after, before=before, limit=limit
        )
    else:
        found = (account.order(order),)
    if as_json:
        return print_json(found if order is None else found[0])
    if not found:
        return say("No orders.")
    rows = (
        (
            x.entry,
            x.id,
            order_terms(x),
            x.status,
            _plain(x.filled),
            _plain(x.average_price),
            x.reason,
        )
        for x in found
    )
    headers = ["entry", "id", "order", "status", "filled", "average price", "reason"]
    table(headers, rows, right=["filled", "average price"])


@app.command(rich_help_panel=_PANEL, epilog=examples("authority fills desk --order o1"))
@on_account("agent")
def fills(
    account: "Account",
    order: Annotated[str | None, typer.Option(metavar="ID", help="Only this order's.")] = None,
    symbol: _Symbol = None,
    after: _After = None,
    before: _Before = None,
    limit: _Limit = 100,
    as_json: Json = False,
) -> None:
    """List the latest fills."""
    from mandate.times import instant_text

    found = account.fills(order=order, symbol=symbol, after=after, before=before, limit=limit)
    if as_json:
        return print_json(found)
    if not found:
        return say("No fills.")
    figures = ["quantity", "price", "fee"]
    rows = (
        (
            x.entry,
            instant_text(x.time),
            x.order,
            x.side,
            x.symbol,
            *map(_plain, (x.quantity, x.price, x.fee)),
        )
        for x in found
    )
    table(["entry", "time", "order", "side", "symbol", *figures], rows, right=figures)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority quotes desk NVDA BTC/USD"))
@on_account("agent")
def quotes(
    account: "Account",
    symbols: Annotated[list[str] | None, typer.Argument(help="Without any: all.")] = None,
    as_json: Json = False,
) -> None:
    """Show the latest price that the venue has reported. Exits 1 if a symbol has none."""
    from mandate.times import instant_text

    found = account.quotes(*symbols or ())
    if as_json:
        print_json(found)
    elif found:
        rows = ((x.symbol, _plain(x.price), instant_text(x.time)) for x in found.values())
        table(["symbol", "price", "time"], rows, right=["price"])
    elif not symbols:
        say("No prices.")
    if missing := [symbol for symbol in symbols or () if symbol not in found]:
        fix = "A running executor fetches one after `authority check ... --record`."
        say(f"The venue has not priced {', '.join(missing)}. {fix}", "yellow", error=True)
        raise typer.Exit(1)


@app.command(
    rich_help_panel=_PANEL,
    epilog=examples("authority events desk --after 12 --wait 30", "authority events desk --follow"),
)
@on_account("agent")
def events(
    account: "Account",
    after: Annotated[int, typer.Option(metavar="ENTRY", help="Only what came later.")] = 0,
    wait: Annotated[float, typer.Option(metavar="SECONDS", help="Wait if there is none.")] = 0,
    limit: _Limit = 1000,
    follow: Annotated[
        bool, typer.Option("--follow", help="Go on until interrupted. JSON is a line for each.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show what has happened, oldest first: fills, approvals, trips, halts and more."""
    while follow:
        for event in account.events(after, float("inf"), limit=limit):
            after = event.entry
            print(event.model_dump_json(ensure_ascii=True), flush=True) if as_json else _say(event)
    found = account.events(after, wait, limit=limit)
    if as_json:
        return print_json(found)
    for event in found:
        _say(event)
    if not found:
        say("No events.")


def _say(event: "EventView") -> None:
    from mandate.times import instant_text

    about = event.order or event.task
    parts = (event.entry, instant_text(event.time), event.type, about and f"[{about}]")
    reason = " ".join(event.reason.split())
    say(" ".join(str(part) for part in (*parts, event.message, reason) if part))


def _plain(figure: "Decimal | None") -> str:
    from mandate.numbers import plain

    return "" if figure is None else plain(figure)
