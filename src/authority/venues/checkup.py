"""`authority execute --check`: does the broker agree with the account? Nothing is changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal, localcontext
from typing import Literal, Protocol

from authority.core.reads.views import Feed
from authority.core.wording import some
from authority.venues.journal import LATE
from authority.venues.listing import Listing
from authority.venues.protocol import ZERO, FullVenue, RejectedError, VenueError
from authority.venues.wire import AbsentError
from mandate.numbers import ARITHMETIC, plain

# Binance and Bybit refuse a request that is dated more than a second ahead of their own clock.
_CLOCK_SECONDS = 1.0
_CENT = Decimal("0.01")

Result = Literal["ok", "warning", "failed", "unknown"]
Verdict = tuple[Result, str]


@dataclass(frozen=True)
class Rights:
    """What the credentials may do. None where the broker does not say."""

    trade: bool | None
    withdraw: bool | None


class Broker(FullVenue, Protocol):
    """A venue that can be checked before it is used."""

    def rights(self) -> Rights: ...

    def clock(self) -> datetime: ...

    def require_one_way(self, symbols: Sequence[str]) -> None:
        """Raise `RejectedError` if a purchase and a sale of one of these would not net."""

    def listing(self, symbol: str) -> Listing:
        """Raise `RejectedError` for a symbol that the broker does not list."""


@dataclass(frozen=True)
class Finding:
    check: str
    result: Result
    detail: str


def check_up(broker: Broker, feed: Feed) -> list[Finding]:
    checks = {
        "credentials": _credentials,
        "rights": _rights,
        "clock": _clock,
        "position mode": _position_mode,
        "symbols": _symbols,
        "prices": _prices,
        "history": _history,
        "book": _book,
    }
    with localcontext(ARITHMETIC):
        return [Finding(name, *_tried(check, broker, feed)) for name, check in checks.items()]


def _tried(check: Callable[[Broker, Feed], Verdict], broker: Broker, feed: Feed) -> Verdict:
    try:
        return check(broker, feed)
    except AbsentError as error:
        return "unknown" if check in (_rights, _clock) else "failed", str(error)
    except VenueError as error:
        return "failed", str(error)


def _credentials(broker: Broker, feed: Feed) -> Verdict:
    broker.balances(feed.currencies, [])
    return "ok", f"they read the account, whose money is {'real' if broker.real else 'not real'}"


def _rights(broker: Broker, _: Feed) -> Verdict:
    rights = broker.rights()
    if rights.trade is None:
        return "unknown", "the broker does not say whether these credentials may trade"
    if not rights.trade:
        return "failed", "these credentials may not trade: grant that at the broker"
    if rights.withdraw:
        return "warning", "these credentials may also withdraw: use ones that can only trade"
    return "ok", "these credentials may trade"


def _clock(broker: Broker, _: Feed) -> Verdict:
    before = datetime.now(UTC)
    theirs = broker.clock()
    # The broker read its clock at some moment during the request.
    ahead = (min(max(theirs, before), datetime.now(UTC)) - theirs).total_seconds()
    if abs(ahead) <= _CLOCK_SECONDS:
        return "ok", "this machine's is within a second of the broker's"
    side = "ahead of" if ahead > 0 else "behind"
    return "failed", f"this machine's is {abs(ahead):.0f} seconds {side} the broker's: set it right"


def _position_mode(broker: Broker, feed: Feed) -> Verdict:
    broker.require_one_way([instrument.symbol for instrument in feed.instruments])
    return "ok", "one-way: purchases and sales net to one position"


def _symbols(broker: Broker, feed: Feed) -> Verdict:
    faults = []
    for instrument in feed.instruments:
        symbol = instrument.symbol
        try:
            listing = broker.listing(symbol)
        except RejectedError as error:
            faults.append(str(error))
            continue
        if listing.currency not in feed.currencies:
            faults.append(
                f"{symbol} trades in {listing.currency}, which the mandate does not count"
            )
        elif listing.multiplier != instrument.multiplier:
            faults.append(
                f"{symbol} has multiplier {plain(listing.multiplier)} at the broker and"
                f" {plain(instrument.multiplier)} in the mandate"
            )
        elif not listing.tradable:
            faults.append(f"{symbol} is listed but does not trade")
    if faults:
        return "failed", "; ".join(faults)
    if not feed.instruments:
        return "ok", "the mandate names none"
    return "ok", f"the broker lists {some([each.symbol for each in feed.instruments], 5)}"


def _prices(broker: Broker, feed: Feed) -> Verdict:
    symbols = [instrument.symbol for instrument in feed.instruments]
    quotes = broker.prices(symbols) if symbols else {}
    if unpriced := [symbol for symbol in symbols if symbol not in quotes]:
        return "warning", f"the broker has none for {some(unpriced, 5)}"
    return "ok", "the broker has one for each symbol"


def _history(broker: Broker, feed: Feed) -> Verdict:
    """No statement is made without these lists, and no entry goes out before the first."""
    since, held = datetime.now(UTC) - LATE, [i.symbol for i in feed.instruments if i.position]
    broker.transfers(feed.currencies, since)
    broker.activities(feed.currencies, held, since)
    return "ok", "transfers and income can be read"


def _book(broker: Broker, feed: Feed) -> Verdict:
    ours = {each.symbol: each.position for each in feed.instruments if each.position}
    balances = broker.balances(feed.currencies, list(ours))
    try:
        working = len(broker.working())
    except AbsentError:
        working = 0
    if feed.cash is None and not ours and working:
        return "warning", (
            f"the book has no balance yet, and knows none of the broker's {working} open orders:"
            " cancel them there, or their fills will be incidents"
        )
    if feed.cash is None and not ours:
        return "ok", (
            f"the book has no balance yet, and will open with the broker's: cash"
            f" {plain(balances.cash)}, positions {len(balances.positions)}"
        )
    names = {alias: each.symbol for each in feed.instruments for alias in each.aliases}
    booked, held = (
        _by_asset(ours, names),
        _by_asset(
            {symbol: holding.quantity for symbol, holding in balances.positions.items()}, names
        ),
    )
    figures = [
        (asset, booked.get(asset, ZERO), held.get(asset, ZERO))
        for asset in sorted(booked | held)
        if booked.get(asset, ZERO) != held.get(asset, ZERO)
    ]
    if feed.cash is not None and abs(feed.cash - balances.cash) >= _CENT:
        figures.insert(0, ("cash", feed.cash, balances.cash))
    if figures:
        return "failed", "; ".join(
            f"{name} is {plain(here)} in the book and {plain(there)} at the broker"
            for name, here, there in figures
        )
    if working > len(feed.orders):
        return "warning", (
            f"cash and positions agree, but open orders number {working} at the broker and"
            f" {len(feed.orders)} in the book: a fill of another order will be an incident"
        )
    return "ok", "cash and positions agree"


def _by_asset(positions: dict[str, Decimal], names: dict[str, str]) -> dict[str, Decimal]:
    """A broker holds a coin once, whichever pairs the book has bought it in."""
    assets: dict[str, Decimal] = {}
    for symbol, units in positions.items():
        name = names.get(symbol, symbol)
        asset = name if ":" in name else name.partition("/")[0]
        assets[asset] = assets.get(asset, ZERO) + units
    return assets
