"""An entry in one line of plain words."""

from collections.abc import Sequence, Set
from decimal import Decimal

from authority.audit.replay import Step
from authority.core.format import commands as c
from authority.core.format import events as e
from authority.core.format.values import EXIT_SUFFIX
from authority.core.reads.words import consequence, terms
from authority.core.wording import some
from mandate.numbers import grouped, money
from mandate.terminal import printable
from mandate.times import instant_text

_LISTED = 5


def one_line(text: str, most: int = 200) -> str:
    """Someone's text, cut short, with nothing in it that hides or starts a new line."""
    cut = text if len(text) <= most else text[: most - 3] + "..."
    return printable(cut).replace("\n", "\\n").replace("\t", "\\t")


def figure_text(value: Decimal | None, unit: str, currency: str) -> str:
    if value is None:
        return ""
    if unit == "money":
        return money(value, currency)
    return grouped(value) + {"units": " units", "percent": "%", "seconds": "s"}.get(unit, "")


def summary(step: Step, unrecorded: Sequence[e.Event] = (), orders: Set[str] = frozenset()) -> str:
    """What its command says, and in brackets what else the entry did.

    With `orders`, what it did to other orders is left out.
    """
    body = step.command.body
    about = f"malformed: {step.command.fault}"
    if body is not None:
        about = _by_owner(body, step) or _on_orders(body, step) or _by_venue(body, step)
        about = about or _on_research(body)
    events = list(enumerate((*step.entry.events, *unrecorded)))
    if orders:
        events = [(n, x) for n, x in events if getattr(x, "order", None) in {None, *orders}]
    effects = [words for n, event in events if (words := _effect(event, n < step.entry.due))]
    more = f"; and {len(effects) - _LISTED} more" if len(effects) > _LISTED else ""
    also = "; ".join(one_line(words, 120) for words in effects[:_LISTED]) + more
    return one_line(about) + (f" ({also})" if also else "")


def _effect(event: e.Event, is_due: bool) -> str | None:
    match event:
        case e.IncidentRaised():
            return f"incident: {', '.join(event.causes)}"
        case e.Lapsed() if is_due:
            return f"the held order {event.order} lapsed"
        case e.Reverted():
            return f"mandate version {event.version} is in force again"
        case e.Cleared():
            return f"line {event.line} warns no longer"
    return consequence(event)


def _admitted(step: Step) -> str:
    found = (x for x in step.entry.events[step.entry.due :] if isinstance(x, e.Admitted))
    if (order := next(found, None)) is None:
        return ""
    if order.order.endswith(EXIT_SUFFIX):
        exits = ("stop loss", order.stop_loss), ("take profit", order.take_profit)
        trail = f" trail {grouped(order.trail)}%" if order.trail else ""
        return f"{order.order}: protect {order.symbol}{_figures(*exits)}{trail}"
    what = f"{order.side} {grouped(order.quantity)} {order.symbol}"
    return f"{order.order}: {what}{_figures(('limit', order.limit))}"


def _by_owner(body: c.Body, step: Step) -> str:
    match body:
        case c.Found():
            return (
                f"mandate version 1, with {some([member.name for member in body.members], _LISTED)}"
            )
        case c.Amend():
            until = f" until {instant_text(body.until)}" if body.until else ""
            made = "to version" if step.entry.outcome == "accepted" else "for version"
            return _because(f"{made} {body.base + 1}{until}", body.reason)
        case c.Enroll():
            return f"{body.name} as {body.role}"
        case c.Revoke():
            return body.name
        case c.Rotate():
            return f"{body.name} to key {body.key[:16]}"
        case c.Halt():
            return _because(body.level + " and close all" * body.close, body.reason)
        case c.Upgrade():
            return f"to edition {body.rules} of the rules"
        case c.Reject():
            return _because(body.order, body.reason)
        case c.Resume():
            only = body.only and ("the halt" if body.only == "halt" else f"line {body.only}")
            shown = [f"{x.what} in {x.part}" if x.part else x.what for x in body.lifts]
            return _because(some(shown, _LISTED) or only or f"after stop {body.stop}", body.reason)
        case c.Approve():
            return _admitted(step) or body.order
        case c.Dismiss() | c.Comment():
            return _because(body.proposal, body.reason)
    return ""


def _on_orders(body: c.Body, step: Step) -> str:
    match body:
        case c.Order():
            return f"{body.id}: {terms(body)}" if body.id else terms(body)
        case c.Replace():
            return f"{body.order}:{_figures(('quantity', body.quantity), ('limit', body.limit))}"
        case c.Protect():
            made = dict.fromkeys(x.order for x in step.entry.events if isinstance(x, e.Admitted))
            return f"{some(list(made), _LISTED)}: {terms(body)}" if made else terms(body)
        case c.Close():
            return _because(terms(body), body.reason)
        case c.Cancel():
            return body.order
        case c.Abstain():
            return _because(body.symbol, body.reason)
    return ""


def _by_venue(body: c.Body, step: Step) -> str:
    match body:
        case c.Prices():
            marks = [f"{name} {grouped(price)}" for name, price in body.prices.items()]
            return (
                some([*marks, *(f"{name} lapsed" for name in body.lapsed)], _LISTED) or "no price"
            )
        case c.Fill():
            fill = next((each for each in step.entry.events if isinstance(each, e.Filled)), body)
            again = " (seen before)" * (step.entry.outcome == "accepted" and fill is body)
            return f"{fill.order or 'no order'}: {_fill(fill)}{again}"
        case c.Sending():
            return f"{body.order}: permit {body.permit} taken by executor {body.executor}"
        case c.Closed():
            dust = ", with a rest too small to trade" * body.dust
            filled = "" if body.filled is None else f", {grouped(body.filled)} filled in all"
            return _because(f"{body.order} is no longer open{filled}{dust}", body.reason)
        case c.Replaced():
            return f"{body.order}: {'rejected' if body.rejected else 'confirmed'}"
        case c.Statement():
            held = [f"{name} {grouped(each.quantity)}" for name, each in body.positions.items()]
            return some([f"cash {grouped(body.cash)}", *held], _LISTED)
        case c.Transfer():
            return (
                f"{'deposit' if body.amount > 0 else 'withdrawal'} of {grouped(abs(body.amount))}"
            )
        case c.Tick():
            return "time passes"
        case c.Closing():
            return _admitted(step) or f"no order to close {body.symbol}"
        case c.Armed():
            return f"{body.order}: watched by the {body.holder}"
        case c.Split():
            return f"{body.symbol}: {grouped(body.ratio)} for 1"
        case c.Income():
            paid = f"{grouped(body.quantity)} units of" if body.quantity else grouped(body.amount)
            symbol = body.symbol and f"{'' if body.quantity else 'on '}{body.symbol}"
            return " ".join(filter(None, (body.source, paid, symbol)))
        case c.Correct():
            for event in step.entry.events:
                if isinstance(event, e.Corrected):
                    now = _fill(event.now) if event.now.quantity else "void"
                    return f"{body.fill}: was {_fill(event.was)}, now {now}"
            named = ("quantity", body.quantity), ("price", body.price), ("fee", body.fee)
            return f"{body.fill}:{_figures(*named)}"
        case c.Listing():
            return some([f"{s} in {currency}" for s, currency in body.currencies.items()], _LISTED)
        case c.Connect():
            return f"{body.venue}, with {'real' if body.real else 'no real'} money"
        case c.Alarm():
            halts = any(isinstance(event, e.Halted) for event in step.entry.events)
            return f"halts entries: {body.message}" if halts else body.message
        case c.Facts():
            facts = ((s, *pair) for s, values in body.facts.items() for pair in values.items())
            return some([" ".join(fact) for fact in facts], _LISTED)
    return ""


def _on_research(body: c.Body) -> str:
    match body:
        case c.Dispatch():
            return _because(f"{body.task} on {body.symbol} to {body.to}", body.goal)
        case c.Submit():
            return _because(body.task, body.text or " ".join(x.text for x in body.claims or ()))
        case c.Accept():
            return body.task
        case c.Transition():
            move = f"{body.task}: {body.proposed} proposed, {body.chosen or 'nothing'} chosen"
            return _because(move, body.reason)
        case c.Summarise():
            return _because(some(list(body.of), _LISTED), body.text)
        case c.Propose():
            return body.text
    return ""


def _fill(fill: c.Fill | e.Filled) -> str:
    what = (fill.side, grouped(fill.quantity), fill.symbol, "at", grouped(fill.price))
    return " ".join(filter(None, what)) + _figures(("fee", fill.fee or None))


def _figures(*named: tuple[str, Decimal | None]) -> str:
    return "".join(f" {name} {grouped(value)}" for name, value in named if value is not None)


def _because(what: str, text: str) -> str:
    return f"{what}: {text}" if text else what
