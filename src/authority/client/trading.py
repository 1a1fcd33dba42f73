"""The calls that trade."""

import dataclasses
import secrets
from abc import abstractmethod
from contextlib import suppress

from authority.client.calls import Numeric, make
from authority.client.reading import ReadCalls
from authority.core.format import commands as c
from authority.core.reads.decision import Decision
from authority.errors import AuthorityError, InputError, UnavailableError


class TradingCalls(ReadCalls):
    def check(self, order: c.Order, *, record: bool = False, fresh: bool = True) -> Decision:
        """Reserves nothing and permits nothing: never trade on a check, only on `submit`.

        It gives the answer that `submit` would give now. `record` logs it. Without `fresh` a local
        account answers from memory, which is faster and misses other processes' entries.
        """
        if type(order) is not c.Order:
            order = _as_order(order)
        if record:
            return self.send(c.Check.model_construct(**dict(order)))
        return self._check(order, fresh)

    def submit(self, order: c.Order) -> Decision:
        """Check and reserve in one step. Give the order an `id` to make retries safe."""
        if type(order) is not c.Order:
            order = _as_order(order)
        order_id = order.id or secrets.token_hex(8)
        if order.id is None:
            order = order.model_copy(update={"id": order_id})
        try:
            decision = self.send(order, id=c.order_command_id(order_id))
        except UnavailableError as error:
            error.order = order_id
            raise
        if decision.replayed and decision.outcome != "refused":
            # The first answer stands even where this key, or an older gate, has no such read.
            with suppress(AuthorityError):
                view = self.order(order_id)
                return dataclasses.replace(decision, status=view.status, reason=view.reason)
        return decision

    def replace(
        self, order: str, *, quantity: Numeric | None = None, limit: Numeric | None = None
    ) -> Decision:
        """Ask for a new unfilled quantity or a new limit."""
        return self._send(c.Replace, order=order, quantity=quantity, limit=limit)

    def cancel(self, order: str) -> Decision:
        """Ask the venue to cancel. The order stays reserved until the venue reports it closed."""
        return self._send(c.Cancel, order=order)

    def protect(
        self,
        symbol: str,
        *,
        stop_loss: Numeric | None = None,
        take_profit: Numeric | None = None,
        trail: Numeric | None = None,
    ) -> Decision:
        """Give the whole position new exits. `trail` is a percentage behind the best mark. What is
        left out stays as it was.
        """
        exits = {"stop_loss": stop_loss, "take_profit": take_profit, "trail": trail}
        return self._send(c.Protect, symbol=symbol, **exits)

    def close_position(self, symbol: str, reason: str = "", *, withdraw: bool = False) -> Decision:
        """Cancel an instrument's orders and close what is held. `"all"`, in lower case, closes
        everything. With `withdraw` an owner calls a close off.
        """
        which = {"all": True} if symbol == "all" else {"symbol": symbol}
        return self._send(c.Close, reason=reason, withdraw=withdraw, **which)

    def abstain(self, symbol: str, reason: str) -> Decision:
        return self._send(c.Abstain, symbol=symbol, reason=reason)

    @abstractmethod
    def _check(self, order: c.Order, fresh: bool) -> Decision: ...


def _as_order(given: c.Order) -> c.Order:
    try:
        fields = dict(given)
    except (TypeError, ValueError):
        raise InputError(f"give an Order, not {given!r:.40}") from None
    return make(c.Order, **fields)
