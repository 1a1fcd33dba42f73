"""What an entry brings about besides the answer to its command.

1. Whatever the time has made due is done first, as if a tick had come.
2. The command is decided on the state that this leaves.
3. What follows from its events comes after them: exits shrink, lines trip, entries are cancelled.

Each step needs the state as the one before left it, so they run on a fork, and `decide` still
changes nothing. Most entries have nothing due and nothing that can follow, and need no fork.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from authority.core import apply
from authority.core.book.calendar import NEVER
from authority.core.book.holding import Holding
from authority.core.charter.roster import KINDS
from authority.core.format import events as e
from authority.core.format.commands import Command
from authority.core.format.editions import CONSEQUENCES
from authority.core.format.entry import NO_HASH, Moment
from authority.core.state import State
from authority.core.trading import closes, deadlines, enforcing, exits, trips
from authority.core.verdict import Verdict

_ANOTHER_MANDATE = frozenset({e.Amended, e.Upgraded, e.Reverted})
_ALWAYS_FOLLOWED = apply.MOVE_EQUITY | {
    e.FactsReported,
    e.ReplacementSettled,
    e.CloseOrdered,
    e.Lifted,
}
# These move only what orders move, which a warning or a close may be waiting for.
_ABOUT_ORDERS = frozenset({e.Admitted, e.ReplacementAdmitted, e.CancelRequested, e.OrderClosed})
# What a history that really happened can be told of: it cancels and closes nothing.
_FINDINGS = (e.Reverted, e.Tripped, e.Lifted, e.Warned, e.Cleared)


class _Chain:
    """The events of one entry so far, each folded into a state that the chain may change."""

    def __init__(self, state: State, moment: Moment, only_findings: bool = False) -> None:
        self.state = state
        self.moment = moment
        self.events: list[e.Event] = []
        self._only_findings = only_findings
        self._before = state.time
        apply.begin(state, moment)

    def add(self, events: Iterable[e.Event], *, governed: bool = False) -> None:
        if new := list(events):
            apply.fold(self.state, new, self.moment, governed=governed)
            self.events += new

    def do_what_is_due(self) -> None:
        self._follow(deadlines.lapses(self.state, self.moment.time))
        self.follow_up(self.events[:], self._before)

    def follow_up(self, causes: Sequence[e.Event], since: datetime | None = None) -> None:
        """With `since`, or under another mandate, every holding is looked at."""
        state, now, follow = self.state, self.moment.time, self._follow
        if switched := any(type(event) in _ANOTHER_MANDATE for event in causes):
            since = NEVER
        everything = since is not None or any(isinstance(each, e.Lifted) for each in causes)
        symbols = sorted(state.book.holdings if everything else state.book.touched)

        def holdings() -> list[Holding]:
            return [state.book.holdings[symbol] for symbol in symbols]

        standing, lines = state.standing, state.enforced.lines
        # Every price comes this way, so each step is skipped where it can find nothing.
        if state.book.orders:
            follow(event for each in holdings() for event in exits.shrinking(state, each, now))
        if standing.trips:
            follow(trips.endings(state, [x for x in causes if isinstance(x, e.SplitBooked)], now))
        for _, close in sorted(standing.closes.items()) if standing.closes else ():
            if close.closer in ("line", "time") and close.line is None and not self._only_findings:
                follow(closes.withdrawal(state, close, "lifted"))
        if lines.watched or lines.order_warnings:
            if standing.warnings:
                follow(trips.clearings(state, now))
            follow(trips.crossings(state, holdings(), now))
            if standing.trips:
                follow(trips.enforcement(state, holdings(), now))
        if lines.flats or (state.book.orders and (since or lines.shortest_age is not None)):
            follow(deadlines.overdue(state, holdings(), now, since))
        if switched and not self._only_findings:
            follow(enforcing.forbidden(state, now))
        if standing.closes:
            for symbol in sorted(standing.closes.keys() & {*symbols, *state.book.touched}):
                follow(closes.finishing(state, standing.closes[symbol], now))

    def _follow(self, events: Iterable[e.Event]) -> None:
        self.add((x for x in events if isinstance(x, _FINDINGS)) if self._only_findings else events)


def with_consequences(
    state: State, command: Command, moment: Moment, answer: Callable[[State], Verdict]
) -> Verdict:
    chain = _catch_up(state, moment, warnings_too=True)
    due = len(chain.events) if chain else 0
    verdict = answer(chain.state if chain else state)
    if not _may_have_consequences(chain.state if chain else state, verdict.events):
        return (
            verdict._replace(events=(*chain.events, *verdict.events), due=due) if chain else verdict
        )
    chain = chain or _Chain(state.fork(), moment)
    chain.state.position = moment.position
    apply.note_senders(chain.state, moment)
    if governed := command.kind in KINDS:
        chain.state.charter = state.charter.copy()
        chain.state.charter.adopt(command, moment.position, moment.time, NO_HASH)
    chain.add(verdict.events, governed=governed)
    chain.follow_up(verdict.events)
    return verdict._replace(events=tuple(chain.events), due=due)


def in_place(state: State, moment: Moment, answer: Callable[[State], Verdict]) -> Verdict:
    """What `with_consequences` and `apply` do together, for a state that no log has to agree with.

    It needs no fork and folds each event once. The command must leave the charter alone.
    """
    chain = _catch_up(state, moment, warnings_too=True, forked=False)
    due = len(chain.events) if chain else 0
    verdict = answer(state)
    follows = _may_have_consequences(state, verdict.events)
    chain = chain or _Chain(state, moment)
    state.position = moment.position
    apply.note_senders(state, moment)
    chain.add(verdict.events)
    if follows:
        chain.follow_up(verdict.events)
    if len(chain.events) == len(verdict.events):
        return verdict
    return verdict._replace(events=tuple(chain.events), due=due)


def as_of(state: State, now: datetime, clock: datetime | None = None) -> State:
    """The state as a command would find it at this time. Only to be read."""
    if now < state.deadline and clock is None:
        return state
    ahead = state.ahead
    if clock is None and ahead and ahead.time <= now < ahead.deadline:
        return ahead
    chain = _catch_up(state, Moment(state.position + 1, now, (), clock), warnings_too=False)
    if chain is None:
        return state
    if clock is None:
        state.ahead = chain.state
        chain.state.deadline = deadlines.next_deadline(chain.state)
    return chain.state


def suppose(
    state: State, moment: Moment, events: Sequence[e.Event], *, real: bool
) -> list[e.Event]:
    """Change a state by events that no signed command stands behind, and give all that follows.

    A `real` history went on whatever this mandate says, so its trips cancel and close nothing.
    """
    is_due = _is_due(state, moment.time)
    chain = _Chain(state, moment, only_findings=real)
    if is_due:
        chain.do_what_is_due()
    apply.note_senders(state, moment)
    chain.add(events)
    if _may_have_consequences(state, events):
        chain.follow_up(events)
    return chain.events


def _is_due(state: State, now: datetime) -> bool:
    if now < state.deadline:
        return False
    state.deadline = deadlines.next_deadline(state)
    return now >= state.deadline


def _catch_up(
    state: State, moment: Moment, *, warnings_too: bool, forked: bool = True
) -> _Chain | None:
    """A fork that has done what is due. None if the state itself will do."""
    is_due = _is_due(state, moment.time)
    # A rolling window can take a line back under its bound at any instant.
    clears = warnings_too and state.standing.warnings and any(trips.clearings(state, moment.time))
    if not (is_due or clears or moment.clock):
        return None
    chain = _Chain(state.fork() if forked else state, moment)
    chain.state.clock = moment.clock
    if is_due:
        chain.do_what_is_due()
    elif clears:
        chain.add(trips.clearings(chain.state, moment.time))
    # The command is yet to come, and numbers what it makes by the position that it will have.
    chain.state.position -= 1
    return chain


def _may_have_consequences(state: State, events: Sequence[e.Event]) -> bool:
    kinds = set(map(type, events))
    if state.charter.edition < CONSEQUENCES:
        return e.Upgraded in kinds
    if not kinds.isdisjoint(_ALWAYS_FOLLOWED):
        return True
    lines = state.enforced.lines
    # A replacement may turn a reducing order into an entry order that is too old already.
    if lines.ages and e.ReplacementAdmitted in kinds:
        return True
    # An approval may admit an order whose agent has long been silent.
    waits = lines.order_warnings or state.standing.closes or state.standing.warnings
    return bool(waits or e.Lapsed in kinds) and not kinds.isdisjoint(_ABOUT_ORDERS)
