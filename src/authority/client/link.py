"""How an `Account` reaches its gate: in this process, or over HTTP."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime
from typing import Protocol, TypeVar

from authority.core import reads
from authority.core.format.commands import Order
from authority.core.format.entry import Envelope
from authority.core.reads.decision import Decision
from authority.gate.gate import Gate
from authority.log.keys import Key

R = TypeVar("R")


class Link(Protocol):
    account: str

    def now(self) -> datetime:
        """The gate's time, as near as this side knows it."""

    def gate_key(self) -> str:
        """The public key that this side trusts to be the gate's."""

    def send(self, envelope: Envelope) -> Decision: ...

    def check(self, key: Key, order: Order, fresh: bool) -> Decision: ...

    def read(self, key: Key, query: reads.queries.Query[R]) -> R: ...

    def close(self) -> None: ...


class LocalLink:
    """In one process, holding a private key is proof enough of who reads."""

    def __init__(self, gate: Gate, close: Callable[[], None] = lambda: None) -> None:
        self.gate = gate
        self.account = gate.account
        self._close = close

    def now(self) -> datetime:
        return self.gate.now()

    def gate_key(self) -> str:
        return self.gate.charter().gate_key

    def send(self, envelope: Envelope) -> Decision:
        return self.gate.send(envelope)

    def check(self, key: Key, order: Order, fresh: bool) -> Decision:
        return self.gate.check(key.public, order, fresh)

    def read(self, key: Key, query: reads.queries.Query[R]) -> R:
        return self.gate.read(key.public, query)

    def close(self) -> None:
        self._close()
