"""A checkpoint: the gate's signed word that a log once had this size and head.

A chain cannot show that its tail was cut off. A checkpoint that is kept elsewhere can.
"""

import os
from typing import Literal

from authority.core.format.entry import Envelope
from authority.core.format.values import Hex32
from authority.core.state import State
from authority.core.verdict import Refusal
from authority.errors import InputError, describe
from authority.log.envelopes import from_dsse, sign, signing_keys, strict_json
from authority.log.keys import Key
from mandate.controls import Count, Frozen
from mandate.files import read_text
from mandate.times import Instant

CHECKPOINT = "application/vnd.mandate-authority.checkpoint.v1+json"


class Checkpoint(Frozen):
    """`key` has signed it; whether that was the gate's key is for the log to show."""

    format: Literal[1]
    account: Hex32
    size: Count
    head: Hex32
    time: Instant
    key: Hex32


def make(state: State, key: Key) -> Envelope:
    checkpoint = Checkpoint(
        format=1,
        account=state.charter.account,
        size=state.position,
        head=state.head,
        time=state.time,
        key=key.public,
    )
    return sign(Envelope(payload=checkpoint.model_dump_json()), key, CHECKPOINT)


def verify(envelope: Envelope) -> Checkpoint:
    try:
        keys = signing_keys(envelope, CHECKPOINT)
        checkpoint = Checkpoint.model_validate(strict_json(envelope.payload))
    except Refusal:
        raise InputError("the checkpoint's signature does not match it") from None
    except ValueError as error:
        raise InputError(f"this is no checkpoint: {describe(error)}") from None
    if keys != (checkpoint.key,) or checkpoint.size < 1:
        raise InputError("the checkpoint is not signed by the key that it names")
    return checkpoint


def load(path: str | os.PathLike[str]) -> Checkpoint:
    try:
        return verify(from_dsse(read_text(path, max_bytes=1 << 16), CHECKPOINT))
    except (ValueError, InputError) as error:
        raise InputError(f"cannot use the checkpoint {path}: {error}") from None
