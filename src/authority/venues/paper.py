"""A venue that needs no account: it fills orders against the prices that it is given.

Each call is one transaction, so other processes can move the market while an executor runs.
"""

import secrets
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal, localcontext
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from authority.errors import InputError
from authority.venues.paper_market import Market, PaperAccount, PaperOrder
from authority.venues.price_file import PaperPrice, PriceFile
from authority.venues.protocol import (
    Activity,
    Balances,
    Correction,
    Holding,
    Income,
    Placed,
    Quote,
    RejectedError,
    Split,
    Ticket,
    Transfer,
)
from authority.venues.shelf import shelf
from mandate.numbers import ARITHMETIC

FILE = "paper.sqlite"
OPENING_CASH = Decimal(100_000)


class _Noted(BaseModel):
    activity: Split | Income | Correction


class PaperVenue:
    """The paper account kept in `folder`. `cash` opens a new one; a fee is kept once given.

    Each time it is asked for prices it quotes every symbol's next row in the CSV file `prices`.
    Without `holds_exits` it takes no stops, like a spot exchange. Without `caps_exits` it lets an
    exit or a `reduce_only` order sell more than is held, like a stockbroker.
    """

    name = "paper"
    pace_seconds = 0.0
    is_remote = False
    real = False

    def __init__(
        self,
        folder: Path,
        *,
        cash: Decimal = OPENING_CASH,
        fee_percent: Decimal | None = None,
        prices: Path | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
        holds_exits: bool = True,
        caps_exits: bool = True,
    ) -> None:
        self._path = Path(folder) / FILE
        self._opening_cash = cash
        self._clock = clock
        self._holds_exits, self._caps_exits = holds_exits, caps_exits
        self._file = PriceFile(Path(prices)) if prices else None
        with self._open() as market:
            self.access = market.account.id
            if fee_percent is not None:
                market.account.fee_percent = fee_percent
            # Orders may be waiting already, and they need a market.
            self._started = self._play(market, advance=False)

    # What happens at the venue

    def quote(self, *prices: PaperPrice) -> None:
        """Move the market, and fill the orders that the new prices reach."""
        with self._open() as market:
            for price in prices:
                market.quote(price)

    def deposit(self, amount: Decimal) -> None:
        """Pay cash in, or out if the amount is negative."""
        if not amount:
            raise InputError("give an amount above zero to pay in, or below zero to pay out")
        with self._open() as market:
            account = market.account
            account.cash += amount
            name = f"paper-{market.now:%Y%m%d%H%M%S}-{len(account.transfers) + 1}"
            account.transfers.append(Transfer(name, amount, market.now))

    def split(self, symbol: str, ratio: Decimal) -> None:
        """Give `ratio` new units for each old one, in the position and in open orders."""
        if ratio <= 0 or ratio == 1:
            raise InputError("give the new units for one old: 4 for a 4-for-1, 0.1 for a 1-for-10")
        with self._open() as market:
            if (quote := market.price(symbol)) is None:
                raise InputError(_unpriced(symbol))
            if market.split(quote, ratio):
                _note(market, Split(id=_new_id(), time=market.now, symbol=symbol, ratio=ratio))

    def pay(
        self,
        amount: Decimal,
        kind: Literal["dividend", "interest", "funding", "fee"],
        symbol: str | None = None,
    ) -> None:
        """Pay income, or charge it if the amount is negative. Unlike a deposit it is profit."""
        if not amount:
            raise InputError("give an amount above zero to pay, or below zero to charge")
        with self._open() as market:
            market.account.cash += amount
            income = Income(id=_new_id(), time=market.now, amount=amount, kind=kind, symbol=symbol)
            _note(market, income)

    def correct(self, fill: str, quantity: Decimal, price: Decimal) -> None:
        """Say, once, what the fill with this `Fill.id` really was. A quantity of 0 voids it."""
        with self._open() as market:
            order = market.order(fill.rpartition("/")[0])
            fills = (*order.fills, *order.exit_fills) if order else ()
            old = next((each for each in fills if each.id == fill), None)
            name = f"{fill}/corrected"
            if order is None or old is None or market.records.get(_Noted, "activity", name):
                raise InputError(f"the paper venue has no uncorrected fill {fill}")
            sign = order.sign if old in order.fills else -order.sign
            paid = (quantity * price - old.quantity * old.price) * order.terms.multiplier
            market.account.move(order.terms.symbol, sign * (quantity - old.quantity), -sign * paid)
            _note(
                market,
                Correction(id=name, time=market.now, fill=fill, quantity=quantity, price=price),
            )

    def end(self, client_id: str) -> None:
        """End an order and its attached exits unasked. `working` lists the ids."""
        with self._open() as market:
            if (order := market.order(client_id)) is None:
                raise InputError(f"the paper venue has no order {client_id}")
            order.detach()
            order.status = "expired" if order.status == "open" else order.status
            market.store(client_id, order)

    def set_open(self, is_open: bool) -> None:
        """While the market is closed orders wait for a price after it opens. Day orders end."""
        with self._open() as market:
            market.account.closed = not is_open
            for client_id, order in market.working().items():
                if order.status == "open" and order.terms.time_in_force == "day" and not is_open:
                    order.status = "expired"
                    market.store(client_id, order)

    # What the executor asks of it

    def check(self, ticket: Ticket) -> None:
        is_stop = ticket.reduce_only and ticket.trigger is not None
        if not self._holds_exits and (ticket.has_exits or is_stop):
            raise RejectedError("this paper venue holds no exits")
        with self._open() as market:
            price = market.price(ticket.symbol)
        if price:
            ticket.require_listing(
                price.multiplier or ticket.multiplier, price.currency or ticket.currency
            )

    def send(self, ticket: Ticket) -> None:
        with self._open() as market:
            if market.order(ticket.client_id):
                raise RejectedError("the paper venue already has an order with this client id")
            if (quote := market.price(ticket.symbol)) is None:
                raise RejectedError(_unpriced(ticket.symbol))
            # Older orders have had their turn at this price.
            market.match(quote, {ticket.client_id: PaperOrder(terms=ticket)})

    def find(self, ticket: Ticket) -> Placed | None:
        with self._open() as market:
            order = market.order(ticket.client_id)
        return order.placed() if order else None

    def working(self) -> dict[str, Hashable]:
        with self._open() as market:
            return dict(market.records.texts("working"))

    def cancel(self, ticket: Ticket) -> None:
        with self._open() as market:
            order = market.order(ticket.client_id)
            if order and order.status == "open":
                order.status = "cancelled"
                market.store(ticket.client_id, order)

    def cancel_exit(self, ticket: Ticket) -> None:
        with self._open() as market:
            if order := market.order(ticket.client_id):
                order.detach()
                market.store(ticket.client_id, order)

    def replace(self, ticket: Ticket, new: Ticket) -> None:
        with self._open() as market:
            order, quote = market.order(ticket.client_id), market.price(ticket.symbol)
            if order is None or quote is None or order.status != "open":
                raise RejectedError("the order is no longer open")
            if order.split:
                raise RejectedError("a split has changed the order: cancel it and send a new one")
            order.terms = replace(
                order.terms,
                client_id=new.client_id,
                quantity=new.quantity,
                limit=new.limit,
                reduce_only=new.reduce_only,
            )
            if order.unfilled <= 0:
                order.status = "filled"
            market.match(quote, {ticket.client_id: order})

    def prices(self, symbols: Sequence[str]) -> dict[str, Quote]:
        if self._file:
            self._file.refresh()
        with self._open() as market:
            self._play(market, advance=not self._started)
            known = market.records.all(PaperPrice, "price")
        self._started = False
        # A paper price stands until the next one, so it is always current.
        return {s: Quote(known[s].price, market.now) for s in symbols if s in known}

    def balances(self, currencies: Sequence[str], symbols: Sequence[str]) -> Balances:
        with self._open() as market:
            known, account = market.records.all(PaperPrice, "price"), market.account
        held = {s: Holding(n, known[s].price) for s, n in account.positions.items() if n}
        return Balances(account.cash, held)

    def transfers(self, currencies: Sequence[str], since: datetime) -> list[Transfer]:
        with self._open() as market:
            return [transfer for transfer in market.account.transfers if transfer.time >= since]

    def activities(
        self, currencies: Sequence[str], symbols: Sequence[str], since: datetime
    ) -> list[Activity]:
        with self._open() as market:
            noted = market.records.all(_Noted, "activity").values()
        return [each.activity for each in noted if each.activity.time >= since]

    def listings(self, symbols: Sequence[str]) -> dict[str, str]:
        with self._open() as market:
            prices = filter(None, map(market.price, symbols))
            return {price.symbol: price.currency for price in prices if price.currency}

    def is_open(self, symbol: str) -> bool:
        with self._open() as market:
            return not market.account.closed

    @contextmanager
    def _open(self) -> Iterator[Market]:
        with shelf(self._path) as records, localcontext(ARITHMETIC):
            account = records.get(PaperAccount, "account") or PaperAccount(cash=self._opening_cash)
            yield Market(records, account, self._clock(), self._caps_exits)
            records.put(account, "account")

    def _play(self, market: Market, *, advance: bool) -> bool:
        """Quote the file's next step, or its first if the file has changed. True if one was."""
        account = market.account
        if self._file is None:
            return False
        if account.series != self._file.digest:
            account.series, account.played = self._file.digest, 0
        elif not advance or account.played == len(self._file.steps):
            return False
        for price in self._file.steps[account.played]:
            market.quote(price)
        account.played += 1
        return True


def _new_id() -> str:
    return f"paper-{secrets.token_hex(8)}"


def _note(market: Market, activity: Split | Income | Correction) -> None:
    market.records.put(_Noted(activity=activity), "activity", activity.id)


def _unpriced(symbol: str) -> str:
    return (
        f"the paper venue has no price for {symbol}: add it to the price file, or give one with"
        " `authority paper price`"
    )
