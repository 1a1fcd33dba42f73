"""Gets alerts to each destination once, through apprise, and never many in a row.

A destination's URL holds its token, so it is never printed or stored.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator, Set
from dataclasses import dataclass
from datetime import datetime, timedelta

from authority.alerts.memory import LEVELS, Alert, Level, Memory, digest
from authority.errors import InputError
from authority.extras import require

# More alerts than this within a minute are a flood.
SINGLE_ALERTS = 5
_MINUTE = timedelta(minutes=1)
_GATHERING = timedelta(seconds=15)
_FIRST_PAUSE = timedelta(seconds=2)
_MOST_CHARACTERS = 3000
# Chat services turn these into mentions and disguised links, even in plain text.
_LIVE_MARKUP = re.compile(r"@(?=\w)|<(?=[!#@]|\w+:)")


@dataclass(frozen=True, slots=True)
class Message:
    """`through` is the number of the last alert that it stands for."""

    title: str
    body: str
    level: Level
    through: int


class Destination:
    def __init__(self, url: str, number: int) -> None:
        apprise = require("apprise", "alerts")
        self._service = apprise.Apprise(asset=apprise.AppriseAsset(interpret_emojis=False))
        if not self._service.add(url.strip()):
            raise InputError(
                f"--notify number {number} is no URL that apprise can use: write one such as"
                " ntfys://HOST/TOPIC or mailtos://USER:PASSWORD@HOST, in quotes"
            )
        if len(self._service) > 1:
            raise InputError(f"--notify number {number} holds several URLs: give each its own")
        self.id = digest(url.strip())
        self.name = f"destination {number} ({self._service[0].service_name})"
        # Escaping for the service's markup needs room too.
        longest = self._service[0].body_maxlen
        self._room = min(_MOST_CHARACTERS, max(longest * 2 // 3, min(longest, 160)))
        self._sent: deque[datetime] = deque(maxlen=SINGLE_ALERTS)
        self._failed: datetime | None = None
        self._pause = timedelta(0)

    def send(self, message: Message) -> bool:
        body = _LIVE_MARKUP.sub(r"\g<0> ", message.body)
        body = body if len(body) <= self._room else body[: self._room - 3] + "..."
        return bool(self._service.notify(body, message.title, message.level, body_format="text"))

    def deliver(
        self, memory: Memory, label: str, waiting: Set[int] | None, now: datetime
    ) -> Iterator[tuple[Message, bool]]:
        """Each message that is tried, and whether it was taken. `waiting` are the entries whose
        orders are still held, if that is known.
        """
        had = memory.delivered[self.id]
        new = [_as_of_now(alert, waiting) for alert in memory.alerts if alert.number > had]
        if memory.made == had or (self._failed and _within(self._failed, now, self._pause)):
            return
        recent = [time for time in self._sent if _within(time, now, _MINUTE)]
        if len(new) == memory.made - had and len(new) <= max(SINGLE_ALERTS - len(recent), 1):
            messages = [Message(f"{label}: {x.title}", x.body, x.level, x.number) for x in new]
        else:
            messages = [_gathered(new, memory.made - had, memory.made, label, self._room)]
        if len(recent) + len(new) > SINGLE_ALERTS and recent and now < recent[-1] + _GATHERING:
            return
        for message in messages:
            if not self.send(message):
                self._failed, self._pause = now, min(2 * self._pause or _FIRST_PAUSE, _MINUTE)
                yield message, False
                return
            self._failed, self._pause = None, timedelta(0)
            self._sent.append(now)
            memory.delivered[self.id] = message.through
            yield message, True


def _within(start: datetime, now: datetime, span: timedelta) -> bool:
    """False too once the clock has been set back, so that nothing waits for it to catch up."""
    return start <= now < start + span


def _as_of_now(alert: Alert, waiting: Set[int] | None) -> Alert:
    if alert.held is None or waiting is None or alert.held in waiting:
        return alert
    over = alert.body.partition("\n")[0] + " It waits no longer."
    return alert.model_copy(update={"level": "info", "title": "an order was held", "body": over})


def _gathered(alerts: list[Alert], count: int, through: int, label: str, room: int) -> Message:
    """The latest of each kind, most urgent first, and then as many others as there is room for."""
    kinds = Counter(alert.kind for alert in alerts)
    head = ", ".join(f"{number} {kind}" for kind, number in kinds.most_common())
    seen: Counter[str] = Counter()
    turns = {}
    for alert in sorted(alerts, key=lambda x: (LEVELS.index(x.level), -x.number)):
        seen[alert.kind] += 1
        turns[alert.number] = (seen[alert.kind], LEVELS.index(alert.level))
    ranked = sorted(alerts, key=lambda alert: turns[alert.number])
    left = room - len(head) - 80
    shown: dict[int, Alert] = {}
    for alert in ranked:
        if (left := left - len(alert.body) - 2) < 0 and shown:
            break
        shown[alert.number] = alert
    ordered = sorted(shown.values(), key=lambda x: (LEVELS.index(x.level), x.number))
    parts = [f"{head}.", *(alert.body for alert in ordered)]
    if count > len(shown):
        parts.append(f"And {count - len(shown):,} more: `authority log` lists everything.")
    first = f", first: {ranked[0].title}" if ranked else ""
    level = ranked[0].level if ranked else "info"
    return Message(f"{label}: {count:,} alerts{first}", "\n\n".join(parts), level, through)
