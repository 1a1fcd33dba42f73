"""What a symbol's spelling says about its worth: its currency, its coin and its strike."""

import re
from decimal import Decimal

from authority.core.book.orders import ZERO
from authority.core.format.editions import TRUE_WORTH
from mandate.compiled import Mandate
from mandate.symbols import is_option, quote_currency

# Part of the rules: an edition that is released keeps its list. Longer codes come first.
_WELL_KNOWN_QUOTES = (
    *("FDUSD", "USDT", "USDC", "USD", "DAI", "BTC", "XBT", "ETH", "BNB", "EUR", "GBP", "JPY"),
    *("CHF", "CAD", "AUD", "NZD", "HKD", "SGD", "KRW", "TRY", "BRL", "MXN", "ZAR", "PLN", "CNH"),
)
_UNSEPARATED = re.compile(r"[A-Z0-9]*[A-Z]{6}[A-Z0-9]*|[0-9]+[A-Z]{5,}")
_SETTLEMENT = re.compile(r"/[^:]*:([A-Z][A-Z0-9]*)")


def foreign_currency(
    symbol: str, mandate: Mandate, edition: int, listed: str | None = None
) -> str | None:
    """The currency that it trades or settles in, if the mandate does not count that one."""
    named = [listed or quote_currency(symbol)]
    if edition >= TRUE_WORTH:
        if settles := _SETTLEMENT.search(symbol):
            named.append(settles[1])
        if not (named[0] or mandate.instrument(symbol) or symbol.endswith(mandate.currencies)):
            named.append(_ending(symbol, _WELL_KNOWN_QUOTES))
    return next((code for code in named if code and code not in mandate.currencies), None)


def coin_of(symbol: str, mandate: Mandate) -> str:
    """`DOGE/` for each pair of DOGE in the mandate's currencies. Any other symbol stays itself."""
    if quote_currency(symbol) in mandate.currencies:
        return symbol.partition("/")[0] + "/"
    if quote := _ending(symbol, tuple(sorted(mandate.currencies, key=len, reverse=True))):
        return symbol.removesuffix(quote) + "/"
    return symbol


def strike_of(symbol: str) -> Decimal:
    return Decimal(symbol.replace(".", "")[-8:]).scaleb(-3) if is_option(symbol) else ZERO


def _ending(symbol: str, codes: tuple[str, ...]) -> str | None:
    if not _UNSEPARATED.fullmatch(symbol):
        return None
    return next((code for code in codes if symbol.endswith(code)), None)
