"""How a read of the past reaches state and log, and pages through them.

It takes the state for one look at a time and reads the log in between, so that a long list never
keeps a halt waiting.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Protocol, TypeVar

from authority.core.book import contents
from authority.core.charter.roster import Member
from authority.core.format.commands import Body
from authority.core.format.entry import Entry
from authority.core.state import State
from mandate.roles import Power

R = TypeVar("R")

_KEPT_ENTRIES = 16


class Using(Protocol):
    def __call__(self, use: Callable[[State], R], /) -> R: ...


@dataclass
class Past:
    """One read by one reader, of the log up to `position`. `body_of` is None if malformed."""

    using: Using
    read_entry: Callable[[int], Entry]
    body_of: Callable[[Entry], Body | None]
    reader: Member
    powers: Set[Power]
    now: datetime
    position: int
    _entries: dict[int, Entry] = field(default_factory=dict)

    def entry(self, position: int) -> Entry:
        if position not in self._entries:
            if len(self._entries) == _KEPT_ENTRIES:
                del self._entries[next(iter(self._entries))]
            self._entries[position] = self.read_entry(position)
        return self._entries[position]

    def turns(self, order: str) -> list[tuple[str, int]]:
        return self.using(lambda state: contents.turns(state.archive, order))

    def positions(
        self, headings: set[contents.Heading], after: int | None, before: int | None
    ) -> Iterator[int]:
        """Oldest first from `after`, and without that newest first."""
        first = (after or 0) + 1
        last = self.position if before is None else min(before - 1, self.position)
        if first > last:
            return
        step = -1 if after is None else 1
        for page in range(first // contents.PAGE_ENTRIES, last // contents.PAGE_ENTRIES + 1)[
            ::step
        ]:
            listed = self.using(partial(_listed, page, headings))
            yield from (position for position in listed[::step] if first <= position <= last)


def page_of(groups: Iterable[list[R]], limit: int, *, newest_first: bool) -> tuple[R, ...]:
    """Up to `limit` items, oldest first. Those of one entry stay together, since the next page
    begins at an entry.
    """
    taken: list[list[R]] = []
    count = 0
    for group in groups:
        if count and count + len(group) > limit:
            break
        taken.append(group)
        count += len(group)
        if count >= limit:
            break
    return tuple(item for group in (taken[::-1] if newest_first else taken) for item in group)


def _listed(page: int, headings: set[contents.Heading], state: State) -> list[int]:
    return contents.listed(state.archive, page, headings)
