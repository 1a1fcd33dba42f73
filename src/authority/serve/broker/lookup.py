"""Finds and lists tickets."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, islice
from uuid import UUID

from authority.client.account import Account
from authority.core.reads.outcomes import OrderView
from authority.errors import InputError
from authority.serve.broker.faults import Fault
from authority.serve.broker.requests import OrderFilter
from authority.serve.broker.shapes import Json, Ticket, entry_in, family
from mandate.symbols import canonical, squashed

_PAGE = 100
_ALL = 10_000


def views_at(account: Account, entry: int) -> tuple[OrderView, ...]:
    return account.orders(after=entry - 1, before=entry + 1, limit=_ALL) if entry else ()


def family_at(account: Account, entry: int) -> list[Ticket]:
    views = views_at(account, entry)
    return family(account.id, views) if views else []


def known(account: Account, order_id: str) -> OrderView | None:
    try:
        return account.order(order_id)
    except InputError:
        return None


def by_id(account: Account, text: str) -> tuple[Ticket, list[Ticket]]:
    """A ticket, and its legs if it is a head."""
    with suppress(ValueError):
        uuid = UUID(text)
        tickets = family_at(account, entry_in(uuid))
        for place, ticket in enumerate(tickets):
            if ticket.id == uuid:
                return ticket, [] if place else tickets[1:]
    raise Fault(404, "order not found")


def successor(account: Account, ticket: Ticket) -> Ticket | None:
    """A move of one leg gives both a new id. This is the same leg of the exit that came next."""
    is_moved = ticket.view.replaced_by and ticket.status != "filled"
    view = known(account, ticket.view.replaced_by or "") if is_moved else None
    later = family_at(account, view.entry) if view else []
    return next((each for each in later if each.part == ticket.part), None)


def latest(account: Account, ticket: Ticket) -> Ticket:
    while later := successor(account, ticket):
        ticket = later._replace(order_class=ticket.order_class)
    return ticket


def shown(account: Account, ticket: Ticket, legs: Sequence[Ticket]) -> Json:
    """A parent has its legs as they are now, so a bot finds its stop where it found it before."""
    later = successor(account, ticket)
    present = legs if later else [latest(account, leg) for leg in legs]
    return ticket.shown(present) | {"replaced_by": later and str(later.id)}


def by_client_id(account: Account, name: str) -> tuple[Ticket, list[Ticket]]:
    view = known(account, name)
    if view and (tickets := family_at(account, view.entry)):
        return tickets[0], tickets[1:]
    return by_id(account, name)


def open_families(account: Account) -> list[list[Ticket]]:
    """Oldest first."""
    views = (*account.orders(status="open", limit=_ALL), *account.orders(status="held", limit=_ALL))
    return [family_at(account, entry) for entry in sorted({view.entry for view in views})]


def listed(account: Account, wanted: OrderFilter) -> list[Json]:
    try:
        symbols = {squashed(canonical(name)) for name in wanted.symbols.split(",") if name}
    except ValueError as error:
        raise InputError(f"symbols: {error}") from None
    forward = wanted.direction == "asc"

    def matches(ticket: Ticket) -> bool:
        return (
            wanted.status in ("all", "open" if ticket.is_open else "closed")
            and wanted.side in (None, ticket.view.side)
            and (not symbols or squashed(ticket.view.symbol) in symbols)
        )

    def chosen(families: Iterator[list[Ticket]]) -> Iterator[Json]:
        for tickets in families:
            view = tickets[0].view
            early = wanted.after is not None and view.time <= wanted.after
            late = wanted.until is not None and view.time >= wanted.until
            if late if forward else early:
                return
            # Alpaca keeps no order that it answered with an error.
            if early or late or (view.status == "refused" and view.updated == view.time):
                continue
            if not wanted.nested:
                yield from (ticket.shown() for ticket in tickets if matches(ticket))
            elif any(map(matches, tickets)):
                yield shown(account, tickets[0], tickets[1:])

    if wanted.status == "open":
        families = iter(open_families(account)[:: 1 if forward else -1])
    else:
        families = _history(account, forward)
    return list(islice(chosen(families), wanted.limit))


def _history(account: Account, forward: bool) -> Iterator[list[Ticket]]:
    after, before = 0 if forward else None, None
    while page := account.orders(after=after, before=before, limit=_PAGE):
        families = [family(account.id, list(own)) for _, own in groupby(page, lambda x: x.entry)]
        yield from families[:: 1 if forward else -1]
        after, before = (page[-1].entry, None) if forward else (None, page[0].entry)
