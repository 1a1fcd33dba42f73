"""The owners' inbox: proposals by draft with repeats folded, and what each would do."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from authority.core import reads
from authority.core.format.records import Origin, Proposal
from authority.core.research.proposals import Filed
from authority.errors import InputError

# The most proposals that one read gives.
MOST = 100_000


@dataclass(frozen=True, slots=True)
class Request:
    """The first proposal to ask for something, and those that asked for it again."""

    proposal: Filed
    repeats: tuple[Filed, ...]


@dataclass(frozen=True, slots=True)
class Group:
    """What was first asked for in one submitted draft, or by one `propose`, at log `entry`."""

    entry: int
    origin: Origin
    requests: tuple[Request, ...]


def grouped(proposals: Iterable[Filed]) -> tuple[Group, ...]:
    """A repeat has the same control or, where there is none, the same words, in any draft."""
    alike: dict[tuple[str, str | None, str], list[Filed]] = {}
    for each in proposals:
        words = "" if each.control else " ".join(each.text.casefold().split()).rstrip(".!")
        alike.setdefault((each.status, each.control, words), []).append(each)
    drafts: dict[int, list[Request]] = {}
    for first, *repeats in alike.values():
        drafts.setdefault(entry_of(first), []).append(Request(first, tuple(repeats)))
    return tuple(
        Group(entry, requests[0].proposal.origin, tuple(requests))
        for entry, requests in drafts.items()
    )


def entry_of(proposal: Proposal) -> int:
    return int(proposal.id.removeprefix("proposal:").partition(".")[0])


def proposed_mandate(view: reads.views.MandateView, proposal: Proposal) -> str:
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
