"""The one checker of claims, for the worker's dry run and the parent's acceptance, and the scores.

A finding names the place and the repair. Where several repairs would do it lists them and chooses
none. A private source is checked only at acceptance, and no finding tells anything of it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import islice

from authority.core.commands import Dispatch, Source
from authority.core.events import Violation
from authority.core.records import Evidence, Quality
from authority.core.values import Answer
from mandate.compiled import Mandate
from mandate.times import duration_text, instant_text

_FIGURE = re.compile(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
_MAX_REPAIRS = 20
_SURROUNDING = 40


def check(
    task: Dispatch,
    claims: Sequence[Evidence],
    sources: Mapping[str, Source],
    mandate: Mandate,
    now: datetime,
    *,
    accepting: bool,
) -> tuple[Violation, ...]:
    if not claims:
        message = f"The draft holds no claim. State at least one fact about {task.symbol}."
        return (Violation(rule="draft.empty", message=message, place="draft"),)
    return tuple(
        Violation(rule=rule, message=message, place=claim.place, repairs=repairs)
        for claim in claims
        for rule, message, repairs in _findings(task, claim, sources, mandate, now, accepting)
    )


def score(
    task: Dispatch,
    text: str,
    quote: str | None,
    source: Source | None,
    right_instrument: bool,
    dated: datetime | None,
    received: datetime,
) -> Quality:
    """`dated` is the time observed, if the claim or its source states one."""
    timely: Answer = "unknown"
    if dated is not None:
        timely = _yes(timedelta(0) <= received - dated <= timedelta(seconds=task.fresh_seconds))
    supported: Answer = "unknown"
    if quote and source:
        supported = _yes(quote in source.text and _figures(text) <= _figures(quote))
    elif quote and task.sources:
        supported = "no"
    return Quality(timely=timely, instrument=_yes(right_instrument), supported=supported)


def _yes(holds: bool) -> Answer:
    return "yes" if holds else "no"


def _figures(text: str) -> set[Decimal]:
    return {Decimal(figure.replace(",", "")) for figure in _FIGURE.findall(text)}


_Finding = tuple[str, str, tuple[str, ...]]


def _findings(
    task: Dispatch,
    claim: Evidence,
    sources: Mapping[str, Source],
    mandate: Mandate,
    now: datetime,
    accepting: bool,
) -> Iterator[_Finding]:
    source = sources.get(claim.source or "")
    private = source is not None and source.private
    if mandate.resolve(claim.symbol) != mandate.resolve(task.symbol):
        message = f"The claim is about {claim.symbol}, and the task about {task.symbol}."
        yield "claim.symbol", message, (task.symbol,)

    if claim.stated is not None and claim.stated > claim.received:
        message = f"It was received at {instant_text(claim.received)}; give no later time."
        yield "claim.future", message, ()
    observed = (claim.stated or claim.received) if private and not accepting else claim.observed
    if now - observed > timedelta(seconds=task.fresh_seconds):
        when = "" if private else f" ({instant_text(observed)})"
        limit = duration_text(task.fresh_seconds)
        yield "claim.stale", f"The claim{when} is older than {limit}. Observe it afresh.", ()

    if source is None and (claim.source or (claim.quote and sources)):
        quote = claim.quote
        having = [n for n, s in sources.items() if quote and not s.private and quote in s.text]
        message = "The claim names none of the task's sources. Name the one that it quotes."
        yield "claim.source", message, tuple(sorted(having or sources))
    if not claim.quote:
        if task.sources or source:
            message = "The claim needs a quote. Copy the passage that supports it from a source."
            yield "claim.quote", message, ()
    elif source and (accepting or not private):
        yield from _quote_findings(claim, claim.quote, source)


def _quote_findings(claim: Evidence, quote: str, source: Source) -> Iterator[_Finding]:
    count = source.text.count(quote)
    if count == 0:
        repairs = () if source.private else _near(quote, source.text)
        yield "claim.quote", "The quote is not in the source. Copy the passage exactly.", repairs
    elif (claim.occurrence or 0) > count or (count > 1 and claim.occurrence is None):
        rule = "claim.quote" if claim.occurrence else "claim.ambiguous"
        if source.private:
            yield rule, "Choose an `occurrence` of the quote that exists, counted from 1.", ()
            return
        times = "once" if count == 1 else f"{count} times"
        message = f"The quote occurs {times}. Set `occurrence` to the one that supports the claim."
        yield rule, message, _occurrences(quote, source.text)


def _occurrences(quote: str, text: str) -> tuple[str, ...]:
    found: list[str] = []
    start = text.find(quote)
    while start >= 0 and len(found) < _MAX_REPAIRS:
        end = start + len(quote)
        shown = quote if len(quote) <= 2 * _SURROUNDING else quote[:_SURROUNDING] + "..."
        before, after = text[max(0, start - _SURROUNDING) : start], text[end : end + _SURROUNDING]
        found.append(f"occurrence {len(found) + 1}: {before}[{shown}]{after}")
        start = text.find(quote, end)
    return tuple(found)


def _near(quote: str, text: str) -> tuple[str, ...]:
    """Passages that differ from the quote only in spacing, letter case, punctuation or figures."""
    words = re.findall(r"[0-9]+(?:[.,][0-9]+)*|[^\W\d]+", quote[:400])
    if len(quote) > 400 or sum(not word[0].isdigit() for word in words) < 2:
        return ()
    parts = [r"[0-9][0-9.,]{0,24}+" if w[0].isdigit() else re.escape(w) for w in words]
    matches = re.finditer(r"\W{0,8}+".join(parts) + "%?", text, re.IGNORECASE)
    return tuple(dict.fromkeys(match.group() for match in islice(matches, _MAX_REPAIRS)))
