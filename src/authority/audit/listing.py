"""The log as flat rows, filtered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple, get_args

from authority.audit.chronicle import Chronicle
from authority.audit.replay import Replay, Step
from authority.audit.summaries import summary
from authority.core.format import commands as c
from authority.core.format import events as e
from authority.core.format.entry import Entry
from authority.core.format.values import Outcome
from authority.core.research import tasks
from authority.core.state import State
from authority.errors import InputError
from mandate.numbers import plain
from mandate.symbols import canonical
from mandate.times import instant_text

_FORMULA_STARTS = ("=", "+", "-", "@")
# The last columns are numbers, and a rebate's minus must stay one.
_FIGURES = 3


class Row(NamedTuple):
    entry: int
    time: str
    by: tuple[str, ...]
    kind: str
    id: str
    symbols: tuple[str, ...]
    outcome: Outcome
    rules: tuple[str, ...]
    fit: str | None
    summary: str
    quantity: str | None
    price: str | None
    fee: str | None

    def cells(self) -> list[str]:
        """For a spreadsheet, which would run a cell that starts like a formula."""
        texts = [" ".join(v) if isinstance(v, tuple) else "" if v is None else str(v) for v in self]
        words, figures = texts[:-_FIGURES], texts[-_FIGURES:]
        return [
            *(f"'{x}" if x.lstrip().startswith(_FORMULA_STARTS) else x for x in words),
            *figures,
        ]


@dataclass(frozen=True)
class Filter:
    """An entry must match one of each list that is not empty. `until` is excluded."""

    principals: Sequence[str] = ()
    kinds: Sequence[str] = ()
    symbols: Sequence[str] = ()
    outcomes: Sequence[str] = ()
    since: datetime | None = None
    until: datetime | None = None

    def __post_init__(self) -> None:
        _check_known("kind", self.kinds, sorted(c.BODIES))
        _check_known("outcome", self.outcomes, get_args(Outcome))
        try:
            for symbol in self.symbols:
                canonical(symbol)
        except ValueError as error:
            raise InputError(str(error)) from None

    def lets_through(self, entry: Entry) -> bool:
        return (
            (not self.principals or any(name in self.principals for name in entry.by))
            and (not self.kinds or entry.kind in self.kinds)
            and (not self.outcomes or entry.outcome in self.outcomes)
            and (self.since is None or self.since <= entry.time)
            and (self.until is None or entry.time < self.until)
        )


def rows(replay: Replay, wanted: Filter) -> Iterator[tuple[Row, Step]]:
    spellings = [canonical(symbol) for symbol in wanted.symbols]
    chronicle = Chronicle()
    for step in replay.steps():
        entry, unrecorded = step.entry, list(chronicle.unrecorded(replay.state))
        if not wanted.lets_through(entry):
            continue
        resolve = replay.state.book.mandate.resolve
        symbols = tuple(dict.fromkeys(map(resolve, _symbols(replay.state, step))))
        if spellings and not any(resolve(symbol) in symbols for symbol in spellings):
            continue
        row = Row(
            entry.position,
            instant_text(entry.time),
            entry.by,
            entry.kind,
            entry.id,
            symbols,
            entry.outcome,
            rules_of(entry),
            figure(entry.fit),
            summary(step, unrecorded),
            *map(figure, _figures(step)),
        )
        yield row, step


def rules_of(entry: Entry) -> tuple[str, ...]:
    return tuple(dict.fromkeys(violation.rule for violation in entry.violations))


def figure(value: Decimal | None) -> str | None:
    return None if value is None else plain(value)


def _figures(step: Step) -> tuple[Decimal | None, Decimal | None, Decimal | None]:
    """Quantity, price and fee. A fill that was seen before has none, so that sums stay true."""
    entry, body = step.entry, step.command.body
    for event in entry.events[entry.due :]:
        match event:
            case e.Filled() as fill:
                return fill.quantity, fill.price, fill.fee
            case e.Corrected(now=fill):
                return fill.quantity, fill.price, fill.fee
            case e.Admitted() if isinstance(body, c.Order | c.Approve | c.Closing):
                return event.quantity, event.limit, None
    if isinstance(body, c.Order | c.Replace):
        return body.quantity or entry.quantity, body.limit, None
    return None, None, None


def _symbols(state: State, step: Step) -> list[str]:
    """Those that its command is about, and those whose close or fill it records."""
    events = (x.now if isinstance(x, e.Corrected) else x for x in step.entry.events)
    closed = [x.symbol for x in events if isinstance(x, e.Filled | e.CloseOrdered | e.CloseEnded)]
    return _named(state, step.command.body) + closed


def _named(state: State, body: c.Body | None) -> list[str]:
    """The instruments that a command names, or that its order or task is about."""
    if symbol := getattr(body, "symbol", None):
        return [symbol]
    match body:
        case c.Listing():
            return list(body.currencies)
        case c.Facts():
            return list(body.facts)
        case c.Prices():
            return list(body.prices)
        case c.Statement():
            return list(body.positions)
        case c.Submit() | c.Accept() | c.Transition() if tasks.exists(state, body.task):
            return [tasks.task_of(state, body.task).symbol]
    order = state.order(getattr(body, "order", None) or "")
    return [order.symbol] if order else []


def _check_known(what: str, given: Sequence[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"no entry has the {what} {name[:40]!a}: use {', '.join(known)}")
