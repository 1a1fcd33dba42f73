"""The paper venue's books, and how its orders trade.

An order trades at the quoted price, oldest order first, for as many units as the quote has left.
There is no spread, no queue and no margin check.
"""

import secrets
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from pydantic import BaseModel, Field

from authority.venues.price_file import PaperPrice
from authority.venues.protocol import ZERO, Altered, Fill, Placed, Ticket, Transfer, total
from authority.venues.shelf import Records
from mandate.numbers import PLACES

_FEE_PLACES = Decimal("1e-8")


class PaperAccount(BaseModel):
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    cash: Decimal
    fee_percent: Decimal = ZERO
    positions: dict[str, Decimal] = {}
    transfers: list[Transfer] = []
    # The digest of the price file being played, and how many of its steps have been.
    series: str = ""
    played: int = 0
    closed: bool = False
    # Nothing is dated before the latest split, so that times tell old units from new.
    split_at: datetime | None = None

    def move(self, symbol: str, units: Decimal, cash: Decimal) -> None:
        self.positions[symbol] = self.positions.get(symbol, ZERO) + units
        self.cash += cash


class PaperOrder(BaseModel):
    terms: Ticket
    status: str = "open"
    triggered: bool = False
    fills: list[Fill] = []
    exit_quantity: Decimal = ZERO
    exit_stopped: bool = False
    exit_fills: list[Fill] = []
    # Its attached exits were cancelled, so later fills get none.
    detached: bool = False
    split: bool = False

    @property
    def unfilled(self) -> Decimal:
        return self.terms.quantity - total(self.fills)

    @property
    def sign(self) -> int:
        return 1 if self.terms.side == "buy" else -1

    def placed(self) -> Placed:
        terms = self.terms
        return Placed(
            open=self.status == "open",
            status=self.status,
            terms_id=terms.client_id,
            fills=tuple(self.fills),
            exit_open=self.exit_quantity > 0,
            exit_fills=tuple(self.exit_fills),
            altered=Altered(self.unfilled, terms.limit, terms.trigger) if self.split else None,
        )

    def detach(self) -> None:
        self.exit_quantity, self.exit_stopped, self.detached = ZERO, False, True


class Market:
    """The books within one transaction. `caps`: exits and `reduce_only` stop at the position."""

    def __init__(self, records: Records, account: PaperAccount, now: datetime, caps: bool) -> None:
        self.records, self.account, self._caps = records, account, caps
        self.now = max(now, account.split_at or now)

    def price(self, symbol: str) -> PaperPrice | None:
        return self.records.get(PaperPrice, "price", symbol)

    def order(self, client_id: str) -> PaperOrder | None:
        get = self.records.get
        return get(PaperOrder, "working", client_id) or get(PaperOrder, "done", client_id)

    def working(self, symbol: str | None = None) -> dict[str, PaperOrder]:
        orders = self.records.all(PaperOrder, "working").items()
        return {name: order for name, order in orders if symbol in (None, order.terms.symbol)}

    def store(self, client_id: str, order: PaperOrder) -> None:
        # Finished orders are kept apart, so that matching costs the same however long the history.
        if order.status == "open" or order.exit_quantity:
            self.records.put(order, "working", client_id)
        else:
            self.records.drop("working", client_id)
            self.records.put(order, "done", client_id)

    def quote(self, price: PaperPrice) -> None:
        if old := self.price(price.symbol):
            listing = {
                "multiplier": price.multiplier or old.multiplier,
                "currency": price.currency or old.currency,
            }
            price = price.model_copy(update=listing)
        self.match(price.model_copy(), self.working(price.symbol))

    def match(self, quote: PaperPrice, orders: dict[str, PaperOrder]) -> None:
        for client_id, order in orders.items():
            if not self.account.closed:
                self._match(quote, client_id, order)
            if order.status == "open" and order.terms.time_in_force == "ioc":
                order.status = "cancelled"
            self.store(client_id, order)
        self.records.put(quote, "price", quote.symbol)

    def split(self, quote: PaperPrice, ratio: Decimal) -> bool:
        """True if anything was held or on order."""
        symbol, orders = quote.symbol, self.working(quote.symbol)
        self.now = self.account.split_at = self.now + timedelta(microseconds=1)
        quote.price = round(quote.price / ratio, PLACES)
        self.records.put(quote, "price", symbol)
        held = self.account.positions.get(symbol, ZERO)
        self.account.positions[symbol] = round(held * ratio, PLACES)

        def cheaper(price: Decimal | None) -> Decimal | None:
            return price and round(price / ratio, PLACES)

        for client_id, order in orders.items():
            terms = order.terms
            order.terms = replace(
                terms,
                quantity=total(order.fills) + round(order.unfilled * ratio, PLACES),
                limit=cheaper(terms.limit),
                trigger=cheaper(terms.trigger),
                target=cheaper(terms.target),
                stop_loss=cheaper(terms.stop_loss),
                take_profit=cheaper(terms.take_profit),
            )
            order.exit_quantity, order.split = round(order.exit_quantity * ratio, PLACES), True
            self.store(client_id, order)
        return bool(held or orders)

    def _match(self, quote: PaperPrice, client_id: str, order: PaperOrder) -> None:
        terms, sign = order.terms, order.sign
        if _order_trades(order, quote.price):
            wanted = self._capped(terms, sign, order.unfilled, terms.reduce_only)
            name = f"{client_id}/{len(order.fills) + 1}"
            units = self._trade(quote, terms, sign, wanted, name, order.fills)
            if terms.has_exits and not order.detached:
                order.exit_quantity += units
            if not order.unfilled:
                order.status = "filled"
        if _exit_trades(order, quote.price):
            wanted = self._capped(terms, -sign, order.exit_quantity, True)
            name = f"{client_id}/exit-{len(order.exit_fills) + 1}"
            order.exit_quantity -= self._trade(quote, terms, -sign, wanted, name, order.exit_fills)
            order.exit_stopped &= order.exit_quantity > 0

    def _capped(self, terms: Ticket, sign: int, units: Decimal, only_reduces: bool) -> Decimal:
        held = -sign * self.account.positions.get(terms.symbol, ZERO)
        return min(units, max(held, ZERO)) if only_reduces and self._caps else units

    def _trade(
        self,
        quote: PaperPrice,
        terms: Ticket,
        sign: int,
        units: Decimal,
        name: str,
        fills: list[Fill],
    ) -> Decimal:
        if quote.size is not None:
            units = min(units, quote.size)
            quote.size -= units
        if units:
            value = units * quote.price * terms.multiplier
            fee = (value * self.account.fee_percent / 100).quantize(_FEE_PLACES)
            self.account.move(terms.symbol, sign * units, -sign * value - fee)
            fills.append(Fill(units, quote.price, fee, self.now, name))
        return units


def _order_trades(order: PaperOrder, price: Decimal) -> bool:
    if order.status != "open":
        return False
    terms, sign = order.terms, order.sign
    order.triggered |= terms.trigger is None or sign * price >= sign * terms.trigger
    if terms.target is not None and sign * price <= sign * terms.target:
        return True
    return order.triggered and (terms.limit is None or sign * price <= sign * terms.limit)


def _exit_trades(order: PaperOrder, price: Decimal) -> bool:
    if not order.exit_quantity:
        return False
    stop, target, sign = order.terms.stop_loss, order.terms.take_profit, order.sign
    order.exit_stopped |= stop is not None and sign * price <= sign * stop
    return order.exit_stopped or (target is not None and sign * price >= sign * target)
