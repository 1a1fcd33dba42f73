"""`apply`: folds one entry into the state, from its recorded events and without deciding again.

The exception is the charter. It follows only an owner-signed command that passes its checks anew.
"""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from authority.core.book import contents
from authority.core.book.book import News
from authority.core.book.calendar import LONG_AGO
from authority.core.book.orders import ZERO, BookOrder
from authority.core.charter import governance
from authority.core.charter.roster import KINDS, Charter
from authority.core.format import events as e
from authority.core.format.commands import DRY_RUNS, Command, Order
from authority.core.format.editions import CONSEQUENCES
from authority.core.format.entry import Entry, Moment
from authority.core.research import proposals, tasks
from authority.core.state import HeldOrder, State
from authority.core.trading import adjustments, alarms, booking, stops
from authority.core.verdict import Refusal

CHARTER_EVENTS = (e.Enrolled, e.Revoked, e.Rotated, e.Amended, e.Upgraded)
MOVE_EQUITY = frozenset(
    {e.Marked, e.Filled, e.Stated, e.Transferred, e.Earned, e.Corrected, e.Listed}
    | {e.SplitBooked, e.Amended, e.Upgraded, e.Resumed}
)

_MAX_WANTED = 256


def changes_charter(entry: Entry) -> bool:
    return entry.kind in KINDS and entry.outcome == "accepted"


def amend_charter(charter: Charter, command: Command, entry: Entry, entry_hash: str) -> None:
    """Raise a Refusal unless owners signed exactly what the entry says that they did."""
    if entry.position > 1:
        described = tuple(event for event in entry.events if isinstance(event, CHARTER_EVENTS))
        if described != governance.authorise(charter, command, entry.time):
            raise Refusal("signature", "Its events are not what the owners signed.")
    charter.adopt(command, entry.position, entry.time, entry_hash)


def apply(state: State, entry: Entry, entry_hash: str, command: Command | None) -> None:
    """`command` is the verified command, needed only where `changes_charter(entry)`."""
    state.exactly(_apply, state, entry, entry_hash, command)


def _apply(state: State, entry: Entry, entry_hash: str, command: Command | None) -> None:
    moment = Moment(entry.position, entry.time, entry.by, entry.clock, entry.violations)
    register(state, entry, entry_hash)
    begin(state, moment)
    events = entry.events
    if entry.due:
        fold(state, events[: entry.due], moment)
    note_senders(state, moment)
    if governed := changes_charter(entry):
        assert command is not None
        amend_charter(state.charter, command, entry, entry_hash)
    fold(state, events[entry.due :], moment, governed=governed)


def register(state: State, entry: Entry, entry_hash: str) -> None:
    """All that an entry changes apart from its time and its events."""
    state.head = entry_hash
    _use_id(state, entry)
    # An audit keeps nothing and is asked no questions, so it needs no table of contents.
    if state.archive.saves:
        contents.note(state.archive, entry)


def begin(state: State, moment: Moment) -> None:
    """Move on to an entry's time, before any of its events."""
    standing, now = state.standing, moment.time
    state.ahead = None
    state.book.touched = set()
    alarms.turn_windows(state, now)
    if state.charter.edition < CONSEQUENCES:
        while standing.held and (oldest := next(iter(standing.held.values()))).lapses <= now:
            del standing.held[oldest.id]
        if state.charter.latest.until is not None:
            standing.stop = stops.latest(state, now)
            standing.counted_trips = stops.first_edition_names(state, now)
    if moment.clock:
        _redate_marks(state, moment)
    state.position, state.time, state.history.earliest = moment.position, now, now


def note_senders(state: State, moment: Moment) -> None:
    sender = state.charter.by_name.get(moment.by[0]) if moment.by else None
    if sender and sender.role == "agent":
        state.standing.agent_time = moment.time
        state.expect(None, moment.time)
    elif sender and sender.role == "venue":
        state.standing.venue_time = moment.time


def fold(
    state: State, events: Iterable[e.Event], moment: Moment, *, governed: bool = False
) -> None:
    """Equity is taken once for each whole report, before whatever follows from it."""
    moved, book = False, state.book
    regroupings = book.regroupings
    for event in events:
        kind = type(event)
        if not governed and kind in CHARTER_EVENTS:
            raise Refusal("signature", "It changes roster or mandate, and no owner signed that.")
        if moved and kind not in MOVE_EQUITY:
            _observe(state, moment)
        moved = kind in MOVE_EQUITY
        _APPLIERS[kind](state, event, moment)
    if moved:
        _observe(state, moment)
    if book.regroupings != regroupings:
        state.deadline = LONG_AGO


def _observe(state: State, moment: Moment) -> None:
    book, standing = state.book, state.standing
    book.take_equity()
    news, book.news = book.news, News()
    for track in standing.tracks.values():
        track.observe(book, state.enforced.mandate, news, moment.time)
    if standing.tracks and state.charter.edition < CONSEQUENCES:
        names = stops.first_edition_names(state, moment.time)
        if not set(names) <= set(standing.counted_trips):
            standing.stop = standing.next_stop(moment.position)
        standing.counted_trips = names


def _redate_marks(state: State, moment: Moment) -> None:
    """A mark that is dated ahead of the clock must not turn fresh as the clock catches up."""
    assert moment.clock is not None
    for symbol, holding in list(state.book.holdings.items()):
        if holding.mark_time and holding.mark_time > moment.clock:
            with state.book.changing(symbol) as own:
                own.mark_time = moment.clock - max(moment.time - moment.clock, timedelta(days=1))


def _use_id(state: State, entry: Entry) -> None:
    rule = entry.violations[0].rule if entry.violations else None
    if entry.kind in DRY_RUNS or rule == "duplicate":
        used = state.delivery(entry.command.payload)
    else:
        used = state.short_of_quorum(entry.id, entry.by) if rule == "quorum" else entry.id
    for name in entry.by:
        state.use_id(state.charter.by_name[name].key, used, entry.position, entry.content)


def _amended(state: State, event: e.Amended | e.Upgraded, moment: Moment) -> None:
    state.follow_mandate()
    amends = isinstance(event, e.Amended)
    version = state.charter.latest if amends else state.charter.in_force(moment.time)
    alarms.enforce(state, version, moment.time)


def _reverted(state: State, event: e.Reverted, moment: Moment) -> None:
    alarms.enforce(state, state.charter.permanent, moment.time)


def _key_retired(state: State, event: e.Revoked | e.Rotated, moment: Moment) -> None:
    standing = state.standing
    standing.held = {i: held for i, held in standing.held.items() if held.sender != event.name}
    for order in list(state.book.orders.values()):
        new = order.replacement
        if new and new.sender == event.name:
            order = order.but(replacement=new.but(revoked=True))
            state.book.revise(order)
        if order.sender == event.name:
            state.book.revise(order.but(revoked=True))


def _admitted(state: State, event: e.Admitted, moment: Moment) -> None:
    booking.admitted(state, event, moment)
    if event.closes:
        alarms.close_permitted(state, event)


def _held(state: State, event: e.Held, moment: Moment) -> None:
    terms, time = event.terms, moment.time
    lapses = time + timedelta(seconds=state.charter.in_force(time).mandate.approval_seconds)
    # Held orders stay in the order in which they came.
    state.standing.held.pop(event.order, None)
    state.standing.held[event.order] = HeldOrder(
        event.order, event.sender, terms, event.value, moment.position, state.head, lapses
    )
    state.expect(lapses, None)
    if isinstance(terms, Order):
        # Its id is taken from now on, whether or not it is ever approved.
        state.retire(
            BookOrder(event.order, event.sender, terms.symbol, terms.side, ZERO, ZERO, 0, time)
        )


def _released(state: State, event: e.Lapsed | e.Rejected, moment: Moment) -> None:
    del state.standing.held[event.order]


def _price_wanted(state: State, event: e.PriceWanted, moment: Moment) -> None:
    wanted = state.standing.wanted
    wanted.pop(event.symbol, None)
    wanted[event.symbol] = moment.clock or moment.time
    if len(wanted) > _MAX_WANTED:
        del wanted[next(iter(wanted))]


def _connected(state: State, event: e.Connected, moment: Moment) -> None:
    state.standing.venue = event


def _incident(state: State, event: e.IncidentRaised, moment: Moment) -> None:
    state.standing.incidents += 1
    line = f"{moment.position} {moment.time.isoformat()} {event.model_dump_json()}"
    state.archive.note("incidents", line)


def _only_recorded(state: State, event: object, moment: Moment) -> None:
    """The entry itself is all that this event leaves."""


_APPLIERS: dict[type, Callable[[State, Any, Moment], None]] = {
    e.Enrolled: _only_recorded,
    e.Revoked: _key_retired,
    e.Rotated: _key_retired,
    e.Amended: _amended,
    e.Upgraded: _amended,
    e.Reverted: _reverted,
    e.Halted: alarms.halted,
    e.Resumed: alarms.resumed,
    e.Tripped: alarms.tripped,
    e.Lifted: alarms.lifted,
    e.Warned: alarms.warned,
    e.Cleared: alarms.cleared,
    e.CloseOrdered: alarms.close_ordered,
    e.CloseEnded: alarms.close_ended,
    e.Admitted: _admitted,
    e.ReplacementAdmitted: booking.replacement_admitted,
    e.Held: _held,
    e.Lapsed: _released,
    e.Rejected: _released,
    e.CancelRequested: booking.cancel_requested,
    e.Shrunk: booking.shrunk,
    e.Abstained: _only_recorded,
    e.PriceWanted: _price_wanted,
    e.Marked: booking.marked,
    e.PermitTaken: booking.permit_taken,
    e.ExitArmed: booking.exit_armed,
    e.Filled: booking.filled,
    e.OrderClosed: booking.closed,
    e.ReplacementSettled: booking.replacement_settled,
    e.Stated: booking.stated,
    e.Transferred: booking.transferred,
    e.SplitBooked: adjustments.split_booked,
    e.Earned: adjustments.earned,
    e.Corrected: adjustments.corrected,
    e.Listed: booking.listed,
    e.Connected: _connected,
    e.FactsReported: booking.facts_reported,
    e.IncidentRaised: _incident,
    e.Dispatched: tasks.dispatched,
    e.Drafted: tasks.drafted,
    e.Submitted: tasks.submitted,
    e.SourcesBrought: tasks.sources_brought,
    e.Claimed: tasks.claimed,
    e.TaskAccepted: tasks.task_accepted,
    e.TaskRefused: tasks.task_refused,
    e.Transitioned: tasks.transitioned,
    e.Summarised: tasks.summarised,
    e.ProposalMade: proposals.proposed,
    e.Commented: proposals.commented,
    e.ProposalClosed: proposals.proposal_closed,
}
