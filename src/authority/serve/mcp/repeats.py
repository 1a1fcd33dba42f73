"""Keeps a model that says a thing twice from doing it twice.

The gate knows a repeat by its id. This catches the same call under a fresh id, or under none. It
guards against mistakes only: the mandate's ceilings are what bind.
"""

import secrets
import threading
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from authority.client.account import Account
from authority.core.format.commands import Body, Order, Replace, order_command_id
from authority.core.reads import words
from authority.core.reads.decision import Decision
from authority.core.reads.outcomes import OrderView
from authority.errors import InputError, NotPermittedError, UnavailableError

WINDOW = timedelta(minutes=5)
_RECALLED = 25


class RepeatError(InputError):
    """The call is well formed, and would do again what has just been done."""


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
        # The account's latest orders, as first read. Each is read once.
        self._latest: deque[OrderView] = deque(maxlen=_RECALLED)
        # A model may make several calls at once.
        self._turn = threading.Lock()

    def submit(
        self, order_id: str, order: Order, repeat_of: str | None
    ) -> tuple[Decision, OrderView | None]:
        """Also gives the latest like order if that has ended unfilled, and so is no obstacle."""
        command_id, ended = order_command_id(order_id), None
        with self._turn:
            self._forget_old()
            twins = [] if command_id in self._sent else self._twins(order)
            if all(twin.id != order_id for twin in twins):
                for twin in reversed(twins):
                    view = self.fate(twin.id) if twin.answered else None
                    if view is None or view.filled or view.status in ("held", "open"):
                        _require_intent(twin, repeat_of, view)
                        break
                    ended = ended or view
            return self._send(command_id, order_id, order), ended

    def fate(self, order_id: str) -> OrderView | None:
        try:
            return self._account.order(order_id)
        except (InputError, NotPermittedError):
            return None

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
        """What an earlier run of the server sent."""
        try:
            held = self._account.orders(status="held")
            seen = self._latest[-1].entry if self._latest else None
            news = self._account.orders(after=seen, limit=_RECALLED)
            if seen is not None and len(news) >= _RECALLED:
                news = self._account.orders(limit=_RECALLED)
        except NotPermittedError:
            return
        self._latest.extend(news)
        oldest = self._account.now() - WINDOW
        recent = (x for x in self._latest if x.time > oldest and x.status != "refused")
        for order in (*held, *recent):
            if order.sender == self._name and not order.is_exit:
                body = Order.model_construct(**_terms(order), symbol=order.symbol)
                yield _Sent(order.id, body, order.time, answered=True)

    def _same_instrument(self, one: str, other: str) -> bool:
        if one != other:
            with suppress(NotPermittedError):
                mandate = self._account.mandate().compiled
                return mandate.resolve(one) == mandate.resolve(other)
        return one == other


def _terms(order: Order | OrderView) -> dict[str, Any]:
    size = "notional" if order.notional else "quantity"
    return {name: getattr(order, name) for name in ("side", size, "limit", "trigger")}


def _require_intent(twin: _Sent, repeat_of: str | None, view: OrderView | None = None) -> None:
    if not twin.answered:
        raise RepeatError(
            f"Nothing was sent: you sent the same terms under the id {twin.id!r} and got no answer,"
            " so they may have been admitted. Send that call again, with that id, to find out."
        )
    if repeat_of != twin.id:
        now = f" That order is now {words.fate(view)}." if view else ""
        raise RepeatError(
            f"Nothing was sent: the gate already has the same terms from you, under the id"
            f" {twin.id!r}.{now} If you mean them a second time, call again with `repeat_of` set to"
            f" {twin.id!r}."
        )
