"""A venue's reports, given by hand."""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from authority.cli.options import instant, on_account
from authority.cli.orders import OrderId
from authority.cli.output import Json, examples, finish
from authority.errors import InputError

if TYPE_CHECKING:
    from datetime import datetime

    from authority.client.account import Account

app = typer.Typer()
_PANEL = "Venue"
# Lets a negative number through as an argument.
_SIGNED = {"ignore_unknown_options": True}

Time = Annotated[str | None, typer.Option(metavar="TIMESTAMP", help="When; by default, now.")]
VenueId = Annotated[
    str | None, typer.Option("--id", help="The venue's id for it, which makes a retry safe.")
]


@app.command(rich_help_panel=_PANEL, epilog=examples("authority prices desk NVDA=120 SPY=560.25"))
@on_account("venue")
def prices(
    account: "Account",
    marks: Annotated[list[str], typer.Argument(metavar="SYMBOL=PRICE...")],
    time: Time = None,
    as_json: Json = False,
) -> None:
    """Report prices."""
    finish(account.report_prices(_by_symbol(marks, "NVDA=120"), time=_time(time)), as_json)


@app.command(
    rich_help_panel=_PANEL,
    epilog=examples(
        "authority fill desk 66 119.80 --order o1 --fee 1",
        "authority fill desk 10 50 --symbol KO --side buy",
    ),
)
@on_account("venue")
def fill(
    account: "Account",
    quantity: str,
    price: str,
    order: Annotated[str | None, typer.Option(help="The order that was filled.")] = None,
    symbol: Annotated[str | None, typer.Option(help="For a fill of no order.")] = None,
    side: Annotated[str | None, typer.Option(help="For a fill of no order.")] = None,
    close: Annotated[
        str | None, typer.Option(metavar="SYMBOL", help="For a fill of that symbol's close.")
    ] = None,
    fee: str = "0",
    fill_id: VenueId = None,
    time: Time = None,
    as_json: Json = False,
) -> None:
    """Report a fill. It is booked even past a ceiling."""
    what: dict[str, Any] = {"order": order, "symbol": symbol, "side": side and side.lower()}
    what["close"] = close
    figures: dict[str, Any] = {"quantity": quantity, "price": price, "fee": fee}
    name = fill_id or secrets.token_hex(8)
    finish(account.report_fill(name, time=_time(time), **what, **figures), as_json)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority closed desk o1 --filled 40"))
@on_account("venue")
def closed(
    account: "Account",
    order: OrderId,
    filled: Annotated[str | None, typer.Option(help="The order's total filled quantity.")] = None,
    as_json: Json = False,
) -> None:
    """Report that an order is cancelled, rejected or expired, which frees its room."""
    finish(account.report_closed(order, filled=filled), as_json)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority replaced desk o1"))
@on_account("venue")
def replaced(
    account: "Account",
    order: OrderId,
    rejected: Annotated[bool, typer.Option("--rejected", help="The old terms stand.")] = False,
    as_json: Json = False,
) -> None:
    """Report that a replacement is confirmed or rejected."""
    finish(account.report_replaced(order, rejected=rejected), as_json)


@app.command(
    rich_help_panel=_PANEL,
    epilog=examples("authority statement desk --cash 12000 NVDA=66@120 TSLA=-10@250"),
)
@on_account("venue")
def statement(
    account: "Account",
    cash: Annotated[str, typer.Option()],
    positions: Annotated[
        list[str] | None, typer.Argument(metavar="[SYMBOL=QUANTITY@PRICE]...")
    ] = None,
    time: Time = None,
    as_json: Json = False,
) -> None:
    """Report cash and every position. A position that is left out is closed."""
    held = {}
    for symbol, terms in _by_symbol(positions or [], "NVDA=66@120").items():
        quantity, at, price = terms.partition("@")
        if not at:
            raise InputError(f"{symbol} has no price: write it as NVDA=66@120")
        held[symbol] = {"quantity": quantity, "price": price}
    finish(account.report_statement(cash, held, time=_time(time)), as_json)


@app.command(
    rich_help_panel=_PANEL,
    context_settings=_SIGNED,
    epilog=examples("authority transfer desk 5000", "authority transfer desk -250"),
)
@on_account("venue")
def transfer(
    account: "Account",
    amount: Annotated[str, typer.Argument(help="Negative for a withdrawal.")],
    transfer_id: VenueId = None,
    time: Time = None,
    as_json: Json = False,
) -> None:
    """Report a deposit or a withdrawal, which is no profit or loss."""
    finish(account.report_transfer(amount, id=transfer_id, time=_time(time)), as_json)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority split desk NVDA 10"))
@on_account("venue")
def split(
    account: "Account",
    symbol: str,
    ratio: Annotated[str, typer.Argument(help="New units for one old: 10, or 0.1 in reverse.")],
    split_id: VenueId = None,
    time: Time = None,
    as_json: Json = False,
) -> None:
    """Report a split, which scales the position, its orders and its earlier marks."""
    finish(account.report_split(symbol, ratio, id=split_id, time=_time(time)), as_json)


@app.command(
    rich_help_panel=_PANEL,
    context_settings=_SIGNED,
    epilog=examples(
        "authority income desk 12.40 --kind dividend --symbol KO",
        "authority income desk -3 --kind fee",
    ),
)
@on_account("venue")
def income(
    account: "Account",
    amount: Annotated[str, typer.Argument(help="Negative for what is paid out.")],
    kind: Annotated[str, typer.Option(help="dividend, interest, funding or fee.")],
    symbol: str | None = None,
    income_id: VenueId = None,
    time: Time = None,
    as_json: Json = False,
) -> None:
    """Report cash that counts as profit or loss."""
    what: dict[str, Any] = {"kind": kind.lower(), "symbol": symbol}
    finish(account.report_income(amount, id=income_id, time=_time(time), **what), as_json)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority correct desk f1 --price 119.75"))
@on_account("venue")
def correct(
    account: "Account",
    fill_id: Annotated[str, typer.Argument(metavar="FILL", help="The id that it was reported by.")],
    quantity: Annotated[str | None, typer.Option(help="0 voids the fill.")] = None,
    price: str | None = None,
    fee: str | None = None,
    as_json: Json = False,
) -> None:
    """Report what a fill really was."""
    finish(account.report_correction(fill_id, quantity=quantity, price=price, fee=fee), as_json)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority tick desk"))
@on_account("venue")
def tick(account: "Account", as_json: Json = False) -> None:
    """Bring the time to the gate, so that whatever is due gets done."""
    finish(account.tick(), as_json)


@app.command(rich_help_panel=_PANEL, epilog=examples("authority facts desk facts.csv"))
@on_account("data")
def facts(
    account: "Account",
    file: Annotated[
        Path, typer.Argument(help="A table with a symbol column, and one for each fact.")
    ],
    time: Time = None,
    as_json: Json = False,
) -> None:
    """Report facts about instruments. It takes a key that owners enrolled in the role `data`."""
    from authority.client.facts import read_facts

    finish(account.report_facts(read_facts(file), time=_time(time)), as_json)


def _time(text: str | None) -> "datetime | None":
    return None if text is None else instant(text, "--time")


def _by_symbol(pairs: list[str], example: str) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs:
        symbol, _, value = pair.rpartition("=")
        if not symbol:
            raise InputError(f"cannot read {pair}: write it as {example}")
        if symbol in values:
            raise InputError(f"{symbol} is there twice: give it once")
        values[symbol] = value
    return values
