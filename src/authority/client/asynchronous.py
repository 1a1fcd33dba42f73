"""An account for asyncio. Each call runs on a thread, so that store and network block no loop."""

import asyncio
import functools
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from concurrent.futures import Future
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from authority.client.account import Account
from authority.client.connection import KeySource, connect
from authority.client.reading import seconds
from authority.client.rebalancing import Rebalance, Weights, carry_out
from authority.core.format.commands import Order
from authority.core.reads.decision import Decision
from authority.core.reads.outcomes import EventView, Plan
from authority.gate.clocks import Clock
from authority.log.keys import Key

P = ParamSpec("P")
R = TypeVar("R")

# A wait that is cancelled keeps its thread for at most this long.
_WAIT_SECONDS = 10
_LINES_AT_ONCE = 200


async def _aside(call: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """For a call that may wait long. In the loop's pool a few of those would hold up all others."""
    result = Future[R]()

    def run() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(call(*args, **kwargs))
            except BaseException as error:
                result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)


def _awaited(
    call: Callable[Concatenate[Account, P], R],
) -> Callable[Concatenate["AsyncAccount", P], Coroutine[Any, Any, R]]:
    async def method(self: "AsyncAccount", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await asyncio.to_thread(call, self._account, *args, **kwargs)

    functools.update_wrapper(method, call)
    return method


class AsyncAccount:
    """Made by `connect_async`. It has every call of `Account`, to be awaited.

    Cancelling a call does not take its command back: ask again under the same id.
    """

    def __init__(self, account: Account) -> None:
        self._account = account

    # An agent's calls are listed for type checkers. `__getattr__` gives the rest.
    check = _awaited(Account.check)
    submit = _awaited(Account.submit)
    replace = _awaited(Account.replace)
    cancel = _awaited(Account.cancel)
    protect = _awaited(Account.protect)
    close_position = _awaited(Account.close_position)
    abstain = _awaited(Account.abstain)
    plan = _awaited(Account.plan)
    status = _awaited(Account.status)
    mandate = _awaited(Account.mandate)
    order = _awaited(Account.order)
    orders = _awaited(Account.orders)
    fills = _awaited(Account.fills)
    latest_events = _awaited(Account.latest_events)
    quotes = _awaited(Account.quotes)
    close = _awaited(Account.close)

    def __getattr__(self, name: str) -> Callable[..., Coroutine[Any, Any, Any]]:
        if name.startswith("_"):
            raise AttributeError(name)
        return functools.partial(asyncio.to_thread, getattr(self._account, name))

    def __dir__(self) -> list[str]:
        return dir(Account)

    @property
    def id(self) -> str:
        return self._account.id

    def acting_as(self, key: Key) -> "AsyncAccount":
        return AsyncAccount(self._account.acting_as(key))

    async def events(
        self, after: int = 0, wait: float = 0, *, limit: int = 1000
    ) -> tuple[EventView, ...]:
        left = seconds(wait)
        deadline = time.monotonic() + left
        while True:
            found = await _aside(self._account.events, after, min(left, _WAIT_SECONDS), limit=limit)
            if found or (left := deadline - time.monotonic()) <= 0:
                return found

    async def rebalance(self, plan: Plan | Weights, *, wait: float = 30) -> Rebalance:
        """Once cancelled, it sends no further order."""
        over = threading.Event()

        def submit(order: Order) -> Decision:
            if over.is_set():
                raise asyncio.CancelledError
            return self._account.submit(order)

        try:
            return await _aside(carry_out, self._account, plan, seconds(wait), submit)
        finally:
            over.set()

    async def entries(self, after: int = 0) -> AsyncIterator[str]:
        lines = self._account.entries(after)
        while page := await asyncio.to_thread(lambda: list(islice(lines, _LINES_AT_ONCE))):
            for line in page:
                yield line

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _Opening(Coroutine[Any, Any, AsyncAccount]):
    """A coroutine that also serves in `async with`."""

    def __init__(self, open_account: Callable[[], Account]) -> None:
        async def opened() -> AsyncAccount:
            return AsyncAccount(await asyncio.to_thread(open_account))

        self._opening = opened()

    def __await__(self) -> Generator[Any, Any, AsyncAccount]:
        return self._opening.__await__()

    def send(self, value: Any) -> Any:
        return self._opening.send(value)

    def throw(self, *error: Any) -> Any:
        return self._opening.throw(*error)

    def close(self) -> None:
        self._opening.close()

    async def __aenter__(self) -> AsyncAccount:
        self._opened = await self._opening
        return self._opened

    async def __aexit__(self, *_: object) -> None:
        await self._opened.close()


def connect_async(
    where: str | os.PathLike[str],
    key: KeySource,
    *,
    passphrase: str | None = None,
    account: str | None = None,
    gate_key: KeySource | None = None,
    clock: Clock | None = None,
) -> _Opening:
    """`connect` for asyncio: await it, or use it in `async with`."""
    return _Opening(
        lambda: connect(
            where, key, passphrase=passphrase, account=account, gate_key=gate_key, clock=clock
        )
    )
