"""The link to a gate over HTTP. It believes only answers that the gate's key has signed.

Which key that is comes from the first of these that can say:

1. the caller's pin;
2. the entries that made the roster, which prove it from the account's id;
3. the first answer, but only on loopback or over TLS.

After that the key changes only by a rotation that those entries prove.
"""

import os
import time
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeVar, cast

from authority.client import protocol
from authority.client.link import Link
from authority.core.format.commands import Order
from authority.core.format.entry import Envelope
from authority.core.reads.decision import Decision
from authority.core.reads.queries import CheckOrder, Identity, Query, ReadLineage
from authority.core.verdict import Refusal
from authority.errors import DamagedLogError, InputError, UnavailableError
from authority.extras import require
from authority.log import chain, envelopes, lines
from authority.log.keys import Key, public_key

if not TYPE_CHECKING:
    require("urllib3", "http")
    require("certifi", "http")

from authority.client.transport import Address, Reply, Transport, TurnedAwayError

R = TypeVar("R")


def remote_link(
    url: str,
    key: Key,
    *,
    account: str | None = None,
    gate_key: str | os.PathLike[str] | Key | None = None,
) -> Link:
    address = Address.parse(url, account)
    pin = None if gate_key is None else public_key(gate_key)
    transport = Transport(address)
    try:
        return RemoteLink(address, transport, key, pin)
    except BaseException as error:
        transport.close()
        if isinstance(error, TurnedAwayError):
            raise error.fault.error() from None
        raise


class RemoteLink:
    """For any number of threads."""

    def __init__(self, address: Address, transport: Transport, key: Key, pin: str | None) -> None:
        self.account = address.account or ""
        self._address = address
        self._transport = transport
        self._key = key
        self._set_clock(datetime.now(UTC))
        self._gate_key = self._meet(pin)

    def now(self) -> datetime:
        told, steady, wall = self._clock
        # The steady clock stands still while the machine sleeps, and the other can be set back.
        return told + timedelta(seconds=max(time.monotonic() - steady, time.time() - wall))

    def gate_key(self) -> str:
        return self._gate_key

    def send(self, envelope: Envelope) -> Decision:
        if len(envelope.payload.encode(errors="replace")) > envelopes.MAX_PAYLOAD_BYTES:
            # A server would cut the upload short; this is the refusal that its gate has for it.
            try:
                envelopes.authenticate(envelope)
            except Refusal as refusal:
                return Decision("refused", (refusal.violation,))
        trusted = self._gate_key
        route = protocol.COMMANDS_ROUTE.format(account=self.account)
        reply = self._transport.exchange(route, envelopes.to_dsse(envelope).encode(), Decision)
        decision: Decision = self._believe(reply, trusted, self._key)
        if reply.repeated and decision.entry is None:
            raise UnavailableError(
                "the answer to this command was lost, and the gate does not take it a second time"
                f" ({decision.violations[0].message}): look whether it took effect"
            )
        return decision

    def check(self, key: Key, order: Order, fresh: bool) -> Decision:
        return self.read(key, CheckOrder(order=order))

    def read(self, key: Key, query: Query[R]) -> R:
        trusted = self._gate_key
        return cast(R, self._believe(self._ask(key, query, trusted), trusted, key))

    def close(self) -> None:
        self._transport.close()

    def _meet(self, pin: str | None) -> str:
        """Learn the gate's key and time, and the account's id if it was not given."""
        address = self._address
        can_prove = pin is None and bool(self.account)
        if not (pin or can_prove or address.vouches):
            raise self._unproven("give the account's id or the gate's public key")
        reply = self._ask(self._key, ReadLineage() if can_prove else Identity(), pin)
        fault = reply.answer.error
        if fault and fault.kind != "not_permitted":
            raise fault.error()
        if pin and pin != reply.signer:
            if not (self.account and self._rotated(pin, reply.signer, self._key)):
                raise InputError(_other_key(address, reply.signer, pin))
        elif can_prove and not fault:
            if self._gate_keys(reply)[-1:] != [reply.signer]:
                raise InputError(f"{address.base} is not this account's gate: check the URL")
        elif not pin and not address.vouches:
            raise self._unproven("this key may not read the proof, so give the gate's public key")
        self.account = self.account or reply.answer.account
        self._set_clock(reply.answer.time)
        return reply.signer

    def _ask(self, key: Key, query: Query[Any], trusted: str | None) -> Reply:
        """A read that was too early or too late is signed again, for the time in its answer."""
        route = protocol.READS_ROUTE if self.account else protocol.ONLY_ACCOUNT_ROUTE

        def ask(now: datetime) -> Reply:
            body = protocol.signed_read(self.account, query, key, now)
            where = route.format(account=self.account)
            return self._transport.exchange(where, body, query.answer_type())

        reply = ask(self.now())
        expired = reply.answer.error is not None and reply.answer.error.kind == "expired"
        # Only the gate may pick when a read of the book is valid.
        if expired and (reply.signer == trusted or isinstance(query, Identity | ReadLineage)):
            return ask(reply.answer.time)
        return reply

    def _believe(self, reply: Reply, trusted: str, key: Key) -> Any:
        """`trusted` is the gate's key as of the request: another thread may have moved on."""
        if reply.signer not in (trusted, self._gate_key):
            if not self._rotated(trusted, reply.signer, key):
                raise UnavailableError(_other_key(self._address, reply.signer, trusted))
            self._gate_key = reply.signer
        answer = reply.answer
        if answer.account != self.account:
            raise UnavailableError(f"{self._address.base} answered for another account")
        self._set_clock(answer.time)
        if answer.error:
            raise answer.error.error()
        return answer.result

    def _rotated(self, old: str, new: str, key: Key) -> bool:
        keys = self._gate_keys(self._ask(key, ReadLineage(), None))
        return old in keys and new == keys[-1]

    def _gate_keys(self, lineage: Reply) -> list[str]:
        """The keys that the owners have given the gate, oldest first, if this proves any."""
        try:
            parsed = [lines.parse(line.encode(), 0) for line in lineage.answer.result or ()]
            return chain.charter_of(parsed, self.account).gate_keys
        except DamagedLogError:
            return []

    def _set_clock(self, told: datetime) -> None:
        self._clock = (told, time.monotonic(), time.time())

    def _unproven(self, fix: str) -> InputError:
        return InputError(
            f"nothing shows that {self._address.base} is the gate, as it is neither on this machine"
            f" nor https: {fix} (gate.pub in the account's folder) as gate_key or --gate-key"
        )


def _other_key(address: Address, signer: str, trusted: str) -> str:
    return (
        f"{address.base} signs with the key {signer[:16]}, not the gate's {trusted[:16]}: check the"
        " URL or, if the owners have rotated the gate's key, connect with the new public key"
    )
