"""The gate's rules over a book in memory, for backtests: no keys, no store and no permits."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime
from typing import Self, TypeVar, cast

from authority.client.calls import Numeric
from authority.client.rebalancing import PlanCalls
from authority.client.reporting import ReportCalls
from authority.client.vetoes import VetoCalls
from authority.core import apply, decide
from authority.core.book import contents
from authority.core.book.archive import Archive
from authority.core.charter import matrix
from authority.core.charter.roster import KINDS, Charter, Member
from authority.core.format import commands as c
from authority.core.format.editions import LATEST
from authority.core.format.entry import NO_HASH, Entry, Envelope, Moment
from authority.core.format.events import Amended, Marked
from authority.core.reads import activity, answering, redaction
from authority.core.reads.decision import Decision
from authority.core.reads.past import Past
from authority.core.reads.queries import Query
from authority.core.state import State
from authority.core.verdict import Refusal, Verdict
from authority.errors import InputError, NotPermittedError
from authority.gate.clocks import Clock, checked_clock
from authority.gate.gate import checked
from authority.gate.inputs import NO_INPUTS
from authority.log.keys import Key
from mandate import compile_mandate
from mandate.roles import Role, Verb

R = TypeVar("R")

_ROLES: tuple[Role, ...] = ("owner", "agent", "venue", "data")
_SENDERS: dict[Verb, Role] = {"propose": "agent", "report": "venue"}
_UNSIGNED = Envelope(payload="")


class Simulator(PlanCalls, ReportCalls, VetoCalls):
    """One object plays every part: it orders as the agent, reports as the venue, and halts and
    approves as the owner. It decides as a real account would, and fills nothing by itself.

    `mandate` is the text, `cash` the opening balance, and `clock` gives the backtest's time. It is
    for one thread.
    """

    def __init__(
        self, mandate: str, *, cash: Numeric | None = None, clock: Clock | None = None
    ) -> None:
        self._clock = checked_clock(clock)
        self._state = _founded(mandate, self._clock())
        self._cast = self._state.charter.by_name
        # Only what a read or a retry can ask for: prices and checks leave nothing here.
        self._log: dict[int, tuple[Entry, c.Body]] = {}
        if cash is not None:
            self.report_statement(cash)

    def now(self) -> datetime:
        return max(self._clock(), self._state.time)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """There is nothing to close, but code that is written for an `Account` may try."""

    close = __exit__

    def send(
        self, body: c.Body, *, id: str | None = None, cosigners: Iterable[Key] = ()
    ) -> Decision:
        if body.kind in KINDS:
            raise InputError("a simulator keeps its mandate and its cast: make another one")
        state, sender = self._state, self._sender(body)
        if id is not None and (first := state.first_answer(sender, id)):
            entry, earlier = self._log[first[0]]
            if (earlier.kind, earlier.signed_form()) == (body.kind, body.signed_form()):
                return replace(self._answer(entry, sender), replayed=True)
        else:
            first = None
        now, position = self.now(), state.position + 1
        name = id or f"\x1f{position}"
        command = c.Command("", name, body.kind, now, body, "", "", (sender.key,), "")
        # The one owner signs as often as the mandate requires.
        signers = (sender,) * (state.enforced.mandate.quorum if sender.role == "owner" else 1)
        state.head = f"{position:064x}"
        verdict = decide.decide_in_place(state, command, signers, now, NO_INPUTS)
        if id is None and all(type(event) is Marked for event in verdict.events or [None]):
            # Most of a backtest is prices that bring nothing about, and those need no entry.
            return Decision(verdict.outcome, entry=position, events=verdict.events)
        entry = _entry(command, Moment(position, now, (sender.name,)), verdict)
        if id is not None and first is None:
            state.use_id(sender.key, id, position, "-")
        if contents.note(state.archive, entry) or id is not None:
            self._log[position] = entry, body
        return self._answer(entry, sender)

    def _sender(self, body: c.Body) -> Member:
        if body.kind == c.Facts.kind:
            return self._cast["data"]
        if type(body) is c.Close and body.withdraw:
            return self._cast["owner"]
        return self._cast[_SENDERS.get(body.needs[0], "owner")]

    def _answer(self, entry: Entry, sender: Member) -> Decision:
        return redaction.to_command(entry, self._state.charter.permanent.powers[sender.role])

    def _check(self, order: c.Order, fresh: bool) -> Decision:
        return checked(self._cast["agent"].key, order, self.now(), self._state)

    def _ask(self, query: Query[R]) -> R:
        state, now, reader = self._state, self.now(), self._cast["agent"]
        try:
            if query.needs:
                matrix.require(state.charter, reader, query.needs, now)
            if type(query) not in activity.QUERIES:
                return cast(R, answering.answer(state, reader, query, now))
        except Refusal as refusal:
            raise NotPermittedError(refusal.violation.message) from None
        log = (lambda at: self._log[at][0], lambda entry: self._log[entry.position][1])
        powers = state.charter.permanent.powers[reader.role]
        return cast(
            R, activity.answer(Past(self._using, *log, reader, powers, now, state.position), query)
        )

    def _using(self, use: Callable[[State], R]) -> R:
        return use(self._state)

    def _patience(self, wait: float) -> float:
        """Nothing can happen while its one thread waits."""
        return min(super()._patience(wait), 0)


def _founded(text: str, now: datetime) -> State:
    mandate = compile_mandate(text)
    members = [c.Enroll(name=r, role=r, key=f"{n + 1:x}" * 64) for n, r in enumerate(_ROLES)]
    body = c.Found.model_construct(
        gate=NO_HASH, members=tuple(members), text=text, mandate=mandate, rules=LATEST
    )
    charter = Charter.founded("", body, now)
    for member in members:
        charter.enroll(member, 1)
    state, moment = State(charter, now, Archive(saves=False)), Moment(1, now)
    state.exactly(apply.begin, state, moment)
    founding = [Amended(version=1, digest=mandate.digest)]
    state.exactly(lambda: apply.fold(state, founding, moment, governed=True))
    return state


def _entry(command: c.Command, moment: Moment, verdict: Verdict) -> Entry:
    return Entry(
        format=LATEST,
        position=moment.position,
        previous=NO_HASH,
        basis=NO_HASH,
        time=moment.time,
        rules=LATEST,
        tzdata="",
        kind=command.kind,
        id=command.id,
        by=moment.by,
        content="",
        command=_UNSIGNED,
        **verdict._asdict(),
    )
