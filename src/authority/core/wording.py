"""Phrases that messages share."""

from collections.abc import Sequence


def some(items: Sequence[str], shown: int) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(items) - shown} more" if len(items) > shown else ""
    return ", ".join(items[:shown]) + more
