"""A trade file's trades under a mandate, with all that the file cannot answer named.

Each trade is taken as an agent's limit order at its own price, which is also the instrument's mark
from then on, and as filled at once.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal, localcontext
from typing import NamedTuple

from authority.audit.hindsight import Attempt, Fact, Hindsight, rejudge
from authority.audit.trades import Trade
from authority.core.book.orders import ZERO
from authority.core.charter.lines import is_watched
from authority.core.format import events as e
from authority.core.format.commands import Order, Position
from authority.core.supposing import AGENT
from authority.core.wording import some
from mandate import controls as c
from mandate.compiled import Instrument, Mandate
from mandate.numbers import ARITHMETIC, grouped
from mandate.symbols import squashed

_LISTED = 10
_FUTURE = re.compile(r"\w{1,4}(?:[FGHJKMNQUVXZ]\d\d?|\.\d\d\.\d\d|/[A-Z]{3}\d\d)").fullmatch
_NEEDS_CASH = "the file does not say what the account was worth: give --cash"
_NO_FACTS = "the file has no facts about its instruments"
_NOT_IN_A_FILE: dict[type, str] = {
    c.DenyMarket: "the file does not say which orders had a limit",
    c.RequireLimit: "the file has no limits and no market prices",
    c.RequirePrice: "the file has no market prices",
    c.RequireStop: "the file does not say which orders had a stop",
    c.RequireEvidence: "the file has no evidence",
    c.RequireReward: "the file does not say which orders had exits",
    c.RequireAgent: "the file does not say when the agent was silent",
    c.RequireFacts: _NO_FACTS,
}


class Unjudged(NamedTuple):
    """A control that was left out, and why."""

    rule: str
    control: str
    line: int
    reason: str


@dataclass(frozen=True)
class Backtest:
    found: Hindsight
    unjudged: tuple[Unjudged, ...]


def as_counted(mandate: Mandate, trades: Sequence[Trade]) -> list[Trade]:
    """The trades with pence as pounds, and each symbol as the mandate spells it."""
    spellings = {squashed(symbol): symbol for symbol in sorted(mandate.symbols)}
    counted = []
    for trade in trades:
        if trade.currency == "GBX" and "GBX" not in mandate.currencies:
            price, fee = (each.scaleb(-2, ARITHMETIC) for each in (trade.price, trade.fee))
            trade = replace(trade, price=price, fee=fee, currency="GBP")
        if trade.symbol not in mandate.symbols:
            trade = replace(trade, symbol=spellings.get(squashed(trade.symbol), trade.symbol))
        counted.append(trade)
    return counted


def _instruments(mandate: Mandate, trades: Sequence[Trade]) -> tuple[Instrument, ...]:
    """The mandate's instruments, with the file's multiplier where the mandate states none."""
    declared = {each.symbol: each for each in mandate.instruments}
    for trade in trades:
        symbol = mandate.resolve(trade.symbol)
        if trade.multiplier and trade.multiplier != 1:
            known = declared.get(symbol) or Instrument(symbol=symbol)
            size = known.multiplier or trade.multiplier
            declared[symbol] = known.model_copy(update={"multiplier": size})
    return tuple(declared.values())


def backtest(
    mandate: Mandate,
    trades: Sequence[Trade],
    cash: Decimal | None,
    positions: Mapping[str, Position],
) -> Backtest:
    """`cash` and `positions` are what the account held just before the first trade."""
    reasons = [
        (control, _why_unjudged(c.uniform(control), mandate, cash)) for control in mandate.controls
    ]
    unjudged = tuple(
        Unjudged(c.rule_code(control), control.text(mandate.currency), control.line, reason)
        for control, reason in sorted(reasons, key=lambda pair: pair[0].line)
        if reason
    )
    kept = tuple(control for control, reason in reasons if not reason)
    # Not validated again, since even `ceiling account` may be among those left out.
    fields = {name: getattr(mandate, name) for name in Mandate.model_fields}
    fields["controls"] = kept
    fields["instruments"] = _instruments(mandate, trades)
    judging = Mandate.model_construct(**fields)
    found = rejudge(judging, _facts(judging, trades, cash, positions))
    with localcontext(ARITHMETIC):
        notes = (*_shorts(mandate, trades, positions), *_assumptions(mandate, judging, trades))
    return Backtest(replace(found, notes=(*found.notes, *notes)), unjudged)


def _why_unjudged(control: c.Uniform, mandate: Mandate, cash: Decimal | None) -> str | None:
    names = getattr(getattr(control, "scope", None) or control, "names", ())
    tests = (test for tests in mandate.tests(names) for test in tests)
    if "facts" in control.reads() or any(test.fact != "price" for test in tests):
        return _NO_FACTS
    if not isinstance(control, c.Limit):
        return _NOT_IN_A_FILE.get(type(control))
    # A loss in money is a difference of equity, which is the same whatever the opening cash.
    units = {each.unit for each in (control.bound, control.above) if each}
    if control.when and (control.when.measure == "equity" or control.when.bound.unit != "money"):
        units.add("equity")
    needs_cash = "equity" in units or ("percent" in units and control.window != "position")
    if cash is None and (needs_cash or control.up_to or control.measure in ("cash", "equity")):
        return _NEEDS_CASH
    if "stops" in control.reads():
        return "the file does not say where stops were"
    return "the file has only what was filled" if "orders" in control.reads() else None


def _facts(
    mandate: Mandate,
    trades: Sequence[Trade],
    cash: Decimal | None,
    positions: Mapping[str, Position],
) -> Iterator[Fact]:
    start, by = trades[0].time, (AGENT.name,)
    marks = e.Marked(prices={s: each.price for s, each in positions.items()}, time=start)
    held = {symbol: each.quantity for symbol, each in positions.items()}
    yield Fact(0, start, by, (marks, e.Stated(cash=cash or ZERO, positions=dict(held), time=start)))
    for number, trade in enumerate(trades, 1):
        side, quantity, price, time = trade.side, trade.quantity, trade.price, trade.time
        order = Order(side=side, quantity=quantity, symbol=trade.symbol, limit=price)
        symbol, name = order.symbol, str(number)
        yield Fact(trade.row, time, by, (e.Marked(prices={symbol: price}, time=time),))
        units, before = quantity if side == "buy" else -quantity, held.get(symbol, ZERO)
        held[symbol] = ARITHMETIC.add(before, units)
        reducing = before * units < ZERO <= before * held[symbol]
        admitted = e.Admitted(
            order=name,
            sender=AGENT.name,
            side=side,
            quantity=quantity,
            symbol=symbol,
            price=price,
            multiplier=mandate.multiplier(symbol),
            currency=mandate.currency,
            reducing=reducing,
            version=1,
        )
        filled = e.Filled(
            fill=name,
            digest="",
            order=name,
            symbol=symbol,
            side=side,
            quantity=quantity,
            price=price,
            fee=trade.fee,
            time=time,
        )
        yield Fact(trade.row, time, by, (admitted, filled), Attempt(AGENT, order, "accepted"))


def _shorts(
    mandate: Mandate, trades: Sequence[Trade], positions: Mapping[str, Position]
) -> Iterator[str]:
    held = {mandate.resolve(symbol): each.quantity for symbol, each in positions.items()}
    stated = set(held)
    deepest: dict[str, Decimal] = {}
    for trade in trades:
        symbol = mandate.resolve(trade.symbol)
        units = trade.quantity if trade.side == "buy" else -trade.quantity
        held[symbol] = held.get(symbol, ZERO) + units
        if symbol not in stated and held[symbol] < deepest.get(symbol, ZERO):
            deepest[symbol] = held[symbol]
    if not positions:
        yield "The account is taken to hold nothing before the first trade."
    if deepest:
        options = [f"--position {symbol}={-units:f}" for symbol, units in deepest.items()]
        yield (
            f"The file sells more {some(list(deepest), _LISTED)} than it has bought, which is"
            " judged as going short. If that was held before, add"
            f" {' '.join(options[:_LISTED])} or more."
        )


def _assumptions(written: Mandate, mandate: Mandate, trades: Sequence[Trade]) -> Iterator[str]:
    yield "A position is valued at the price of the file's latest trade in it."
    kinds = set(map(c.rule_code, mandate.controls))
    limits = [control for control in mandate.uniform if isinstance(control, c.Limit)]
    if any(is_watched(limit) and "equity" in limit.reads() for limit in limits):
        yield "A loss shows only at the next trade in its instrument, and counts on that day."
    if kinds & {"ceiling.orders", "ceiling.order", "ceiling.entries", "floor.order", "approval"}:
        yield "Each trade counts as one order, even where several were fills of the same."
    others = {
        trade.currency
        for trade in trades
        if trade.currency
        and trade.currency not in mandate.currencies
        and not mandate.is_foreign(trade.symbol)
    }
    if others:
        yield (
            f"Prices in {some(sorted(others), _LISTED)} are counted as {mandate.currency}, one to"
            " one: nothing is converted. Write the mandate in the file's currency."
        )
    lines = {
        f"`instrument {trade.symbol} multiplier {grouped(trade.multiplier)}`"
        for trade in trades
        if trade.multiplier and trade.multiplier != written.multiplier(trade.symbol)
    }
    if lines:
        yield (
            "Values use the file's multiplier only where the mandate states none, and a gate knows"
            f" only the mandate's. Before you trade, write {some(sorted(lines), _LISTED)}."
        )
    unsized = {
        trade.symbol
        for trade in trades
        if _FUTURE(trade.symbol) and not trade.multiplier and not mandate.instrument(trade.symbol)
    }
    if unsized:
        yield (
            f"Neither file nor mandate has a multiplier for {some(sorted(unsized), _LISTED)}, so"
            " it is 1. For a future, add a line such as `instrument ESZ6 multiplier 50`."
        )
