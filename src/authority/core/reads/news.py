"""An entry's events as one reader may know them, each in a few fields and a sentence."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from authority.core.book import contents
from authority.core.format import commands as c
from authority.core.format import events as e
from authority.core.format.entry import Entry
from authority.core.reads import fates, words
from authority.core.reads.outcomes import EventView
from authority.core.reads.past import Past
from authority.core.reads.status import in_words
from authority.core.research import tasks
from mandate.numbers import plain
from mandate.times import instant_text

Fields = dict[str, Any]

_HALTS = {"entries": "only reducing orders pass", "all": "no order of an agent passes"}
_CLOSE_ENDS = {
    "flat": "the position is flat",
    "dust": "what is left is less than the venue trades",
    "owner": "an owner withdrew it",
    "recovered": "on fresh figures the line is not passed",
    "lifted": "its trip was lifted",
    "impossible": "the mandate lets no order out",
}
_TASKS = {
    "dispatched": "was given to its worker",
    "submitted": "has a submission",
    "task_accepted": "was accepted",
    "task_refused": "had its submission refused",
}


def headings(past: Past) -> set[contents.Heading]:
    """A worker observes no tasks, yet learns of its own."""
    known = {subject for verb, subject in past.powers if verb == "observe"}
    known |= {"tasks"} if ("propose", "evidence") in past.powers else set()
    return {subject for subject in contents.NEWS.values() if subject in known}


def events_of(past: Past, entry: Entry) -> Iterator[EventView]:
    known = headings(past)
    for number, event in enumerate(entry.events):
        if contents.NEWS.get(type(event)) not in known:
            continue
        is_due = number < entry.due
        fields = _of_task(past, event) or _of_order(past, entry, event, is_due)
        if fields := fields or _of_account(past, entry, event):
            yield EventView(entry=entry.position, time=entry.time, **{"type": event.type} | fields)


def _of_order(past: Past, entry: Entry, event: e.Event, is_due: bool) -> Fields | None:
    name = getattr(event, "order", None)
    if not isinstance(name, str) and not isinstance(event, e.Filled):
        return None
    order = past.using(lambda state: state.order(name)) if name else None
    fields: Fields = {"order": name} | (
        {"symbol": order.symbol, "side": order.side} if order else {}
    )

    def said(message: str, **more: object) -> Fields:
        return fields | {"message": message} | more

    match event:
        case e.Filled():
            what = f"{event.side} {_units(event.quantity, event.symbol)} at {plain(event.price)}"
            figures = event.model_dump(include={"symbol", "side", "quantity", "price"})
            return said(f"Filled: {what}.", **figures)
        case e.Admitted():
            what = words.admitted(event)
            return said(f"Admitted: {what}.", quantity=event.quantity, price=event.limit)
        case e.ReplacementAdmitted():
            terms = {"quantity": event.quantity, "price": event.limit}
            return said("The venue is asked for new terms.", **terms)
        case e.ReplacementSettled():
            return said(f"The venue {'rejected' if event.rejected else 'took'} the new terms.") | (
                {"type": "replacement_rejected"} if event.rejected else {"type": "replaced"}
            )
        case e.Held():
            return said("It waits for an owner.", reason=fates.violations_text(entry))
        case e.Lapsed() if entry.kind == c.Approve.kind and not is_due:
            if entry.outcome == "accepted":
                return said(f"{entry.by[0]} approved it.", type="approved")
            fields["type"] = "refused"
        case e.CancelRequested():
            cause = "halt" if entry.kind == c.Halt.kind and not is_due else event.cause
            return said("The venue is asked to cancel it.", reason=fates.cancel_reason(cause))
        case e.Shrunk():
            left = f"The position shrank, so {plain(event.units)} units of it are left."
            return said(left, quantity=event.units)
        case e.OrderClosed() if order:
            if order.is_exit and _was_armed_again(entry):
                return said("The venue ended it unasked, so it is armed again.")
            total = order.quantity + order.unfilled
            filled = order.filled if event.filled is None else event.filled
            as_closed = order.but(filled=filled, unfilled=max(total - filled, Decimal(0)))
            status, reason = fates.ending(past, as_closed, entry)
            return said(f"It has ended as {status}.", status=status, reason=reason)
    status, reason = fates.released(entry, name or "")
    if order and order.permit:
        return said("The order stands, and its held change is not made.", reason=reason)
    return said(f"It has ended as {status}.", status=status, reason=reason)


def _of_account(past: Past, entry: Entry, event: e.Event) -> Fields | None:
    def said(message: str, *copied: str, **more: object) -> Fields:
        return {"message": message} | {name: getattr(event, name) for name in copied} | more

    def given_reason() -> str:
        return str(getattr(past.body_of(entry), "reason", ""))

    match event:
        case e.Halted():
            # Edition 1 keeps the reason in the command alone.
            halted = f"{entry.by[0]} halted the account: {_HALTS[event.level]}."
            return said(halted, reason=event.reason or given_reason())
        case e.Resumed():
            return said(f"{entry.by[0]} resumed the account.", reason=given_reason())
        case e.Crossing():
            currency = past.using(lambda state: state.book.mandate.currency)
            control = event.control if ("observe", "mandate") in past.powers else ""
            return said(in_words(event, None, currency), "line", reason=control)
        case e.Lifted():
            return said(f"The trip of line {event.line} is lifted.", "line", reason=event.cause)
        case e.Cleared():
            return said(f"Line {event.line} warns no longer.", "line")
        case e.CloseOrdered():
            by = event.by or f"Line {event.line}"
            reason = given_reason() if event.by else ""
            return said(f"{by} ordered {event.symbol} closed.", "symbol", "line", reason=reason)
        case e.CloseEnded():
            return said(f"The close of {event.symbol} ended: {_CLOSE_ENDS[event.cause]}.", "symbol")
        case e.Corrected(now=fill):
            what = f"{fill.side} {_units(fill.quantity, fill.symbol)} at {plain(fill.price)}"
            figures = fill.model_dump(include={"order", "symbol", "side", "quantity", "price"})
            return said(f"The venue corrected a fill to {what}.", **figures)
        case e.SplitBooked():
            return said(f"{event.symbol} split: {plain(event.ratio)} new units for 1.", "symbol")
        case e.Earned():
            return said(f"Cash moved by {plain(event.amount)}: {event.source}.", "symbol")
        case e.Transferred():
            return said(f"Cash moved by {plain(event.amount)}: a transfer.")
        case e.IncidentRaised():
            return said("The venue reported what the gate did not expect.", reason=event.message)
        case e.Amended():
            until = f" until {instant_text(event.until)}" if event.until else ""
            in_force = f"Version {event.version} of the mandate is in force{until}."
            return said(in_force, reason=given_reason())
        case e.Reverted():
            return said(f"Version {event.version} of the mandate is in force again.")
        case e.Upgraded():
            return said(f"The account follows edition {event.rules} of the rules.")
        case e.ProposalClosed():
            verdict = "adopted" if event.adopted else "dismissed"
            return said(f"The owners {verdict} {event.proposal}.", reason=given_reason())
    return None


def _of_task(past: Past, event: e.Event) -> Fields | None:
    if not isinstance(event, e.Dispatched | e.Submitted | e.TaskAccepted | e.TaskRefused):
        return None
    task = event.task.task if isinstance(event, e.Dispatched) else event.task
    worker = past.using(lambda state: tasks.progress_of(state, task).worker)
    if ("observe", "tasks") not in past.powers and worker != past.reader.name:
        return None
    return {"message": f"The task {_TASKS[event.type]}.", "task": task}


def _was_armed_again(entry: Entry) -> bool:
    return any(isinstance(x, e.IncidentRaised) and "exit.ended" in x.causes for x in entry.events)


def _units(quantity: Decimal, symbol: str) -> str:
    return f"{plain(quantity)} {symbol}"
