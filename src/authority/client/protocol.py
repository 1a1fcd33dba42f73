"""What goes over HTTP besides commands: signed reads, and the gate's signed answers."""

import hashlib
import secrets
from datetime import datetime, timedelta
from typing import Any, Generic, Literal, TypeVar

from authority.core.format.entry import Envelope
from authority.core.format.values import Hex32, Id
from authority.core.reads.queries import Query
from authority.errors import (
    AuthorityError,
    DamagedLogError,
    InputError,
    LaterEditionError,
    NotPermittedError,
    UnavailableError,
)
from authority.log import envelopes
from authority.log.keys import Key
from mandate.controls import Frozen
from mandate.times import Instant

R = TypeVar("R")

READ = "application/vnd.mandate-authority.read.v1+json"
ANSWER = "application/vnd.mandate-authority.answer.v1+json"

COMMANDS_ROUTE = "/v1/accounts/{account}/commands"
READS_ROUTE = "/v1/accounts/{account}/reads"
ONLY_ACCOUNT_ROUTE = "/v1/account"

MAX_READ_VALIDITY = timedelta(minutes=2)
# Above the longest line of a log, so that every entry can be fetched.
MAX_ANSWER_BYTES = 128 << 20

Kind = Literal[
    "input", "not_permitted", "no_account", "expired", "too_large", "rate", "unavailable", "damaged"
]
STATUSES: dict[Kind, int] = {
    "input": 400,
    "not_permitted": 403,
    "no_account": 404,
    "expired": 400,
    "too_large": 413,
    "rate": 429,
    "unavailable": 503,
    # Not 5xx, which proxies and clients try again.
    "damaged": 409,
}


class Read(Frozen):
    """What a reader signs. The nonce makes each answer fit one request only."""

    account: str
    kind: str
    expires: Instant
    nonce: Id
    query: dict[str, Any]


class Fault(Frozen):
    """Why a request has no result. `position` is where a log is damaged."""

    kind: Kind
    message: str
    position: int | None = None

    def error(self) -> AuthorityError:
        match self.kind:
            case "input" | "no_account" | "too_large":
                return InputError(self.message)
            case "not_permitted":
                return NotPermittedError(self.message)
            case "damaged":
                return DamagedLogError(self.position or 0, self.message)
        return UnavailableError(self.message)


class Failure(Frozen):
    """An unsigned answer, to a request that did not get as far as an account's gate."""

    error: Fault


class Answer(Frozen, Generic[R]):
    """What the gate signs. `request` is the SHA-256 digest of the request's body."""

    account: Hex32
    request: Hex32
    time: Instant
    result: R | None = None
    error: Fault | None = None


class Rejection(Exception):
    """Ends a request with a fault. `wait_seconds` is when to try again."""

    def __init__(
        self, kind: Kind, message: str, *, position: int | None = None, wait_seconds: float = 0
    ) -> None:
        super().__init__(message)
        text = message.encode(errors="replace").decode()
        self.fault = Fault(kind=kind, message=text, position=position)
        self.wait_seconds = wait_seconds

    @classmethod
    def of(cls, error: AuthorityError) -> "Rejection":
        match error:
            case LaterEditionError():
                return cls("unavailable", str(error))
            case DamagedLogError():
                return cls("damaged", error.reason, position=error.position)
            case NotPermittedError():
                return cls("not_permitted", str(error))
            case InputError():
                return cls("input", str(error))
        return cls("unavailable", str(error))


def answer_model(result_type: Any) -> type[Answer[Any]]:
    return Answer[result_type]


def digest(body: bytes) -> str:
    return hashlib.sha256(body).hexdigest()


def signed(payload: str, key: Key, payload_type: str) -> bytes:
    envelope = envelopes.sign(Envelope(payload=payload), key, payload_type)
    return envelopes.to_dsse(envelope, payload_type).encode()


def signed_read(account: str, query: Query[Any], key: Key, now: datetime) -> bytes:
    read = Read(
        account=account,
        kind=query.kind,
        # In the middle of what the gate takes, so that `now` may be off either way.
        expires=now + MAX_READ_VALIDITY / 2,
        nonce=secrets.token_hex(12),
        query=query.model_dump(mode="json", exclude_none=True),
    )
    return signed(read.model_dump_json(), key, READ)
