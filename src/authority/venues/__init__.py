"""The executor, and the venues that it sends permitted orders to."""

from authority.venues.alpaca import AlpacaVenue
from authority.venues.ccxt import CcxtVenue
from authority.venues.executor import Executor
from authority.venues.paper import PaperVenue
from authority.venues.price_file import PaperPrice

__all__ = ["AlpacaVenue", "CcxtVenue", "Executor", "PaperPrice", "PaperVenue"]
