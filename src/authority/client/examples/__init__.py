"""An example order for each loosening, so that whoever signs sees what it lets through."""

from authority.client.examples.search import loosenings

__all__ = ["loosenings"]
