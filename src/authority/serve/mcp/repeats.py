"""Keeps a model that says a thing twice from doing it twice.

The gate knows a repeat by its id. This catches the same call under a fresh id, or under none. It
guards against mistakes only: the mandate's ceilings are what bind.
"""

import secrets
import threading
from collections.abc import Hashable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from authority.client.account import Account
from authority.core.format.commands import Body, Order, Replace, order_command_id
from authority.core.reads.decision import Decision
from authority.core.reads.views import OpenOrder
from authority.errors import InputError, NotPermittedError, UnavailableError

WINDOW = timedelta(minutes=5)


class _Sent(NamedTuple):
    id: str
    body: Body
    time: datetime
    # Without an answer the command may or may not be in the log, and is never forgotten.
    answered: bool = False


class Repeats:
    def __init__(self, account: Account, name: str) -> None:
        self._account = account
        self._name = name
        # Oldest first, by command id. Refused commands are not kept.
        self._sent: dict[str, _Sent] = {}
        # A model may make several calls at once.
        self._turn = threading.Lock()

    def submit(self, order_id: str, order: Order, repeat_of: str | None) -> Decision:
        command_id = order_command_id(order_id)
        with self._turn:
            self._forget_old()
            if command_id not in self._sent:
                twins = self._twins(order)
                if twins and all(twin.id != order_id for twin in twins):
                    _require_intent(twins[-1], repeat_of)
            return self._send(command_id, order_id, order)

    def replace(self, request: str, body: Replace, repeat_of: str | None) -> Decision:
        """A quantity is what is left unfilled, so asking for it again after a fill adds to it."""
        command_id = f"replace:{request}"
        with self._turn:
            self._forget_old()
            earlier = [
                sent
                for sent in self._sent.values()
                if isinstance(sent.body, Replace) and sent.body.order == body.order
            ]
            if command_id not in self._sent and earlier and earlier[-1].body == body:
                _require_intent(earlier[-1], repeat_of)
            return self._send(command_id, request, body)

    def once(self, body: Body, occasion: Hashable = None) -> Decision:
        """Send a command that has no id. If it repeats the last of its kind, it is a retry.

        The same words on another `occasion` are no repeat.
        """
        label = repr(occasion)
        with self._turn:
            self._forget_old()
            command_id = secrets.token_hex(12)
            for earlier_id, sent in reversed(self._sent.items()):
                if (sent.body.kind, sent.id) == (body.kind, label):
                    command_id = earlier_id if sent.body == body else command_id
                    break
            return self._send(command_id, label, body)

    def _send(self, command_id: str, own_id: str, body: Body) -> Decision:
        sent = _Sent(own_id, body, self._account.now())
        try:
            decision = self._account.send(body, id=command_id)
        except UnavailableError:
            self._sent.setdefault(command_id, sent)
            raise
        if decision.outcome != "refused":
            self._sent[command_id] = sent._replace(answered=True)
        elif decision.entry is not None and self._sent.get(command_id, sent).body == body:
            # Any other refusal leaves open what became of the first call with this id.
            self._sent.pop(command_id, None)
        return decision

    def _forget_old(self) -> None:
        oldest = self._account.now() - WINDOW
        self._sent = {i: s for i, s in self._sent.items() if s.time > oldest or not s.answered}

    def _twins(self, order: Order) -> list[_Sent]:
        """This key's recent orders on the same terms, oldest first."""
        known = {sent.id: sent for sent in self._in_the_book()}
        for sent in self._sent.values():
            if isinstance(sent.body, Order):
                known.pop(sent.id, None)
                known[sent.id] = sent
        return [
            sent
            for sent in sorted(known.values(), key=lambda sent: sent.time)
            if isinstance(sent.body, Order)
            and _terms(sent.body) == _terms(order)
            and self._same_instrument(sent.body.symbol, order.symbol)
        ]

    def _in_the_book(self) -> Iterator[_Sent]:
        """What an earlier run of the server sent, as far as it is still open or held."""
        try:
            status = self._account.status()
        except NotPermittedError:
            return
        for order in status.orders:
            recent = order.admitted > status.time - WINDOW
            if order.sender == self._name and recent and not order.is_exit:
                body = Order.model_construct(**_terms(order), symbol=order.symbol)
                yield _Sent(order.id, body, order.admitted, answered=True)
        for held in status.held:
            if held.sender == self._name:
                yield _Sent(held.id, held.terms, status.time - WINDOW, answered=True)

    def _same_instrument(self, one: str, other: str) -> bool:
        if one != other:
            with suppress(NotPermittedError):
                mandate = self._account.mandate().compiled
                return mandate.resolve(one) == mandate.resolve(other)
        return one == other


def _terms(order: Order | OpenOrder) -> dict[str, Any]:
    return {name: getattr(order, name) for name in ("side", "quantity", "limit", "trigger")}


def _require_intent(twin: _Sent, repeat_of: str | None) -> None:
    if not twin.answered:
        raise InputError(
            f"Nothing was sent: you sent the same terms under the id {twin.id!r} and got no answer,"
            " so they may have been admitted. Send that call again, with that id, to find out."
        )
    if repeat_of != twin.id:
        raise InputError(
            f"Nothing was sent: the gate already has the same terms from you, under the id"
            f" {twin.id!r}. If you meant them once, you are done. If you mean them a second time,"
            f" call again with `repeat_of` set to {twin.id!r}."
        )
