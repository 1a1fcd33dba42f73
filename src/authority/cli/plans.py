"""`authority plan` and `authority rebalance`."""

from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.options import on_account
from authority.cli.output import Json, decision_fields, examples, print_json, say, table
from authority.errors import InputError

if TYPE_CHECKING:
    from authority.client.account import Account

app = typer.Typer()
_PANEL = "Orders"

_Weights = Annotated[
    list[str],
    typer.Argument(
        metavar="SYMBOL=WEIGHT...",
        help="Shares of equity, as AAPL=0.3 or AAPL=30%. Whatever else is held is sold.",
    ),
]


@app.command(rich_help_panel=_PANEL, epilog=examples("authority plan desk AAPL=30% MSFT=0.2"))
@on_account("agent")
def plan(account: "Account", weights: _Weights, as_json: Json = False) -> None:
    """Show the orders that reach target weights. Exits 1 unless all of them would pass."""
    from authority.core.reads.words import terms

    made = account.plan(_read(weights))
    if as_json:
        decisions = [decision_fields(decision) for decision in made.decisions]
        print_json({"passes": bool(made), **dict(made), "decisions": decisions})
    else:
        pairs = zip(made.orders, made.decisions, strict=True)
        rows = [(terms(order), answer.outcome, ", ".join(answer.rules)) for order, answer in pairs]
        if rows:
            table(["order", "would be", "rules"], rows)
        passes = "The whole plan would pass." if rows else "There is nothing to trade."
        say(made.reason or passes, "green" if made else "red")
    raise typer.Exit(0 if made else 1)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority rebalance desk AAPL=30% MSFT=0.2"))
@on_account("agent")
def rebalance(
    account: "Account",
    weights: _Weights,
    wait: Annotated[float, typer.Option(metavar="SECONDS", help="For the sales to fill.")] = 30,
    as_json: Json = False,
) -> None:
    """Trade to target weights, sales first. Exits 1 if it stops; running it again goes on."""
    from authority.core.reads.words import terms

    result = account.rebalance(_read(weights), wait=wait)
    if as_json:
        fields = {"done": bool(result), "stopped": result.stopped, "reason": result.reason}
        decisions = [decision_fields(decision) for decision in result.decisions]
        print_json(fields | {"decisions": decisions, "remaining": result.remaining})
    else:
        for decision in result.decisions:
            size = f", {decision.quantity:f} units" if decision.quantity else ""
            say(f"{decision.outcome} ({decision.id}{size})")
        for order in result.remaining:
            say(f"not placed: {terms(order)}")
        say(str(result), "green" if result else "red")
    raise typer.Exit(0 if result else 1)


def _read(pairs: list[str]) -> dict[str, str]:
    weights: dict[str, str] = {}
    for pair in pairs:
        symbol, _, weight = pair.rpartition("=")
        if not symbol:
            raise InputError(f"{pair[:40]!r} is no target: write SYMBOL=WEIGHT, as AAPL=0.3")
        if symbol in weights:
            raise InputError(f"{symbol} has two weights: give it one")
        weights[symbol] = weight
    return weights
