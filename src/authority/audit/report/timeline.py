"""The report's timeline, and the lanes under its chart. Both stay small on a log of any length."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from authority.audit.chronicle import Chronicle, Happening, Kind
from authority.audit.replay import Step
from authority.core.state import State

# Of each kind, so that a flood of one hides none of another.
KEPT = 50
_MOST_SPANS = 200
_LANES: dict[Kind, str] = {
    "trip": "trips",
    "halt": "halts",
    "close": "closes",
    "override": "overrides",
    "approval": "overrides",
}


class Place(NamedTuple):
    """On either axis that the chart may have."""

    time: datetime
    entry: int


@dataclass(slots=True)
class Span:
    """`more` counts what has been merged into it after its `first` happening."""

    start: Place
    end: Place
    first: Happening
    more: int = 0


class Timeline:
    def __init__(self) -> None:
        self.counts: Counter[Kind] = Counter()
        self.lanes: dict[str, list[Span]] = {lane: [] for lane in _LANES.values()}
        self._chronicle = Chronicle()
        self._kept: defaultdict[Kind, deque[tuple[int, Happening]]] = defaultdict(
            lambda: deque(maxlen=KEPT)
        )
        self._lasting: set[str] = set()
        self._trips = 0

    def happenings(self) -> list[Happening]:
        return [each for _, each in sorted(x for kept in self._kept.values() for x in kept)]

    def after(self, state: State, step: Step) -> None:
        place = Place(step.entry.time, step.entry.position)
        happenings = self._chronicle.after(state, step)
        for lane in self._lasting:
            self.lanes[lane][-1].end = place
        ends = [each.time for each in happenings if each.kind == "lifted"]
        if ends and "trips" in self._lasting and len(ends) >= self._trips:
            self.lanes["trips"][-1].end = place._replace(time=max(ends))
        self._trips = self._chronicle.trips(state)
        for happening in happenings:
            if happening.kind != "proposal":  # Those have a section of their own.
                self.counts[happening.kind] += 1
                self._kept[happening.kind].append((self.counts.total(), happening))
            if happening.kind in _LANES:
                self._mark(self.lanes[_LANES[happening.kind]], Span(place, place, happening))
        standing = state.standing
        lasts = {
            "trips": self._trips,
            "halts": standing.halt,
            "closes": standing.closes,
        }
        self._lasting = {lane for lane, stands in lasts.items() if stands and self.lanes[lane]}

    def _mark(self, spans: list[Span], new: Span) -> None:
        spans.append(new)
        if len(spans) > _MOST_SPANS:
            gaps = (spans[n + 1].start.time - spans[n].end.time for n in range(_MOST_SPANS))
            _, nearest = min(zip(gaps, range(_MOST_SPANS), strict=True))
            one, other = spans[nearest], spans.pop(nearest + 1)
            one.end, one.more = other.end, one.more + other.more + 1
