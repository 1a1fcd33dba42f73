"""The client's HTTP: one gate's address, bounded retries, and answers with a good signature."""

import ipaddress
import re
import time
from base64 import b64decode
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlsplit

from cryptography.exceptions import InvalidSignature
from pydantic import BaseModel, Field
from urllib3.exceptions import ConnectTimeoutError, HTTPError
from urllib3.util import parse_url

from authority.client import protocol
from authority.client.connections import Connections
from authority.client.protocol import Answer, Failure, Fault
from authority.core.format.entry import Signature
from authority.errors import InputError, UnavailableError, describe
from authority.log.envelopes import pae
from authority.log.keys import verify

# The pause before each further try. No try starts later than `RETRY_SECONDS` after the first.
PAUSES_SECONDS = (0.05, 0.25, 0.7, 1.5)
RETRY_SECONDS = 8
_ACCOUNT_PATH = re.compile(r"(?:/v1)?/accounts/([^/]*)$")


@dataclass(frozen=True)
class Address:
    """`vouches`: the network itself says who answers, as on loopback or with TLS."""

    base: str
    account: str | None
    is_loopback: bool

    @property
    def vouches(self) -> bool:
        return self.is_loopback or self.base.startswith("https://")

    @classmethod
    def parse(cls, url: str, account: str | None) -> "Address":
        try:
            parts = urlsplit(url)
            if not parts.hostname or parts.port == 0 or parts.query or "@" in url:
                raise ValueError
            if not url.isprintable():
                raise ValueError
            parse_url(url)
        except ValueError:
            # The URL is not repeated: it may hold a password.
            raise InputError(
                "a gate's URL is http(s)://HOST:PORT or http(s)://HOST:PORT/accounts/ID, with no"
                " user, password or query"
            ) from None
        path = parts.path.rstrip("/")
        if named := _ACCOUNT_PATH.search(path):
            if account not in (None, named[1]):
                raise InputError("the URL names another account than the id given: give one")
            path, account = path[: named.start()], named[1]
        if account is not None and not re.fullmatch("[0-9a-f]{64}", account):
            raise InputError("an account's id is 64 hexadecimal digits: see its account.json")
        return cls(f"{parts.scheme}://{parts.netloc}{path}", account, _is_loopback(parts.hostname))


@dataclass(frozen=True)
class Reply:
    """An answer to this very request. Whether its `signer` is the gate is still to be seen.

    `repeated`: an earlier try may have reached the gate too.
    """

    answer: Answer[Any]
    signer: str
    repeated: bool


class TurnedAwayError(UnavailableError):
    """The server's unsigned word, which proves nothing about what was written."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.message[:300])
        self.fault = fault


class _SignedAnswer(BaseModel):
    """`envelopes.from_dsse` is for commands, which are smaller than answers may be."""

    payload: str
    signatures: Annotated[list[Signature], Field(min_length=1, max_length=1)]


class Transport:
    def __init__(self, address: Address) -> None:
        self._base = address.base
        self._connections = Connections(address.base, address.is_loopback)
        self._is_closed = False

    def close(self) -> None:
        self._is_closed = True
        self._connections.close()

    def exchange(self, route: str, body: bytes, result_type: Any) -> Reply:
        """Post the same bytes until there is an answer that another try would not change."""
        if self._is_closed:
            raise UnavailableError("this account has been closed: connect again")
        last_start = time.monotonic() + RETRY_SECONDS
        pauses, repeated = iter(PAUSES_SECONDS), False
        while True:
            outcome: Reply | UnavailableError
            wait = 0.0
            try:
                status, wait, content = self._connections.post(route, body)
                outcome = Reply(*self._open(status, content, body, result_type), repeated)
                if outcome.answer.error is None or outcome.answer.error.kind != "unavailable":
                    return outcome
                repeated = True
            except TurnedAwayError as error:
                if error.fault.kind == "damaged":
                    raise error.fault.error() from None
                if error.fault.kind not in ("rate", "unavailable"):
                    raise
                outcome, repeated = error, repeated or error.fault.kind != "rate"
            except UnavailableError as error:
                outcome, repeated = error, True
            except HTTPError as error:
                # A refused connection is one of these too.
                repeated = repeated or not isinstance(error, ConnectTimeoutError)
                cause = error.__cause__ or error
                outcome = UnavailableError(
                    f"the gate at {self._base} did not answer ({cause}):"
                    " check that it runs; sending the same command id again is safe"
                )
            pause = next(pauses, None)
            if pause is None or time.monotonic() + max(pause, wait) > last_start:
                if isinstance(outcome, Reply):
                    return outcome
                raise outcome
            time.sleep(max(pause, wait))

    def _open(
        self, status: int, content: bytes, request: bytes, result_type: Any
    ) -> tuple[Answer[Any], str]:
        try:
            envelope = _SignedAnswer.model_validate_json(content)
        except ValueError:
            try:
                fault = Failure.model_validate_json(content, extra="ignore").error
            except ValueError:
                raise self._no_answer(f"it has status {status} and no signature") from None
            raise TurnedAwayError(fault) from None
        (signature,) = envelope.signatures
        try:
            payload = b64decode(envelope.payload, validate=True)
            verify(signature.keyid, b64decode(signature.sig), pae(protocol.ANSWER, payload))
        except (InvalidSignature, ValueError):
            raise self._no_answer("its signature does not match it") from None
        try:
            # A later release may say more than this one knows of.
            answer = protocol.answer_model(result_type).model_validate_json(payload, extra="ignore")
        except ValueError as error:
            raise self._no_answer(f"this release cannot read it: {describe(error)}") from None
        if answer.request != protocol.digest(request):
            raise self._no_answer("it belongs to another request")
        return answer, signature.keyid

    def _no_answer(self, why: str) -> UnavailableError:
        return UnavailableError(
            f"what came from {self._base} is no answer of a gate ({why}): check the URL and any"
            " proxy; sending the same command id again is safe"
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
