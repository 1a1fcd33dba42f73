"""How the executor speaks: to the gate in reports, and to its operator through `logging`."""

import logging

from authority.client.account import Account
from authority.core.reads.decision import Decision
from authority.core.reads.views import Feed, OpenOrder
from authority.errors import UnavailableError

log = logging.getLogger("authority.venues")


class Follower:
    """The account's feed, read again after each report and otherwise only when asked."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self._feed: Feed | None = None
        self._open: dict[str, OpenOrder] = {}

    @property
    def feed(self) -> Feed:
        return self._feed or self.catch_up()

    def catch_up(self) -> Feed:
        self._feed = self.account.feed()
        self._open = {order.id: order for order in self._feed.orders if not order.closing}
        return self._feed

    def open(self, order: str) -> OpenOrder | None:
        if self._feed is None:
            self.catch_up()
        return self._open.get(order)

    def booked(self, decision: Decision) -> None:
        """Go on only if the gate took the report. Otherwise the next look makes it again."""
        self._feed = None
        if not decision:
            reasons = " ".join(violation.message for violation in decision.violations)
            raise UnavailableError(f"the gate did not take a report: {reasons}")
