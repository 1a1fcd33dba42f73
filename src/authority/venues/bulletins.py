"""Tells the operator what the account is going through, each thing as it begins and ends."""

from authority.core.reads.views import Feed
from authority.venues.reporting import Follower, log
from mandate.editions import LATEST


class Bulletins:
    def __init__(self, book: Follower) -> None:
        self._book = book
        # What to say when each ends.
        self._standing: dict[object, str] = {}
        self._entry: int | None = None

    def post(self) -> None:
        feed = self._book.feed
        if feed.entry == self._entry and bool(feed.clock) == ("clock" in self._standing):
            return
        news = _standing(feed)
        if any(trip not in self._standing for trip in feed.tripped) and not self._book.fault:
            words = {(x.line, x.part): x.words for x in self._book.account.status().trips}
            for line, part in feed.tripped:
                if said := words.get((line, part.removesuffix("/"))):
                    news[line, part] = (f"tripped: {said}", news[line, part][1])
        self._entry = feed.entry
        for key, ending in self._standing.items():
            if key not in news:
                log.info("%s", ending)
        for key, (beginning, _) in news.items():
            if key not in self._standing:
                log.warning("%s", beginning)
        self._standing = {key: ending for key, (_, ending) in news.items()}


def _standing(feed: Feed) -> dict[object, tuple[str, str]]:
    found: dict[object, tuple[str, str]] = {}
    if feed.rules < LATEST:
        found["rules"] = (
            f"the account is at edition {feed.rules} of the rules, and edition {LATEST} waits:"
            " owners raise it with `authority upgrade`",
            "the account has been upgraded",
        )
    if feed.clock:
        found["clock"] = (
            f"the gate's clock is behind its log, which stands at {feed.time:%Y-%m-%dT%H:%M:%SZ}."
            " Prices and fills are still reported: see `authority status`",
            "the gate's clock has caught up with its log",
        )
    if feed.halt:
        found["halt", feed.halt] = (f"halted: {feed.halt}", f"the halt of {feed.halt} has ended")
    for line, part in feed.tripped:
        what = f"line {line} for {part.removesuffix('/')}" if part else f"line {line}"
        found[line, part] = (f"tripped: {what}", f"{what} is no longer tripped")
    for close in feed.closes:
        cause = f"line {close.line}" if close.line else close.by
        found["close", close.symbol] = (
            f"closing {close.symbol}, as {cause} has ordered",
            f"the close of {close.symbol} has ended",
        )
    return found
