"""Token buckets, in bounded memory. For one thread."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

BURST_SECONDS = 5


class Allowances:
    """Each name may spend `rate` a second, and save up `BURST_SECONDS` of that.

    A bucket is kept as the time at which it is full again. One that is forgotten, because `size`
    others were used since, is full.
    """

    def __init__(self, size: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._size = size
        self._clock = clock
        self._full_at: OrderedDict[Hashable, float] = OrderedDict()

    def __contains__(self, name: Hashable) -> bool:
        return name in self._full_at

    def wait_seconds(self, name: Hashable) -> float:
        """How long until this name may spend again."""
        now = self._clock()
        return max(0.0, self._full_at.get(name, now) - now - BURST_SECONDS)

    def spend(self, name: Hashable, cost: float, rate: float) -> None:
        """It may overdraw, so that a request larger than the burst can pass, and is paid off."""
        now = self._clock()
        self._full_at[name] = max(now, self._full_at.pop(name, now)) + cost / rate
        if len(self._full_at) > self._size:
            self._full_at.popitem(last=False)
