"""An account as one key sees it: the same calls for a folder, a database or a remote gate."""

import os
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal, Self, TypeVar, overload

from pydantic import BaseModel

from authority.client.inbox import MOST, proposed_mandate
from authority.client.link import Link
from authority.core.charter.governance import MAX_VALIDITY
from authority.core.charter.matrix import Permission
from authority.core.format import commands as c
from authority.core.format.editions import CONSEQUENCES, LATEST
from authority.core.format.entry import Envelope
from authority.core.format.values import GATE, HaltLevel, Holder, IncomeKind, Side
from authority.core.reads import queries as q
from authority.core.reads import views
from authority.core.reads.decision import Decision
from authority.core.research.proposals import Filed
from authority.errors import InputError, UnavailableError, describe
from authority.log import checkpoints, envelopes
from authority.log.keys import Key, public_key
from authority.log.permits import verify_permit
from mandate.roles import Role, Subject, Verb

M = TypeVar("M", bound=BaseModel)
R = TypeVar("R")
Numeric = Decimal | int | float | str
PublicKey = str | os.PathLike[str] | Key
Claims = Sequence[c.Claim | Mapping[str, Any]]
Sources = Mapping[str, str | c.Source | Mapping[str, Any]]

VALIDITY = timedelta(minutes=5)


class Account:
    """Made by `connect` or `create_account`.

    A command returns a `Decision`, which is falsy unless it was accepted. A read that the matrix
    does not grant raises `NotPermittedError`, an unusable value raises `InputError`, and a mandate
    that does not compile raises `mandate.MandateError`.
    """

    def __init__(self, link: Link, key: Key) -> None:
        self._link = link
        self._key = key

    @property
    def id(self) -> str:
        return self._link.account

    def now(self) -> datetime:
        """The gate's time."""
        return self._link.now()

    def acting_as(self, key: Key) -> "Account":
        """The same open account under another key. Closing either closes both."""
        return Account(self._link, key)

    def close(self) -> None:
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Any command

    def send(
        self, body: c.Body, *, id: str | None = None, cosigners: Iterable[Key] = ()
    ) -> Decision:
        """Sign a command and deliver it. Sending it again under the same `id` is a safe retry."""
        payload = self._payload(body, id, VALIDITY)
        signatures = [envelopes.signature(payload, key) for key in (self._key, *cosigners)]
        return self._link.send(_make(Envelope, payload=payload, signatures=signatures))

    def prepare(self, body: c.Body, *, valid_for: timedelta = timedelta(days=1)) -> Envelope:
        """An unsigned command, for owners to `sign` elsewhere and for anyone to `deliver`.

        It names the mandate or the key that it replaces, and is `stale` once that has changed.
        """
        if not timedelta(0) < valid_for <= MAX_VALIDITY:
            raise InputError(f"a command can be valid for up to {MAX_VALIDITY.days} days")
        if isinstance(body, c.Amend):
            view = self.mandate()
            against = (view.permanent.text, view.text) if view.permanent else (view.text,)
            body = body.model_copy(update={"against": against})
        elif isinstance(body, c.Resume) and not body.lifts and self.status().rules >= CONSEQUENCES:
            body = self._with_lifts(body)
        elif isinstance(body, c.Revoke) and body.key is None:
            body = body.model_copy(update={"key": self._key_of(body.name)})
        elif isinstance(body, c.Rotate) and body.replaces is None:
            body = body.model_copy(update={"replaces": self._key_of(body.name)})
        return Envelope(payload=self._payload(body, None, valid_for))

    def deliver(self, envelope: Envelope) -> Decision:
        return self._link.send(envelope)

    # Orders

    def check(self, order: c.Order, *, record: bool = False, fresh: bool = True) -> Decision:
        """Reserves nothing and permits nothing: never trade on a check, only on `submit`.

        It gives the answer that `submit` would give now. `record` logs it. Without `fresh` a local
        account answers from memory, which is faster and misses other processes' entries.
        """
        if type(order) is not c.Order:
            order = _make(c.Order, **dict(order))
        if record:
            return self.send(c.Check.model_construct(**dict(order)))
        return self._link.check(self._key, order, fresh)

    def submit(self, order: c.Order) -> Decision:
        """Check and reserve in one step. Give the order an `id` to make retries safe."""
        if type(order) is not c.Order:
            order = _make(c.Order, **dict(order))
        order_id = order.id or secrets.token_hex(8)
        if order.id is None:
            order = order.model_copy(update={"id": order_id})
        try:
            return self.send(order, id=c.order_command_id(order_id))
        except UnavailableError as error:
            error.order = order_id
            raise

    def replace(
        self, order: str, *, quantity: Numeric | None = None, limit: Numeric | None = None
    ) -> Decision:
        """Ask for a new unfilled quantity or a new limit."""
        return self._send(c.Replace, order=order, quantity=quantity, limit=limit)

    def cancel(self, order: str) -> Decision:
        """Ask the venue to cancel. The order stays reserved until the venue reports it closed."""
        return self._send(c.Cancel, order=order)

    def protect(
        self,
        symbol: str,
        *,
        stop_loss: Numeric | None = None,
        take_profit: Numeric | None = None,
        trail: Numeric | None = None,
    ) -> Decision:
        """Give the whole position new exits. `trail` is a percentage behind the best mark. What is
        left out stays as it was.
        """
        exits = {"stop_loss": stop_loss, "take_profit": take_profit, "trail": trail}
        return self._send(c.Protect, symbol=symbol, **exits)

    def close_position(self, symbol: str, reason: str = "", *, withdraw: bool = False) -> Decision:
        """Cancel an instrument's orders and close what is held. `"all"`, in lower case, closes
        everything. With `withdraw` an owner calls a close off.
        """
        which = {"all": True} if symbol == "all" else {"symbol": symbol}
        return self._send(c.Close, reason=reason, withdraw=withdraw, **which)

    def abstain(self, symbol: str, reason: str) -> Decision:
        return self._send(c.Abstain, symbol=symbol, reason=reason)

    # Owners

    def amendment(
        self,
        text: str,
        *,
        reason: str,
        until: datetime | None = None,
        base: int | None = None,
        proposals: Sequence[str] = (),
    ) -> c.Amend:
        """Compile a whole new mandate into a command, to `send` or to `prepare`."""
        from mandate import compile_mandate

        # Who may not read the mandate may not amend it either, and is told so by the gate.
        view = self.mandate() if base is None or self.may("observe", "mandate") else None
        return _make(
            c.Amend,
            text=text,
            mandate=compile_mandate(text, rules=view.rules if view else LATEST),
            base=view.latest if view and base is None else base,
            reason=reason,
            until=until,
            proposals=proposals,
        )

    def adoption(self, proposal: str, *, reason: str, until: datetime | None = None) -> c.Amend:
        """The amendment that does what a proposal asks, to `send` or to `prepare`."""
        view = self.mandate()
        text = proposed_mandate(view, self.proposal(proposal))
        cited = (proposal,)
        return self.amendment(text, reason=reason, until=until, base=view.latest, proposals=cited)

    def amend(
        self,
        text: str,
        *,
        reason: str,
        until: datetime | None = None,
        base: int | None = None,
        proposals: Sequence[str] = (),
        cosigners: Iterable[Key] = (),
    ) -> Decision:
        """Replace the mandate, for good or `until` a time. `base` is the version that you read."""
        body = self.amendment(text, reason=reason, until=until, base=base, proposals=proposals)
        return self.send(body, cosigners=cosigners)

    def enroll(
        self,
        name: str,
        role: Role,
        key: PublicKey,
        *,
        tools: Sequence[str] | None = None,
        cosigners: Iterable[Key] = (),
    ) -> Decision:
        body = _make(c.Enroll, name=name, role=role, key=public_key(key), tools=tools)
        return self.send(body, cosigners=cosigners)

    def revoke(self, name: str, *, cosigners: Iterable[Key] = ()) -> Decision:
        return self.send(_make(c.Revoke, name=name), cosigners=cosigners)

    def rotate(self, name: str, key: PublicKey, *, cosigners: Iterable[Key] = ()) -> Decision:
        """Give a principal, or `"gate"`, a new key and retire the old one."""
        return self.send(_make(c.Rotate, name=name, key=public_key(key)), cosigners=cosigners)

    def upgrade(self, *, cosigners: Iterable[Key] = ()) -> Decision:
        """Raise the account to the latest edition of the rules. It never goes down again."""
        return self.send(c.Upgrade(rules=LATEST), cosigners=cosigners)

    def halt(
        self, level: HaltLevel = "entries", reason: str = "", *, close: bool = False
    ) -> Decision:
        """With `close`, every position is closed too."""
        return self._send(c.Halt, level=level, reason=reason, close=close)

    def resumption(
        self, reason: str, *, stop: int | None = None, only: Literal["halt"] | int | None = None
    ) -> c.Resume:
        """A resume whose `lifts` say what it lifts and what that allows, to `send` or `prepare`."""
        status = self.status()
        body = _make(c.Resume, reason=reason, stop=status.stop if stop is None else stop, only=only)
        return self._with_lifts(body) if status.rules >= CONSEQUENCES else body

    def lifts(self, only: Literal["halt"] | int | None = None) -> tuple[c.Lift, ...]:
        """What a resume would lift now."""
        return self._read(q.ReadLifts, only=only)

    def resume(
        self,
        reason: str,
        *,
        stop: int | None = None,
        only: Literal["halt"] | int | None = None,
        cosigners: Iterable[Key] = (),
    ) -> Decision:
        """Lift every halt and trip, or `only` the halt or the trips of one line. `stop` is the one
        that you saw, from `status().stop`.
        """
        if stop is not None and not self.may("observe", "book"):
            return self._send(c.Resume, reason=reason, stop=stop, only=only)
        return self.send(self.resumption(reason, stop=stop, only=only), cosigners=cosigners)

    def reject(self, held: views.HeldView, reason: str = "") -> Decision:
        """Turn down one of `status().held`."""
        return self._send(c.Reject, order=held.id, hash=held.hash, reason=reason)

    def approve(self, held: views.HeldView) -> Decision:
        """Approve one of `status().held`, exactly as it was shown. It is checked again."""
        return self._send(c.Approve, order=held.id, hash=held.hash)

    @overload
    def dismiss(self, proposal: str, reason: str = "") -> Decision: ...

    @overload
    def dismiss(
        self,
        proposal: list[str] | tuple[str, ...] = (),
        reason: str = "",
        *,
        task: str | None = None,
    ) -> tuple[Decision, ...]: ...

    def dismiss(
        self, proposal: str | Sequence[str] = (), reason: str = "", *, task: str | None = None
    ) -> Decision | tuple[Decision, ...]:
        """Close a proposal. A list of ids, or a `task`, gives a decision for each proposal."""
        if task is None and not isinstance(proposal, list | tuple | set):
            return self._send(c.Dismiss, proposal=proposal, reason=reason)
        ids = [proposal] if isinstance(proposal, str) else list(proposal)
        if task is not None:
            self.task(task)
            ids += [each.id for each in self.proposals(limit=MOST) if each.origin.task == task]
        # All are built first, so that a malformed id dismisses nothing.
        bodies = [_make(c.Dismiss, proposal=each, reason=reason) for each in dict.fromkeys(ids)]
        return tuple(map(self.send, bodies))

    # The venue

    def report_prices(
        self,
        prices: Mapping[str, Numeric],
        *,
        time: datetime | None = None,
        times: Mapping[str, datetime] | None = None,
    ) -> Decision:
        return self._send(c.Prices, prices=prices, time=time, times=times)

    def report_fill(
        self,
        id: str,
        *,
        quantity: Numeric,
        price: Numeric,
        order: str | None = None,
        symbol: str | None = None,
        side: Side | None = None,
        fee: Numeric = 0,
        time: datetime | None = None,
        close: str | None = None,
    ) -> Decision:
        """`id` is the venue's own: reporting the same fill again changes nothing."""
        what = {"order": order, "symbol": symbol, "side": side, "close": close}
        return self._send(c.Fill, id=id, quantity=quantity, price=price, fee=fee, time=time, **what)

    def report_closed(
        self, order: str, *, filled: Numeric | None = None, reason: str = ""
    ) -> Decision:
        return self._send(c.Closed, order=order, filled=filled, reason=reason)

    def report_replaced(self, order: str, *, rejected: bool = False) -> Decision:
        return self._send(c.Replaced, order=order, rejected=rejected)

    def report_statement(
        self,
        cash: Numeric,
        positions: Mapping[str, c.Position | Mapping[str, Numeric]] | None = None,
        *,
        time: datetime | None = None,
    ) -> Decision:
        """Cash and every position, each with its `quantity` and `price`."""
        return self._send(c.Statement, cash=cash, positions=positions or {}, time=time)

    def report_transfer(
        self, amount: Numeric, *, id: str | None = None, time: datetime | None = None
    ) -> Decision:
        return self._send(c.Transfer, amount=amount, id=id, time=time)

    def report_split(
        self, symbol: str, ratio: Numeric, *, time: datetime | None = None, id: str | None = None
    ) -> Decision:
        """`ratio` is the number of new units for one old."""
        return self._send(c.Split, symbol=symbol, ratio=ratio, time=time, id=id)

    def report_income(
        self,
        amount: Numeric,
        *,
        kind: IncomeKind,
        symbol: str | None = None,
        time: datetime | None = None,
        id: str | None = None,
    ) -> Decision:
        """A dividend, interest, funding or a fee. What is paid out is negative."""
        return self._send(c.Income, amount=amount, source=kind, symbol=symbol, time=time, id=id)

    def report_correction(
        self,
        fill: str,
        *,
        quantity: Numeric | None = None,
        price: Numeric | None = None,
        fee: Numeric | None = None,
    ) -> Decision:
        """What the fill with this id really was. A quantity of 0 voids it."""
        return self._send(c.Correct, fill=fill, quantity=quantity, price=price, fee=fee)

    def report_armed(self, order: str, holder: Holder) -> Decision:
        return self._send(c.Armed, order=order, holder=holder)

    def report_listing(self, currencies: Mapping[str, str]) -> Decision:
        return self._send(c.Listing, currencies=currencies)

    def report_venue(self, name: str, *, real: bool) -> Decision:
        return self._send(c.Connect, venue=name, real=real)

    def report_alarm(self, message: str, *, halt: bool = False) -> Decision:
        """Raise an incident for something that nothing explains, and with `halt` halt entries."""
        return self._send(c.Alarm, message=message, halt=halt)

    def tick(self) -> Decision:
        """Bring the time to the gate, so that what is due gets done."""
        return self._send(c.Tick)

    def permit_close(self, symbol: str) -> Decision:
        """Ask for the order of a close that is under way. Report fresh prices and cash first."""
        return self._send(c.Closing, symbol=symbol)

    def report_facts(
        self, facts: Mapping[str, Mapping[str, Numeric]], *, time: datetime | None = None
    ) -> Decision:
        """Numbers or words by symbol and name. It needs a key in the role `data`."""
        return self._send(c.Facts, facts=facts, time=time)

    # Research

    def dispatch(
        self,
        task: str,
        *,
        symbol: str,
        goal: str,
        to: str = "worker",
        purpose: str = "",
        turn: str | None = None,
        sources: Sources | None = None,
        fresh: timedelta = timedelta(minutes=15),
        attempts: int = 3,
        drafts: int = 20,
        after: Sequence[str] = (),
        tools: Sequence[str] = (),
        parent: str | None = None,
    ) -> Decision:
        """Give a task to one worker. `drafts` is its budget of dry runs."""
        body = _make(
            c.Dispatch,
            task=task,
            symbol=symbol,
            goal=goal,
            to=to,
            purpose=purpose,
            turn=turn,
            sources=sources or {},
            fresh_seconds=fresh // timedelta(seconds=1),
            attempts=attempts,
            drafts=drafts,
            after=after,
            tools=tools,
            parent=parent,
        )
        return self.send(body, id=c.task_command_id(body.task))

    def check_draft(
        self, task: str, draft: str | Claims, *, sources: Sources | None = None
    ) -> Decision:
        """The worker's dry run. It is recorded, accepts nothing and uses no attempt."""
        return self._send(c.Draft, task=task, sources=sources or {}, **_draft(draft))

    def submit_draft(
        self, task: str, draft: str | Claims, *, sources: Sources | None = None
    ) -> Decision:
        """Hand in text or claims, with any sources that the worker brought itself."""
        return self._send(c.Submit, task=task, sources=sources or {}, **_draft(draft))

    def accept(self, task: str, *, submission: int | None = None) -> Decision:
        """Check the latest submission again, and accept it if it passes."""
        return self._send(c.Accept, task=task, submission=submission)

    def summarise(self, of: Sequence[str], text: str) -> Decision:
        return self._send(c.Summarise, of=of, text=text)

    def propose(self, text: str, *, control: str | None = None) -> Decision:
        """Ask the owners for an amendment. This changes nothing."""
        return self._send(c.Propose, text=text, control=control)

    def comment(self, proposal: str, reason: str) -> Decision:
        return self._send(c.Comment, proposal=proposal, reason=reason)

    # Reads

    def identity(self) -> views.Principal:
        return self._read(q.Identity)

    def may(self, verb: Verb, subject: Subject, *, name: str | None = None) -> Permission:
        """Ask the authority matrix about this key, or about the principal `name`."""
        return self._read(q.May, verb=verb, subject=subject, name=name)

    def matrix(self) -> views.Matrix:
        return self._read(q.ReadMatrix)

    def mandate(self) -> views.MandateView:
        return self._read(q.ReadMandate)

    def status(self) -> views.Status:
        return self._read(q.ReadStatus)

    def incidents(self, *, limit: int = 1000) -> tuple[views.Incident, ...]:
        return self._read(q.ReadIncidents, limit=limit)

    def feed(self) -> views.Feed:
        return self._read(q.ReadFeed)

    def permit(self, entry: int, *, order: str | None = None) -> views.Permit:
        """An entry's admission, or that of one `order` in it, with the gate's signature checked."""
        line = self._read(q.ReadPermit, entry=entry)
        if line is None:
            raise InputError(f"entry {entry} admits no order: take the position from the feed")
        return verify_permit(line, entry, self.id, self._link.gate_key(), order)

    def task(self, task: str) -> views.TaskView:
        for view in self._read(q.ReadTasks, task=task):
            return view
        raise InputError(f"there is no task {task} that this key may see: check its id")

    def tasks(self, *, workflow: str | None = None, limit: int = 100) -> tuple[views.TaskView, ...]:
        """The latest tasks, oldest first. A worker sees its own."""
        return self._read(q.ReadTasks, workflow=workflow, limit=limit)

    def evidence(
        self,
        *,
        symbol: str | None = None,
        task: str | None = None,
        since: datetime | None = None,
        words: Sequence[str] = (),
        limit: int = 1000,
        headings: bool = False,
    ) -> tuple[views.Item, ...]:
        """The latest claims and summaries that match, oldest first."""
        return self._read(
            q.ReadEvidence,
            symbol=symbol,
            task=task,
            since=since,
            words=words,
            limit=limit,
            headings=headings,
        )

    def proposal(self, proposal: str) -> Filed:
        for filed in self._read(q.ReadProposals, id=proposal):
            return filed
        raise InputError(f"there is no proposal {proposal}: list the proposals for their ids")

    def proposals(
        self, status: Literal["open", "adopted", "dismissed"] | None = "open", *, limit: int = 1000
    ) -> tuple[Filed, ...]:
        return self._read(q.ReadProposals, status=status, limit=limit)

    def entries(self, after: int = 0) -> Iterator[str]:
        """The log's lines as the gate signed them. One to a line, they are an export."""
        while page := self._read(q.ReadEntries, after=after):
            yield from page
            after += len(page)

    def checkpoint(self) -> str:
        """The gate's signed word on the log's size and head, as the text of a file to keep."""
        return envelopes.to_dsse(self._read(q.ReadCheckpoint), checkpoints.CHECKPOINT) + "\n"

    def _with_lifts(self, body: c.Resume) -> c.Resume:
        return body.model_copy(update={"lifts": self.lifts(body.only)})

    def _key_of(self, name: str) -> str:
        matrix = self.matrix()
        keys = {each.name: each.key for each in matrix.principals} | {GATE: matrix.gate_key}
        if name not in keys:
            raise InputError(f"nobody named {name} is enrolled: the matrix lists who is")
        return keys[name]

    def _payload(self, body: c.Body, command_id: str | None, validity: timedelta) -> str:
        return envelopes.command_payload(
            self._link.account,
            command_id or secrets.token_hex(12),
            body.kind,
            self._link.now() + validity,
            body.signed_form(),
        )

    def _send(self, kind: type[c.Body], /, **fields: object) -> Decision:
        return self.send(_make(kind, **fields))

    def _read(self, kind: type[q.Query[R]], /, **fields: object) -> R:
        return self._link.read(self._key, _make(kind, **fields))


def _make(model: type[M], /, **fields: object) -> M:
    try:
        return model.model_validate(fields)
    except ValueError as error:
        raise InputError(describe(error)) from None


def _draft(draft: str | Claims) -> dict[str, object]:
    return {"text" if isinstance(draft, str) else "claims": draft}
