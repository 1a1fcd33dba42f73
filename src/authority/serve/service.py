"""From a request's body to the signed answer.

1. Find the account, and open it.
2. Verify one signature, and charge the allowance of whoever made it.
3. Let the gate answer, on a thread of that role's lane. A read that waits for events leaves the
   lane until the log has grown.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from authority.client import protocol
from authority.client.protocol import Fault, Read, Rejection
from authority.core.charter import governance
from authority.core.format.commands import BODIES
from authority.core.format.entry import Envelope
from authority.core.format.lengths import validated
from authority.core.reads.decision import Decision
from authority.core.reads.queries import QUERIES, Identity, Query, ReadEntries, ReadEvents
from authority.core.verdict import Refusal
from authority.errors import AuthorityError, InputError, NotPermittedError, describe
from authority.gate.gate import Gate
from authority.log import envelopes
from authority.serve.admission import Admission, Caller, identify
from authority.serve.hosting import Hosted, Hosting
from authority.serve.lanes import Lanes
from authority.serve.waits import Waiting, Waits

T = TypeVar("T")

PAGE_BYTES = 4 << 20
_LINES_AT_ONCE = 20
# The worst JSON of this size holds up the event loop for about a millisecond.
_AT_ONCE_BYTES = 4 << 10


@dataclass
class Exchange:
    """One request. `facts` gathers what may be logged of it: never a payload."""

    payload_type: str
    body: bytes = b""
    facts: dict[str, object] = field(default_factory=dict)


class Service:
    """Used from the event loop alone. What it raises as a `Rejection` goes out unsigned."""

    def __init__(self, hosting: Hosting, rate: float) -> None:
        self.hosting = hosting
        self._admission = Admission(rate)
        self._lanes = Lanes()
        self.waits = Waits()
        self._unpacking = ThreadPoolExecutor(1, "unpacking")

    async def answer(self, account: str | None, exchange: Exchange) -> tuple[int, bytes]:
        """The status and the body. Without an `account`, it is the server's only one."""
        payload_type = exchange.payload_type
        try:
            envelope = await self._sized(exchange, envelopes.from_dsse, exchange.body, payload_type)
        except InputError as error:
            raise Rejection.of(error) from None
        named = account or ""
        account = account or await self.hosting.only_account()
        async with self.hosting.using(account) as hosted:
            exchange.facts["account"] = account
            self._admission.glance(envelope, hosted.charter)
            known = (hosted.charter, named, hosted.now())
            caller = await self._sized(exchange, identify, envelope, payload_type, *known)
            _note_caller(exchange, caller)
            job = _Job(hosted, exchange, envelope, caller, knows_account=bool(named))
            purse = self._admission.charge(caller, envelope, hosted.charter)
            # A key that is unknown here may be new, which takes the store to find out.
            if caller.refusal and (not caller.key or caller.key in hosted.charter.by_key):
                return job.refuse(caller.refusal)
            lane = caller.member.role if caller.member else "stranger"
            while True:
                async with self._lanes.turn(lane, account) as threads:
                    if purse:
                        # What was ahead of it in the lane may have used the time up.
                        self._admission.require_time(purse)
                    answer = await asyncio.get_running_loop().run_in_executor(threads, job.run)
                    if purse:
                        self._admission.charge_time(purse, job.processor_seconds)
                if not isinstance(answer, Waiting):
                    return answer
                job.may_wait = await self.waits.past(hosted.gate, caller.key, answer)

    def close(self) -> None:
        self._unpacking.shutdown()
        self._lanes.close()
        self.waits.close()
        self.hosting.close()

    async def _sized(self, exchange: Exchange, work: Callable[..., T], *arguments: object) -> T:
        """A small request is unpacked at once, so a halt stands in no line that others fill."""
        if len(exchange.body) <= _AT_ONCE_BYTES:
            return work(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self._unpacking, work, *arguments)


@dataclass
class _Job:
    hosted: Hosted
    exchange: Exchange
    envelope: Envelope
    caller: Caller
    knows_account: bool
    processor_seconds: float = 0
    may_wait: bool = True
    began: float = field(default_factory=time.monotonic)

    def run(self) -> tuple[int, bytes] | Waiting:
        """Blocks, but leaves it to the event loop to wait for events."""
        gate, caller, self.processor_seconds = self.hosted.gate, self.caller, 0
        result: object
        try:
            if caller.member is None:
                self._catch_up()
            if caller.refusal:
                return self.refuse(caller.refusal)
            if caller.member and caller.member.role == "worker":
                # What others have written is not for it to pay for.
                gate.catch_up()
            with self._metered():
                if caller.read is None:
                    result_type, result = Decision, gate.send(self.envelope)
                else:
                    query = _query(caller.read, self.envelope.payload)
                    waiting = None
                    if isinstance(query, ReadEvents) and query.wait:
                        waiting = Waiting(gate.position(), self.began + query.wait)
                        query = query.model_copy(update={"wait": 0})
                    result_type, result = query.answer_type(), _read(gate, caller.key, query)
                    if waiting and self.may_wait and not result:
                        return waiting
        except AuthorityError as error:
            # After any other error, asking the gate would wait for the store once more.
            if isinstance(error, InputError | NotPermittedError):
                self.hosted.refresh()
            return self.refuse(Rejection.of(error))
        self.hosted.refresh()
        with self._metered():
            return self._signed(result_type, result, None)

    def refuse(self, why: Refusal | Rejection) -> tuple[int, bytes]:
        if isinstance(why, Rejection):
            return self._signed(Decision, None, why.fault)
        if self.exchange.payload_type == protocol.READ:
            return self.refuse(Rejection("not_permitted", why.violation.message))
        return self._signed(Decision, Decision("refused", (why.violation,)), None)

    @contextmanager
    def _metered(self) -> Iterator[None]:
        start = time.thread_time()
        try:
            yield
        finally:
            self.processor_seconds += time.thread_time() - start

    def _catch_up(self) -> None:
        """Another gate may have enrolled the key."""
        try:
            self.hosted.gate.catch_up()
        except AuthorityError as error:
            self.exchange.facts["cause"] = str(error)
            raise Rejection("unavailable", "the gate cannot answer now: try again") from None
        self.hosted.refresh()

    def _signed(self, result_type: Any, result: object, fault: Fault | None) -> tuple[int, bytes]:
        hosted, facts = self.hosted, self.exchange.facts
        if not self.knows_account:
            self._guard_the_id()
        answer = protocol.answer_model(result_type).model_construct(
            account=hosted.gate.account,
            request=protocol.digest(self.exchange.body),
            time=hosted.now(),
            result=result,
            error=fault,
        )
        payload = answer.model_dump_json(exclude={"result" if fault else "error"})
        # In base64, and with its signature.
        if len(payload.encode()) * 4 // 3 + 1024 > protocol.MAX_ANSWER_BYTES:
            return self.refuse(Rejection("input", "the answer is too large: ask for fewer items"))
        if fault:
            facts.update(error=fault.kind)
            if fault.kind in ("unavailable", "damaged"):
                facts.update(cause=fault.message)
        elif isinstance(result, Decision):
            facts.update(outcome=result.outcome, rules=result.rules, entry=result.entry)
            facts.update(replayed=result.replayed)
        status = protocol.STATUSES[fault.kind] if fault else 200
        return status, protocol.signed(payload, hosted.key, protocol.ANSWER)

    def _guard_the_id(self) -> None:
        """A signed answer names the account, which a stranger does not know."""
        key, charter = self.caller.key, self.hosted.charter
        if not key:
            raise Rejection("not_permitted", "The signature does not match. Sign the read anew.")
        if key not in charter.by_key and key not in charter.retired_keys:
            raise Rejection("not_permitted", governance.stranger(charter, key).violation.message)


def _note_caller(exchange: Exchange, caller: Caller) -> None:
    if member := caller.member:
        exchange.facts.update(sender=member.name, role=member.role)
    if caller.kind in BODIES or caller.kind in QUERIES:
        exchange.facts["kind"] = caller.kind


def _query(read: Read, text: str) -> Query[Any]:
    if read.kind not in QUERIES:
        raise InputError(f"no read has the kind {read.kind[:40]!a}: use {', '.join(QUERIES)}")
    if not read.account and read.kind != Identity.kind:
        raise InputError(f"only a read of the kind {Identity.kind} may leave out the account")
    try:
        return validated(QUERIES[read.kind], read.query, text)
    except ValueError as error:
        raise InputError(describe(error)) from None


def _read(gate: Gate, key: str, query: Query[Any]) -> object:
    """A page of the log ends once it has `PAGE_BYTES`, and is not fetched far past that."""
    if not isinstance(query, ReadEntries):
        return gate.read(key, query)
    page: list[str] = []
    size = 0
    while len(page) < query.limit:
        limit = min(_LINES_AT_ONCE, query.limit - len(page))
        lines = gate.read(key, ReadEntries(after=query.after + len(page), limit=limit))
        for line in lines:
            size += len(line)
            if page and size > PAGE_BYTES:
                return tuple(page)
            page.append(line)
        if len(lines) < limit:
            break
    return tuple(page)
