"""What each alert says. A title holds none of anybody's text, and a body holds it as a quote."""

import re
import shlex
from datetime import datetime, timedelta
from decimal import Decimal

from authority.alerts.memory import Alert, Level, Tally
from authority.audit.chronicle import Happening, Kind
from authority.audit.summaries import one_line
from authority.core.book.calendar import Calendar
from authority.core.reads.status import status
from authority.core.state import State
from authority.core.wording import some
from mandate.numbers import grouped, money

_QUOTE_CHARACTERS = 300
_UNTIL = re.compile(r"(?<=until )\d{4}-\d\d-\d\dT[\d:.]+Z")
_TITLES: dict[Kind, tuple[Level, str]] = {
    "trip": ("failure", "a limit has tripped"),
    "halt": ("failure", "halted"),
    "incident": ("failure", "incident"),
    "held": ("warning", "an order is held for approval"),
    "warning": ("warning", "warning"),
    "close": ("warning", "closing positions"),
    "amendment": ("warning", "amendment"),
    "roster": ("warning", "the keys have changed"),
    "lapse": ("info", "a held order has lapsed"),
    "closed": ("info", "a close has ended"),
    "lifted": ("info", "a trip has ended"),
    "resume": ("info", "resumed"),
    "approval": ("info", "a held order was approved"),
    "rejection": ("info", "a held order was rejected"),
    "proposal": ("info", "proposal"),
    "venue": ("info", "a new venue"),
}


def of_happening(happening: Happening, state: State, where: str) -> Alert | None:
    """`state` is as of its entry, and `where` the account as a command would name it."""
    if happening.kind not in _TITLES:
        return None
    level, title = _TITLES[happening.kind]
    text = happening.text
    if happening.kind in ("trip", "amendment"):
        text = _ending_locally(text, state)
    lines = [f"{local(happening.time, state)}: {one_line(text, 700)}"]
    if happening.quote:
        quote = one_line(happening.quote, _QUOTE_CHARACTERS).replace('"', "'")
        lines.append(f'In the words of {happening.by or "the report"}: "{quote}"')
    waiting = state.standing.held.values() if happening.kind == "held" else ()
    held = next((each for each in waiting if each.entry == happening.entry), None)
    if held:
        rest = f"{where} --hash {held.hash[:12]} {'-- ' * held.id.startswith('-')}"
        lines.append(f"It lapses at {local(held.lapses, state)}. Approve or reject it by then:")
        lines.append(f"authority approve {rest}{shlex.quote(held.id)}")
    return Alert(
        time=happening.time,
        kind=happening.kind,
        level=level,
        title=title,
        body="\n".join(lines),
        entry=happening.entry,
        held=held and held.entry,
    )


def summary(state: State, tally: Tally, now: datetime) -> Alert:
    shown = status(state, max(now, state.time), with_controls=False)

    def cash(amount: Decimal) -> str:
        return money(round(amount, 2), shown.currency)

    lines = [f"Since {local(tally.since, state)}:"]
    if shown.equity is None:
        lines.append("Equity is unknown, as no statement has come.")
    elif tally.equity is None:
        lines.append(f"Equity is {cash(shown.equity)}.")
    else:
        change = shown.equity - tally.equity
        way = "down" if change < 0 else "up"
        lines.append(f"Equity is {cash(shown.equity)}, {way} {cash(abs(change))} net of transfers.")
    held = [f"{grouped(each.quantity)} {each.symbol}" for each in shown.positions]
    lines.append(f"Exposure is {cash(shown.exposure)}. Positions: {some(held, 8) or 'none'}.")
    orders = (f"{tally.counts.get(name, 0):,} {name}" for name in ("accepted", "refused", "held"))
    others = (
        f"{name.capitalize()}s: {tally.counts.get(name, 0):,}." for name in ("fill", "incident")
    )
    lines.append(f"Orders: {', '.join(orders)}. {' '.join(others)}")
    if shown.halt:
        lines.append(f"The account is halted, by {shown.halted_by or 'an owner'}.")
    lines += [_ending_locally(trip.words, state) for trip in shown.trips[:3]]
    if shown.held or shown.proposals:
        lines.append(f"Held orders: {len(shown.held)}. Open proposals: {shown.proposals:,}.")
    lines.append(f"The log has passed the audit up to entry {state.position:,}.")
    body = "\n".join(one_line(line, 700) for line in lines)
    return Alert(time=now, kind="summary", level="info", title="daily summary", body=body)


def silence(state: State, now: datetime, patience: timedelta) -> str | None:
    """Why the executor seems to be gone. With nothing held or ordered, it has nothing to say."""
    last, book = state.standing.venue_time, state.book
    since = f"since {local(last, state)}" if last else "at all"
    unsent = (
        order.admitted
        for order in book.orders.values()
        if order.is_working and not order.is_exit and (last is None or last < order.admitted)
    )
    if now - min(unsent, default=now) > min(patience, timedelta(minutes=2)):
        stake = "An admitted order is waiting for it."
    elif last and now - last > patience and (book.positions() or _has_sent(state, last)):
        stake = "Fills and prices are not booked, and no stop that it holds can fire."
    else:
        return None
    return f"The executor has not reported {since}. {stake} See that `authority execute` runs."


def _has_sent(state: State, last: datetime) -> bool:
    return any(order.admitted <= last for order in state.book.orders.values())


def _ending_locally(text: str, state: State) -> str:
    return _UNTIL.sub(lambda found: local(datetime.fromisoformat(found[0]), state), text)


def local(time: datetime, state: State) -> str:
    return f"{time.astimezone(Calendar.of(state.book.mandate).local):%Y-%m-%d %H:%M %Z}"
