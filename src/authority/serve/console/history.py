"""Follows the log on a thread, for the charts and for the explanations of the latest orders."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from decimal import Decimal, localcontext
from typing import NamedTuple

from authority.audit.explanation import Happening, happening, orders_named
from authority.audit.replay import Step
from authority.audit.report.series import Point, Range, Series
from authority.client.account import Account
from authority.core.book.groupings import WHOLE
from authority.core.consequences import as_of
from authority.core.format.values import EXIT_SUFFIX
from authority.core.reads.gauges import account_ceiling
from authority.core.reads.outcomes import OrderView
from authority.core.state import State
from authority.core.trading.readings import watches
from authority.errors import AuthorityError, UnavailableError
from authority.serve.console.walk import Walk
from mandate.numbers import ARITHMETIC

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY_SECONDS = 86_400

_KEPT_ORDERS = 200
_KEPT_STEPS = 100
_LOOK_SECONDS = 2
_DAY_STEP_SECONDS = 120
# Limits take long to work out, so an old stretch of the log has them this often.
_LIMIT_SAMPLES = 2000


class Trace:
    """A figure and its limit: over the whole log, and more finely over its last day."""

    def __init__(self) -> None:
        self.whole = Series()
        self.day: deque[Point] = deque(maxlen=DAY_SECONDS // _DAY_STEP_SECONDS + 1)

    def add(self, at: int, value: float, limit: float | None) -> None:
        self.whole.add(at, value, limit, 0)
        bound = None if limit is None else Range(limit, limit, limit)
        point = Point(at, Range(value, value, value), bound, 0)
        if self.day and self.day[-1].at // _DAY_STEP_SECONDS == at // _DAY_STEP_SECONDS:
            self.day[-1].extend(point)
        else:
            self.day.append(point)


class Limits(NamedTuple):
    floor: float | None
    ceiling: float | None


class History:
    """`position` is how far it has read, and `fault` why it has stopped, if it has."""

    def __init__(self, account: Account) -> None:
        self.position = 0
        self.fault = ""
        self._account = account
        self._stop = threading.Event()
        self._moved = threading.Condition()
        self._wanted = threading.Event()
        self._traces = {"equity": Trace(), "exposure": Trace()}
        self._orders: dict[str, list[Happening]] = {}
        self._explained_from = 0
        self._limits, self._limits_due = Limits(None, None), EPOCH
        self._began = EPOCH

    def stop(self) -> None:
        self._stop.set()
        self._wanted.set()

    def reaches(self, entry: int, seconds: float) -> bool:
        if self.position < entry:
            self._wanted.set()
        with self._moved:
            self._moved.wait_for(lambda: self.position >= entry or self.fault, seconds)
        return self.position >= entry

    def points(self, name: str, *, last_day: bool) -> list[Point]:
        with self._moved:
            trace = self._traces[name]
            return deepcopy(list(trace.day if last_day else trace.whole.points))

    @property
    def first(self) -> int:
        """When the account was founded, once `position` is past 0."""
        with self._moved:
            return self._traces["exposure"].whole.points[0].at

    def will_keep(self, order: OrderView) -> bool:
        return not self.fault and order.entry >= self._explained_from

    def of_order(self, order: OrderView) -> list[Happening] | None:
        """None for an order that is too old to be kept."""
        with self._moved:
            kept = self._orders.get(family(order.id), [])
            return list(kept) if kept and kept[0].entry <= order.entry else None

    def follow(self) -> None:
        walk = Walk(self._lines())
        try:
            for step in walk.steps(self._explain):
                self._plot(walk.state, step)
        except AuthorityError as error:
            with self._moved:
                self.fault = str(error)
                self._moved.notify_all()

    def _lines(self) -> Iterator[bytes]:
        while not self._stop.is_set():
            # The page says so when the gate is away. This only has to go on afterwards.
            with suppress(UnavailableError):
                if not self.position:
                    self._began = self._account.now()
                    latest = self._account.orders(limit=_KEPT_ORDERS)
                    self._explained_from = latest[0].entry if latest else 0
                for line in self._account.entries(self.position):
                    if self._stop.is_set():
                        return
                    yield line.encode()
            with self._moved:
                self._moved.notify_all()
            self._wanted.wait(_LOOK_SECONDS)
            self._wanted.clear()

    def _explain(self, state: State, step: Step) -> None:
        if step.entry.position < self._explained_from or not (names := orders_named(step)):
            return
        found = _slim(happening(state, step))
        with self._moved:
            for name in set(map(family, names)):
                kept = self._orders.setdefault(name, [])
                kept.append(found)
                del kept[1:-_KEPT_STEPS]
            while len(self._orders) > 2 * _KEPT_ORDERS:
                del self._orders[next(iter(self._orders))]

    def _plot(self, state: State, step: Step) -> None:
        entry, book = step.entry, state.book
        if entry.time >= self._limits_due or step.signers[0].role == "owner":
            self._limits = _limits(state, entry.time)
            pause = max(self._began - entry.time, timedelta(0)) / _LIMIT_SAMPLES
            self._limits_due = entry.time + pause
        at = seconds(entry.time)
        with self._moved:
            self._traces["exposure"].add(at, float(book.exposure), self._limits.ceiling)
            if book.equity is not None:
                self._traces["equity"].add(at, float(book.equity), self._limits.floor)
            self.position = entry.position


def seconds(time: datetime) -> int:
    return (time - EPOCH) // timedelta(seconds=1)


def family(order: str) -> str:
    """An attached exit is explained with its order."""
    return order.removesuffix(EXIT_SUFFIX)


def traced(order: OrderView, raws: Iterable[bytes]) -> list[Happening]:
    """The history of an old order, from the log up to its last change."""
    found: list[Happening] = []

    def note(state: State, step: Step) -> None:
        if family(order.id) in map(family, orders_named(step)):
            found.append(_slim(happening(state, step)))
            del found[1:-_KEPT_STEPS]

    for step in Walk(raws).steps(note):
        if step.entry.time > order.updated:
            break
    return found


def _slim(found: Happening) -> Happening:
    """Without the rest of the book, which the page does not show."""
    if not (found.grounds and found.grounds.valuation):
        return found
    valuation = found.grounds.valuation.model_copy(update={"positions": ()})
    grounds = found.grounds.model_copy(update={"valuation": valuation})
    return found.model_copy(update={"grounds": grounds})


def _limits(state: State, now: datetime) -> Limits:
    with localcontext(ARITHMETIC):
        state = as_of(state, now)
        found = max(_floors(state, now), default=None), account_ceiling(state, now)
    return Limits(*(None if each is None else float(each) for each in found))


def _floors(state: State, now: datetime) -> Iterator[Decimal]:
    """The equity at which each unconditional line on the whole account would trip."""
    for watch in watches(state, state.charter.in_force(now)).values():
        limit, bound = watch.limit, watch.limit.bound
        if limit.when or limit.action == "warn":
            continue
        if limit.title == "floor equity":
            yield bound.value
        elif watch.track.is_account and limit.measure != "profit" and not watch.track.waiting:
            mark = watch.track.marks.get(WHOLE)
            if mark and (level := mark.level_at(limit, now)) is not None:
                fall = level * bound.value / 100 if bound.unit == "percent" else bound.value
                yield min(level - fall, limit.up_to or level)
