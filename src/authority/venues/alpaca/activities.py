"""What happens to an Alpaca account besides fills: transfers, income, splits and assignments."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Literal
from zoneinfo import ZoneInfo

from authority.venues import wire
from authority.venues.alpaca.api import AlpacaApi, moment
from authority.venues.alpaca.assets import booked_symbol
from authority.venues.protocol import ZERO, Activity, Forced, Income, RejectedError, Split, Transfer
from authority.venues.wire import Json
from mandate.numbers import PLACES, to_decimal
from mandate.symbols import is_option

_TRANSFERS = ("CSD", "CSW", "JNLC", "ACATC")
_DIVIDENDS = ("DIV", "DIVCGL", "DIVCGS", "DIVFT", "DIVNRA", "DIVROC", "DIVTW", "DIVTXEX")
_INCOME: dict[str, Literal["dividend", "interest", "fee"]] = {
    **dict.fromkeys(_DIVIDENDS, "dividend"),
    **dict.fromkeys(("INT", "INTNRA", "INTTW"), "interest"),
    **dict.fromkeys(("FEE", "CFEE", "DIVFEE", "PTC"), "fee"),
}
# An option that was assigned, exercised or expired, and the trade in shares that it led to.
_FORCED = ("OPASN", "OPEXC", "OPEXP", "OPTRD")
# Alpaca has applied the day's corporate actions by the time that early trading starts.
_DAY_BEGINS = time(4, tzinfo=ZoneInfo("America/New_York"))


def transfers(api: AlpacaApi, since: datetime) -> list[Transfer]:
    listed = {
        wire.text(row["id"]): Transfer(row["id"], amount, moment(row["date"]))
        for row in api.activities(_TRANSFERS, since)
        if row.get("status") != "canceled" and (amount := to_decimal(row["net_amount"]))
    }
    return list(listed.values())


def activities(api: AlpacaApi, symbols: Sequence[str], since: datetime) -> Iterator[Activity]:
    splits: dict[tuple[str, date], dict[str, Decimal]] = {}
    for row in api.activities([*_INCOME, *_FORCED, "SPLIT"], since):
        if row.get("status") == "canceled":
            continue
        kind, name = wire.text(row["activity_type"]), wire.text(row["id"])
        time = moment(row["date"])
        if kind == "SPLIT":
            key = (booked_symbol(row["symbol"], symbols), time.date())
            splits.setdefault(key, {})[name] = to_decimal(row["qty"])
        elif kind in _FORCED:
            units = to_decimal(row["qty"])
            yield Forced(
                id=f"{kind}-{name}",
                time=time,
                symbol=booked_symbol(row["symbol"], symbols),
                side="buy" if units > 0 else "sell",
                quantity=abs(units),
                price=wire.positive(row["price"]) if kind == "OPTRD" else ZERO,
            )
        # A fee in a coin has no amount. It left the position long before it was listed.
        elif kind in _INCOME and (amount := to_decimal(row["net_amount"])):
            # A fee or interest may be the whole account's.
            symbol = wire.text(row["symbol"]) if kind in _DIVIDENDS else row.get("symbol") or None
            symbol = symbol and booked_symbol(symbol, symbols, crypto=kind == "CFEE")
            yield Income(id=name, time=time, amount=amount, kind=_INCOME[kind], symbol=symbol)
    announced = list(_announced(api, symbols, since))
    for (symbol, day), changes in splits.items():
        # The announcement has the exact ratio, where fractions of shares may have been paid out.
        known = (s for s in announced if s.symbol == symbol and abs(s.time.date() - day).days < 5)
        if split := next(known, None) or _applied(api, symbol, day, list(changes.values())):
            yield split
    yield from (split for split in announced if split.time <= datetime.now(UTC))


def _announced(api: AlpacaApi, symbols: Sequence[str], since: datetime) -> Iterator[Split]:
    """The account's own rows come a day late, and not at all for shares that are only on order."""
    names = {symbol.replace("/", "."): symbol for symbol in symbols if not is_option(symbol)}
    if not names:
        return
    query = {
        "symbols": ",".join(names),
        "types": "forward_split,reverse_split",
        "start": since.date().isoformat(),
        "end": datetime.now(UTC).date().isoformat(),
        "limit": 1000,
    }
    try:
        actions = api.market_data("v1", "/corporate-actions", **query)["corporate_actions"]
    except (RejectedError, wire.AbsentError):
        return
    for kind in ("forward_splits", "reverse_splits"):
        for row in wire.rows(actions.get(kind, [])):
            if symbol := names.get(wire.text(row["symbol"])):
                ratio = wire.positive(row["new_rate"]) / wire.positive(row["old_rate"])
                yield _split(symbol, date.fromisoformat(row["ex_date"]), ratio)


def _applied(api: AlpacaApi, symbol: str, day: date, changes: list[Decimal]) -> Split | None:
    """Two rows take the old shares and give the new. One gives the difference."""
    if len(changes) not in (1, 2):
        return None
    held: Json = {booked_symbol(p["symbol"], ()): p for p in wire.rows(api.get("/positions"))}
    if symbol not in held:
        return None
    now = abs(to_decimal(held[symbol]["qty"])) * (-1 if held[symbol]["side"] == "short" else 1)
    if len(changes) == 1:
        old, new = now - changes[0], now
    else:
        new, removed = sorted(changes, reverse=now > 0)
        old = -removed
    return _split(symbol, day, new / old) if new * old > 0 and new != old else None


def _split(symbol: str, day: date, ratio: Decimal) -> Split:
    # The announcement and the account's rows must give one id, though their dates can differ.
    name = f"split-{symbol}-{'forward' if ratio > 1 else 'reverse'}-{day:%Y-%m}"
    time = datetime.combine(day, _DAY_BEGINS).astimezone(UTC)
    return Split(id=name, time=time, symbol=symbol, ratio=round(ratio, PLACES).normalize())
