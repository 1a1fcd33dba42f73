"""Keeps a bounded number of accounts open. `Hosting` is used from the event loop alone."""

import asyncio
import logging
import time
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from typing import Generic, TypeVar

from authority.client.protocol import Fault, Rejection
from authority.core.format.editions import LATEST
from authority.errors import AuthorityError, DamagedLogError, LaterEditionError, UnavailableError
from authority.gate.clocks import Clock
from authority.gate.gate import Gate
from authority.serve.catalog import Catalog

T = TypeVar("T")

RESCAN_SECONDS = 0.25
# A damaged log is replayed up to the damage at each try, so not for each request.
REOPEN_SECONDS = 5.0
_WAIT_SECONDS = 10
_OPENING_THREADS = 8
_NOT_NOW = "the gate cannot open the account now: try again, or see the server's log for the cause"
_logger = logging.getLogger("authority.serve")


class Hosted:
    """An open account, with what the event loop needs of it: the gate's own calls can block."""

    def __init__(self, gate: Gate, close: Callable[[], None], clock: Clock) -> None:
        self.gate = gate
        self.close = close
        self._clock = clock
        self.charter, self.key, self._time = gate.charter(), gate.signing_key(), gate.now()

    def now(self) -> datetime:
        return max(self._clock(), self._time)

    def refresh(self) -> None:
        # The answer in hand stands even if the store has failed since.
        with suppress(AuthorityError):
            self.charter, self._time = self.gate.charter(), self.gate.now()
            self.key = self.gate.signing_key()


class _Paced(Generic[T]):
    """Blocking work that anyone may ask for: callers share the next run, and runs are spaced."""

    def __init__(self, work: Callable[[], T], interval_seconds: float) -> None:
        self._work = work
        self._interval_seconds = interval_seconds
        self._next: asyncio.Task[T] | None = None
        self._running = asyncio.Lock()
        self._ended = float("-inf")

    async def __call__(self) -> T:
        self._next = self._next or asyncio.create_task(self._run())
        return await asyncio.shield(self._next)

    async def _run(self) -> T:
        async with self._running:
            await asyncio.sleep(max(0, self._ended + self._interval_seconds - time.monotonic()))
            self._next = None
            try:
                return await asyncio.to_thread(self._work)
            finally:
                self._ended = time.monotonic()


class Hosting:
    """Accounts that are in use are never closed, so for a moment more may be open."""

    def __init__(self, catalog: Catalog, capacity: int, clock: Clock) -> None:
        self.catalog = catalog
        self.is_healthy = _Paced(catalog.databases_answer, 0.1)
        self._capacity = capacity
        self._clock = clock
        self._rescan = _Paced(catalog.refresh, RESCAN_SECONDS)
        # The least recently used comes first.
        self._open: OrderedDict[str, Hosted] = OrderedDict()
        self._opening: dict[str, asyncio.Task[Hosted | Fault]] = {}
        self._users: Counter[str] = Counter()
        # How far each closed account's log went, so that a shorter one does not open.
        self._seen: dict[str, tuple[int, str] | None] = {}
        self._broken: dict[str, tuple[float, Fault]] = {}
        self._threads = ThreadPoolExecutor(_OPENING_THREADS, "opening")

    def open_count(self) -> int:
        return len(self._open)

    def open_now(self, account: str) -> None:
        """Before the event loop runs, so that a fault ends the start with its own message."""
        self._open[account] = self._load(account)

    async def only_account(self) -> str:
        if not self.catalog.homes:
            await self._rescan()
        if len(self.catalog.homes) != 1:
            raise Rejection(
                "no_account", "this gate needs the account's id: end the URL in /accounts/ID"
            )
        return next(iter(self.catalog.homes.copy()))

    @asynccontextmanager
    async def using(self, account: str) -> AsyncIterator[Hosted]:
        if account not in self.catalog.homes:
            complete = await self._rescan()
            if account not in self.catalog.homes:
                if not complete:
                    raise Rejection("unavailable", _NOT_NOW)
                raise Rejection("no_account", "this gate has no such account: check the id")
        self._users[account] += 1
        try:
            hosted = self._open.get(account) or await self._opened(account)
            self._open.move_to_end(account)
            yield hosted
        finally:
            self._users[account] -= 1
            if not self._users[account]:
                del self._users[account]
            self._evict()

    def close(self) -> None:
        self._threads.shutdown()
        for hosted in self._open.values():
            hosted.close()
        self.catalog.close()

    async def _opened(self, account: str) -> Hosted:
        outcome: Hosted | Fault
        if account in self._broken and time.monotonic() < self._broken[account][0]:
            outcome = self._broken[account][1]
        else:
            if account not in self._opening:
                self._opening[account] = asyncio.create_task(self._open_once(account))
            try:
                opening = asyncio.shield(self._opening[account])
                outcome = await asyncio.wait_for(opening, _WAIT_SECONDS)
            except TimeoutError:
                raise Rejection("unavailable", "the account is still opening: try again") from None
        if isinstance(outcome, Fault):
            raise Rejection(outcome.kind, outcome.message, position=outcome.position)
        return outcome

    async def _open_once(self, account: str) -> Hosted | Fault:
        try:
            loop = asyncio.get_running_loop()
            hosted = await loop.run_in_executor(self._threads, self._load, account)
        except AuthorityError as error:
            # With no roster nobody can be told from a stranger, so the cause is only logged.
            _logger.error("not opened", extra={"fields": {"account": account, "cause": str(error)}})
            fault = Fault(kind="unavailable", message=_NOT_NOW)
            if isinstance(error, LaterEditionError):
                fault = Fault(
                    kind="unavailable", message="this needs a later release of the server"
                )
            elif isinstance(error, DamagedLogError):
                message = "the server's log says how"
                fault = Fault(kind="damaged", message=message, position=error.position)
            if not isinstance(error, UnavailableError):
                self._broken[account] = (time.monotonic() + REOPEN_SECONDS, fault)
            return fault
        finally:
            del self._opening[account]
        self._broken.pop(account, None)
        self._open[account] = hosted
        return hosted

    def _load(self, account: str) -> Hosted:
        hosted = Hosted(*self.catalog.open(account, self._seen.get(account)), self._clock)
        if hosted.charter.edition < LATEST and account not in self._seen:
            fields = {"account": account, "rules": hosted.charter.edition}
            _logger.warning("an upgrade waits: run `authority upgrade`", extra={"fields": fields})
        return hosted

    def _evict(self) -> None:
        while len(self._open) > self._capacity:
            idle = next((account for account in self._open if account not in self._users), None)
            if idle is None:
                return
            hosted = self._open.pop(idle)
            self._seen[idle] = hosted.gate.seen()
            self._threads.submit(hosted.close)
