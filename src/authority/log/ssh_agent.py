"""The two requests of the SSH agent protocol that signing takes. Keys are 32 raw bytes."""

import os
import socket
import struct
from contextlib import ExitStack
from io import BufferedIOBase

from authority.errors import InputError

VARIABLE = "SSH_AUTH_SOCK"
# OpenSSH's agent closes the connection on a longer request.
MAX_REQUEST_BYTES = 256 << 10

_WINDOWS_PIPE = r"\\.\pipe\openssh-ssh-agent"
# Long enough to unlock a password manager.
_ANSWER_SECONDS = 120
_LIST, _LISTED, _SIGN, _SIGNED = b"\x0b", b"\x0c", b"\x0d", b"\x0e"


def holds(public: bytes) -> bool:
    answer = _ask(_LIST)
    return answer.startswith(_LISTED) and _string(_blob(public)) in answer


def sign(public: bytes, message: bytes) -> bytes:
    request = _SIGN + _string(_blob(public)) + _string(message) + bytes(4)
    if len(request) > MAX_REQUEST_BYTES:
        raise InputError(
            f"an SSH agent signs up to {MAX_REQUEST_BYTES:,} bytes, and this has {len(message):,}:"
            " sign it with a key file"
        )
    answer = _ask(request)
    if not answer.startswith(_SIGNED):
        raise InputError(
            f"the SSH agent did not sign with the key {public.hex()[:16]}: unlock the agent, and"
            " allow the request if it asks"
        )
    return answer[-64:]


def _blob(public: bytes) -> bytes:
    return _string(b"ssh-ed25519") + _string(public)


def _string(data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + data


def _ask(request: bytes) -> bytes:
    """Each request has its own connection, so threads share nothing and the agent may restart."""
    address = os.environ.get(VARIABLE) or (_WINDOWS_PIPE if os.name == "nt" else None)
    if address is None:
        raise InputError(f"no SSH agent is running, as {VARIABLE} is not set")
    try:
        with ExitStack() as stack:
            stream: BufferedIOBase
            if os.name == "nt":
                stream = stack.enter_context(open(address, "r+b"))
            else:
                connection = stack.enter_context(socket.socket(socket.AF_UNIX))
                connection.settimeout(_ANSWER_SECONDS)
                connection.connect(address)
                stream = stack.enter_context(connection.makefile("rwb"))
            stream.write(_string(request))
            stream.flush()
            (size,) = struct.unpack(">I", stream.read(4))
            return stream.read(min(size, MAX_REQUEST_BYTES))
    except (OSError, struct.error) as error:
        cause = error.strerror or error if isinstance(error, OSError) else "it hung up"
        raise InputError(f"the SSH agent at {address} does not answer ({cause})") from None
