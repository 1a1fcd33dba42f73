"""A table of contents for the log: which entries told of orders, fills and other news.

It holds positions only, and no decision reads it. Terms and reasons stay in the log.
"""

from typing import Literal

from authority.core.book.archive import Archive
from authority.core.format import events as e
from authority.core.format.commands import Approve, Order, Protect, order_command_id
from authority.core.format.entry import Entry
from mandate.roles import Subject

# What an entry can be listed under. News is listed by what a reader must observe to know it.
Heading = Subject | Literal["placed", "filled"]
# What an entry did to an order. `released` ends its wait for an owner, in whichever way.
Turn = Literal["refused", "held", "released", "cancelling", "replaced", "filled", "closed"]

NEWS: dict[type, Subject] = {
    **dict.fromkeys((e.Admitted, e.ReplacementAdmitted, e.Held, e.Lapsed, e.Rejected), "book"),
    **dict.fromkeys((e.CancelRequested, e.Shrunk, e.OrderClosed, e.ReplacementSettled), "book"),
    **dict.fromkeys((e.Filled, e.Corrected, e.SplitBooked, e.Earned, e.Transferred), "book"),
    **dict.fromkeys((e.Halted, e.Resumed, e.Tripped, e.Lifted, e.Warned, e.Cleared), "book"),
    **dict.fromkeys((e.CloseOrdered, e.CloseEnded, e.IncidentRaised), "book"),
    **dict.fromkeys((e.Amended, e.Reverted, e.Upgraded), "mandate"),
    **dict.fromkeys((e.Dispatched, e.Submitted, e.TaskAccepted, e.TaskRefused), "tasks"),
    e.ProposalClosed: "evidence",
}
# A page covers this many entries. It is in memory only while it is read.
PAGE_ENTRIES = 4096

_TURNS: dict[type, Turn] = {
    e.Lapsed: "released",
    e.Rejected: "released",
    e.CancelRequested: "cancelling",
    e.ReplacementSettled: "replaced",
    e.Filled: "filled",
    e.OrderClosed: "closed",
}
_BY_INITIAL = {"r": "refused", "h": "held", "e": "released", "x": "cancelling"}
_BY_INITIAL |= {"p": "replaced", "f": "filled", "c": "closed"}
_INITIALS = {turn: initial for initial, turn in _BY_INITIAL.items()}
_ORDER_PREFIX = order_command_id("")


def note(archive: Archive, entry: Entry) -> bool:
    """List an entry, and say whether there was anything to list."""
    headings: set[Heading] = set()

    def turned(order: str, turn: Turn) -> None:
        archive.put(f"turn/{order}", f"{_INITIALS[turn]}{entry.position}")

    for event in entry.events:
        kind = type(event)
        if kind not in NEWS:
            continue
        headings.add(NEWS[kind])
        if kind is e.Admitted and entry.kind != Approve.kind:
            headings.add("placed")
        elif kind is e.Filled:
            headings.add("filled")
        elif type(event) is e.Corrected:
            archive.put(f"corrected/{event.now.fill}", str(entry.position))
        elif type(event) is e.Held and isinstance(event.terms, Order | Protect):
            headings.add("placed")
            turned(event.order, "held")
        if kind in _TURNS and (order := getattr(event, "order", None)):
            turned(order, _TURNS[kind])
    if entry.outcome == "refused" and (order := refused_order(entry)):
        headings.add("placed")
        turned(order, "refused")
    if headings and entry.position > 1:
        initials = "".join(sorted(heading[0] for heading in headings))
        archive.note(f"contents/{entry.position // PAGE_ENTRIES}", f"{entry.position} {initials}")
    return bool(headings)


def own_id(entry: Entry) -> str | None:
    """The order id under which a command was sent, if it was sent under one."""
    return entry.id[len(_ORDER_PREFIX) :] if entry.id.startswith(_ORDER_PREFIX) else None


def refused_order(entry: Entry) -> str | None:
    """A second use of an id says nothing about the order that has it."""
    refused = entry.kind == Order.kind and entry.outcome == "refused"
    return own_id(entry) if refused and entry.violations[0].rule != "duplicate" else None


def turns(archive: Archive, order: str) -> list[tuple[str, int]]:
    """Each `Turn` of an order with its entry's position, oldest first."""
    return [(_BY_INITIAL[line[0]], int(line[1:])) for line in archive.every(f"turn/{order}")]


def corrections(archive: Archive, fill: str) -> list[int]:
    return list(map(int, archive.every(f"corrected/{fill}")))


def listed(archive: Archive, page: int, headings: set[Heading]) -> list[int]:
    initials = {heading[0] for heading in headings}
    lines = (line.split() for line in archive.journal(f"contents/{page}"))
    return [int(position) for position, own in lines if not initials.isdisjoint(own)]
