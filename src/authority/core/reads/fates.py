"""What has become of an order: the book has its figures, and the log its terms and reasons."""

import re
from collections.abc import Iterator
from typing import Any

from authority.core.book import contents
from authority.core.book.orders import ZERO, BookOrder, rounded
from authority.core.format import commands as c
from authority.core.format import events as e
from authority.core.format.entry import Entry
from authority.core.format.values import EXIT_SUFFIX, OrderStatus
from authority.core.reads.outcomes import OrderView
from authority.core.reads.past import Past
from authority.core.reads.status import tidy
from authority.core.reads.views import PendingReplacement
from authority.core.reads.words import CANCEL_CAUSES

Fate = tuple[OrderStatus, str]

LAPSED = "It lapsed before an owner approved it."

_TERMS = ("limit", "trigger", "stop_loss", "take_profit", "trail", "reduce_only", "time_in_force")
_VENUE_WORD = re.compile("(reject|refus)|(expir)|cancel|no longer", re.IGNORECASE)


def order_view(past: Past, order_id: str) -> OrderView | None:
    """By its own id, or by the id under which this reader sent a `protect` or a `replace`."""
    if view := _known(past, order_id):
        return view
    command_id = c.order_command_id(order_id)
    first = past.using(lambda state: state.first_answer(past.reader, command_id))
    if first is None:
        return None
    entry = past.entry(first[0])
    if isinstance(body := past.body_of(entry), c.Replace):
        return None if entry.outcome == "refused" else _known(past, body.order)
    return next(placed(past, entry), None)


def placed(past: Past, entry: Entry) -> Iterator[OrderView]:
    """The orders that an entry's command made, each followed by its attached exit."""
    names = [event.order for event in entry.events if isinstance(event, e.Admitted)]
    for event in entry.events:
        if isinstance(event, e.Held) and isinstance(event.terms, c.Order):
            names.append(event.order)
        elif isinstance(event, e.Held) and isinstance(event.terms, c.Protect):
            end = _release(past, event.order, entry.position)
            if end and end.kind == c.Approve.kind and (exits := list(placed(past, end))):
                yield from (view for view in exits if view.entry == entry.position)
            else:
                yield _unadmitted(past, event.order, entry, event.terms, end)
    if refused := contents.refused_order(entry):
        names.append(refused)
    for name in names:
        view = _known(past, name)
        if view and (view.entry == entry.position or entry.kind == c.Approve.kind):
            yield view
            if view.filled and not view.is_exit and (exit := _known(past, name + EXIT_SUFFIX)):
                yield exit


def ending(past: Past, order: BookOrder, entry: Entry) -> Fate:
    """What the entry in which the venue closed an order made of it."""
    body = past.body_of(entry)
    said = body.reason if isinstance(body, c.Closed) and body.order == order.id else ""
    if order.filled and not order.unfilled:
        return "filled", ""
    word = _VENUE_WORD.search(said[:40])
    if order.cancel_requested and not (word and word[1]):
        cause = _cancel_cause(past, order.id, entry.position)
        return "expired" if cause == "day" else "cancelled", cancel_reason(cause)
    said = said or "The venue ended it, and gave no reason."
    if word:
        return "rejected" if word[1] else "expired" if word[2] else "cancelled", said
    if isinstance(body, c.Closed) and body.reason and not order.filled:
        return "rejected", said
    return "expired" if order.time_in_force == "day" else "cancelled", said


def released(entry: Entry, order_id: str) -> Fate:
    """What an entry made of a held order, unless it admitted it."""
    for event in entry.events[entry.due :]:
        if isinstance(event, e.Rejected) and event.order == order_id:
            return "rejected", event.reason or "An owner turned it down."
        if isinstance(event, e.Lapsed) and event.order == order_id:
            if entry.kind == c.Cancel.kind:
                return "cancelled", cancel_reason("asked")
            if entry.kind == c.Approve.kind:
                return "refused", violations_text(entry)
        if isinstance(event, e.Held) and event.order == order_id:
            return "cancelled", "A later request took its place."
    return "expired", LAPSED


def cancel_reason(cause: e.CancelCause) -> str:
    return f"The cause of the cancel: {CANCEL_CAUSES[cause]}."


def violations_text(entry: Entry) -> str:
    return " ".join(f"{found.rule}: {found.message}" for found in entry.violations)


def _known(past: Past, order_id: str) -> OrderView | None:
    order, is_open, turns = past.using(
        lambda state: (
            state.order(order_id),
            order_id in state.book.orders,
            contents.turns(state.archive, order_id),
        )
    )
    last = dict(turns)
    if order and order.permit:
        return _admitted(past, order, is_open, turns)
    if "held" in last:
        entry = past.entry(last["held"])
        (terms,) = (x.terms for x in entry.events if isinstance(x, e.Held))
        assert isinstance(terms, c.Order | c.Protect)
        return _unadmitted(past, order_id, entry, terms, _release(past, order_id, entry.position))
    for turn, position in reversed(turns):
        if turn == "refused":
            entry = past.entry(position)
            # A refusal never reached the book, so it is its sender's and the log's alone.
            may_know = entry.by[0] == past.reader.name or ("observe", "log") in past.powers
            if may_know and isinstance(body := past.body_of(entry), c.Order):
                return _unadmitted(past, order_id, entry, body, None)
    return None


def _admitted(
    past: Past, order: BookOrder, is_open: bool, turns: list[tuple[str, int]]
) -> OrderView:
    entry = _origin(past, past.entry(order.permit))
    latest = past.entry(max([order.permit, *(position for _, position in turns)]))
    closed = dict(turns).get("closed")
    fate: Fate = ("filled", "") if order.filled else ("cancelled", "The venue voided its fills.")
    if is_open:
        cause = order.cancel_requested and _cancel_cause(past, order.id, latest.position)
        fate = "open", cancel_reason(cause) if cause else ""
    elif closed and order.unfilled:
        fate = ending(past, order, past.entry(closed))
    body = past.body_of(entry) if entry.quantity else None
    new = order.replacement
    return OrderView(
        **{name: getattr(order, name) for name in ("id", "sender", "symbol", "side", *_TERMS)},
        **_header(entry, latest, fate),
        quantity=tidy(order.quantity + order.unfilled),
        notional=body.notional if isinstance(body, c.Order) and not order.is_exit else None,
        filled=tidy(order.filled),
        average_price=tidy(rounded(order.cost / order.filled)) if order.filled else None,
        is_exit=order.is_exit,
        stop=tidy(order.stop) if order.is_exit and order.stop else None,
        replaced_by=_successor(past, order, turns),
        cancel_requested=is_open and order.cancel_requested,
        replacement=new and PendingReplacement.model_validate(new, from_attributes=True),
    )


def _successor(past: Past, order: BookOrder, turns: list[tuple[str, int]]) -> str | None:
    asked = [at for turn, at in turns if turn == "cancelling"]
    if not (order.is_exit and asked) or _cancel_cause(past, order.id, asked[0]) != "protect":
        return None
    entry = past.entry(asked[0])
    return next((x.order for x in entry.events[entry.due :] if isinstance(x, e.Admitted)), None)


def _unadmitted(
    past: Past, order_id: str, entry: Entry, terms: c.Order | c.Protect, end: Entry | None
) -> OrderView:
    symbol, is_short, held = past.using(
        lambda state: (
            (symbol := state.book.mandate.resolve(terms.symbol)),
            symbol in state.book.live and state.book.live[symbol].position < ZERO,
            state.held(order_id, past.now),
        )
    )
    fate: Fate = released(end, order_id) if end else ("expired", LAPSED)
    if entry.outcome == "refused":
        fate = "refused", violations_text(entry)
    elif held and held.entry == entry.position:
        fate = "held", violations_text(entry)
    fields: dict[str, Any] = {"side": "buy" if is_short else "sell", "stop": terms.stop_loss}
    if isinstance(terms, c.Order):
        size = {"quantity": terms.quantity or entry.quantity, "notional": terms.notional}
        asked = past.body_of(entry) if entry.quantity else None
        fields = size | {"side": terms.side, "notional": getattr(asked, "notional", terms.notional)}
    return OrderView(
        **{name: getattr(terms, name) for name in _TERMS if hasattr(terms, name)},
        **_header(entry, end or entry, fate),
        **fields,
        id=order_id,
        sender=entry.by[0],
        symbol=symbol,
        filled=ZERO,
        is_exit=isinstance(terms, c.Protect),
    )


def _header(entry: Entry, latest: Entry, fate: Fate) -> dict[str, Any]:
    request = contents.own_id(entry) if entry.kind == c.Protect.kind else None
    times = {"entry": entry.position, "time": entry.time, "updated": latest.time}
    return times | {"status": fate[0], "reason": fate[1], "request": request}


def _origin(past: Past, permit: Entry) -> Entry:
    """An order that an owner approved began with the entry that held it."""
    if permit.kind != c.Approve.kind:
        return permit
    name = next(x.order for x in permit.events[permit.due :] if isinstance(x, e.Lapsed))
    holds = (at for turn, at in past.turns(name) if turn == "held" and at < permit.position)
    return past.entry(max(holds))


def _release(past: Past, order_id: str, held: int) -> Entry | None:
    later = (at for turn, at in past.turns(order_id) if at > held and turn in ("released", "held"))
    return next(map(past.entry, later), None)


def _cancel_cause(past: Past, order_id: str, until: int) -> e.CancelCause:
    asked = [at for turn, at in past.turns(order_id) if turn == "cancelling" and at <= until]
    entry = past.entry(asked[-1]) if asked else None
    for event in entry.events if entry else ():
        if isinstance(event, e.CancelRequested) and event.order == order_id:
            # Edition 1 records no cause.
            return "halt" if entry and entry.kind == c.Halt.kind else event.cause
    return "asked"
