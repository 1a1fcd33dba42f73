"""The calls of the venue, and of whoever reports facts."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime

from authority.client.calls import Calls, Numeric
from authority.core import reads
from authority.core.format import commands as c
from authority.core.format.values import Holder, IncomeKind, Side
from authority.core.reads.decision import Decision


class ReportCalls(Calls):
    def report_prices(
        self,
        prices: Mapping[str, Numeric],
        *,
        time: datetime | None = None,
        times: Mapping[str, datetime] | None = None,
    ) -> Decision:
        return self._send(c.Prices, prices=prices, time=time, times=times)

    def report_fill(
        self,
        id: str,
        *,
        quantity: Numeric,
        price: Numeric,
        order: str | None = None,
        symbol: str | None = None,
        side: Side | None = None,
        fee: Numeric = 0,
        time: datetime | None = None,
        close: str | None = None,
    ) -> Decision:
        """`id` is the venue's own: reporting the same fill again changes nothing."""
        what = {"order": order, "symbol": symbol, "side": side, "close": close}
        return self._send(c.Fill, id=id, quantity=quantity, price=price, fee=fee, time=time, **what)

    def report_closed(
        self, order: str, *, filled: Numeric | None = None, reason: str = ""
    ) -> Decision:
        return self._send(c.Closed, order=order, filled=filled, reason=reason)

    def report_replaced(self, order: str, *, rejected: bool = False) -> Decision:
        return self._send(c.Replaced, order=order, rejected=rejected)

    def report_statement(
        self,
        cash: Numeric,
        positions: Mapping[str, c.Position | Mapping[str, Numeric]] | None = None,
        *,
        time: datetime | None = None,
    ) -> Decision:
        """Cash and every position, each with its `quantity` and `price`."""
        return self._send(c.Statement, cash=cash, positions=positions or {}, time=time)

    def report_transfer(
        self, amount: Numeric, *, id: str | None = None, time: datetime | None = None
    ) -> Decision:
        return self._send(c.Transfer, amount=amount, id=id, time=time)

    def report_split(
        self, symbol: str, ratio: Numeric, *, time: datetime | None = None, id: str | None = None
    ) -> Decision:
        """`ratio` is the number of new units for one old."""
        return self._send(c.Split, symbol=symbol, ratio=ratio, time=time, id=id)

    def report_income(
        self,
        amount: Numeric,
        *,
        kind: IncomeKind,
        symbol: str | None = None,
        time: datetime | None = None,
        id: str | None = None,
        quantity: Numeric | None = None,
    ) -> Decision:
        """A dividend, interest, funding or a fee. What is paid out is negative.

        `quantity` is for a fee that was paid in units of `symbol`.
        """
        what = {"symbol": symbol, "quantity": quantity}
        return self._send(c.Income, amount=amount, source=kind, time=time, id=id, **what)

    def report_correction(
        self,
        fill: str,
        *,
        quantity: Numeric | None = None,
        price: Numeric | None = None,
        fee: Numeric | None = None,
    ) -> Decision:
        """What the fill with this id really was. A quantity of 0 voids it."""
        return self._send(c.Correct, fill=fill, quantity=quantity, price=price, fee=fee)

    def report_armed(self, order: str, holder: Holder) -> Decision:
        return self._send(c.Armed, order=order, holder=holder)

    def report_listing(self, currencies: Mapping[str, str]) -> Decision:
        return self._send(c.Listing, currencies=currencies)

    def report_venue(self, name: str, *, real: bool) -> Decision:
        return self._send(c.Connect, venue=name, real=real)

    def report_alarm(self, message: str, *, halt: bool = False) -> Decision:
        """Raise an incident for something that nothing explains, and with `halt` halt entries."""
        return self._send(c.Alarm, message=message, halt=halt)

    def tick(self) -> Decision:
        """Bring the time to the gate, so that what is due gets done."""
        return self._send(c.Tick)

    def permit_close(self, symbol: str) -> Decision:
        """Ask for the order of a close that is under way. Report fresh prices and cash first."""
        return self._send(c.Closing, symbol=symbol)

    def report_facts(
        self, facts: Mapping[str, Mapping[str, Numeric]], *, time: datetime | None = None
    ) -> Decision:
        """Numbers or words by symbol and name. It needs a key in the role `data`."""
        return self._send(c.Facts, facts=facts, time=time)

    def feed(self) -> reads.views.Feed:
        return self._read(reads.queries.ReadFeed)
