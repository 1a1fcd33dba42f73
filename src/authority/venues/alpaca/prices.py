"""Prices from Alpaca's market data: the latest trade, or the middle of a newer quote."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from authority.venues import wire
from authority.venues.alpaca.api import AlpacaApi, moment
from authority.venues.alpaca.assets import Assets, Kind
from authority.venues.protocol import Quote, RejectedError
from authority.venues.reporting import log
from authority.venues.wire import Json
from mandate.numbers import to_decimal

_FEEDS = {
    "stock": ("v2", "/stocks/{}/latest"),
    "option": ("v1beta1", "/options/{}/latest"),
    "crypto": ("v1beta3", "/crypto/us/latest/{}"),
}
# The middle of a wider quote says little, and could set off a stop.
_WIDEST = {"stock": Decimal("0.01"), "crypto": Decimal("0.01"), "option": Decimal("0.5")}
_FRESH = timedelta(seconds=3)
_SYMBOLS_PER_REQUEST = 100


def latest(api: AlpacaApi, assets: Assets, symbols: Sequence[str]) -> dict[str, Quote]:
    kinds: dict[Kind, dict[str, str]] = {}
    for symbol in symbols:
        if asset := assets.classified(symbol):
            kinds.setdefault(asset[0], {})[asset[1]] = symbol
    return {
        names[name]: quote
        for kind, names in kinds.items()
        for name, quote in _of_kind(api, kind, list(names)).items()
    }


def _of_kind(api: AlpacaApi, kind: Kind, names: list[str]) -> dict[str, Quote]:
    prices = {
        name: Quote(to_decimal(trade["p"]), moment(trade["t"]))
        for name, trade in _rows(api, kind, "trades", names)
        if wire.number(trade.get("p")) > 0
    }
    # The free feed has option trades 15 minutes late, and much else trades seldom.
    fresh = datetime.now(UTC) - _FRESH
    stale = [name for name in names if name not in prices or prices[name].time < fresh]
    for name, quote in _rows(api, kind, "quotes", stale) if stale else ():
        bid, ask, time = wire.number(quote.get("bp")), wire.number(quote.get("ap")), quote["t"]
        newer = name not in prices or moment(time) > prices[name].time
        if newer and 0 < bid <= ask and ask - bid <= _WIDEST[kind] * ask:
            prices[name] = Quote((bid + ask) / 2, moment(time))
    return prices


def _rows(api: AlpacaApi, kind: Kind, feed: str, names: list[str]) -> Iterator[tuple[str, Json]]:
    version, path = _FEEDS[kind]
    if len(names) <= _SYMBOLS_PER_REQUEST:
        try:
            rows = api.market_data(version, path.format(feed), symbols=",".join(names))[feed] or {}
        except (RejectedError, wire.AbsentError) as error:
            # One malformed symbol fails the whole request, and must not starve the others.
            if "symbol" not in str(error):
                # Nor must a feed that the account has not subscribed to.
                if feed == "trades":
                    log.warning("no prices from %s: %s", path.format(feed), error)
                return
        else:
            yield from ((name, row) for name, row in rows.items() if name in names and row)
            return
    if half := len(names) // 2:
        yield from _rows(api, kind, feed, names[:half])
        yield from _rows(api, kind, feed, names[half:])
