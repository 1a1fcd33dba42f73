"""A venue that needs no account: it fills orders against the prices that it is given.

An order trades at the quoted price, oldest order first, for as many units as the quote has left.
There is no spread, no queue and no margin check. Each call is one transaction, so other processes
can quote prices or move cash while an executor runs.
"""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal, localcontext
from pathlib import Path

from pydantic import BaseModel, Field

from authority.errors import InputError
from authority.venues.price_file import PaperPrice, PriceFile
from authority.venues.protocol import (
    ZERO,
    Balances,
    Fill,
    Holding,
    Placed,
    Quote,
    RejectedError,
    Ticket,
    Transfer,
    total,
)
from authority.venues.shelf import Records, shelf
from mandate.numbers import ARITHMETIC

FILE = "paper.sqlite"
OPENING_CASH = Decimal(100_000)
_FEE_PLACES = Decimal("1e-8")


class _Account(BaseModel):
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    cash: Decimal
    fee_percent: Decimal = ZERO
    positions: dict[str, Decimal] = {}
    transfers: list[Transfer] = []
    # The digest of the price file being played, and how many of its steps have been.
    series: str = ""
    played: int = 0


class _Order(BaseModel):
    terms: Ticket
    status: str = "open"
    triggered: bool = False
    fills: list[Fill] = []
    exit_quantity: Decimal = ZERO
    exit_stopped: bool = False
    exit_fills: list[Fill] = []

    @property
    def unfilled(self) -> Decimal:
        return self.terms.quantity - total(self.fills)


class PaperVenue:
    """The paper account kept in `folder`. `cash` opens a new one; a fee is kept once given.

    Each time it is asked for prices it quotes every symbol's next row in the CSV file `prices`.
    """

    name = "paper"
    pace_seconds = 0.0
    is_remote = False

    def __init__(
        self,
        folder: Path,
        *,
        cash: Decimal = OPENING_CASH,
        fee_percent: Decimal | None = None,
        prices: Path | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._path = Path(folder) / FILE
        self._opening_cash = cash
        self._clock = clock
        self._file = PriceFile(Path(prices)) if prices else None
        with self._open() as (records, account):
            self.access = account.id
            if fee_percent is not None:
                account.fee_percent = fee_percent
            # Orders may be waiting already, and they need a market.
            self._started = self._play(records, account, advance=False)

    def quote(self, *prices: PaperPrice) -> None:
        """Move the market, and fill the orders that the new prices reach."""
        with self._open() as (records, account):
            self._quote(records, account, prices)

    def deposit(self, amount: Decimal) -> None:
        """Pay cash in, or out if the amount is negative."""
        if not amount:
            raise InputError("give an amount above zero to pay in, or below zero to pay out")
        with self._open() as (_, account):
            account.cash += amount
            now = self._clock()
            name = f"paper-{now:%Y%m%d%H%M%S}-{len(account.transfers) + 1}"
            account.transfers.append(Transfer(name, amount, now))

    def check(self, ticket: Ticket) -> None:
        with self._open() as (records, _):
            price = records.get(PaperPrice, "price", ticket.symbol)
        if price:
            ticket.require_listing(
                price.multiplier or ticket.multiplier, price.currency or ticket.currency
            )

    def send(self, ticket: Ticket) -> None:
        with self._open() as (records, account):
            if _stored(records, ticket):
                raise RejectedError("the paper venue already has an order with this client id")
            if not records.get(PaperPrice, "price", ticket.symbol):
                raise RejectedError(
                    f"the paper venue has no price for {ticket.symbol}: add it to the price file,"
                    " or give one with `authority paper price`"
                )
            _store(records, ticket.client_id, _Order(terms=ticket))
            self._match(records, account, ticket.symbol)

    def find(self, ticket: Ticket) -> Placed | None:
        with self._open() as (records, _):
            order = _stored(records, ticket)
        if order is None:
            return None
        return Placed(
            open=order.status == "open",
            status=order.status,
            terms_id=order.terms.client_id,
            fills=tuple(order.fills),
            exit_open=order.exit_quantity > 0,
            exit_fills=tuple(order.exit_fills),
        )

    def cancel(self, ticket: Ticket) -> None:
        with self._open() as (records, _):
            order = _stored(records, ticket)
            if order and order.status == "open":
                order.status = "cancelled"
                _store(records, ticket.client_id, order)

    def cancel_exit(self, ticket: Ticket) -> None:
        with self._open() as (records, _):
            if order := _stored(records, ticket):
                order.exit_quantity, order.exit_stopped = ZERO, False
                _store(records, ticket.client_id, order)

    def replace(self, ticket: Ticket, new: Ticket) -> None:
        with self._open() as (records, account):
            order = _stored(records, ticket)
            if order is None or order.status != "open":
                raise RejectedError("the order is no longer open")
            order.terms = replace(
                order.terms, client_id=new.client_id, quantity=new.quantity, limit=new.limit
            )
            if order.unfilled <= 0:
                order.status = "filled"
            _store(records, ticket.client_id, order)
            self._match(records, account, ticket.symbol)

    def prices(self, symbols: Sequence[str]) -> dict[str, Quote]:
        if self._file:
            self._file.refresh()
        with self._open() as (records, account):
            self._play(records, account, advance=not self._started)
            known = records.all(PaperPrice, "price")
        self._started = False
        # A paper price stands until the next one, so it is always current.
        return {s: Quote(known[s].price, self._clock()) for s in symbols if s in known}

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        with self._open() as (records, account):
            known = records.all(PaperPrice, "price")
        held = {
            s: Holding(units, known[s].price) for s, units in account.positions.items() if units
        }
        return Balances(account.cash, held)

    def transfers(self, currencies: Sequence[str], since: datetime) -> list[Transfer]:
        with self._open() as (_, account):
            return [transfer for transfer in account.transfers if transfer.time >= since]

    @contextmanager
    def _open(self) -> Iterator[tuple[Records, _Account]]:
        with shelf(self._path) as records, localcontext(ARITHMETIC):
            account = records.get(_Account, "account") or _Account(cash=self._opening_cash)
            yield records, account
            records.put(account, "account")

    def _play(self, records: Records, account: _Account, *, advance: bool) -> bool:
        """Quote the file's next step, or its first if the file has changed. True if one was."""
        if self._file is None:
            return False
        if account.series != self._file.digest:
            account.series, account.played = self._file.digest, 0
        elif not advance or account.played == len(self._file.steps):
            return False
        self._quote(records, account, self._file.steps[account.played])
        account.played += 1
        return True

    def _quote(self, records: Records, account: _Account, prices: Sequence[PaperPrice]) -> None:
        for price in prices:
            if old := records.get(PaperPrice, "price", price.symbol):
                listing = {
                    "multiplier": price.multiplier or old.multiplier,
                    "currency": price.currency or old.currency,
                }
                price = price.model_copy(update=listing)
            records.put(price, "price", price.symbol)
            self._match(records, account, price.symbol)

    def _match(self, records: Records, account: _Account, symbol: str) -> None:
        quote = records.get(PaperPrice, "price", symbol)
        assert quote is not None
        for client_id, order in records.all(_Order, "working").items():
            terms = order.terms
            if terms.symbol != symbol:
                continue
            sign = 1 if terms.side == "buy" else -1
            if _entry_trades(order, sign, quote.price):
                units = self._trade(account, quote, terms, sign, order.unfilled, order.fills)
                if units and terms.has_exits:
                    order.exit_quantity = total(order.fills) - total(order.exit_fills)
                if not order.unfilled:
                    order.status = "filled"
            if _exit_trades(order, sign, quote.price):
                order.exit_quantity -= self._trade(
                    account, quote, terms, -sign, order.exit_quantity, order.exit_fills
                )
                order.exit_stopped &= order.exit_quantity > 0
            _store(records, client_id, order)
        records.put(quote, "price", symbol)

    def _trade(
        self,
        account: _Account,
        quote: PaperPrice,
        terms: Ticket,
        sign: int,
        wanted: Decimal,
        fills: list[Fill],
    ) -> Decimal:
        units = wanted
        if quote.size is not None:
            units = min(wanted, quote.size)
            quote.size -= units
        if units:
            value = units * quote.price * terms.multiplier
            fee = (value * account.fee_percent / 100).quantize(_FEE_PLACES)
            account.cash -= sign * value + fee
            account.positions[terms.symbol] = account.positions.get(terms.symbol, 0) + sign * units
            fills.append(Fill(units, quote.price, fee, self._clock()))
        return units


def _entry_trades(order: _Order, sign: int, price: Decimal) -> bool:
    if order.status != "open":
        return False
    trigger, limit = order.terms.trigger, order.terms.limit
    order.triggered |= trigger is None or sign * price >= sign * trigger
    return order.triggered and (limit is None or sign * price <= sign * limit)


def _exit_trades(order: _Order, sign: int, price: Decimal) -> bool:
    if not order.exit_quantity:
        return False
    stop, target = order.terms.stop_loss, order.terms.take_profit
    order.exit_stopped |= stop is not None and sign * price <= sign * stop
    return order.exit_stopped or (target is not None and sign * price >= sign * target)


def _stored(records: Records, ticket: Ticket) -> _Order | None:
    key = ticket.client_id
    return records.get(_Order, "working", key) or records.get(_Order, "done", key)


def _store(records: Records, client_id: str, order: _Order) -> None:
    # Finished orders are kept apart, so that matching costs the same however long the history.
    if order.status == "open" or order.exit_quantity:
        records.put(order, "working", client_id)
    else:
        records.drop("working", client_id)
        records.put(order, "done", client_id)
