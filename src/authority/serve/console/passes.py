"""Questions that take a pass over the whole log. Each runs aside, while its page keeps asking."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, wait
from typing import Any, Generic, TypeVar

from authority.client.account import Account
from authority.errors import UnavailableError

T = TypeVar("T")

_KEPT = 4
_WAIT_SECONDS = 1
_ABANDONED_SECONDS = 15


class Pass(Generic[T]):
    """`read` counts the entries so far."""

    def __init__(self, account: Account, work: Callable[[Iterator[bytes]], T]) -> None:
        self.read = 0
        self.wanted_until = time.monotonic() + _ABANDONED_SECONDS
        self.answer: Future[T] = Future()
        threading.Thread(target=self._run, args=(account, work), daemon=True).start()

    def _run(self, account: Account, work: Callable[[Iterator[bytes]], T]) -> None:
        try:
            self.answer.set_result(work(self._lines(account)))
        except Exception as error:
            self.answer.set_exception(error)

    def _lines(self, account: Account) -> Iterator[bytes]:
        for line in account.entries():
            self.read += 1
            if time.monotonic() > self.wanted_until:
                raise UnavailableError("the console stopped reading the log: ask again")
            yield line.encode()


class Passes:
    def __init__(self, account: Account) -> None:
        self._account = account
        self._lock = threading.Lock()
        self._known: dict[Hashable, Pass[Any]] = {}

    def ask(self, question: Hashable, work: Callable[[Iterator[bytes]], T]) -> Pass[T]:
        """The pass that answers a question, after a short wait for it."""
        with self._lock:
            found = self._known.pop(question, None)
            if found is None or (
                found.answer.done() and isinstance(found.answer.exception(), UnavailableError)
            ):
                found = Pass(self._account, work)
            found.wanted_until = time.monotonic() + _ABANDONED_SECONDS
            self._known[question] = found
            if len(self._known) > _KEPT:
                self._known.pop(next(iter(self._known))).wanted_until = 0
        wait([found.answer], _WAIT_SECONDS)
        return found

    def stop(self) -> None:
        with self._lock:
            for each in self._known.values():
                each.wanted_until = 0
