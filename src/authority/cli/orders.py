"""An agent's commands."""

from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.console import Json, examples, finish, say
from authority.cli.options import on_account

if TYPE_CHECKING:
    from authority.client.account import Account

app = typer.Typer()
_PANEL = "Orders"

Price = Annotated[str | None, typer.Option(metavar="PRICE")]
OrderId = Annotated[str, typer.Argument(metavar="ORDER", help="The order's id.")]


def _order_command(name: str, summary: str, *shown: str) -> None:
    @app.command(name, help=summary, rich_help_panel=_PANEL, epilog=examples(*shown))
    @on_account("agent")
    def command(
        account: "Account",
        side: Annotated[str, typer.Argument(help="buy or sell.")],
        quantity: str,
        symbol: str,
        limit: Annotated[
            str | None, typer.Option(metavar="PRICE", help="Without it, a market order.")
        ] = None,
        trigger: Annotated[
            str | None, typer.Option(metavar="PRICE", help="Makes it a stop order.")
        ] = None,
        stop_loss: Price = None,
        take_profit: Price = None,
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
            {"id": order_id, "side": side.lower(), "quantity": quantity, "symbol": symbol}
            | {"limit": limit, "trigger": trigger, "evidence": evidence or (), "note": note}
            | {"stop_loss": stop_loss, "take_profit": take_profit}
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
    "authority order desk sell 0.5 BTC/USD",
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
