"""A log's orders under another mandate."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from authority.audit.hindsight import Attempt, Fact, Hindsight, rejudge
from authority.audit.replay import Replay, Step
from authority.core.controls.terms import facts_used
from authority.core.format.commands import Order, Replace, Resume
from authority.core.format.events import FactsReported, Filled
from authority.errors import InputError
from mandate.compiled import Mandate
from mandate.editions import LATEST, beyond

# These refuse a command for what it is, under any mandate.
_UNDER_ANY_MANDATE = frozenset({"duplicate", "unknown", "invalid", "conflict"})


def what_if(replay: Replay, mandate: Mandate) -> Hindsight:
    left_out = 0
    resized: set[str] = set()
    unknown = set(facts_used(mandate))

    def facts() -> Iterator[Fact]:
        nonlocal left_out
        for step in replay.steps():
            entry, real = step.entry, replay.state.book.mandate
            if real.currency != mandate.currency:
                raise InputError(
                    f"the log's book is kept in {real.currency}, and nothing is converted: make"
                    " that the mandate's first currency"
                )
            attempt = _attempt(step, replay)
            left_out += attempt is None and entry.kind in (Order.kind, Replace.kind)
            traded = (event.symbol for event in entry.events if isinstance(event, Filled))
            resized.update(s for s in traded if real.multiplier(s) != mandate.multiplier(s))
            for event in entry.events:
                if isinstance(event, FactsReported):
                    unknown.difference_update(*event.facts.values())
            body = step.command.body
            resumes = isinstance(body, Resume) and body.only is None and entry.outcome == "accepted"
            yield Fact(entry.position, entry.time, entry.by, entry.events, attempt, resumes)

    history = facts()
    first = next(history)
    # An old log is read by its own rules, unless the mandate says what those cannot.
    edition = replay.state.charter.edition
    need = beyond(edition, mandate, as_given=False)
    found = rejudge(mandate, chain([first], history), LATEST if need else edition)
    notes = [
        "This mandate stands in for every version, from the first entry. Halts and resumes are the"
        " real ones, and a held order is judged as of its arrival."
    ]
    if left_out:
        notes.append(
            f"Left out: {left_out:,} that any mandate would refuse, being malformed, repeated or"
            " about no open order."
        )
    if unknown:
        notes.append(
            f"The log never gives {', '.join(f'`{name}`' for name in sorted(unknown))}, which this"
            " mandate uses. What depends on an unknown fact is refused."
        )
    if resized:
        notes.append(
            f"This mandate gives {', '.join(sorted(resized)[:10])} another multiplier than the"
            " account did, so their values are not the real ones."
        )
    return replace(found, notes=(*found.notes, *notes))


def _attempt(step: Step, replay: Replay) -> Attempt | None:
    entry, body = step.entry, step.command.body
    if type(body) is not Order and not isinstance(body, Replace):
        return None
    if entry.violations and entry.violations[0].rule in _UNDER_ANY_MANDATE:
        return None
    if isinstance(body, Order):
        # The book names the instrument as the real mandate did.
        symbol = replay.state.book.mandate.resolve(body.symbol)
        return Attempt(step.signers[0], body.model_copy(update={"symbol": symbol}), entry.outcome)
    if body.order not in replay.state.book.orders:
        return None
    return Attempt(step.signers[0], body, entry.outcome)
