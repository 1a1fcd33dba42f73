"""An agent's commands."""

from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.options import on_account
from authority.cli.output import Json, examples, finish, say

if TYPE_CHECKING:
    from authority.client.account import Account

app = typer.Typer()
_PANEL = "Orders"

Price = Annotated[str | None, typer.Option(metavar="PRICE")]
Trail = Annotated[
    str | None, typer.Option(metavar="PERCENT", help="A stop this far behind the best mark.")
]
OrderId = Annotated[str, typer.Argument(metavar="ORDER", help="The order's id.")]


def _order_command(name: str, summary: str, *shown: str) -> None:
    @app.command(name, help=summary, rich_help_panel=_PANEL, epilog=examples(*shown))
    @on_account("agent")
    def command(
        account: "Account",
        side: Annotated[str, typer.Argument(help="buy or sell.")],
        quantity: Annotated[str, typer.Argument(help="Units, or money with --notional.")],
        symbol: str,
        limit: Annotated[
            str | None, typer.Option(metavar="PRICE", help="Without it, a market order.")
        ] = None,
        trigger: Annotated[
            str | None, typer.Option(metavar="PRICE", help="Makes it a stop order.")
        ] = None,
        stop_loss: Price = None,
        take_profit: Price = None,
        trail: Trail = None,
        notional: Annotated[
            bool, typer.Option("--notional", help="The quantity is an amount of money.")
        ] = False,
        reduce_only: Annotated[
            bool, typer.Option("--reduce-only", help="Only reduce; share units with the exits.")
        ] = False,
        time_in_force: Annotated[
            str, typer.Option("--time-in-force", "--tif", help="gtc, day or ioc.")
        ] = "gtc",
        evidence: Annotated[
            list[str] | None, typer.Option(metavar="TASK", help="A task that backs it.")
        ] = None,
        note: str = "",
        order_id: Annotated[
            str | None, typer.Option("--id", help="Your own id, which makes a retry safe.")
        ] = None,
        record: Annotated[
            bool, typer.Option("--record", help="Log the check.", hidden=name == "order")
        ] = False,
        as_json: Json = False,
    ) -> None:
        from authority.core.format.commands import Order

        order = Order.model_validate(
            {"id": order_id, "side": side.lower(), "symbol": symbol}
            | {"notional" if notional else "quantity": quantity}
            | {"limit": limit, "trigger": trigger, "evidence": evidence or (), "note": note}
            | {"stop_loss": stop_loss, "take_profit": take_profit, "trail": trail}
            | {"reduce_only": reduce_only, "time_in_force": time_in_force.lower()}
        )
        if name == "order":
            finish(account.submit(order), as_json)
        if not as_json:
            say("A check reserves nothing and permits nothing.", "dim", error=True)
        finish(account.check(order, record=record), as_json)


_order_command(
    "order",
    "Submit an order. If it is accepted, its room is reserved and the entry is its permit.",
    "authority order desk buy 100 NVDA --limit 120 --id o1",
    "authority order desk sell 0.5 BTC/USD --reduce-only",
    "authority order desk buy 500 NVDA --notional --trail 5%",
)
_order_command(
    "check",
    "Reserves and permits nothing: say what an order would get now.",
    "authority check desk buy 100 NVDA --limit 120 --json",
)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority replace desk o1 --quantity 50"))
@on_account("agent")
def replace(
    account: "Account",
    order: OrderId,
    quantity: Annotated[str | None, typer.Option(help="The new unfilled quantity.")] = None,
    limit: Price = None,
    as_json: Json = False,
) -> None:
    """Ask for a new quantity or limit on an open order."""
    finish(account.replace(order, quantity=quantity, limit=limit), as_json)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority cancel desk o1"))
@on_account("agent")
def cancel(account: "Account", order: OrderId, as_json: Json = False) -> None:
    """Ask the venue to cancel an order. It stays reserved until the venue reports it closed."""
    finish(account.cancel(order), as_json)


@app.command(rich_help_panel=_PANEL, epilog=examples('authority abstain desk NVDA "Nothing fits"'))
@on_account("agent")
def abstain(account: "Account", symbol: str, reason: str, as_json: Json = False) -> None:
    """Record the decision not to trade."""
    finish(account.abstain(symbol, reason), as_json)


@app.command(
    rich_help_panel=_PANEL,
    epilog=examples(
        "authority protect desk NVDA --stop-loss 115", "authority protect desk NVDA --trail 5%"
    ),
)
@on_account("agent")
def protect(
    account: "Account",
    symbol: str,
    stop_loss: Price = None,
    take_profit: Price = None,
    trail: Trail = None,
    as_json: Json = False,
) -> None:
    """Give a whole position new exits. What is left out stays as it was."""
    exits = {"stop_loss": stop_loss, "take_profit": take_profit, "trail": trail}
    finish(account.protect(symbol, **exits), as_json)


@app.command(
    rich_help_panel=_PANEL,
    epilog=examples("authority close desk NVDA", "authority close desk all --key agent"),
)
@on_account("owner")
def close(
    account: "Account",
    symbol: Annotated[str, typer.Argument(help="A symbol, or `all` in lower case.")],
    reason: str = "",
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Call the close off, and arm the exits again.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Cancel an instrument's orders and close its position. An owner's passes every control."""
    finish(account.close_position(symbol, reason, withdraw=withdraw), as_json)
