"""What each group of an account's calls stands on: a way to send a command, and one to read."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from typing import TypeVar

from pydantic import BaseModel

from authority.core import reads
from authority.core.format.commands import Body
from authority.core.reads.decision import Decision
from authority.errors import InputError, describe
from authority.log.keys import Key

M = TypeVar("M", bound=BaseModel)
R = TypeVar("R")
Numeric = Decimal | int | float | str


class Calls(ABC):
    @abstractmethod
    def send(self, body: Body, *, id: str | None = None, cosigners: Iterable[Key] = ()) -> Decision:
        """Sending a command again under the same `id` is a safe retry."""

    @abstractmethod
    def _ask(self, query: reads.queries.Query[R]) -> R: ...

    def _send(self, kind: type[Body], /, **fields: object) -> Decision:
        return self.send(make(kind, **fields))

    def _read(self, kind: type[reads.queries.Query[R]], /, **fields: object) -> R:
        return self._ask(make(kind, **fields))


def make(model: type[M], /, **fields: object) -> M:
    try:
        return model.model_validate(fields)
    except ValueError as error:
        raise InputError(describe(error)) from None
