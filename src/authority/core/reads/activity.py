"""Answers the reads of orders, fills and events, which need the log as well as the state."""

from collections.abc import Iterable, Iterator
from decimal import localcontext
from typing import Any

from authority.core.book import contents
from authority.core.format import events as e
from authority.core.format.entry import Entry
from authority.core.reads import fates, news
from authority.core.reads import queries as q
from authority.core.reads.outcomes import EventView, FillView, OrderView
from authority.core.reads.past import Past, page_of
from mandate.numbers import ARITHMETIC

QUERIES = (q.ReadOrder, q.ReadOrders, q.ReadFills, q.ReadEvents, q.ReadLatestEvents)


def answer(past: Past, query: q.Query[Any]) -> object:
    """The caller has checked `query.needs`."""
    with localcontext(ARITHMETIC):
        match query:
            case q.ReadOrder():
                return fates.order_view(past, query.id)
            case q.ReadOrders():
                return _orders(past, query)
            case q.ReadFills():
                return _fills(past, query)
            case q.ReadEvents():
                return _events(past, query.after, None, query.limit)
            case q.ReadLatestEvents():
                return _events(past, None, query.before, query.limit)
    raise AssertionError(f"no answer to {query.kind} comes from the log")


def _events(past: Past, after: int | None, before: int | None, limit: int) -> tuple[EventView, ...]:
    entries = map(past.entry, past.positions(news.headings(past), after, before))
    told = (list(news.events_of(past, entry)) for entry in entries)
    return page_of(told, limit, newest_first=after is None)


def _orders(past: Past, query: q.ReadOrders) -> tuple[OrderView, ...]:
    symbol = _resolved(past, query.symbol)
    positions: Iterable[int] = past.positions({"placed"}, query.after, query.before)
    if query.status in ("open", "held"):
        # The book has these, however long ago they were placed.
        is_open = query.status == "open"
        names = past.using(lambda state: [*(state.book.orders if is_open else state.standing.held)])
        views = (fates.order_view(past, name) for name in names)
        positions = _within({view.entry for view in views if view}, query.after, query.before)
    groups = (
        [
            view
            for view in fates.placed(past, past.entry(position))
            if query.status in (None, view.status) and symbol in (None, view.symbol)
        ]
        for position in positions
    )
    return page_of(groups, query.limit, newest_first=query.after is None)


def _fills(past: Past, query: q.ReadFills) -> tuple[FillView, ...]:
    symbol = _resolved(past, query.symbol)
    positions: Iterable[int] = past.positions({"filled"}, query.after, query.before)
    if query.order:
        own = {position for turn, position in past.turns(query.order) if turn == "filled"}
        positions = _within(own, query.after, query.before)
    groups = (
        [fill for fill in _fills_of(past, past.entry(position)) if symbol in (None, fill.symbol)]
        for position in positions
    )
    return page_of(groups, query.limit, newest_first=query.after is None)


def _fills_of(past: Past, entry: Entry) -> Iterator[FillView]:
    for event in entry.events:
        if isinstance(event, e.Filled):
            fill = _corrected(past, event, entry.position)
            fields = fill.model_dump(include={"time", "order", "side", "quantity", "price", "fee"})
            symbol = _resolved(past, fill.symbol) or fill.symbol
            yield FillView(id=fill.fill, entry=entry.position, symbol=symbol, **fields)


def _corrected(past: Past, fill: e.Filled, position: int) -> e.Filled:
    """A venue may give two fills one id, so each correction is matched by what it replaced."""
    name = fill.fill
    for later in past.using(lambda state: contents.corrections(state.archive, name)):
        for event in past.entry(later).events if later > position else ():
            if isinstance(event, e.Corrected) and event.was.digest == fill.digest:
                fill = event.now
    return fill


def _within(positions: set[int], after: int | None, before: int | None) -> list[int]:
    chosen = (at for at in positions if at > (after or 0) and (before is None or at < before))
    return sorted(chosen, reverse=after is None)


def _resolved(past: Past, symbol: str | None) -> str | None:
    return symbol and past.using(lambda state: state.book.mandate.resolve(symbol))
