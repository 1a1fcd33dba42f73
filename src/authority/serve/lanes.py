"""Threads of their own for each role, so that no role waits in line behind another.

In a lane one account has a share of the threads, so a slow account leaves the rest to the others.
"""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass

from authority.client.protocol import Rejection

# A lane's threads, and how many of them one account may use.
LANES = {
    "owner": (16, 2),
    "agent": (16, 2),
    "venue": (16, 2),
    "guardian": (16, 2),
    "data": (4, 1),
    # Sorting a draft is the costliest work there is, and Python runs one thread at a time.
    "worker": (4, 1),
    "auditor": (4, 1),
    "stranger": (4, 1),
}
MAX_WAITING = 128
_WAIT_SECONDS = 10


@dataclass
class _Share:
    slots: asyncio.Semaphore
    requests: int = 0


class Lanes:
    """Used from the event loop alone."""

    def __init__(self) -> None:
        self._threads = {lane: ThreadPoolExecutor(size, lane) for lane, (size, _) in LANES.items()}
        self._shares: dict[tuple[str, str], _Share] = {}

    @asynccontextmanager
    async def turn(self, lane: str, account: str) -> AsyncIterator[Executor]:
        """Waits for one of the account's places in the lane, and gives the lane's threads."""
        name = (lane, account)
        share = self._shares.setdefault(name, _Share(asyncio.Semaphore(LANES[lane][1])))
        if share.requests >= MAX_WAITING:
            raise _busy()
        share.requests += 1
        try:
            try:
                async with asyncio.timeout(_WAIT_SECONDS):
                    await share.slots.acquire()
            except TimeoutError:
                raise _busy() from None
            try:
                yield self._threads[lane]
            finally:
                share.slots.release()
        finally:
            share.requests -= 1
            if not share.requests:
                del self._shares[name]

    def close(self) -> None:
        for threads in self._threads.values():
            threads.shutdown(cancel_futures=True)


def _busy() -> Rejection:
    return Rejection(
        "rate",
        "too many requests wait for this account: send the same again, and fewer at once",
        wait_seconds=1,
    )
