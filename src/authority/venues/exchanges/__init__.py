"""The exchanges that the ccxt venue trades on, by ccxt's name for each.

An exchange belongs here only if it finds an order, open or finished, by its client id and says so
when there is none. Elsewhere a time-out could only be settled by a guess. ccxt's `has` table does
not tell: some exchanges take the parameter and then look the order up by another id.
"""

from authority.venues.exchanges.binance import Binance
from authority.venues.exchanges.bybit import Bybit
from authority.venues.exchanges.exchange import Exchange
from authority.venues.exchanges.hyperliquid import Hyperliquid
from authority.venues.exchanges.okx import Okx

EXCHANGES: dict[str, type[Exchange]] = {
    "binance": Binance,
    "bybit": Bybit,
    "hyperliquid": Hyperliquid,
    "okx": Okx,
    "myokx": Okx,
    "okxus": Okx,
}
