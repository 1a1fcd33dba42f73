"""Who is asking, and may they ask now? All of this comes before any work of the gate.

A key's allowance is spent only on what that key has signed, for this account, that is still valid
and has not been seen before. So neither naming a key nor replaying its old requests uses it up.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from authority.client import protocol
from authority.client.protocol import Read, Rejection
from authority.core.charter.roster import Charter, Member
from authority.core.format.commands import Close, Halt, Revoke
from authority.core.format.entry import Envelope
from authority.core.reads.queries import Identity, ReadLineage
from authority.core.verdict import Refusal
from authority.errors import describe
from authority.log import envelopes
from authority.serve.allowances import Allowances

# Any order and any read fits in this.
SMALL_BYTES = 128 << 10
ROLE_BYTES = {"worker": 1 << 20, "auditor": SMALL_BYTES}
# A request counts once more for each of these in it.
_UNIT_BYTES = 8 << 10
_WORKER_SHARE = 0.1
# A small draft can cost as much as a large one, so a worker's processor time is rationed as well:
# this much for each request of its rate, and at least this share of a core.
_WORKER_SECONDS_A_REQUEST = 0.002
_WORKER_CORES = 0.1
STRANGER_RATE = 20
_REPEAT_RATE = 2
# What it takes an owner or a guardian to connect and stop an account.
_TO_STOP = frozenset({Identity.kind, ReadLineage.kind, Halt.kind, Close.kind, Revoke.kind})


@dataclass(frozen=True)
class Caller:
    """What one signature has shown. With no `member`, it is treated as a stranger's.

    `refusal` is the answer, if that is known already.
    """

    key: str = ""
    member: Member | None = None
    kind: str = ""
    read: Read | None = None
    refusal: Refusal | Rejection | None = None

    @property
    def is_untimely(self) -> bool:
        return isinstance(self.refusal, Rejection) and self.refusal.fault.kind == "expired"


class Purse(NamedTuple):
    """One allowance. With no key it is that of all strangers.

    `stops` are apart, so that not even an owner's own busy script keeps it from halting.
    """

    account: str
    key: str
    stops: bool = False
    repeats: bool = False


def identify(
    envelope: Envelope, payload_type: str, charter: Charter, account: str, now: datetime
) -> Caller:
    """Verifies one signature, whatever their number. `account` is what the payload must name."""
    try:
        proof = _decisive(envelope, charter)
        (key,) = envelopes.signing_keys(proof, payload_type)
    except Refusal as refusal:
        return Caller(refusal=refusal)
    member = charter.by_key.get(key)
    if payload_type == protocol.READ:
        try:
            read = _read(envelope, account, now)
        except Rejection as rejection:
            return Caller(key, refusal=rejection)
        return Caller(key, member, read.kind, read)
    if member is None:
        return Caller(key)
    limit = ROLE_BYTES.get(member.role)
    if limit and len(envelope.payload.encode()) > limit:
        too_large = f"A command of this role is at most {limit:,} bytes over HTTP. Send less."
        return Caller(key, refusal=Refusal("invalid", too_large))
    try:
        payload = envelopes.read_payload(envelopes.Payload, envelope)
    except ValueError:
        return Caller(key)
    if payload.account != account or payload.expires < now:
        return Caller(key)
    return Caller(key, member, payload.kind)


class Admission:
    """`rate` is each key's requests a second. Used from the event loop alone."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._keys = Allowances(1 << 16)
        self._requests = Allowances(1 << 16)
        self._work = Allowances(1 << 16)

    def glance(self, envelope: Envelope, charter: Charter) -> None:
        """Turn away a key that has nothing left, without even verifying its signature."""
        for signature in _decisive(envelope, charter).signatures:
            member = charter.by_key.get(signature.keyid)
            if member and member.role != "owner":
                _require(self._keys, Purse(charter.account, member.key))

    def charge(self, caller: Caller, envelope: Envelope, charter: Charter) -> Purse | None:
        """Gives the allowance that pays for the request's processor time, if one does."""
        cost = max(1, len(envelope.signatures)) + len(envelope.payload) // _UNIT_BYTES
        member = caller.member
        if member is None:
            # A principal whose clock is off needs its answer, however many strangers ask.
            if not (caller.is_untimely and caller.key in charter.by_key):
                strangers = Purse(charter.account, "")
                _require(self._keys, strangers)
                self._keys.spend(strangers, min(cost, STRANGER_RATE), STRANGER_RATE)
            return None
        request = hash((member.key, envelope.payload))
        stops = member.role in ("owner", "guardian") and caller.kind in _TO_STOP
        purse = Purse(charter.account, member.key, stops, repeats=request in self._requests)
        _require(self._requests, request)
        _require(self._keys, purse)
        _require(self._work, purse)
        self._requests.spend(request, 1, _REPEAT_RATE)
        self._keys.spend(
            purse, cost, self._rate * (_WORKER_SHARE if member.role == "worker" else 1)
        )
        return purse if member.role == "worker" else None

    def require_time(self, purse: Purse) -> None:
        _require(self._work, purse)

    def charge_time(self, purse: Purse, seconds: float) -> None:
        cores = max(_WORKER_CORES, self._rate * _WORKER_SHARE * _WORKER_SECONDS_A_REQUEST)
        self._work.spend(purse, seconds, cores)


def _decisive(envelope: Envelope, charter: Charter) -> Envelope:
    """The envelope with only the signature of the one whose request the gate will take it for."""
    if len(envelope.signatures) <= 1:
        return envelope
    members = [charter.by_key.get(each.keyid) for each in envelope.signatures]
    owners = [at for at, member in enumerate(members) if member and member.role == "owner"]
    at = owners[0] if owners and None not in members else 0
    return envelope.model_copy(update={"signatures": (envelope.signatures[at],)})


def _read(envelope: Envelope, account: str, now: datetime) -> Read:
    if len(envelope.signatures) != 1:
        raise Rejection("input", "a read has one signature")
    try:
        read = envelopes.read_payload(Read, envelope)
    except ValueError as error:
        raise Rejection("input", f"the signed text is no read: {describe(error)}") from None
    if read.account != account:
        raise Rejection("not_permitted", "The read was signed for another account.")
    if not now <= read.expires <= now + protocol.MAX_READ_VALIDITY:
        raise Rejection(
            "expired",
            f"a read must expire within {protocol.MAX_READ_VALIDITY.seconds} seconds of the gate's"
            " time: sign it again",
        )
    return read


def _require(allowances: Allowances, name: Hashable) -> None:
    if wait_seconds := allowances.wait_seconds(name):
        raise Rejection(
            "rate",
            "this is over the gate's rate limit: wait, and send the same again",
            wait_seconds=wait_seconds,
        )
