"""Is this the venue, and the account there, that the book is about?

The journal knows only if it has worked with the same address and credentials before. Any other
would know none of the orders and hold none of the positions, and taking its word would free them.
So until it shows one of these, nothing is sent, closed or stated:

1. It knows one of the book's open orders. A client id exists nowhere but where it was sent.
2. No open order can have gone out, and it holds at least the book's positions.
"""

from datetime import timedelta

from authority.errors import InputError
from authority.venues.courier import Courier
from authority.venues.journal import Journal, Tracked
from authority.venues.protocol import ZERO, BusyError, Venue, VenueError
from authority.venues.reporting import Follower
from authority.venues.statements import booked, figures

_NAMED = 5


class Recognition:
    def __init__(self, book: Follower, venue: Venue, journal: Journal, courier: Courier) -> None:
        self._book = book
        self._venue = venue
        self._journal = journal
        self._courier = courier
        self._doubt: str | None = None
        self._next_look = book.now

    def require(self) -> None:
        """Raise until the venue has shown that it is the book's. The folder is then tied to it."""
        if self._journal.access == self._venue.access:
            return
        now = self._book.now
        if self._doubt is None or now >= self._next_look:
            orders = [t for t in self._journal.orders.values() if self._courier.is_reserved(t)]
            self._next_look = now + timedelta(seconds=self._venue.pace_seconds * (len(orders) + 1))
            self._doubt = self._look(orders)
        if self._doubt:
            raise InputError(self._doubt)
        self._journal.tie(self._venue.name, self._venue.access)

    def _look(self, orders: list[Tracked]) -> str | None:
        if self._knows_any(orders):
            return None
        if sent := next(filter(self._courier.may_be_out, orders), None):
            return self._refusal(
                f"does not know {sent.order} (client id {sent.ticket.client_id}), which an executor"
                " may have sent",
                "check there that the order is not working and settle it with `authority closed`",
            )
        if lacking := self._lacking():
            more = f" and {len(lacking) - _NAMED} more" if len(lacking) > _NAMED else ""
            return self._refusal(
                f"holds less {', '.join(lacking[:_NAMED])}{more} than the book",
                "report what it holds with `authority statement`",
            )
        return None

    def _knows_any(self, orders: list[Tracked]) -> bool:
        fault = None
        for tracked in orders:
            try:
                if self._venue.find(tracked.ticket):
                    return True
            except BusyError:
                raise
            except VenueError as error:
                # One order that cannot be read must not keep a halt from the others.
                fault = error
        if fault:
            raise fault
        return False

    def _lacking(self) -> list[str]:
        feed = self._book.feed
        _, positions = booked(feed)
        if not positions:
            return []
        _, held = figures(feed, self._venue.balances(feed.currencies, list(positions)))
        return [name for name, units in positions.items() if held.get(name, ZERO) / units < 1]

    def _refusal(self, cause: str, remedy: str) -> str:
        return (
            f"{self._venue.name} {cause}, so nothing is sent, closed or stated. Start again with"
            " the --venue, --live, --state and credentials with which the account has traded. If"
            f" these are the ones, {remedy}"
        )
