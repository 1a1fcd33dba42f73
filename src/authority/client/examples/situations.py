"""Invented accounts in round numbers, each made to bring one control to its bound."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import islice
from typing import Literal, NamedTuple

from authority.core.book.calendar import Calendar
from authority.core.book.orders import CENT, ONE, ZERO
from authority.core.controls import schedule
from mandate import controls as c
from mandate.compiled import Mandate
from mandate.numbers import money, plain
from mandate.times import duration_text

PRICE = Decimal(100)
# A Monday. Only the weekday and the time of day matter, unless a mandate names dates.
MONDAY = datetime(2026, 3, 9, tzinfo=UTC)

_MOST_REPEATS = 300
_A_LOSS = Decimal(99)
_WAITED = {
    "exit": "an exit from it",
    "entry": "an entry in it",
    "loss": "a losing trade in it",
    "same order": "the same order",
    "reversing": "a long position in it",
}


class Trade(NamedTuple):
    """An order that was admitted. With a `filled_at` it was filled at once."""

    symbol: str
    side: Literal["buy", "sell"]
    quantity: Decimal
    filled_at: Decimal | None = PRICE


@dataclass(frozen=True)
class Situation:
    """`trades` happen first, then the `mark` comes, and the order is judged `later`."""

    words: str = ""
    trades: tuple[Trade, ...] = ()
    mark: Decimal = PRICE
    later: timedelta = timedelta(0)
    # The age of the mark and of the facts.
    stale: timedelta = timedelta(0)
    # The first trade's order was replaced this often, and one more replacement is judged.
    replacements: int | None = None


def openings(control: c.Uniform) -> Iterator[Decimal]:
    """A round equity just above a floor, so that a likely loss reaches it."""
    if isinstance(control, c.Limit) and control.measure == "equity":
        digit = ONE.scaleb(control.bound.value.adjusted())
        yield (control.bound.value // digit + 1) * digit


def situations(
    old: c.Uniform, new: c.Uniform | None, symbols: list[str], mandate: Mandate, equity: Decimal
) -> Iterator[Situation]:
    """The order is in the first of the `symbols`."""
    yield Situation()
    if isinstance(old, c.Limit):
        for limit in (old, _condition(old)):
            if limit:
                then = new if isinstance(new, c.Limit) and new.title == limit.title else None
                yield from _at_the_bound(limit, then, symbols, mandate, equity)
    elif isinstance(old, c.RequirePrice | c.RequireFacts):
        age = getattr(new, "age_seconds", 2 * old.age_seconds or 1)
        what = "a mark" if isinstance(old, c.RequirePrice) else "facts"
        yield Situation(f"on {what} from {duration_text(age)} ago", stale=timedelta(seconds=age))
    elif isinstance(old, c.RequireWait):
        wait = new.seconds if isinstance(new, c.RequireWait) else 0
        words = f"{duration_text(wait)} after" if wait else "straight after"
        trades = _round_trip(symbols[0], ONE, _A_LOSS)
        yield Situation(f"{words} {_WAITED[old.after]}", trades, later=timedelta(seconds=wait))


def _condition(limit: c.Limit) -> c.Limit | None:
    when = limit.when
    if when is None or (when.comparison == "above") == (when.measure == "equity"):
        return None
    fields = {"measure": when.measure, "bound": when.bound, "window": when.window}
    return c.Limit.model_construct(direction="ceiling", **fields)  # type: ignore[arg-type]


def _at_the_bound(
    limit: c.Limit, new: c.Limit | None, symbols: list[str], mandate: Mandate, equity: Decimal
) -> Iterator[Situation]:
    first, bound, currency = symbols[0], _in_money(limit, equity), mandate.currency
    lot = PRICE * mandate.multiplier(first)
    if limit.bound.unit == "count":
        yield from _counted(limit, symbols)
    elif limit.bound.unit == "seconds":
        age = int(new.bound.value if new else 2 * bound or 1)
        held = (Trade(first, "buy", ONE),)
        yield Situation(f"with it held for {duration_text(age)}", held, later=timedelta(0, age))
    elif limit.measure in ("loss", "drawdown", "profit", "equity"):
        if limit.window == "position" and limit.bound.unit == "percent":
            move = new.bound.value if new else bound * Decimal("1.5")
            way, mark = (
                ("up", PRICE + move) if limit.measure == "profit" else ("down", PRICE - move)
            )
            yield Situation(
                f"with it {way} {plain(move)}%", (Trade(first, "buy", ONE),), max(mark, ONE)
            )
            return
        fall = _in_money(new, equity) if new else None
        if limit.measure == "equity":
            bound, fall = equity - bound, None if fall is None else equity - fall
        fall = fall or bound * Decimal("1.5")
        word, mark = ("profit", PRICE + 10) if limit.measure == "profit" else ("loss", PRICE - 10)
        units = fall * 10 / lot
        words = f"after a {word} of {money(fall, currency)}"
        yield Situation(words, _round_trip(first, units, mark))
        yield Situation(words, (Trade(first, "buy", units),), mark)
        # By then a wait after a loss is over, and so is the trip of a shorter window.
        for later in (timedelta(hours=1), timedelta(days=1)):
            ago = f"{words}, {duration_text(later // timedelta(seconds=1))} earlier"
            yield Situation(ago, _round_trip(first, units, mark), later=later)
    elif bound > ZERO:
        units = bound if limit.bound.unit == "units" else bound / lot
        for symbol in symbols[:2]:
            worth = f"{money(units * lot, currency)} in {symbol}"
            yield Situation(f"with {worth}", (Trade(symbol, "buy", units),))
            yield Situation(f"with a short of {worth}", (Trade(symbol, "sell", units),))


def _counted(limit: c.Limit, symbols: list[str]) -> Iterator[Situation]:
    count, first = int(limit.bound.value), symbols[0]
    if count > _MOST_REPEATS:
        return
    if limit.measure in ("losses", "stops"):
        trades = _round_trip(first, ONE, _A_LOSS) * (count + 1)
        what = "losing trade" if limit.measure == "losses" else "filled stop"
        yield Situation(f"after {_several(count + 1, what)}", trades)
    elif limit.measure == "replacements":
        resting = Trade(first, "sell" if limit.side == "sell" else "buy", ONE, None)
        yield Situation(f"after {_several(count, 'replacement')}", (resting,), replacements=count)
    elif limit.measure == "instruments":
        others = [*symbols[1:], *(f"X{number}" for number in range(count))][:count]
        yield Situation(
            f"with {_several(count, 'other')} held", tuple(Trade(s, "buy", ONE) for s in others)
        )
    else:
        resting = Trade(first, "sell" if limit.side == "sell" else "buy", CENT, None)
        yield Situation(f"after {_several(count, 'order')}", (resting,) * count)


def _several(count: int, noun: str) -> str:
    return f"{count} {noun}" + "s" * (count != 1)


def _round_trip(symbol: str, units: Decimal, exit_price: Decimal) -> tuple[Trade, ...]:
    bought = Trade(symbol, "buy", units)
    return bought, bought._replace(side="sell", filled_at=exit_price)


def _in_money(limit: c.Limit, equity: Decimal) -> Decimal:
    of_equity = limit.bound.unit in ("equity", "percent") and limit.window != "position"
    return limit.bound.value * equity * CENT if of_equity else limit.bound.value


def times(control: c.Uniform, mandate: Mandate) -> Iterator[tuple[datetime, str]]:
    """Times to try, each with its words. A control on the calendar is tried where it shuts."""
    calendar = Calendar.of(mandate)
    since = [
        x.window.day for x in (control,) if isinstance(x, c.Limit) and isinstance(x.window, c.Since)
    ]
    days, dated = since or [MONDAY.date()], True
    if isinstance(control, c.Closed):
        days = list(control.days)
    elif isinstance(control, c.RequireFlat) and control.from_day:
        days = [control.from_day]
    elif isinstance(control, c.ExpiresOn | c.ExpiresAt):
        days = [schedule.expiry(control, calendar).astimezone(calendar.local).date()]
    else:
        dated = False
    if not isinstance(control, c.Closed):
        days = [days[0] + timedelta(days=later) for later in range(7)]
    edges = {0, *range(600, 1440, 60), *range(0, 600, 60)}
    for each in mandate.uniform:
        edges |= {
            m % 1440 for s in getattr(each, "spans", ()) for m in (s.start_minute, s.end_minute)
        }
        edges |= {getattr(each, "start_minute", 0)}
    shuts = isinstance(control, c.Hours | c.RequireFlat) or dated
    for day in islice(days, 400):
        for minute in sorted(edges, key=lambda minute: (minute < 600, minute)):
            said = (
                f"on {day if dated else day.strftime('%A')} at {minute // 60:02}:{minute % 60:02}"
            )
            yield calendar.at(day, minute), said if shuts else ""


def with_time(situation: Situation, words: str) -> Situation:
    return replace(situation, words=" ".join(filter(None, (situation.words, words))))
