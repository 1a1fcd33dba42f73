"""Commands as files, so that owners can sign away from the gate."""

import os
from contextlib import suppress
from pathlib import Path

from authority.core.format.commands import Amend, Body, Command, Revoke, Rotate
from authority.core.format.editions import FIRST, LATEST
from authority.core.format.entry import Envelope
from authority.core.verdict import Refusal
from authority.errors import InputError
from authority.gate.inputs import miscompiled
from authority.log import envelopes
from authority.log.keys import Key
from mandate.compiled import Mandate
from mandate.files import read_text, write_text


def write_command(envelope: Envelope, path: str | os.PathLike[str]) -> None:
    """Write a DSSE envelope, in place of any file at that path."""
    try:
        write_text(Path(path), envelopes.to_dsse(envelope) + "\n")
    except ValueError as error:
        raise InputError(str(error)) from None


def read_command(path: str | os.PathLike[str]) -> Envelope:
    try:
        text = read_text(path, max_bytes=2 * envelopes.MAX_ENVELOPE_BYTES)
    except ValueError as error:
        raise InputError(str(error)) from None
    try:
        return envelopes.from_dsse(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def sign(envelope: Envelope, key: Key) -> Envelope:
    """Add a signature. It needs no gate, and refuses what `review` would."""
    review(envelope)
    return envelopes.sign(envelope, key)


def compiled(text: str) -> Mandate:
    """A signed mandate's text, under the latest edition that takes it."""
    from mandate import MandateError, compile_mandate

    for edition in range(LATEST, FIRST, -1):
        with suppress(MandateError):
            return compile_mandate(text, rules=edition)
    return compile_mandate(text, rules=FIRST)


def review(envelope: Envelope) -> tuple[Command, Body]:
    """What an envelope asks for, if it is whole, its signatures so far are good, an
    amendment's controls are those of its text, and any key that it retires is named.
    """
    try:
        signed = bool(envelope.signatures)
        command = envelopes.authenticate(envelope) if signed else envelopes.inspect(envelope)
    except Refusal as refusal:
        raise InputError(refusal.violation.message) from None
    body = command.body
    if body is None:
        raise InputError(f"the command is malformed: {command.fault}")
    # A file does not say which edition its account follows.
    if isinstance(body, Amend) and all(miscompiled(body, n) for n in range(LATEST, FIRST - 1, -1)):
        raise InputError(miscompiled(body, LATEST))
    if (isinstance(body, Revoke) and not body.key) or (
        isinstance(body, Rotate) and not body.replaces
    ):
        raise InputError("the command does not name the key that it retires: draft it again")
    return command, body
