"""What owners sign: first shown from the command's own text, then signed as that very text."""

import difflib
import re
from dataclasses import dataclass
from datetime import timedelta

from authority.client import signing
from authority.client.account import Account
from authority.client.calls import make
from authority.client.examples import loosenings
from authority.core.format import commands as c
from authority.core.format.editions import CHANGES
from authority.core.format.entry import Envelope
from authority.core.reads.decision import Decision
from authority.core.reads.views import Matrix, SignedMandate
from authority.errors import InputError
from authority.log import envelopes
from authority.log.keys import Key
from mandate import Diagnostic, Diff, check_mandate, diff_mandates
from mandate.diff import Change

_OF_OWNERS = (c.Amend, c.Resume, c.Upgrade, c.Enroll, c.Revoke, c.Rotate)
_TO_PASS_ON = timedelta(days=3)
_TO_READ = timedelta(hours=1)


@dataclass(frozen=True)
class Comparison:
    """`lines` is the difference of the texts, each line behind its `+` or `-`."""

    title: str
    diff: Diff
    examples: dict[Change, str]
    lines: list[str]


@dataclass(frozen=True)
class Review:
    """`file` is the command as it will be signed, and `missing` counts the owners that it will
    still lack then. A `draft` was made here, so its reason is yet to be given.
    """

    file: str
    command: c.Command
    body: c.Body
    draft: bool
    signers: tuple[str, ...]
    missing: int
    comparisons: tuple[Comparison, ...] = ()
    warnings: tuple[Diagnostic, ...] = ()
    lifts: tuple[c.Lift, ...] = ()
    changes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Signed:
    """Without a `decision` it has not been delivered, and `file` goes to the next owner."""

    kind: str
    file: str
    missing: int
    decision: Decision | None


class Signer:
    def __init__(self, account: Account, key: Key) -> None:
        self._account = account
        self._key = key

    def draft(self, body: c.Body) -> Review:
        validity = _TO_PASS_ON if self._account.matrix().quorum > 1 else _TO_READ
        envelope = self._account.prepare(body, valid_for=validity)
        return self.review(envelopes.to_dsse(envelope), draft=True)

    def review(self, file: str, *, draft: bool = False) -> Review:
        envelope, command, body = self._opened(file)
        matrix = self._account.matrix()
        names = {each.key: each.name for each in matrix.principals}
        signers = tuple(names.get(key, f"an unknown key, {key[:16]}") for key in command.keys)
        missing = self._missing(body, {*command.keys, self._key.public}, matrix)
        common = (envelopes.to_dsse(envelope), command, body, draft, signers, missing)
        match body:
            case c.Amend():
                rules = self._account.mandate().rules
                warnings = tuple(check_mandate(body.text, rules=rules))
                return Review(*common, tuple(self._comparisons(body)), warnings)
            case c.Resume():
                if not (lifts := self._account.lifts(body.only)):
                    raise InputError("there is nothing to lift any more")
                if body.stop != self._account.status().stop:
                    raise InputError("a newer halt or trip has come since: press Resume again")
                # Under edition 1 a resume lists nothing, and its `stop` fixes what it lifts.
                return Review(*common, lifts=body.lifts or lifts)
            case c.Upgrade():
                editions = range(self._account.mandate().rules + 1, body.rules + 1)
                return Review(
                    *common, changes=tuple(x for n in editions for x in CHANGES.get(n, ()))
                )
        return Review(*common)

    def sign(self, file: str, reason: str | None) -> Signed:
        envelope, command, body = self._opened(file)
        if reason is not None and isinstance(body, c.Amend | c.Resume):
            if command.keys:
                raise InputError("others have signed this command, so its reason cannot change")
            body = make(
                type(body),
                **{x: getattr(body, x) for x in body.model_fields_set} | {"reason": reason},
            )
            head = (command.account, command.id, command.kind, command.expires)
            envelope = Envelope(payload=envelopes.command_payload(*head, body.signed_form()))
        envelope = signing.sign(envelope, self._key)
        keys = {each.keyid for each in envelope.signatures}
        matrix, decision = self._account.matrix(), None
        if not (missing := self._missing(body, keys, matrix)):
            decision = self._account.deliver(envelope)
            # Only the gate can tell whether fewer owners may sign this tightening.
            if decision.rules == ["quorum"] and len(keys) < matrix.quorum:
                missing, decision = matrix.quorum - len(keys), None
        return Signed(command.kind, envelopes.to_dsse(envelope) + "\n", missing, decision)

    def _opened(self, file: str) -> tuple[Envelope, c.Command, c.Body]:
        try:
            envelope = envelopes.from_dsse(file)
        except InputError:
            raise InputError(
                "this is not a command file, or it is damaged: choose the one that the other owner"
                " downloaded after signing"
            ) from None
        command, body = signing.review(envelope)
        if command.account != self._account.id:
            raise InputError("this command is for another account: open it in that one's console")
        if not isinstance(body, _OF_OWNERS):
            raise InputError(f"this is a command to {command.kind}, which owners do not pass on")
        if command.expires <= self._account.now():
            raise InputError("this command has expired: have it drafted again")
        if isinstance(body, c.Amend) and body.base != (latest := self._account.mandate().latest):
            raise InputError(
                f"this amends version {body.base} of the mandate, and version {latest} has been"
                " signed since: review the change again"
            )
        return envelope, command, body

    def _missing(self, body: c.Body, keys: set[str], matrix: Matrix) -> int:
        owners = {each.name: each.key for each in matrix.principals if each.role == "owner"}
        needed = matrix.quorum
        if isinstance(body, c.Revoke) and body.name not in owners:
            needed = 1
        elif isinstance(body, c.Amend):
            in_force = self._account.mandate().compiled
            if diff_mandates(in_force, body.mandate).verdict in ("tighter", "same"):
                needed = in_force.tighten_quorum or needed
        return max(needed - len(keys & set(owners.values())), 0)

    def _comparisons(self, body: c.Amend) -> list[Comparison]:
        """Against the account's own mandates, whatever a file claims that they are."""
        view = self._account.mandate()
        olds: dict[str, SignedMandate] = {"": view}
        if view.permanent:
            olds = {
                "Against the permanent mandate": view.permanent,
                "Against the temporary mandate, which this ends": view,
            }
        found = []
        for title, old in olds.items():
            diff = diff_mandates(old.compiled, body.mandate)
            examples = loosenings(old.compiled, body.mandate, diff=diff, edition=view.rules)
            texts = (re.split(r"\r?\n", text.rstrip()) for text in (old.text, body.text))
            lines = [
                x
                for x in list(difflib.unified_diff(next(texts), next(texts), n=0))[2:]
                if x[0] != "@"
            ]
            found.append(Comparison(title, diff, examples, lines))
        return found
