"""Turns a worker's words into evidence and proposals, and derives summaries.

The text of every item is cut from the bytes that the worker signed; the sorter only says where.
"""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from authority.core.charter import matrix
from authority.core.charter.roster import Member
from authority.core.format.commands import Claim, Dispatch, Submit, Summarise
from authority.core.format.events import Summarised
from authority.core.format.records import Evidence, Origin, Proposal, Sorting, Summary
from authority.core.format.values import MAX_CLAIMS
from authority.core.research import quality, tasks
from authority.core.research.proposals import proposal_id, proposal_of
from authority.core.state import State
from authority.core.verdict import Refusal, Verdict, accepted

# Each quote is a search through a source, and each summarised claim a read, under the gate's lock.
MAX_QUOTES = 500
MAX_SUMMARISED = 10_000
MAX_ORIGINS = 1_000


def read(
    state: State, sender: Member, task: Dispatch, body: Submit, sorting: Sorting, now: datetime
) -> tuple[list[Evidence], list[Proposal]]:
    if len(sorting.sentences) > MAX_CLAIMS:
        raise Refusal("invalid", f"The draft has over {MAX_CLAIMS:,} sentences. Shorten it.")
    if sum(bool(claim.quote) for claim in body.claims or ()) > MAX_QUOTES:
        raise Refusal("invalid", f"The draft has over {MAX_QUOTES} quotes. Shorten it.")
    if taken := sorted(body.sources.keys() & task.sources):
        raise Refusal("invalid", f"The task has a source named {taken[0]!a}. Rename yours.")
    if any(source.private for source in body.sources.values()):
        raise Refusal("invalid", "A source that a worker brings cannot be private.")
    sources = task.sources | body.sources
    digests = {name: hashlib.sha256(s.text.encode()).hexdigest() for name, s in sources.items()}
    resolve = state.book.mandate.resolve
    position = state.position + 1
    origin = Origin(worker=sender.name, task=task.task, turn=task.turn, symbol=task.symbol)
    may_propose = matrix.allows(state.charter, sender, ("propose", "amendments"), now)

    evidence: list[Evidence] = []
    proposals: list[Proposal] = []
    for sentence, (claim, place) in zip(sorting.sentences, _pieces(body, sorting), strict=True):
        if sentence.proposal:
            if may_propose:
                proposals.append(
                    Proposal(
                        id=proposal_id(position, len(proposals) + 1),
                        text=claim.text,
                        control=sentence.control,
                        origin=origin,
                        received=now,
                    )
                )
            continue
        name = claim.source
        if name is None and claim.quote and len(sources) == 1:
            (name,) = sources
        source = sources.get(name or "")
        observed = min(now, claim.observed or now, (source.time if source else None) or now)
        symbol = claim.symbol or task.symbol
        right = resolve(symbol) == resolve(task.symbol)
        evidence.append(
            Evidence(
                id=tasks.claim_id(position, len(evidence) + 1),
                text=claim.text,
                worker=sender.name,
                task=task.task,
                turn=task.turn,
                symbol=symbol,
                observed=observed,
                stated=claim.observed,
                received=now,
                source=name,
                source_digest=digests.get(name or ""),
                brought=name in body.sources,
                private=source is not None and source.private,
                quote=claim.quote,
                occurrence=claim.occurrence,
                place=place,
                quality=quality.assess(task, claim, source, right, now),
            )
        )
    return evidence, proposals


def _pieces(body: Submit, sorting: Sorting) -> Iterator[tuple[Claim, str]]:
    text, given = body.text or "", body.claims or ()
    line, reached = 1, 0
    for number, sentence in enumerate(sorting.sentences, 1):
        if sentence.claim is not None and reached <= sentence.claim < len(given):
            reached = sentence.claim + 1
            yield given[sentence.claim], f"claim {reached}"
        elif sentence.claim is None and reached <= sentence.start < sentence.end <= len(text):
            line += text.count("\n", reached, sentence.start)
            place = f"sentence {number}, line {line}"
            line += text.count("\n", sentence.start, sentence.end)
            reached = sentence.end
            yield Claim(text=" ".join(text[sentence.start : sentence.end].split())), place
        else:
            raise Refusal("invalid", "The sorted sentences do not match the submitted text.")


def summarise(state: State, sender: Member, body: Summarise, now: datetime) -> Verdict:
    names = tuple(dict.fromkeys(body.of))
    summed = (tasks.progress_of(state, name) for name in names if tasks.exists(state, name))
    if sum(progress.claims for progress in summed) > MAX_SUMMARISED:
        raise Refusal("invalid", f"That is over {MAX_SUMMARISED:,} claims. Summarise it in parts.")
    origins: dict[Origin, None] = {}
    oldest, private = now, False
    for name in names:
        parts = list(_parts(state, name))
        if not parts:
            raise Refusal("unknown", f"There is no task, claim, proposal or summary {name}.")
        for part in parts:
            origins.update(dict.fromkeys(part.origins))
            oldest, private = min(oldest, part.observed), private or part.private
    if any(origin.worker != sender.name for origin in origins):
        matrix.require(state.charter, sender, ("observe", "evidence"), now)
    if len(origins) > MAX_ORIGINS:
        raise Refusal("invalid", f"A summary has at most {MAX_ORIGINS:,} origins. Summarise less.")
    summary = Summary(
        id=f"summary:{state.position + 1}",
        text=body.text,
        author=sender.name,
        of=names,
        origins=tuple(origins),
        observed=oldest,
        received=now,
        private=private,
    )
    return accepted(Summarised(summary=summary))


class _Part(NamedTuple):
    origins: tuple[Origin, ...]
    observed: datetime
    private: bool = False


def _parts(state: State, name: str) -> Iterator[_Part]:
    """The origins and times behind a name. A task named like an item hides nothing of it."""
    if tasks.exists(state, name):
        progress, task = tasks.progress_of(state, name), tasks.task_of(state, name)
        claimed = tasks.claims_of(state, progress)
        yield from (_Part(claim.origins, claim.observed, claim.private) for claim in claimed)
        if not claimed:
            origin = Origin(worker=progress.worker, task=name, turn=task.turn, symbol=task.symbol)
            yield _Part((origin,), progress.dispatched)
    if item := tasks.item_of(state, name):
        # A summary's author put words in it too, and so is an origin of whatever comes after.
        author = (Origin(worker=item.author),) if isinstance(item, Summary) else ()
        yield _Part((*item.origins, *author), item.observed, item.private)
    if proposal := proposal_of(state, name):
        yield _Part((proposal.origin,), proposal.received)
