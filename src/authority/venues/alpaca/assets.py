"""What an instrument is at Alpaca, by its own asset data, and what orders in it may say."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal
from urllib.parse import quote

from authority.venues import wire
from authority.venues.alpaca.api import AlpacaApi, NotFoundError
from authority.venues.listing import Listing
from authority.venues.protocol import RejectedError, Ticket
from authority.venues.wire import Json
from mandate.numbers import plain
from mandate.symbols import canonical, is_option, squashed

_FINEST = Decimal("1e-9")
_PAIR = re.compile(r"(.+?)(USDT|USDC|USD|BTC)")
_LIFE_SECONDS = 3600
_UNLISTED_SECONDS = 300
_REMEMBERED = 4096

Kind = Literal["stock", "option", "crypto"]


@dataclass(frozen=True, kw_only=True)
class Asset(Listing):
    kind: Kind


class Assets:
    def __init__(self, api: AlpacaApi) -> None:
        self._api = api
        self._known: dict[str, tuple[float, Asset | None]] = {}

    def get(self, symbol: str) -> Asset | None:
        expiry, asset = self._known.get(symbol, (0.0, None))
        if symbol not in self._known or time.monotonic() >= expiry:
            if len(self._known) > _REMEMBERED:
                self._known.clear()
            asset = self._fetch(symbol)
            life = _LIFE_SECONDS if asset else _UNLISTED_SECONDS
            self._known[symbol] = (time.monotonic() + life, asset)
        return asset

    def require(self, symbol: str) -> Asset:
        if (asset := self.get(symbol)) is None:
            raise RejectedError(f"Alpaca does not list {symbol}")
        # Alpaca also answers to BTCUSD, which the gate took for a stock of that name.
        if asset.kind != "option" and asset.symbol != symbol:
            raise RejectedError(f"{symbol}: Alpaca calls this {asset.symbol}, so write that")
        return asset

    def forget(self, symbol: str) -> None:
        self._known.pop(symbol, None)

    def classified(self, symbol: str) -> tuple[Kind, str, str] | None:
        """Its kind, name and currency. Only what could be a pair costs a request."""
        if is_option(symbol):
            return "option", _option_name(symbol), "USD"
        if "/" not in symbol:
            return "stock", symbol, "USD"
        asset = self.get(symbol)
        return (asset.kind, asset.name, asset.currency) if asset else None

    def _fetch(self, symbol: str) -> Asset | None:
        if is_option(symbol):
            paths = [f"/options/contracts/{_option_name(symbol)}"]
        else:
            # BAC/PRL is how the gate spells the preferred share BAC.PRL.
            names = dict.fromkeys((symbol, symbol.replace("/", ".")))
            paths = [f"/assets/{quote(name, safe='')}" for name in names]
        for path in paths:
            with suppress(NotFoundError):
                return _asset(self._api.get(path), option=is_option(symbol))
        return None


def _asset(listed: Json, *, option: bool) -> Asset:
    name = wire.text(listed["symbol"])
    kinds: dict[str, Kind] = {"us_equity": "stock", "crypto": "crypto"}
    kind: Kind = "option" if option else kinds[listed["class"]]
    whole = option or (kind == "stock" and listed.get("fractionable") is False)
    increment = wire.number(listed.get("price_increment")) or _FINEST

    def tick(price: Decimal) -> Decimal:
        if kind == "crypto":
            return increment
        return Decimal("0.01") if option or price >= 1 else Decimal("0.0001")

    return Asset(
        symbol=canonical(name),
        name=name,
        kind=kind,
        currency=name.split("/")[1] if kind == "crypto" else "USD",
        multiplier=wire.positive(listed.get("multiplier") or listed["size"] if option else 1),
        step=Decimal(1) if whole else wire.number(listed.get("min_trade_increment")) or _FINEST,
        tick=tick,
        minimum=wire.number(listed.get("min_order_size")),
        tradable=listed.get("tradable") is not False,
    )


def _option_name(symbol: str) -> str:
    return squashed(symbol).removeprefix("O:")


def booked_symbol(name: str, symbols: Sequence[str], *, crypto: bool = False) -> str:
    """The book's name for what a position or an activity names. These say BTCUSD for BTC/USD."""
    name = canonical(name)
    if crypto and (pair := _PAIR.fullmatch(squashed(name))):
        return f"{pair[1]}/{pair[2]}"
    return next((each for each in symbols if is_option(each) and _option_name(each) == name), name)


def order_body(ticket: Ticket, asset: Asset) -> Json:
    terms = asset.fitted(ticket)
    whole_shares = asset.kind == "stock" and terms.quantity % 1 == 0
    if (terms.has_exits or terms.target) and not whole_shares:
        raise RejectedError("Alpaca attaches exits only to orders for whole shares")
    kind = "market" if terms.limit is None else "limit"
    if terms.trigger is not None:
        kind = "stop" if terms.limit is None else "stop_limit"
    if kind == "stop" and asset.kind == "crypto":
        raise RejectedError("Alpaca takes a stop in crypto only with a limit")
    body: Json = {
        "client_order_id": terms.client_id,
        "symbol": asset.name,
        "side": terms.side,
        "qty": plain(terms.quantity),
        "type": kind,
        "time_in_force": _time_in_force(terms, asset, whole_shares),
    }
    if terms.reduce_only and asset.kind != "crypto":
        body["position_intent"] = f"{terms.side}_to_close"
    stop, target = terms.stop_loss, terms.take_profit
    if terms.target is not None:
        stop, target = terms.trigger, terms.target
        body |= {"type": "limit", "order_class": "oco"}
    elif terms.trigger is not None:
        body["stop_price"] = plain(terms.trigger)
    if terms.limit is not None:
        body["limit_price"] = plain(terms.limit)
    if stop is not None:
        body["stop_loss"] = {"stop_price": plain(stop)}
    if target is not None:
        body["take_profit"] = {"limit_price": plain(target)}
    if terms.has_exits:
        body["order_class"] = "bracket" if stop and target else "oto"
    return body


def _time_in_force(terms: Ticket, asset: Asset, whole_shares: bool) -> str:
    wanted = terms.time_in_force
    if terms.has_exits:
        # Exits inherit the time in force, and a stop must not lapse at the close.
        offered: tuple[str, ...] = ("gtc",)
    elif asset.kind == "crypto":
        offered = ("gtc",) if terms.trigger else ("gtc", "ioc")
    elif whole_shares and (terms.limit or terms.trigger or wanted != "gtc"):
        offered = ("gtc", "day") if terms.trigger else ("gtc", "day", "ioc")
    elif terms.lasting:
        raise RejectedError("Alpaca ends an exit in options or fractions of shares at the close")
    else:
        offered, wanted = ("day",), "day" if wanted == "gtc" else wanted
    if wanted not in offered:
        raise RejectedError(f"Alpaca takes this order only as {' or '.join(offered)}")
    return wanted
