"""`authority paper`: an account on the paper venue in one command, and that venue's controls."""

import json
import shlex
from contextlib import ExitStack
from decimal import Decimal
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.console import console_class
from authority.cli.execute import PAPER_INTERVAL, State, paper_venue, run, state_folder
from authority.cli.options import load_key, on_account, open_account
from authority.cli.output import Json, examples, print_json, say
from authority.cli.owners import read_mandate
from authority.errors import AuthorityError, InputError

if TYPE_CHECKING:
    from authority.client.account import Account
    from authority.venues.paper import PaperVenue

app = typer.Typer()
_paper = typer.Typer(help="Trade on paper, with no broker and no money.", no_args_is_help=True)
app.add_typer(_paper, name="paper", rich_help_panel="Start")

_MANDATE = """\
mandate "Paper trading"

allow AAPL, MSFT, NVDA, SPY, BTC/USD
deny short
ceiling account $8,000
ceiling position $3,000
require price newer than 5m
"""
# Made up, and round so that nobody takes them for the market's.
_PRICES = "symbol,price\nAAPL,200\nMSFT,400\nNVDA,120\nSPY,500\nBTC/USD,60000\n"


@_paper.command(
    epilog=examples("authority paper start desk", "authority paper start desk my.mandate")
)
def start(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The account's folder.")],
    mandate: Annotated[
        Path | None, typer.Argument(metavar="[MANDATE]", help="A new account's mandate.")
    ] = None,
    cash: Annotated[
        str | None, typer.Option(metavar="N", help="A new account's cash: 100000 unless given.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make an account unless DIR has one, run the venue and a console, and say how to connect."""
    from authority.client.founding import create_account
    from authority.gate.folder import SETTINGS
    from authority.venues.executor import Executor
    from authority.venues.paper import OPENING_CASH
    from mandate.files import write_text

    folder = folder.absolute()
    if not (folder / SETTINGS).exists():
        text = read_mandate(mandate) if mandate else _MANDATE
        create_account(folder, text, cash=OPENING_CASH if cash is None else cash).close()
    elif mandate or cash is not None:
        raise InputError(
            f"{folder} has an account already: leave out the mandate and --cash to carry on with"
            " it, change it with `authority amend`, or name a new folder"
        )
    prices = folder / "prices.csv"
    with open_account(str(folder), "venue", None, None) as account:
        state = state_folder(account, str(folder), None)
        if not prices.exists():
            write_text(prices, _PRICES)
        venue = paper_venue(account, str(folder), None, prices)
        timing = {"price_interval": PAPER_INTERVAL, "statement_interval": PAPER_INTERVAL}
        with Executor(account, venue, state, **timing) as executor, ExitStack() as stack:
            executor.step()
            _introduce(folder, prices, as_json)
            _open_console(account, folder, stack, as_json)
            if find_spec("mcp") is None:
                say('warning: for MCP, run pip install ".[mcp]" first', "yellow", error=True)
            run(executor, "the paper venue is open", as_json)


@_paper.command(epilog=examples("authority paper price desk NVDA=118.50 AAPL=199x30"))
@on_account("venue")
def price(
    account: "Account",
    where: str,
    prices: Annotated[
        list[str],
        typer.Argument(metavar="SYMBOL=PRICE...", help="NVDA=118x30 lets only 30 units trade."),
    ],
    state: State = None,
    as_json: Json = False,
) -> None:
    """Move the paper market. Orders that a price reaches fill."""
    from authority.venues.price_file import typed_price
    from mandate.numbers import plain

    quotes = [typed_price(text) for text in prices]
    _venue(account, where, state).quote(*quotes)
    if as_json:
        print_json({"prices": {quote.symbol: plain(quote.price) for quote in quotes}})
    else:
        say(", ".join(f"{quote.symbol} is at {plain(quote.price)}" for quote in quotes))


@_paper.command(
    context_settings={"ignore_unknown_options": True},
    epilog=examples("authority paper transfer desk 5000", "authority paper transfer desk -2000"),
)
@on_account("venue")
def transfer(
    account: "Account",
    where: str,
    amount: Annotated[str, typer.Argument(metavar="AMOUNT", help="Negative to pay out.")],
    state: State = None,
    as_json: Json = False,
) -> None:
    """Pay cash into the paper account, or out of it."""
    number, venue = _number(amount, "AMOUNT"), _venue(account, where, state)
    venue.deposit(number)
    _show_cash(venue, as_json)


@_paper.command(
    context_settings={"ignore_unknown_options": True},
    epilog=examples("authority paper dividend desk NVDA 25"),
)
@on_account("venue")
def dividend(
    account: "Account",
    where: str,
    symbol: str,
    amount: Annotated[str, typer.Argument(metavar="AMOUNT", help="In all. Negative to charge.")],
    state: State = None,
    as_json: Json = False,
) -> None:
    """Pay a dividend into the paper account. Unlike a transfer, it is profit."""
    number, venue = _number(amount, "AMOUNT"), _venue(account, where, state)
    venue.pay(number, "dividend", _symbol(symbol))
    _show_cash(venue, as_json)


@_paper.command(epilog=examples("authority paper split desk NVDA 4"))
@on_account("venue")
def split(
    account: "Account",
    where: str,
    symbol: str,
    ratio: Annotated[str, typer.Argument(metavar="RATIO", help="New units for one old.")],
    state: State = None,
    as_json: Json = False,
) -> None:
    """Split an instrument on the paper market: its price, the position and open orders."""
    from mandate.numbers import plain

    name, number = _symbol(symbol), _number(ratio, "RATIO")
    venue = _venue(account, where, state)
    venue.split(name, number)
    now = plain(venue.prices([name])[name].price)
    if as_json:
        print_json({"prices": {name: now}})
    else:
        say(f"{name} has split {plain(number)} for 1, and is at {now}")


def _number(text: str, name: str) -> Decimal:
    from mandate.numbers import to_decimal

    try:
        return to_decimal(text)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


def _symbol(text: str) -> str:
    from mandate.symbols import canonical

    try:
        return canonical(text)
    except ValueError as error:
        raise InputError(f"SYMBOL: {error}") from None


def _show_cash(venue: "PaperVenue", as_json: bool) -> None:
    from mandate.numbers import plain

    cash = plain(venue.balances((), ()).cash)
    if as_json:
        print_json({"cash": cash})
    else:
        say(f"the paper account has {cash} in cash")


def _venue(account: "Account", where: str, state: Path | None) -> "PaperVenue":
    from authority.venues.executor import require_venue_key

    require_venue_key(account)
    return paper_venue(account, where, state)


def _open_console(account: "Account", folder: Path, stack: ExitStack, as_json: bool) -> None:
    """The venue is of use without it, so whatever keeps it from starting is only a warning."""
    try:
        console = console_class()(account, load_key("owner", folder))
    except AuthorityError as error:
        say(f"warning: the console is not started: {error}", "yellow", error=True)
        return
    stack.enter_context(console.aside())
    message = f"The console is at {console.url}"
    if as_json:
        # A line of its own: the one before goes to an MCP client, which must not get the token.
        say(json.dumps({"url": console.url, "message": message}))
    else:
        say(f"{message}\nWhoever has that link can act as the owner.\n", "bold")


def _introduce(folder: Path, prices: Path, as_json: bool) -> None:
    from authority.serve.mcp.config import client_config

    configuration = client_config(folder, "agent")
    if as_json:
        say(json.dumps(configuration))
        return
    desk = shlex.quote(str(folder))
    say("Add this to your MCP client's configuration:\n", "bold")
    say(json.dumps(configuration, indent=2))
    say(f"\nPrices are read from {prices} whenever it is saved. In another terminal:\n")
    for command in (f"mandate {desk}", f"status {desk}", f"paper price {desk} NVDA=118"):
        say(f"  authority {command}")
    say()
