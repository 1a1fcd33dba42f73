"""Keeps requests within an exchange's rate limit, and part of that limit for cancels.

ccxt's own limiter sleeps before every request, for seconds before some, and a halt would wait
behind each. Here nothing waits until a limit is really near.
"""

import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from authority.venues.protocol import BusyError

# Of a limit that is counted by the minute, what all but cancels leave untouched.
_KEPT_FOR_CANCELS = 0.1
_LONGEST_SLEEP_SECONDS = 2.5
# Requests do not arrive as evenly as they leave.
_MARGIN_SECONDS = 0.2


@dataclass(frozen=True)
class Limit:
    """So much weight in so many seconds, for all requests together or for each endpoint."""

    weight: int
    seconds: float
    shared: bool
    # The header in which the exchange counts this minute's weight, other programs' included.
    header: str | None = None


class Allowance:
    def __init__(self, venue: str, limit: Limit) -> None:
        self._venue = venue
        self._limit = limit
        self._spent: dict[str, deque[tuple[float, int]]] = {}

    def spend(self, endpoint: str, weight: int, *, cancelling: bool) -> None:
        """Wait a moment if that makes room for the request. Otherwise it is not made."""
        limit, now = self._limit, time.monotonic()
        spent = self._spent.setdefault("" if limit.shared else endpoint, deque())
        while spent and spent[0][0] <= now:
            spent.popleft()
        kept = limit.weight * _KEPT_FOR_CANCELS if limit.shared and not cancelling else 0
        excess, free = sum(each for _, each in spent) + weight + kept - limit.weight, now
        for expiry, each in spent:
            if excess <= 0:
                break
            excess, free = excess - each, expiry
        if free - now > _LONGEST_SLEEP_SECONDS:
            raise BusyError(f"{self._venue}'s rate limit is nearly used up", round(free - now))
        time.sleep(free - now)
        if limit.header is None:
            spent.append((free + limit.seconds + _MARGIN_SECONDS, weight))

    def observe(self, headers: Mapping[str, str]) -> None:
        if self._limit.header and (used := headers.get(self._limit.header, "")).isdecimal():
            left = self._limit.seconds - time.time() % self._limit.seconds
            self._spent[""] = deque([(time.monotonic() + left + _MARGIN_SECONDS, int(used))])
