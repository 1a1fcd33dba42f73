"""`decide`: the one way from a verified command to a verdict. It changes nothing.

1. `screen`: signature, command.expired and repeats. None of these is logged.
2. duplicate, authority, quorum, and a malformed body.
3. The rules of the command's own kind.

Around steps 2 and 3, `consequences` adds what was due before the command and what follows from it.
"""

from datetime import datetime
from functools import partial
from typing import NamedTuple

from authority.core import consequences
from authority.core.charter import governance
from authority.core.charter.roster import Member
from authority.core.format import commands as c
from authority.core.format import events as e
from authority.core.format.editions import LATEST, upgrade_first
from authority.core.format.entry import Moment
from authority.core.format.records import Sorting
from authority.core.research import acceptance, evidence, proposals
from authority.core.state import State
from authority.core.trading import adjustments, amendments, closes, exits, orders, reports, vetoes
from authority.core.verdict import Refusal, Verdict, accepted
from mandate.editions import beyond


class Inputs(NamedTuple):
    """What the shell works out for `decide`, which runs neither sorter nor compiler."""

    sorting: Sorting | None
    # Why an amendment's text does not compile to its controls, or a mandate would not after an
    # upgrade. Empty if it does.
    miscompiled: str
    # The gate's clock, if that is behind the log's time.
    clock: datetime | None = None


def screen(
    state: State, command: c.Command, now: datetime
) -> tuple[tuple[Member, ...], int | None]:
    """Step 1: the signers, and the position of the first answer if the command is a repeat."""
    signers = governance.identify(state.charter, command, now)
    names = [command.id, state.delivery(command.payload)]
    if signers[0].role == "owner":
        names.append(state.short_of_quorum(command.id, (signer.name for signer in signers)))
    for name in names:
        for signer in signers:
            first = state.first_answer(signer, name)
            if first and first[1] == command.content:
                return signers, first[0]
    return signers, None


def decide(
    state: State, command: c.Command, signers: tuple[Member, ...], now: datetime, inputs: Inputs
) -> Verdict:
    """Steps 2 and 3, for a command that `screen` has let through, read `under` the edition.

    It raises a Refusal only for what the account's edition could not log.
    """

    moment = Moment(state.position + 1, now, (signers[0].name,), inputs.clock)
    own = partial(_answer, command, signers, now, inputs)
    return state.exactly(consequences.with_consequences, state, command, moment, own)


def decide_in_place(
    state: State, command: c.Command, signers: tuple[Member, ...], now: datetime, inputs: Inputs
) -> Verdict:
    """`decide`, with the events folded into the state as they come, which halves the work.

    It is for a state that no append has to succeed for, and a command that leaves the charter be.
    """
    moment = Moment(state.position + 1, now, (signers[0].name,))
    own = partial(_answer, command, signers, now, inputs)
    return state.exactly(consequences.in_place, state, moment, own)


def _answer(
    command: c.Command, signers: tuple[Member, ...], now: datetime, inputs: Inputs, state: State
) -> Verdict:
    """Those steps alone, without what was due and what follows."""
    try:
        _check_ids(state, command, signers)
        governance.check_signers(state.charter, command, signers, now)
        return _by_kind(state, command, signers, now, inputs)
    except Refusal as refusal:
        if c.BODIES[command.kind].first_edition > state.charter.edition:
            raise
        return Verdict("refused", (refusal.violation,), None, refusal.events)


def check(
    state: State, sender: Member, order: c.Order, now: datetime, clock: datetime | None = None
) -> Verdict:
    """The same steps for an order that is only asked about, and so needs no signed command."""
    if now >= state.deadline or clock:
        state = state.exactly(consequences.as_of, state, now, clock)
    try:
        if (edition := state.charter.edition) < LATEST and (
            order.notional or order.trail or order.reduce_only or order.time_in_force != "gtc"
        ):
            need = beyond(edition, order, as_given=False)
            assert need is not None
            raise Refusal("invalid", upgrade_first(need.what, need.edition, edition))
        if order.id is not None:
            orders.check_unused(state, sender, order.id)
        return state.exactly(orders.place, state, sender, order, None, now)
    except Refusal as refusal:
        return Verdict("refused", (refusal.violation,))


def _check_ids(state: State, command: c.Command, signers: tuple[Member, ...]) -> None:
    for signer in signers:
        if state.first_answer(signer, command.id):
            raise Refusal(
                "duplicate",
                f"The id {command.id} has been used for another command. Choose a new one.",
            )
    body = command.body
    if isinstance(body, c.Order):
        if body.id is not None:
            orders.check_unused(state, signers[0], body.id)
    elif isinstance(body, c.Dispatch):
        acceptance.check_unused(state, body.task)


def _by_kind(
    state: State, command: c.Command, signers: tuple[Member, ...], now: datetime, inputs: Inputs
) -> Verdict:
    sender = signers[0]
    match body := command.body:
        case None:
            raise Refusal("invalid", command.fault)
        case c.Order():
            if command.kind == c.Check.kind:
                return orders.place(state, sender, body, None, now)
            if body.id is None:
                raise Refusal("invalid", "id: an order needs an id.")
            return orders.place(state, sender, body, body.id, now)
        case c.Fill():
            return reports.fill(state, body, now)
        case c.Prices():
            return reports.prices(state, body, now)
        case c.Sending():
            return reports.sending(state, body)
        case c.Closed():
            return reports.closed(state, body)
        case c.Cancel():
            return orders.cancel(state, sender, body, now)
        case c.Replace():
            return orders.replace(state, sender, body, now)
        case c.Replaced():
            return reports.replaced(state, body)
        case c.Abstain():
            return accepted(e.Abstained(symbol=state.book.mandate.resolve(body.symbol)))
        case c.Statement():
            return reports.statement(state, body, now)
        case c.Transfer():
            return reports.transfer(state, body, now)
        case c.Dispatch():
            return acceptance.dispatch(state, sender, body, now)
        case c.Submit():
            if inputs.sorting is None:
                raise Refusal("invalid", "The submission's sentences were not sorted.")
            return acceptance.submit(state, sender, body, inputs.sorting, now)
        case c.Accept():
            return acceptance.accept(state, body, now)
        case c.Transition():
            return acceptance.transition(state, body, now)
        case c.Summarise():
            return evidence.summarise(state, sender, body, now)
        case c.Propose():
            return proposals.propose(state, sender, body, now)
        case c.Comment():
            return proposals.comment(state, body.proposal, body.reason)
        case c.Dismiss():
            filed = proposals.open_proposal(state, body.proposal)
            return accepted(e.ProposalClosed(proposal=filed.id, adopted=False))
        case c.Tick():
            return accepted()
        case c.Protect():
            return exits.protect(state, sender, body, now)
        case c.Close():
            return closes.close(state, sender, body, now)
        case c.Closing():
            return closes.permit(state, body, now)
        case c.Armed():
            return reports.armed(state, body)
        case c.Split():
            return adjustments.split(state, body, now)
        case c.Income():
            return adjustments.income(state, body, now)
        case c.Correct():
            return adjustments.correct(state, body)
        case c.Listing():
            return reports.listing(state, body)
        case c.Connect():
            return reports.connect(state, body)
        case c.Alarm():
            return vetoes.alarm(state, sender, body)
        case c.Facts():
            return reports.facts(state, body, now)
        case c.Approve():
            return vetoes.approve(state, signers, body, now)
        case c.Reject():
            return vetoes.reject(state, body, now)
        case c.Halt():
            return vetoes.halt(state, sender, body)
        case c.Resume():
            return vetoes.resume(state, body, now)
        case c.Upgrade():
            return amendments.upgrade(state, command, inputs.miscompiled, now)
        case c.Amend():
            return amendments.amend(state, command, body, inputs.miscompiled, now)
    return accepted(*governance.authorise(state.charter, command, now))
