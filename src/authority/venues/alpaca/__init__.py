"""Stocks, options and crypto at Alpaca."""

from authority.venues.alpaca.venue import AlpacaVenue

__all__ = ["AlpacaVenue"]
