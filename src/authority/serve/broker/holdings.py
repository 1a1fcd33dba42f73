"""The account, its positions and its assets, as Alpaca would show them."""

from collections.abc import Iterable
from decimal import Decimal, localcontext

from authority.client.account import Account
from authority.core.book.orders import ONE, ZERO
from authority.core.reads.views import PositionView, Status
from authority.serve.broker.faults import Fault
from authority.serve.broker.requests import AssetFilter
from authority.serve.broker.shapes import Json, asset_class, number, uuid_of
from mandate.compiled import Mandate
from mandate.controls import Allow, DenyShort, DenySymbols
from mandate.numbers import ARITHMETIC
from mandate.symbols import canonical, squashed

_RATIO_PLACES = 9


def summary(account: Account) -> Json:
    status, controls = account.status(), account.mandate().compiled.controls
    values = [position.value for position in status.positions]
    with localcontext(ARITHMETIC):
        entries = (x for x in status.orders if x.side == "buy" and not x.reducing)
        free = (status.cash or ZERO) - sum(x.reserved * x.price * x.multiplier for x in entries)
        room = free if status.ceiling is None else status.ceiling - status.exposure
        long, short = (sum((x for x in values if x * sign > 0), ZERO) for sign in (1, -1))
    power = number(max(min(free, room), ZERO))
    return {
        "id": str(uuid_of(account.id)),
        "account_number": account.id[:12],
        "status": "ACTIVE",
        "currency": status.currency,
        "cash": number(status.cash),
        "equity": number(status.equity),
        "portfolio_value": number(status.equity),
        "long_market_value": number(long),
        "short_market_value": number(short),
        **dict.fromkeys(("buying_power", "regt_buying_power"), power),
        "non_marginable_buying_power": power,
        "multiplier": "1",
        "shorting_enabled": not any(isinstance(control, DenyShort) for control in controls),
        "trading_blocked": status.halt is not None,
        "account_blocked": False,
        "trade_suspended_by_user": False,
        "transfers_blocked": True,
    }


def among(symbols: Iterable[str], name: str) -> str | None:
    """A bot may name BTC/USD as BTCUSD, or by its asset id."""
    spelled = squashed(name.upper())
    return next((x for x in symbols if spelled == squashed(x) or name == str(uuid_of(x))), None)


def spelling(account: Account, status: Status, name: str) -> str:
    if symbol := among((position.symbol for position in status.positions), name):
        return symbol
    known = _known(account, account.mandate().compiled)
    return name if name in known else among(known, name) or name


def held(status: Status, name: str) -> PositionView:
    positions = {position.symbol: position for position in status.positions}
    if symbol := among(positions, name):
        return positions[symbol]
    raise Fault(404, "position does not exist")


def position_name(symbol: str) -> str:
    return symbol.replace("/", "")


def position(status: Status, view: PositionView) -> Json:
    is_long = view.quantity > 0
    sales = (x for x in status.orders if x.symbol == view.symbol and x.reducing and not x.is_exit)
    with localcontext(ARITHMETIC):
        free = max(abs(view.quantity) - sum(order.reserved for order in sales), ZERO)
        cost = view.value - view.unrealised
        gain = round(view.unrealised / abs(cost), _RATIO_PLACES) if cost else ZERO
    return {
        "asset_id": str(uuid_of(view.symbol)),
        "symbol": position_name(view.symbol),
        "exchange": _exchange(view.symbol),
        "asset_class": asset_class(view.symbol),
        "side": "long" if is_long else "short",
        "qty": number(view.quantity),
        "qty_available": number(free.copy_sign(view.quantity)),
        "avg_entry_price": number(view.average_price),
        "cost_basis": number(cost),
        "current_price": number(view.mark),
        "market_value": number(view.value),
        "unrealized_pl": number(view.unrealised),
        "unrealized_plpc": number(gain),
    }


def assets(account: Account, wanted: AssetFilter) -> list[Json]:
    mandate = account.mandate().compiled
    found = (_asset(mandate, symbol) for symbol in _known(account, mandate))
    asked = {"status": wanted.status, "class": wanted.asset_class, "exchange": wanted.exchange}
    return [x for x in found if all(value in (None, x[name]) for name, value in asked.items())]


def asset(account: Account, name: str) -> Json:
    mandate = account.mandate().compiled
    try:
        symbol = among(_known(account, mandate), name) or mandate.resolve(canonical(name))
    except ValueError:
        raise Fault(404, "asset not found") from None
    return _asset(mandate, symbol)


def _known(account: Account, mandate: Mandate) -> list[str]:
    """The gate has no catalogue: it knows what the mandate names and the venue has priced."""
    return sorted({*map(mandate.resolve, mandate.symbols), *account.quotes()})


def _asset(mandate: Mandate, symbol: str) -> Json:
    declared = mandate.instrument(symbol)
    step: Decimal | None = declared.step if declared else None
    shortable = not any(isinstance(control, DenyShort) for control in mandate.controls)
    return {
        "id": str(uuid_of(symbol)),
        "class": asset_class(symbol),
        "exchange": _exchange(symbol),
        "symbol": symbol,
        "name": symbol,
        "status": "active",
        "tradable": _is_tradable(mandate, symbol),
        "marginable": False,
        "shortable": shortable,
        "easy_to_borrow": shortable,
        "fractionable": step is None or step < ONE,
        "min_order_size": number(step),
        "min_trade_increment": number(step),
    }


def _is_tradable(mandate: Mandate, symbol: str) -> bool:
    """By name alone. What turns on a fact or a price is decided when an order comes."""
    allowed = (x.names for x in mandate.controls if isinstance(x, Allow))
    denied = (x.names for x in mandate.controls if isinstance(x, DenySymbols))
    return (
        all(mandate.tests(names) or symbol in mandate.members(names) for names in allowed)
        and not any({symbol, symbol.partition("/")[0]} & mandate.members(x) for x in denied)
        and not mandate.is_foreign(symbol)
    )


def _exchange(symbol: str) -> str:
    return "CRYPTO" if asset_class(symbol) == "crypto" else ""
