"""Turns a worker's words into evidence and proposals, and derives summaries.

The text of every item is cut from the bytes that the worker signed; the sorter only says where.
"""

import hashlib
from collections.abc import Iterator
from datetime import datetime

from authority.core import claims, matrix, tasks
from authority.core.answers import Refusal, Verdict, accepted
from authority.core.charter import Member
from authority.core.commands import Claim, Dispatch, Submit, Summarise
from authority.core.events import Summarised
from authority.core.proposals import proposal_id, proposal_of
from authority.core.records import Evidence, Origin, Proposal, Sorting, Summary
from authority.core.state import State
from authority.core.values import MAX_CLAIMS


def read(
    state: State, sender: Member, task: Dispatch, body: Submit, sorting: Sorting, now: datetime
) -> tuple[list[Evidence], list[Proposal]]:
    if len(sorting.sentences) > MAX_CLAIMS:
        raise Refusal("invalid", f"The draft has over {MAX_CLAIMS:,} sentences. Shorten it.")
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
        source_time = source.time if source else None
        observed = min(claim.observed or now, source_time or claim.observed or now)
        symbol = claim.symbol or task.symbol
        right = resolve(symbol) == resolve(task.symbol)
        dated = observed if claim.observed or source_time else None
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
                quote=claim.quote,
                occurrence=claim.occurrence,
                place=place,
                quality=claims.score(task, claim.text, claim.quote, source, right, dated, now),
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
    origins: dict[Origin, None] = {}
    oldest = now
    for name in body.of:
        parts = list(_parts(state, name))
        if not parts:
            raise Refusal("unknown", f"There is no task, claim, proposal or summary {name}.")
        for inherited, time in parts:
            origins.update(dict.fromkeys(inherited))
            oldest = min(oldest, time)
    if any(origin.worker != sender.name for origin in origins):
        matrix.require(state.charter, sender, ("observe", "evidence"), now)
    summary = Summary(
        id=f"summary:{state.position + 1}",
        text=body.text,
        author=sender.name,
        of=body.of,
        origins=tuple(origins),
        observed=oldest,
        received=now,
    )
    return accepted(Summarised(summary=summary))


def _parts(state: State, name: str) -> Iterator[tuple[tuple[Origin, ...], datetime]]:
    """The origins and times behind a name. A task named like an item hides nothing of it."""
    if tasks.exists(state, name):
        progress, task = tasks.progress_of(state, name), tasks.task_of(state, name)
        claimed = tasks.claims_of(state, progress)
        yield from ((claim.origins, claim.observed) for claim in claimed)
        if not claimed:
            origin = Origin(worker=progress.worker, task=name, turn=task.turn, symbol=task.symbol)
            yield (origin,), progress.dispatched
    if item := tasks.item_of(state, name):
        # A summary's author put words in it too, and so is an origin of whatever comes after.
        author = (Origin(worker=item.author),) if isinstance(item, Summary) else ()
        yield (*item.origins, *author), item.observed
    if proposal := proposal_of(state, name):
        yield (proposal.origin,), proposal.received
