"""What was made and lost, by instrument and by day, and why cash changed.

It starts from the first statement. Each entry's change in equity is split among its causes, and
what no report explains is a difference. So the parts always add up to the whole, to the last digit.
"""

from collections import defaultdict, deque
from dataclasses import asdict, dataclass, fields
from datetime import date, datetime
from decimal import Decimal, localcontext
from typing import NamedTuple

from authority.audit.replay import Step
from authority.core.apply import MOVE_EQUITY
from authority.core.book.book import Book
from authority.core.book.calendar import Calendar
from authority.core.book.orders import ZERO
from authority.core.format import events as e
from authority.core.state import State
from mandate.numbers import ARITHMETIC, plain

# What belongs to no instrument, such as interest.
ACCOUNT = ""
KEPT_MOVES = 100
CASH_CAUSES = {
    "deposits": "Deposits",
    "withdrawals": "Withdrawals",
    "purchases": "Purchases",
    "sales": "Sales",
    "commissions": "Fees on fills",
    "corrections": "Corrected fills",
    "dividend": "Dividends",
    "interest": "Interest",
    "funding": "Funding",
    "fee": "Other fees",
    "statements": "Set by statements",
}


@dataclass(slots=True)
class Result:
    """`trading` is what fills and prices made, open positions included. Fees are negative."""

    trading: Decimal = ZERO
    fees: Decimal = ZERO
    income: Decimal = ZERO

    @property
    def total(self) -> Decimal:
        with localcontext(ARITHMETIC):
            return self.trading + self.fees + self.income

    def add(self, other: "Result") -> None:
        with localcontext(ARITHMETIC):
            for field in fields(other):
                setattr(self, field.name, getattr(self, field.name) + getattr(other, field.name))


@dataclass(slots=True)
class Period(Result):
    """`differences` are what statements changed, and what a new multiplier or currency did."""

    transfers: Decimal = ZERO
    differences: Decimal = ZERO


class Move(NamedTuple):
    """A change of cash that was no fill."""

    entry: int
    time: datetime
    cause: str
    symbol: str
    amount: Decimal


class Balance(NamedTuple):
    entry: int
    time: datetime
    equity: Decimal
    cash: Decimal


class Results:
    """Call `after` with each step. Until a statement has come, `opening` is None."""

    def __init__(self) -> None:
        self.opening: Balance | None = None
        self.closing: Balance | None = None
        self.instruments: defaultdict[str, Result] = defaultdict(Result)
        self.days: dict[date, Period] = {}
        # Equity as each day ended.
        self.equities: dict[date, Decimal] = {}
        self.cash: defaultdict[str, Decimal] = defaultdict(Decimal)
        self.moves: deque[Move] = deque(maxlen=KEPT_MOVES)
        self.move_count = 0
        self._since: datetime | None = None
        # Each holding's result and position as last seen, and the price at which a statement last
        # changed its units.
        self._seen: dict[str, tuple[Decimal, Decimal]] = {}
        self._stated: dict[str, Decimal] = {}

    def whole(self) -> Period:
        whole = Period()
        for day in self.days.values():
            whole.add(day)
        return whole

    def figures(self) -> dict[str, object] | None:
        """Every figure, exactly, for JSON."""
        if not (self.opening and self.closing):
            return None

        def spelled(result: Result) -> dict[str, str]:
            return {k: plain(v) for k, v in (asdict(result) | {"result": result.total}).items()}

        def balance(at: Balance) -> dict[str, object]:
            return at._asdict() | {"equity": plain(at.equity), "cash": plain(at.cash)}

        return {
            "opening": balance(self.opening),
            "closing": balance(self.closing),
            "total": spelled(self.whole()),
            "days": {
                f"{day}": spelled(change) | {"equity": plain(self.equities[day])}
                for day, change in self.days.items()
            },
            "instruments": {name: spelled(x) for name, x in sorted(self.instruments.items())},
            "cash": {cause: plain(amount) for cause, amount in self.cash.items()},
        }

    def after(self, state: State, step: Step) -> None:
        if any(type(event) in MOVE_EQUITY for event in step.entry.events):
            with localcontext(ARITHMETIC):
                self._take(state.book, step)

    def _take(self, book: Book, step: Step) -> None:
        entry, before = step.entry, self.closing
        if book.equity is None:
            return
        self.closing = Balance(entry.position, entry.time, book.equity, book.cash)
        is_new_book = any(isinstance(event, e.Amended | e.Upgraded) for event in entry.events)
        if before is None or is_new_book:
            self._rename(book)
        if before is None:
            self.opening, self._since = self.closing, book.statement_time
            return

        change, parts, cash = (
            Period(),
            self._by_prices(book, step),
            defaultdict[str, Decimal](Decimal),
        )
        for event in entry.events:
            self._attribute(book, event, parts, cash, change)
        for symbol, part in parts.items():
            if part != Result():
                self.instruments[symbol].add(part)
                change.add(part)
        change.differences = book.equity - before.equity - change.total - change.transfers
        cash["statements"] = book.cash - before.cash - sum(cash.values())
        self._note_cash(step, cash)
        calendar = Calendar.of(book.mandate)
        day = calendar.window("day", entry.time)[0].astimezone(calendar.local).date()
        # A new timezone can turn the date back, and the days must stay in order.
        day = max(day, next(reversed(self.days), day))
        self.days.setdefault(day, Period()).add(change)
        self.equities[day] = book.equity

    def _rename(self, book: Book) -> None:
        """A mandate's aliases can make two instruments one."""
        old, self.instruments = self.instruments, defaultdict(Result)
        for symbol, result in old.items():
            self.instruments[symbol and book.mandate.resolve(symbol)].add(result)
        self._seen = {name: (x.result, x.position) for name, x in book.holdings.items()}

    def _by_prices(self, book: Book, step: Step) -> defaultdict[str, Result]:
        """How the book's own result of each instrument has moved, all as trading for now."""
        parts: defaultdict[str, Result] = defaultdict(Result)
        is_statement = any(isinstance(event, e.Stated) for event in step.entry.events)
        for symbol in sorted(book.touched):
            holding = book.holdings[symbol]
            result, position = self._seen.get(symbol, (ZERO, ZERO))
            self._seen[symbol] = holding.result, holding.position
            parts[symbol].trading = holding.result - result
            if is_statement and holding.position != position:
                self._stated[symbol] = holding.mark or ZERO
        return parts

    def _attribute(
        self,
        book: Book,
        event: e.Event,
        parts: defaultdict[str, Result],
        cash: defaultdict[str, Decimal],
        change: Period,
    ) -> None:
        """A report that comes after the statement which showed it takes its share back from the
        differences. One from before the first statement is in the opening balance.
        """
        assert self._since and book.statement_time
        match event:
            case e.Transferred() if event.time >= self._since:
                change.transfers += event.amount
                cash["deposits" if event.amount > 0 else "withdrawals"] += event.amount
            case e.Earned():
                part = parts[event.symbol or ACCOUNT]
                part.trading -= event.amount if event.symbol else ZERO
                if event.time >= self._since:
                    cash[event.source] += event.amount
                    paid = event.amount
                    if event.units and event.symbol and event.time >= book.statement_time:
                        holding = book.holdings[event.symbol]
                        in_kind = event.units * (holding.mark or ZERO) * holding.multiplier
                        part.trading, paid = part.trading - in_kind, paid + in_kind
                    part.add(Result(fees=paid) if event.source == "fee" else Result(income=paid))
            case e.Filled() if event.time >= self._since:
                if multiplier := book.holdings[event.symbol].multiplier:
                    units, part = _signed(event) * multiplier, parts[event.symbol]
                    cash["purchases" if event.side == "buy" else "sales"] -= units * event.price
                    cash["commissions"] -= event.fee
                    part.fees -= event.fee
                    if event.time < book.statement_time:
                        stated = self._stated.get(event.symbol, event.price)
                        part.trading += units * (stated - event.price)
                    else:
                        part.trading += event.fee
            case e.Corrected(was=was, now=now):
                if multiplier := book.holdings[now.symbol].multiplier:
                    paid = (_signed(now) * now.price - _signed(was) * was.price) * multiplier
                    cash["corrections"] -= paid + now.fee - was.fee
                    parts[now.symbol].add(Result(now.fee - was.fee, was.fee - now.fee))

    def _note_cash(self, step: Step, cash: dict[str, Decimal]) -> None:
        entry = step.entry
        about = (x.now if isinstance(x, e.Corrected) else x for x in entry.events[entry.due :])
        symbol = next((x.symbol for x in about if isinstance(x, e.Earned | e.Filled)), None)
        for cause, amount in cash.items():
            if amount:
                self.cash[cause] += amount
                if cause not in ("purchases", "sales", "commissions"):
                    self.moves.append(Move(entry.position, entry.time, cause, symbol or "", amount))
                    self.move_count += 1


def _signed(fill: e.Filled) -> Decimal:
    return fill.quantity if fill.side == "buy" else -fill.quantity
