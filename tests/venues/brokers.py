"""The brokers that the tests run against. EXTRA_BROKER=module:Class adds yours, as `extra`."""

import os
from pkgutil import resolve_name

import pytest

from tests.venues.alpaca_broker import AlpacaBroker
from tests.venues.exchange_brokers import BinanceBroker, OkxBroker
from tests.venues.paper_broker import PaperBroker
from tests.venues.perpetual_brokers import BybitBroker, HyperliquidBroker

BROKERS = {
    "paper": PaperBroker,
    "alpaca": AlpacaBroker,
    "binance": BinanceBroker,
    "okx": OkxBroker,
    "bybit": BybitBroker,
    "hyperliquid": HyperliquidBroker,
}
# Those that `authority execute --broker-url` can reach.
SHIPPED = [name for name in BROKERS if name != "paper"]
if extra := os.environ.get("EXTRA_BROKER"):
    BROKERS["extra"] = resolve_name(extra)
SERVERS = [name for name in BROKERS if name != "paper"]


def only(*brokers):
    """Run a test against these brokers alone."""
    return pytest.mark.parametrize("broker", brokers, indirect=True)


def offering(feature):
    """Run a test against the brokers whose `offers` has this."""
    return only(*(name for name, kind in BROKERS.items() if feature in kind.offers))
