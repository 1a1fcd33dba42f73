"""Lending one key to a model or a bot, which gets a secret of its own and never the key."""

import hashlib
import hmac

from authority.core.reads.views import Principal
from authority.errors import InputError
from authority.log.envelopes import pae
from authority.log.keys import Key

_SECRET = "application/vnd.mandate-authority.secret.v1"
_NEVER_LENT = {
    "owner": "an owner's, with which a program could act as the owner",
    "guardian": "a guardian's, with which a program could close any position",
    "venue": "the venue's, with which a program could state prices and fills",
    "data": "a data source's, with which a program could state facts",
}


def check_role(principal: Principal) -> None:
    if whose := _NEVER_LENT.get(principal.role):
        raise InputError(
            f"the key of {principal.name} is {whose}: give an agent's, a worker's or an"
            " auditor's with --key"
        )


def secret_for(purpose: str, account: str, key: Key) -> str:
    """Only the key's holder can work it out. Ed25519 always signs a text alike, so it is the same
    after a restart with nothing stored, and changes when the key is rotated.
    """
    signature = key.sign(pae(_SECRET, f"{purpose} {account}".encode()))
    return hashlib.sha256(signature).hexdigest()[:40]


def matches(given: object, secret: str) -> bool:
    return isinstance(given, str) and hmac.compare_digest(
        given.encode(errors="replace"), secret.encode()
    )
