"""How much each key may add to the log in a day, so that none can fill the disk and block a halt.

This is the gate's policy and no rule of a decision: what is over budget is never logged. The count
comes from the log itself, so it is the same for every gate of an account.
"""

from collections import Counter
from contextlib import suppress
from datetime import UTC, date

from authority.core.charter.roster import Member
from authority.core.format.entry import Entry
from authority.core.verdict import Refusal
from authority.log.lines import Line
from authority.store.streams import Store
from mandate.editions import Frozen

DAILY_BYTES = 256 << 20
# Prices of a thousand symbols, every second of the day.
VENUE_DAILY_BYTES = 4 << 30
# What stops an account, and what its book would be wrong without.
_SPARED = {
    "owner": ("halt", "close", "revoke"),
    "guardian": ("halt", "close"),
    "venue": ("fill", "closed", "tick", "closing", "sending"),
}


class _Saved(Frozen):
    day: date
    used: dict[str, int]


class Budgets:
    """The bytes that each key has had logged on the UTC day of the latest entry."""

    def __init__(self, store: Store, account: str) -> None:
        self._store = store
        self._stream = f"{account}:budgets"
        self._day = date.min
        self._used: Counter[str] = Counter()

    def count(self, line: Line) -> None:
        if (day := _day(line.entry)) != self._day:
            self._day, self._used = day, Counter()
        self._used[_payer(line.entry)] += len(line.raw)

    def require(self, entry: Entry, sender: Member) -> None:
        """The entry that crosses the budget is the last that passes."""
        budget = VENUE_DAILY_BYTES if sender.role == "venue" else DAILY_BYTES
        if self._used[_payer(entry)] < budget or _day(entry) != self._day:
            return
        if entry.outcome == "accepted" and entry.kind in _SPARED.get(sender.role, ()):
            return
        raise Refusal(
            "budget",
            f"The key of {sender.name} has used its daily budget of {budget >> 20:,} MiB of log, so"
            " this was not logged. Send it after 00:00 UTC, or have the owners rotate the key.",
        )

    def save(self, position: int) -> None:
        """Goes with a snapshot, as opening from one skips the entries before it."""
        saved = _Saved(day=self._day, used=self._used)
        self._store.save(position, {self._stream: saved.model_dump_json().encode()})

    def load(self, position: int) -> None:
        """A snapshot with no usable count beside it starts the day afresh."""
        with suppress(KeyError, ValueError):
            saved = _Saved.model_validate_json(self._store.saved(self._stream, 3)[position])
            self._day, self._used = saved.day, Counter(saved.used)


def _day(entry: Entry) -> date:
    return entry.time.astimezone(UTC).date()


def _payer(entry: Entry) -> str:
    signatures = entry.command.signatures
    return signatures[0].keyid if signatures else ""
