"""The one checker of claims, for the worker's dry run and the parent's acceptance.

A finding names the place and the repair. Where several repairs would do it lists them and chooses
none. A private source is checked only at acceptance, and then yields one finding at most, in fixed
words: a finding for each claim would let a draft of guesses read the source.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from authority.core.format.commands import Dispatch, Source
from authority.core.format.events import Violation
from authority.core.format.records import Evidence
from authority.core.research import quotes
from mandate.compiled import Mandate
from mandate.times import duration_text, instant_text

# Findings are logged, so their number and their repairs are bounded.
MAX_FAULTY_CLAIMS = 100
_REPAIRS_A_DRAFT = 1_000
_REPAIRS_A_FINDING = 10

_Finding = tuple[str, str, tuple[str, ...]]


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
    limit = max(_REPAIRS_A_FINDING, _REPAIRS_A_DRAFT // len(claims))
    checker = _Checker(task, sources, mandate, now, accepting, limit)
    findings: list[Violation] = []
    faulty = 0
    for number, claim in enumerate(claims, 1):
        found = [
            Violation(rule=rule, message=message, place=claim.place, repairs=repairs)
            for rule, message, repairs in checker.findings(claim)
        ]
        findings += found
        faulty += bool(found)
        if faulty == MAX_FAULTY_CLAIMS and number < len(claims):
            message = f"{found[-1].message} The check stopped here: later claims may fail too."
            findings[-1] = found[-1].model_copy(update={"message": message})
            break
    return tuple(findings)


class _Checker:
    def __init__(
        self,
        task: Dispatch,
        sources: Mapping[str, Source],
        mandate: Mandate,
        now: datetime,
        accepting: bool,
        repairs: int,
    ) -> None:
        self._task, self._sources, self._mandate, self._now = task, sources, mandate, now
        self._may_look_at_private = accepting
        self._repairs = repairs
        self._outlines = {name: quotes.Outline(source.text) for name, source in sources.items()}

    def findings(self, claim: Evidence) -> Iterator[_Finding]:
        task, resolve = self._task, self._mandate.resolve
        source = self._sources.get(claim.source or "")
        quote = "" if claim.quote is None or claim.quote.isspace() else claim.quote
        if resolve(claim.symbol) != resolve(task.symbol):
            message = f"The claim is about {claim.symbol}, and the task about {task.symbol}."
            yield "claim.symbol", message, (task.symbol,)
        yield from self._times(claim, source)
        if source is None and (claim.source or (quote and self._sources)):
            yield self._unknown_source(quote)
        if not quote:
            if task.sources or source:
                yield "claim.quote", "The claim needs a quote. Copy the passage behind it.", ()
        elif source and not source.private:
            yield from self._quote(claim, quote, source)
        if source and source.private and self._may_look_at_private:
            for finding in self._private(claim, quote, source):
                self._may_look_at_private = False
                yield finding

    def _is_stale(self, time: datetime) -> bool:
        return self._now - time > timedelta(seconds=self._task.fresh_seconds)

    def _times(self, claim: Evidence, source: Source | None) -> Iterator[_Finding]:
        if claim.stated is not None and claim.stated > claim.received:
            message = f"It was received at {instant_text(claim.received)}; give no later time."
            yield "claim.future", message, ()
        own = claim.stated or claim.received
        observed = own if source and source.private else claim.observed
        if self._is_stale(observed):
            sourced = observed < min(own, claim.received)
            what, fix = ("source", "Quote a newer one") if sourced else ("claim", "Renew it")
            limit = duration_text(self._task.fresh_seconds)
            message = f"The {what} dates from {instant_text(observed)}, over {limit} ago. {fix}."
            yield "claim.stale", message, ()

    def _unknown_source(self, quote: str) -> _Finding:
        if not self._sources:
            return "claim.source", "There is no such source. Bring it, or name none.", ()
        readable = {name: s.text for name, s in self._sources.items() if not s.private}
        having = [name for name, text in readable.items() if quote and quote in text]
        message = "The claim names none of the task's sources. Name the one that it quotes."
        return "claim.source", message, tuple(sorted(having or self._sources))

    def _quote(self, claim: Evidence, quote: str, source: Source) -> Iterator[_Finding]:
        count = source.text.count(quote)
        if count == 0:
            near = self._outlines[claim.source or ""].near(quote, self._repairs)
            yield "claim.quote", "The quote is not in the source. Copy the passage exactly.", near
        elif not _picks_one(claim, count):
            times = "once" if count == 1 else f"{count} times"
            message = f"The quote occurs {times}. Set `occurrence` to the one that you mean."
            if count > self._repairs:
                message += f" The first {self._repairs} are listed."
            rule = "claim.quote" if claim.occurrence else "claim.ambiguous"
            yield rule, message, quotes.in_context(quote, source.text, self._repairs)

    def _private(self, claim: Evidence, quote: str, source: Source) -> Iterator[_Finding]:
        if self._is_stale(claim.observed) and not self._is_stale(claim.stated or claim.received):
            yield "claim.stale", "The private source is too old. Quote a newer one.", ()
        elif quote and not _picks_one(claim, source.text.count(quote)):
            message = "The quote does not pick out one passage of the private source. Mend it."
            yield "claim.quote", message, ()


def _picks_one(claim: Evidence, count: int) -> bool:
    return count == 1 if claim.occurrence is None else claim.occurrence <= count
