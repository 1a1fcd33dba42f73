"""`authority execute`: the process that holds the venue's key and the broker's credentials."""

import json
import logging
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.checkup import print_checkup
from authority.cli.options import on_account
from authority.cli.output import Json, examples, say
from authority.errors import InputError

if TYPE_CHECKING:
    from authority.client.account import Account
    from authority.venues.checkup import Broker
    from authority.venues.executor import Executor
    from authority.venues.paper import PaperVenue
    from authority.venues.protocol import Venue

app = typer.Typer()

# Asking the paper venue costs nothing, and whoever types a price wants to see it at once.
PAPER_INTERVAL = timedelta(seconds=2)
_REPEAT_SECONDS = 60
_PAPER = "Paper venue"

State = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="Where the executor keeps its journal and the paper venue its books."
        " By default venue/ in the account's folder.",
    ),
]


@app.command(
    rich_help_panel="Services",
    epilog=examples(
        "authority execute desk --prices prices.csv",
        "authority execute desk --venue alpaca --check",
        "authority execute desk --venue alpaca",
        "authority execute http://127.0.0.1:8470 --key venue.key --venue ccxt:okx",
    ),
)
@on_account("venue")
def execute(
    account: "Account",
    where: str,
    venue: Annotated[
        str, typer.Option(help="paper, alpaca, or ccxt: and binance, okx, bybit or hyperliquid.")
    ] = "paper",
    live: Annotated[
        bool, typer.Option("--live", help="Trade real money, not in the broker's sandbox.")
    ] = False,
    broker_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Reach the broker here instead. Another machine needs --live."
        ),
    ] = None,
    state: State = None,
    deadline: Annotated[
        str, typer.Option(metavar="DURATION", help="Close an older permit instead of sending it.")
    ] = "30s",
    patience: Annotated[
        str,
        typer.Option(
            metavar="DURATION", help="Cancel resting entries once the gate is lost so long."
        ),
    ] = "60s",
    price_interval: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="How often to fetch prices: 15s, or 2s on paper."),
    ] = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Only read, and say whether the broker fits the account."),
    ] = False,
    once: Annotated[bool, typer.Option("--once", help="Do what is due, then exit.")] = False,
    prices: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Columns symbol and price.", rich_help_panel=_PAPER),
    ] = None,
    fee: Annotated[
        str | None,
        typer.Option(metavar="PERCENT", help="Of each fill's value.", rich_help_panel=_PAPER),
    ] = None,
    as_json: Json = False,
) -> None:
    """Send permitted orders to a venue, and report prices, fills and balances back.

    Alpaca's credentials come from APCA_API_KEY_ID and APCA_API_SECRET_KEY.

    ccxt's come from CCXT_API_KEY, CCXT_SECRET and, for OKX, CCXT_PASSWORD.
    Hyperliquid's come from CCXT_WALLET_ADDRESS and CCXT_PRIVATE_KEY.
    """
    from authority.venues.executor import Executor, require_venue_key

    require_venue_key(account)
    if check:
        if venue.lower() == "paper":
            raise InputError("--check is for a broker: name one with --venue")
        print_checkup(_broker(venue.lower(), live, broker_url), account.feed(), as_json)
    folder, venue = state_folder(account, where, state), venue.lower()
    timing = {"deadline": _duration(deadline, "--deadline")}
    timing["patience"] = _duration(patience, "--patience")
    if price_interval is not None:
        timing["price_interval"] = _duration(price_interval, "--price-interval")
    if venue == "paper":
        if live or broker_url is not None:
            raise InputError("--live and --broker-url are for a broker: name one with --venue")
        timing.setdefault("price_interval", PAPER_INTERVAL)
        timing["statement_interval"] = PAPER_INTERVAL
        chosen: Venue = paper_venue(account, where, state, prices, _percent(fee))
    elif prices or fee:
        raise InputError("--prices and --fee are for the paper venue: leave them out")
    else:
        chosen = _broker(venue, live, broker_url)
    with Executor(account, chosen, folder, **timing) as executor:
        if not once:
            run(executor, f"executing at {chosen.name}, with state in {folder}", as_json)
            return
        with _printing(as_json):
            raise typer.Exit(0 if executor.once() else 1)


def state_folder(account: "Account", where: str, given: Path | None) -> Path:
    from authority.client.connection import folder_of

    # Never the working directory: started elsewhere, the executor would forget what it had sent.
    folder = folder_of(where) or Path(typer.get_app_dir("mandate-authority"), account.id[:16])
    return given or folder / "venue"


def paper_venue(
    account: "Account",
    where: str,
    state: Path | None,
    prices: Path | None = None,
    fee: Decimal | None = None,
) -> "PaperVenue":
    """A new paper account opens with the book's cash."""
    from authority.venues.journal import FILE, claim
    from authority.venues.paper import OPENING_CASH, PaperVenue

    folder, feed = state_folder(account, where, state), account.feed()
    holds = any(instrument.position for instrument in feed.instruments)
    if holds and state is None and not os.path.exists(folder / FILE):
        raise InputError(
            "the book has positions, which a new paper venue does not hold. Give the --venue and"
            " --state with which the account has traded or, to start again with none, report that"
            " with `authority statement`"
        )
    claim(folder, account.id, PaperVenue.name)
    opening = OPENING_CASH if feed.cash is None else feed.cash
    return PaperVenue(folder, cash=opening, fee_percent=fee, prices=prices, clock=account.now)


def run(executor: "Executor", greeting: str, as_json: bool) -> None:
    """Run until interrupted or terminated. Either lets the step in hand finish."""
    from authority.venues.reporting import log

    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with _printing(as_json):
        log.info("%s; stop with Ctrl-C", greeting)
        executor.run(stop)
        log.info("stopped; open orders stay at the venue")


def _broker(name: str, live: bool, url: str | None) -> "Broker":
    from authority.venues import AlpacaVenue, CcxtVenue

    if name == "alpaca":
        return AlpacaVenue(live=live, url=url)
    if name.startswith("ccxt:"):
        return CcxtVenue(name.removeprefix("ccxt:"), live=live, url=url)
    raise InputError(f"{name!a} is no venue: use paper, alpaca or ccxt:EXCHANGE, as in ccxt:okx")


def _duration(text: str, option: str) -> timedelta:
    from mandate.times import parse_duration

    try:
        return parse_duration(text)
    except ValueError as error:
        raise InputError(f"{option}: {error}") from None


def _percent(text: str | None) -> Decimal | None:
    from mandate.numbers import to_decimal

    try:
        percent = None if text is None else to_decimal(text.removesuffix("%"))
    except ValueError as error:
        raise InputError(f"--fee: {error}") from None
    if percent is not None and not 0 <= percent < 100:
        raise InputError("--fee is a percentage from 0 up to 100, such as 0.1")
    return percent


class _Printer(logging.Handler):
    """One line an event. A fault that lasts is repeated once a minute, not at every step."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json
        self._warned: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        message, warning = record.getMessage(), record.levelno >= logging.WARNING
        if warning:
            now = time.monotonic()
            self._warned = {m: at for m, at in self._warned.items() if now - at < _REPEAT_SECONDS}
            if message in self._warned:
                return
            self._warned[message] = now
        stamp = f"{datetime.fromtimestamp(record.created, UTC):%Y-%m-%dT%H:%M:%SZ}"
        if self._as_json:
            say(json.dumps({"time": stamp, "level": record.levelname.lower(), "message": message}))
        elif warning:
            say(f"{stamp} warning: {message}", "yellow", error=True)
        else:
            say(f"{stamp} {message}")


@contextmanager
def _printing(as_json: bool) -> Iterator[None]:
    from authority.venues.reporting import log

    printer, level = _Printer(as_json), log.level
    log.addHandler(printer)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(printer)
        log.setLevel(level)
