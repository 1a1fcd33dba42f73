"""An entry as the bytes that are stored and exported.

    {"entry":ENTRY,"keyid":"KEY","sig":"SIGNATURE"}

The gate signs ENTRY exactly as it stands, so nothing is ever serialised again to be verified. An
entry's hash covers the whole line, signature included.
"""

import hashlib
import re
from base64 import b64decode, b64encode
from dataclasses import dataclass

from cryptography.exceptions import InvalidSignature

from authority.core.format.editions import LATEST
from authority.core.format.entry import Entry
from authority.errors import DamagedLogError, LaterEditionError, describe
from authority.log.envelopes import pae
from authority.log.keys import Key, verify

ENTRY = "application/vnd.mandate-authority.entry.v1+json"
# The largest command, escaped, with the events that repeat its text.
MAX_LINE_BYTES = 48 << 20

_HEAD = b'{"entry":'
_TAIL = re.compile(rb',"keyid":"([0-9a-f]{64})","sig":"([A-Za-z0-9+/]{85}[AQgw]==)"\}')
_TAIL_BYTES = 173
_EDITION = re.compile(rb'\{"entry":\{"format":([0-9]{1,4}),(?:.{0,300}?"rules":([0-9]{1,4}),)?')


@dataclass(slots=True)
class Line:
    """A parsed line. Nothing in it is trusted until `check_signature` and the chain say so."""

    raw: bytes
    hash: str
    key: str
    entry: Entry


def hash_of(raw: bytes) -> str:
    return hashlib.sha256(raw).hexdigest()


def wrap(body: bytes, key: Key, payload_type: str) -> bytes:
    signature = b64encode(key.sign(pae(payload_type, body)))
    return b'%b%b,"keyid":"%b","sig":"%b"}' % (_HEAD, body, key.public.encode(), signature)


def unwrap(raw: bytes) -> tuple[bytes, str, bytes]:
    """The signed bytes, the key that claims to have signed them, and the signature in base64."""
    tail = _TAIL.fullmatch(raw, max(0, len(raw) - _TAIL_BYTES))
    if tail is None or not raw.startswith(_HEAD):
        raise ValueError("it is not shaped like a signed entry")
    return raw[len(_HEAD) : -_TAIL_BYTES], tail[1].decode(), tail[2]


def verified(raw: bytes, payload_type: str) -> tuple[bytes, str]:
    """The signed bytes and the key that signed them, or a ValueError."""
    body, key, signature = unwrap(raw)
    try:
        verify(key, b64decode(signature), pae(payload_type, body))
    except InvalidSignature:
        raise ValueError("the gate's signature does not match it") from None
    return body, key


def seal(entry: Entry, key: Key) -> Line:
    """The line, with the entry as any later reader will find it.

    An entry that could not be read back would lock the account for good, so that is a ValueError.
    """
    body = Entry.__pydantic_serializer__.to_json(entry, exclude_none=True, ensure_ascii=True)
    if len(body) > MAX_LINE_BYTES - 1024:
        raise ValueError(f"its entry would be over {MAX_LINE_BYTES:,} bytes")
    stored = Entry.model_validate_json(body)
    raw = wrap(body, key, ENTRY)
    return Line(raw, hash_of(raw), key.public, stored)


def parse(raw: bytes, position: int) -> Line:
    """`position` is where the line was found, for the error."""
    try:
        body, key, _ = unwrap(raw)
        entry = Entry.model_validate_json(body)
    except ValueError as error:
        if stated := _EDITION.match(raw):
            _check_known(raw, position, max(map(int, stated.groups("0"))))
        raise DamagedLogError(position, describe(error)) from None
    _check_known(raw, position, entry.rules)
    return Line(raw, hash_of(raw), key, entry)


def _check_known(raw: bytes, position: int, edition: int) -> None:
    if edition > LATEST:
        # A changed digit is damage, and no later release.
        check_signature(raw, position)
        raise LaterEditionError(
            position,
            f"it follows edition {edition} of the rules, and this release knows them up to edition"
            f" {LATEST}, so upgrade mandate-authority to a later release",
        )


def check_signature(raw: bytes, position: int) -> None:
    try:
        verified(raw, ENTRY)
    except ValueError as error:
        raise DamagedLogError(position, str(error)) from None
