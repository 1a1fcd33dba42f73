"""The owners' inbox. A proposal binds only if owners sign an amendment, which may cite it."""

from datetime import datetime
from typing import Literal

from authority.core.charter.roster import Member
from authority.core.format import events as e
from authority.core.format.commands import Propose
from authority.core.format.entry import Moment
from authority.core.format.records import Origin, Proposal
from authority.core.state import State
from authority.core.verdict import Refusal, Verdict, accepted
from mandate.controls import Frozen

_MAX_REASONS = 32


class Reason(Frozen):
    author: str
    text: str


class Filed(Proposal):
    """A proposal with the parent's reasons, and what became of it."""

    status: Literal["open", "adopted", "dismissed"] = "open"
    reasons: tuple[Reason, ...] = ()


def proposal_id(position: int, number: int) -> str:
    return f"proposal:{position}.{number}"


def proposal_of(state: State, proposal: str) -> Filed | None:
    stored = state.archive.get(f"proposal/{proposal}")
    return Filed.model_validate_json(stored) if stored else None


def open_proposal(state: State, proposal: str) -> Filed:
    filed = proposal_of(state, proposal)
    if filed is None or filed.status != "open":
        raise Refusal("unknown", f"No proposal {proposal} is open. List those that are.")
    return filed


def propose(state: State, sender: Member, body: Propose, now: datetime) -> Verdict:
    proposal = Proposal(
        id=proposal_id(state.position + 1, 1),
        text=body.text,
        control=body.control,
        origin=Origin(worker=sender.name),
        received=now,
    )
    return accepted(e.ProposalMade(proposal=proposal))


def comment(state: State, proposal: str, reason: str) -> Verdict:
    if len(open_proposal(state, proposal).reasons) >= _MAX_REASONS:
        raise Refusal("invalid", f"A proposal takes at most {_MAX_REASONS} reasons.")
    return accepted(e.Commented(proposal=proposal, reason=reason))


def proposed(state: State, event: e.ProposalMade, entry: Moment) -> None:
    _store(state, event.proposal)
    state.archive.note("proposals", event.proposal.id)
    state.standing.open_proposals += 1


def commented(state: State, event: e.Commented, entry: Moment) -> None:
    filed = open_proposal(state, event.proposal)
    reasons = (*filed.reasons, Reason(author=entry.by[0], text=event.reason))
    _store(state, filed.model_copy(update={"reasons": reasons}))


def proposal_closed(state: State, event: e.ProposalClosed, entry: Moment) -> None:
    status = "adopted" if event.adopted else "dismissed"
    _store(state, open_proposal(state, event.proposal).model_copy(update={"status": status}))
    state.standing.open_proposals -= 1


def _store(state: State, proposal: Proposal) -> None:
    state.archive.put(f"proposal/{proposal.id}", proposal.model_dump_json(exclude_defaults=True))
