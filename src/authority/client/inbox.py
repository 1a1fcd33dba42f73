"""What a proposal would make of the mandate."""

from authority.core.format.records import Proposal
from authority.core.reads.views import MandateView
from authority.errors import InputError


def proposed_mandate(view: MandateView, proposal: Proposal) -> str:
    """The text of the permanent mandate, so that adopting cannot make a temporary raise last."""
    from mandate import MandateError, with_statement

    try:
        if proposal.control:
            return with_statement((view.permanent or view).text, proposal.control)
    except MandateError:
        pass
    raise InputError(
        f"no statement can be told from {proposal.id}: write the amendment yourself and cite it"
    )
