"""An account as one key sees it: the same calls for a folder, a database or a remote gate."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Self, TypeVar, overload

from authority.client.calls import make
from authority.client.inbox import MOST, proposed_mandate
from authority.client.link import Link
from authority.client.rebalancing import PlanCalls
from authority.client.reporting import ReportCalls
from authority.client.research import ResearchCalls
from authority.client.vetoes import VetoCalls
from authority.core import reads
from authority.core.charter.governance import MAX_VALIDITY
from authority.core.format import commands as c
from authority.core.format.editions import CONSEQUENCES, LATEST
from authority.core.format.entry import Envelope
from authority.core.format.values import GATE
from authority.core.reads.decision import Decision
from authority.errors import InputError
from authority.log import checkpoints, envelopes
from authority.log.keys import Key, public_key
from authority.log.permits import verify_permit
from mandate.roles import Role

R = TypeVar("R")
PublicKey = str | os.PathLike[str] | Key

VALIDITY = timedelta(minutes=5)


class Account(PlanCalls, ReportCalls, VetoCalls, ResearchCalls):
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

    def acting_as(self, key: Key) -> Account:
        """The same open account under another key. Closing either closes both."""
        return Account(self._link, key)

    def close(self) -> None:
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(
        self, body: c.Body, *, id: str | None = None, cosigners: Iterable[Key] = ()
    ) -> Decision:
        """Sign a command and deliver it. Sending it again under the same `id` is a safe retry."""
        keys = (self._key, *cosigners)

        def signed_now() -> Decision:
            payload = self._payload(body, id, VALIDITY)
            signatures = [envelopes.signature(payload, key) for key in keys]
            return self._link.send(make(Envelope, payload=payload, signatures=signatures))

        decision = signed_now()
        # A halt is right at any time, and the refusal has told the link the gate's new one.
        is_late = isinstance(body, c.Halt) and decision.rules == ["command.expired"]
        return signed_now() if is_late else decision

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
        return make(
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
        body = make(c.Enroll, name=name, role=role, key=public_key(key), tools=tools)
        return self.send(body, cosigners=cosigners)

    def revoke(self, name: str, *, cosigners: Iterable[Key] = ()) -> Decision:
        return self.send(make(c.Revoke, name=name), cosigners=cosigners)

    def rotate(self, name: str, key: PublicKey, *, cosigners: Iterable[Key] = ()) -> Decision:
        """Give a principal, or `"gate"`, a new key and retire the old one."""
        return self.send(make(c.Rotate, name=name, key=public_key(key)), cosigners=cosigners)

    def upgrade(self, *, cosigners: Iterable[Key] = ()) -> Decision:
        """Raise the account to the latest edition of the rules. It never goes down again."""
        return self.send(c.Upgrade(rules=LATEST), cosigners=cosigners)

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
        bodies = [make(c.Dismiss, proposal=each, reason=reason) for each in dict.fromkeys(ids)]
        return tuple(map(self.send, bodies))

    def matrix(self) -> reads.views.Matrix:
        return self._read(reads.queries.ReadMatrix)

    def permit(self, entry: int, *, order: str | None = None) -> reads.views.Permit:
        """An entry's admission, or that of one `order` in it, with the gate's signature checked."""
        line = self._read(reads.queries.ReadPermit, entry=entry)
        if line is None:
            raise InputError(f"entry {entry} admits no order: take the position from the feed")
        return verify_permit(line, entry, self.id, self._link.gate_key(), order)

    def entries(self, after: int = 0) -> Iterator[str]:
        """The log's lines as the gate signed them. One to a line, they are an export."""
        while page := self._read(reads.queries.ReadEntries, after=after):
            yield from page
            after += len(page)

    def checkpoint(self) -> str:
        """The gate's signed word on the log's size and head, as the text of a file to keep."""
        return (
            envelopes.to_dsse(self._read(reads.queries.ReadCheckpoint), checkpoints.CHECKPOINT)
            + "\n"
        )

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

    def _check(self, order: c.Order, fresh: bool) -> Decision:
        return self._link.check(self._key, order, fresh)

    def _ask(self, query: reads.queries.Query[R]) -> R:
        return self._link.read(self._key, query)
