"""Lets reads wait for a log to grow. They hold no place in a lane meanwhile.

One thread watches for all who wait on an account, so its store is asked no more for many than for
one.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from authority.client.protocol import Rejection
from authority.errors import AuthorityError
from authority.gate.gate import Gate

MAX_WAITING = 64
# How soon a wait notices that the server stops.
_WATCH_SECONDS = 0.5
_THREADS = 256


class Waiting(NamedTuple):
    """A read that found nothing up to `position`. `deadline` is on the monotonic clock."""

    position: int
    deadline: float


class Waits:
    """Used from the event loop alone."""

    def __init__(self) -> None:
        self.is_over: Callable[[], bool] = lambda: False
        self._threads = ThreadPoolExecutor(_THREADS, "watching")
        self._watches: dict[Gate, asyncio.Future[int | None]] = {}
        self._waiting: Counter[str] = Counter()

    async def past(self, gate: Gate, key: str, waiting: Waiting) -> bool:
        """Whether the log has grown in time. After a fault it is for the read to meet that."""
        if self._waiting[key] >= MAX_WAITING:
            message = f"{MAX_WAITING} reads of this key wait for events already: share one"
            raise Rejection("rate", message, wait_seconds=1)
        self._waiting[key] += 1
        try:
            while not self.is_over() and (left := waiting.deadline - time.monotonic()) > 0:
                watch = self._watch(gate, waiting.position)
                await asyncio.wait([watch], timeout=left)
                position = watch.result() if watch.done() else None
                if position is None or position > waiting.position:
                    return position is not None
            return False
        finally:
            self._waiting[key] -= 1
            if not self._waiting[key]:
                del self._waiting[key]

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _watch(self, gate: Gate, position: int) -> asyncio.Future[int | None]:
        if gate not in self._watches:
            watch = asyncio.get_running_loop().run_in_executor(self._threads, _next, gate, position)
            watch.add_done_callback(lambda _: self._watches.pop(gate))
            self._watches[gate] = watch
        return self._watches[gate]


def _next(gate: Gate, position: int) -> int | None:
    try:
        gate.wait_past(position, _WATCH_SECONDS)
        return gate.position()
    except AuthorityError:
        return None
