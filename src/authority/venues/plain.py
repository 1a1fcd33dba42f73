"""A venue with nothing but `Venue`, in the shape of a `FullVenue`."""

from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from typing import Any, cast

from authority.venues.protocol import Activity, FullVenue, RejectedError, Ticket, Venue

_MORE = ("real", "working", "activities", "listings", "is_open")


class NoListError(Exception):
    """The venue cannot list its open orders, so each must be asked about in turn."""


def completed(venue: Venue) -> FullVenue:
    is_full = all(hasattr(venue, name) for name in _MORE)
    return cast(FullVenue, venue if is_full else _Plain(venue))


class _Plain:
    def __init__(self, venue: Venue) -> None:
        self._venue = venue

    def __getattr__(self, name: str) -> Any:
        return getattr(self._venue, name)

    @property
    def real(self) -> bool:
        """Its name must say so if it is not."""
        return not any(word in self._venue.name.lower() for word in ("paper", "sandbox"))

    def check(self, ticket: Ticket) -> None:
        if ticket.target is not None or ticket.time_in_force != "gtc":
            raise RejectedError(f"{self._venue.name} takes no target and no time in force")
        self._venue.check(ticket)

    def cancel_exit(self, ticket: Ticket) -> None:
        # A later fill could bring the exits back, for units that have been sold since.
        if (placed := self._venue.find(ticket)) and placed.open:
            self._venue.cancel(ticket)
        self._venue.cancel_exit(ticket)

    def working(self) -> Mapping[str, Hashable]:
        raise NoListError

    def activities(
        self, currencies: Sequence[str], symbols: Sequence[str], since: datetime
    ) -> Sequence[Activity]:
        return ()

    def listings(self, symbols: Sequence[str]) -> Mapping[str, str]:
        return {}

    def is_open(self, symbol: str) -> bool:
        return True
