"""What a venue acts on: open orders, closes, what needs a price, and the next deadline."""

from datetime import datetime
from decimal import Decimal, localcontext

from authority.core.book.book import Book
from authority.core.book.calendar import NEVER
from authority.core.book.orders import BookOrder
from authority.core.reads import views
from authority.core.state import State
from authority.core.trading import closes, deadlines, exits, stops
from mandate.controls import RequirePrice
from mandate.numbers import ARITHMETIC, plain
from mandate.symbols import quote_currency

_COPIED = tuple(views.OpenOrder.model_fields.keys() - {"price", "multiplier", "currency"})


def feed(state: State, now: datetime, clock: datetime | None) -> views.Feed:
    """It shows only what the log holds: what is due appears once a tick has been sent."""
    book, wanted = state.book, state.standing.wanted
    mandate = state.charter.in_force(now).mandate
    ages = (c.age_seconds for c in mandate.controls if isinstance(c, RequirePrice))
    with localcontext(ARITHMETIC):
        instruments = []
        named = map(mandate.resolve, (*mandate.symbols, *wanted))
        # A mark outlives its position and admits the next order, so the venue must keep it true.
        marked = (symbol for symbol, holding in book.holdings.items() if holding.mark)
        for symbol in sorted({*named, *marked, *book.live}):
            holding = book.holdings.get(symbol) or book.blank(symbol)
            declared = mandate.instrument(symbol)
            instruments.append(
                views.FeedInstrument(
                    symbol=symbol,
                    aliases=declared.aliases if declared else (),
                    multiplier=mandate.multiplier(symbol),
                    position=holding.position,
                    mark=holding.mark,
                    mark_time=holding.mark_time,
                    wanted=wanted.get(symbol),
                    kept=exits.kept(state, holding, now),
                    currency=holding.currency,
                )
            )
        deadline = deadlines.next_deadline(state)
        return views.Feed(
            entry=state.position,
            time=now,
            currencies=mandate.currencies,
            halt=state.standing.halt,
            cash=None if book.equity is None else book.cash,
            statement_time=book.statement_time,
            price_age_seconds=min(ages, default=None),
            orders=open_orders(book),
            taken={
                order.id: executor
                for order in book.orders.values()
                if (executor := state.executor_of(order.permit))
            },
            instruments=tuple(instruments),
            rules=state.charter.edition,
            deadline=None if deadline == NEVER else deadline,
            clock=clock,
            closes=closes_under_way(state),
            venue=venue(state),
            tripped=tuple((x.line, x.part) for x in stops.standing_trips(state, now)),
        )


def open_orders(book: Book) -> tuple[views.OpenOrder, ...]:
    return tuple(_order(book, order) for order in book.orders.values())


def closes_under_way(state: State) -> tuple[views.CloseView, ...]:
    return tuple(
        views.CloseView.model_validate(
            close.but(waiting=closes.waiting_for(state, close)), from_attributes=True
        )
        for _, close in sorted(state.standing.closes.items())
    )


def venue(state: State) -> views.VenueView | None:
    known = state.standing.venue
    return views.VenueView(name=known.venue, real=known.real) if known else None


def _order(book: Book, order: BookOrder) -> views.OpenOrder:
    fields = {name: getattr(order, name) for name in _COPIED}
    listed = book.holdings[order.symbol].currency
    fields["price"] = Decimal(plain(order.reserved_price))
    fields["multiplier"] = book.mandate.multiplier(order.symbol)
    fields["currency"] = listed or quote_currency(order.symbol) or book.mandate.currency
    fields["stop"] = order.stop if order.is_exit else None
    return views.OpenOrder.model_validate(fields, from_attributes=True)
