"""The log as flat rows, filtered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple, get_args

from authority.audit.replay import Replay, Step
from authority.audit.summaries import summary
from authority.core.format import commands as c
from authority.core.format.entry import Entry
from authority.core.format.values import Outcome
from authority.core.research import tasks
from authority.core.state import State
from authority.errors import InputError
from mandate.numbers import plain
from mandate.symbols import canonical
from mandate.times import instant_text

_FORMULA_STARTS = ("=", "+", "-", "@")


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

    def cells(self) -> list[str]:
        """For a spreadsheet, which would run a cell that starts like a formula."""
        texts = (" ".join(v) if isinstance(v, tuple) else "" if v is None else str(v) for v in self)
        return [f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text for text in texts]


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
    for step in replay.steps():
        entry = step.entry
        if not wanted.lets_through(entry):
            continue
        resolve = replay.state.book.mandate.resolve
        symbols = tuple(dict.fromkeys(map(resolve, _symbols(replay.state, step.command.body))))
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
            summary(step),
        )
        yield row, step


def rules_of(entry: Entry) -> tuple[str, ...]:
    return tuple(dict.fromkeys(violation.rule for violation in entry.violations))


def figure(value: Decimal | None) -> str | None:
    return None if value is None else plain(value)


def _symbols(state: State, body: c.Body | None) -> list[str]:
    """The instruments that a command names, or that its order or task is about."""
    match body:
        case c.Order() | c.Abstain() | c.Dispatch() | c.Fill() if body.symbol:
            return [body.symbol]
        case c.Prices():
            return list(body.prices)
        case c.Statement():
            return list(body.positions)
        case c.Replace() | c.Cancel() | c.Approve() | c.Fill() | c.Closed() | c.Replaced():
            order = state.order(body.order or "")
            return [order.symbol] if order else []
        case c.Submit() | c.Accept() | c.Transition() if tasks.exists(state, body.task):
            return [tasks.task_of(state, body.task).symbol]
    return []


def _check_known(what: str, given: Sequence[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            raise InputError(f"no entry has the {what} {name[:40]!a}: use {', '.join(known)}")
