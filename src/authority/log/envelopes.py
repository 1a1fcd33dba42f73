"""DSSE envelopes. Only bytes whose signatures are good are parsed into a `Command`."""

import binascii
import hashlib
import json
from base64 import b64decode, b64encode
from datetime import datetime
from typing import Any, TypeVar

from cryptography.exceptions import InvalidSignature

from authority.core.format.commands import BODIES, Command
from authority.core.format.entry import MAX_SIGNATURES, Envelope, Signature
from authority.core.format.lengths import validated
from authority.core.format.values import Reference
from authority.core.verdict import Refusal
from authority.errors import InputError, describe
from authority.log.keys import Key, verify
from mandate.controls import Frozen
from mandate.signed import SIGNED
from mandate.times import Instant, instant_text

M = TypeVar("M", bound=Frozen)

COMMAND = "application/vnd.mandate-authority.command.v1+json"
MAX_PAYLOAD_BYTES = 2 << 20
# The largest payload in base64, with room for signatures and white space.
MAX_ENVELOPE_BYTES = 3 << 20
# Fixed, as the interpreter's own limits differ between a gate and the audit of what it logged.
MAX_DEPTH = 32
MAX_INTEGER_DIGITS = 100

_ENVELOPE_FIELDS = {"payloadType", "payload", "signatures"}
_TOO_DEEP = f"it is nested too deeply, past {MAX_DEPTH} levels"


class Payload(Frozen):
    """What a command's signers sign. `account` is empty in the command that founds one."""

    account: str
    id: Reference
    kind: str
    expires: Instant
    body: Any


def pae(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding, which binds a signature to the payload's type."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def command_payload(account: str, command_id: str, kind: str, expires: datetime, body: str) -> str:
    """`body` is JSON."""
    return (
        f'{{"account":"{account}","id":{json.dumps(command_id)},"kind":"{kind}",'
        f'"expires":"{instant_text(expires)}","body":{body}}}'
    )


def signature(payload: str, key: Key, payload_type: str = COMMAND) -> Signature:
    signed = key.sign(pae(payload_type, payload.encode()))
    return Signature(keyid=key.public, sig=b64encode(signed).decode())


def sign(envelope: Envelope, key: Key, payload_type: str = COMMAND) -> Envelope:
    """The envelope with one more signature."""
    others = (each for each in envelope.signatures if each.keyid != key.public)
    signatures = (*others, signature(envelope.payload, key, payload_type))
    return Envelope(payload=envelope.payload, signatures=signatures)


def signing_keys(envelope: Envelope, payload_type: str) -> tuple[str, ...]:
    """The distinct keys that signed. Any bad signature refuses the whole envelope."""
    payload = envelope.payload.encode(errors="replace")
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise Refusal("invalid", f"The command is over {MAX_PAYLOAD_BYTES:,} bytes. Send less.")
    if not envelope.signatures:
        raise Refusal("signature", "Nobody has signed this. Sign it with an enrolled key.")
    message = pae(payload_type, payload)
    for each in envelope.signatures:
        try:
            verify(each.keyid, b64decode(each.sig, validate=True), message)
        except (InvalidSignature, ValueError):
            raise Refusal(
                "signature",
                f"The signature of key {each.keyid[:16]} does not match the text. Sign it anew.",
            ) from None
    return tuple(dict.fromkeys(each.keyid for each in envelope.signatures))


def authenticate(envelope: Envelope) -> Command:
    """Whether the signing keys are enrolled is for `decide` to say."""
    return _command(envelope, signing_keys(envelope, COMMAND))


def inspect(envelope: Envelope) -> Command:
    """What an envelope asks for, to show to someone about to sign it. It has no keys."""
    return _command(envelope, ())


def _command(envelope: Envelope, keys: tuple[str, ...]) -> Command:
    try:
        payload = read_payload(Payload, envelope)
    except ValueError as error:
        raise Refusal("invalid", f"The signed text is no command: {describe(error)}.") from None
    if payload.kind not in BODIES:
        raise Refusal("invalid", f"No command has the kind {payload.kind[:40]!a}.")
    try:
        body, fault = validated(BODIES[payload.kind], payload.body, envelope.payload, SIGNED), ""
    except ValueError as error:
        body, fault = None, describe(error).encode(errors="replace").decode() + "."
    digest = hashlib.sha256(_canonical([payload.kind, payload.body]).encode()).hexdigest()[:32]
    account, kind, expires = payload.account, payload.kind, payload.expires
    return Command(account, payload.id, kind, expires, body, fault, digest, keys, envelope.payload)


def to_dsse(envelope: Envelope, payload_type: str = COMMAND) -> str:
    """The standard JSON form, for files and for the wire."""
    return json.dumps(
        {
            "payloadType": payload_type,
            "payload": b64encode(envelope.payload.encode()).decode(),
            "signatures": [{"keyid": each.keyid, "sig": each.sig} for each in envelope.signatures],
        }
    )


def from_dsse(text: str | bytes, payload_type: str = COMMAND) -> Envelope:
    """As DSSE requires, base64 may be URL-safe and unknown fields are ignored."""
    if len(text) > MAX_ENVELOPE_BYTES:
        raise InputError(f"the envelope is over {MAX_ENVELOPE_BYTES:,} bytes: send less")
    try:
        text = text if isinstance(text, str) else text.decode()
        fields = strict_json(text)
        if not isinstance(fields, dict) or not fields.keys() >= _ENVELOPE_FIELDS:
            raise ValueError("it must have payloadType, payload and signatures")
        if fields["payloadType"] != payload_type:
            raise ValueError(f"its payloadType must be {payload_type}")
        if not isinstance(fields["payload"], str):
            raise ValueError("its payload must be base64 text")
        payload = b64decode(_standard_base64(fields["payload"]), validate=True).decode()
        signatures = fields["signatures"]
        if isinstance(signatures, list) and len(signatures) <= MAX_SIGNATURES:
            signatures = list(map(_as_stored, signatures))
        return validated(Envelope, {"payload": payload, "signatures": signatures}, text)
    except (binascii.Error, UnicodeDecodeError):
        raise InputError("this is no usable envelope: it must hold UTF-8 text in base64") from None
    except ValueError as error:
        raise InputError(f"this is no usable envelope: {describe(error)}") from None


def _standard_base64(text: str) -> str:
    padding = "" if text.endswith("=") else "=" * (-len(text) % 4)
    return text.replace("-", "+").replace("_", "/") + padding


def _as_stored(signature: Any) -> Any:
    """An entry holds only `keyid` and standard base64, which every release reads."""
    if isinstance(signature, dict) and isinstance(signature.get("sig"), str):
        return {"keyid": signature.get("keyid"), "sig": _standard_base64(signature["sig"])}
    return signature


def read_payload(model: type[M], envelope: Envelope) -> M:
    return validated(model, strict_json(envelope.payload), envelope.payload)


def strict_json(text: str) -> Any:
    """JSON that has one reading: no repeated key, no NaN, and fractions kept as their digits."""
    try:
        value = _decode(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not JSON ({error})") from None
    if text.count("{") + text.count("[") > MAX_DEPTH:
        _check_depth(value)
    return value


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
    if level:
        raise ValueError(_TOO_DEEP)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) != len(pairs):
        seen = set()
        for name, _ in pairs:
            if name in seen:
                raise ValueError(f"the key {name[:40]!a} is there twice")
            seen.add(name)
    return fields


def _integer(digits: str) -> int:
    if len(digits.lstrip("-")) > MAX_INTEGER_DIGITS:
        raise ValueError(f"a whole number has more than {MAX_INTEGER_DIGITS} digits")
    return int(digits)


def _constant(name: str) -> None:
    raise ValueError(f"{name} is no usable number")


_decode = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=str, parse_int=_integer, parse_constant=_constant
).decode
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode
