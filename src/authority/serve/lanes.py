"""Threads of their own for each role, so that no role waits in line behind another.

In a lane one account has a share of the threads, so a slow account leaves the rest to the others.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from authority.serve.protocol import Rejection

T = TypeVar("T")

# A lane's threads, and how many of them one account may use.
LANES = {
    "owner": (16, 2),
    "agent": (16, 2),
    "venue": (16, 2),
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

    async def run(self, lane: str, account: str, work: Callable[[], T]) -> T:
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
                return await asyncio.get_running_loop().run_in_executor(self._threads[lane], work)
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
