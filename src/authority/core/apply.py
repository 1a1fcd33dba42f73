"""`apply`: folds one entry into the state, from its recorded events and without deciding again.

The exception is the charter. It follows only an owner-signed command that passes its checks anew.
"""

from collections.abc import Callable
from typing import Any

from authority.core.book.holding import ZERO, BookOrder
from authority.core.charter import governance
from authority.core.charter.roster import KINDS, Charter
from authority.core.format import events as e
from authority.core.format.commands import DRY_RUNS, Command, Order
from authority.core.format.entry import NO_HASH, Entry
from authority.core.research import proposals, tasks
from authority.core.state import HOLD, HeldOrder, State
from authority.core.trading import booking
from authority.core.verdict import Refusal

_MAX_WANTED = 256
CHARTER_EVENTS = (e.Enrolled, e.Revoked, e.Rotated, e.Amended)
_MOVE_EQUITY = frozenset({e.Marked, e.Filled, e.Stated, e.Transferred, e.Amended, e.Resumed})


def changes_charter(entry: Entry) -> bool:
    return entry.kind in KINDS and entry.outcome == "accepted"


def amend_charter(charter: Charter, command: Command, entry: Entry, entry_hash: str) -> None:
    """Raise a Refusal unless owners signed exactly what the entry says that they did."""
    if entry.position > 1:
        described = tuple(event for event in entry.events if isinstance(event, CHARTER_EVENTS))
        if described != governance.authorise(charter, command, entry.time):
            raise Refusal("signature", "Its events are not what the owners signed.")
    charter.adopt(command, entry, entry_hash)


def apply(state: State, entry: Entry, entry_hash: str, command: Command | None) -> None:
    """`command` is the verified command, needed only where `changes_charter(entry)`."""
    state.exactly(_apply, state, entry, entry_hash, command)


def suppose(state: State, carrier: Entry) -> None:
    """Fold in events that no command stands behind, and that so use no command id."""
    state.exactly(_fold, state, carrier, NO_HASH, None)


def _apply(state: State, entry: Entry, entry_hash: str, command: Command | None) -> None:
    _use_id(state, entry)
    _fold(state, entry, entry_hash, command)


def _fold(state: State, entry: Entry, entry_hash: str, command: Command | None) -> None:
    standing = state.standing
    if standing.losses.windows:
        standing.losses.roll(state.book, entry.time)
    while standing.held and (oldest := next(iter(standing.held.values()))).lapses <= entry.time:
        del standing.held[oldest.id]
    if state.charter.latest.until is not None:
        standing.stop, standing.trips = state.stop(entry.time), state.trips(entry.time)
    state.position, state.head, state.time = entry.position, entry_hash, entry.time
    if governed := changes_charter(entry):
        assert command is not None
        amend_charter(state.charter, command, entry, entry_hash)
    moved = False
    for event in entry.events:
        kind = type(event)
        if not governed and kind in CHARTER_EVENTS:
            raise Refusal("signature", "It changes roster or mandate, and no owner signed that.")
        _APPLIERS[kind](state, event, entry)
        moved = moved or kind in _MOVE_EQUITY
    if moved:
        state.book.take_equity()
        standing.losses.observe(state.book)
        if standing.losses.windows or standing.losses.drawdown:
            _note_trips(state, entry)


def _use_id(state: State, entry: Entry) -> None:
    rule = entry.violations[0].rule if entry.violations else None
    if entry.kind in DRY_RUNS or rule == "duplicate":
        used = state.delivery(entry.command.payload)
    else:
        used = state.short_of_quorum(entry.id, entry.by) if rule == "quorum" else entry.id
    for name in entry.by:
        state.use_id(state.charter.by_name[name].key, used, entry.position, entry.content)


def _note_trips(state: State, entry: Entry) -> None:
    standing = state.standing
    trips = state.trips(entry.time)
    if not set(trips) <= set(standing.trips):
        standing.stop = standing.next_stop(entry.position)
    standing.trips = trips


def _amended(state: State, event: e.Amended, entry: Entry) -> None:
    state.follow_mandate()
    state.standing.losses.declare(state.charter.latest.mandate, state.book, entry.time)


def _key_retired(state: State, event: e.Revoked | e.Rotated, entry: Entry) -> None:
    standing = state.standing
    standing.held = {i: held for i, held in standing.held.items() if held.sender != event.name}
    for order in state.book.orders.values():
        if order.sender == event.name:
            order.revoked = True
        if order.replacement and order.replacement.sender == event.name:
            order.replacement.revoked = True


def _halted(state: State, event: e.Halted, entry: Entry) -> None:
    standing = state.standing
    standing.halt, standing.stop = event.level, standing.next_stop(entry.position)


def _resumed(state: State, event: e.Resumed, entry: Entry) -> None:
    state.standing.halt = None
    mandate = state.charter.in_force(entry.time).mandate
    for measure in state.standing.losses.tripped(mandate, entry.time).values():
        measure.restart(state.book)


def _held(state: State, event: e.Held, entry: Entry) -> None:
    terms = event.terms
    # Held orders stay in the order in which they lapse.
    state.standing.held.pop(event.order, None)
    state.standing.held[event.order] = HeldOrder(
        event.order, event.sender, terms, event.value, entry.position, state.head, entry.time + HOLD
    )
    if isinstance(terms, Order):
        # Its id is taken from now on, whether or not it is ever approved.
        state.retire(
            BookOrder(
                event.order, event.sender, terms.symbol, terms.side, ZERO, ZERO, 0, entry.time
            )
        )


def _lapsed(state: State, event: e.Lapsed, entry: Entry) -> None:
    del state.standing.held[event.order]


def _price_wanted(state: State, event: e.PriceWanted, entry: Entry) -> None:
    wanted = state.standing.wanted
    wanted.pop(event.symbol, None)
    wanted[event.symbol] = entry.time
    if len(wanted) > _MAX_WANTED:
        del wanted[next(iter(wanted))]


def _incident(state: State, event: e.IncidentRaised, entry: Entry) -> None:
    state.standing.incidents += 1
    line = f"{entry.position} {entry.time.isoformat()} {event.model_dump_json()}"
    state.archive.note("incidents", line)


def _only_recorded(state: State, event: object, entry: Entry) -> None:
    """The entry itself is all that this event leaves."""


_APPLIERS: dict[type, Callable[[State, Any, Entry], None]] = {
    e.Enrolled: _only_recorded,
    e.Revoked: _key_retired,
    e.Rotated: _key_retired,
    e.Amended: _amended,
    e.Halted: _halted,
    e.Resumed: _resumed,
    e.Admitted: booking.admitted,
    e.ReplacementAdmitted: booking.replacement_admitted,
    e.Held: _held,
    e.Lapsed: _lapsed,
    e.CancelRequested: booking.cancel_requested,
    e.Abstained: _only_recorded,
    e.PriceWanted: _price_wanted,
    e.Marked: booking.marked,
    e.PermitTaken: booking.permit_taken,
    e.Filled: booking.filled,
    e.OrderClosed: booking.closed,
    e.ReplacementSettled: booking.replacement_settled,
    e.Stated: booking.stated,
    e.Transferred: booking.transferred,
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
