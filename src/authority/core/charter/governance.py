"""The rules for changing roster and mandate.

They read the charter alone, because they run twice: when a command is decided, and again whenever
a log is opened.
"""

from datetime import datetime, timedelta

from nacl.bindings import crypto_core_ed25519_is_valid_point

from authority.core.charter import matrix
from authority.core.charter.lines import Lines
from authority.core.charter.roster import KINDS, Charter, Member
from authority.core.format.commands import (
    BODIES,
    Amend,
    Approve,
    Close,
    Command,
    Enroll,
    Found,
    Halt,
    Reject,
    Resume,
    Revoke,
    Rotate,
    Upgrade,
)
from authority.core.format.editions import FIRST, LATEST, OWNERS_APART, VETO, upgrade_first
from authority.core.format.entry import Entry
from authority.core.format.events import Amended, Enrolled, Event, Revoked, Rotated, Upgraded
from authority.core.format.values import GATE
from authority.core.verdict import Refusal
from authority.core.wording import some
from mandate.compiled import Mandate
from mandate.roles import Power
from mandate.times import instant_text

MAX_VALIDITY = timedelta(days=31)
ONE_KEY_FROM_LOCKED = (
    "If one owner key is lost, the mandate can never be amended again. Enroll a spare owner key and"
    " keep it apart."
)

_SHORT = "This needs the signatures of"
_NEED_QUORUM = frozenset({Amend.kind, Resume.kind, Enroll.kind, Rotate.kind, Upgrade.kind})
_VETOES = frozenset({Halt.kind, Approve.kind, Reject.kind, Close.kind})
_PERMANENT_PARTS = {
    **{part: part for part in ("quorum", "currencies", "timezone", "instruments")},
    "day_start_minute": "start of the day",
    "tighten_quorum": "number of owners who may tighten",
}


def identify(charter: Charter, command: Command, now: datetime) -> tuple[Member, ...]:
    """The command's signers. What this refuses is never logged."""
    if command.account != charter.account:
        raise Refusal("signature", "The command was signed for another account.")
    for key in command.keys:
        if key not in charter.by_key:
            raise stranger(charter, key)
    _check_validity(command, now)
    needed = BODIES[command.kind].first_edition
    if needed > charter.edition and command.kind != Upgrade.kind:
        raise Refusal("invalid", upgrade_first(f"`{command.kind}`", needed, charter.edition))
    return charter.signers(command.keys)


def stranger(charter: Charter, key: str) -> Refusal:
    how = "was revoked or rotated" if key in charter.retired_keys else "is not enrolled"
    return Refusal(
        "signature", f"The key {key[:16]} {how}. Sign with a key that this account has enrolled."
    )


def check_signers(
    charter: Charter, command: Command, signers: tuple[Member, ...], now: datetime
) -> None:
    """Refuse a sender who lacks the power, and too few owners."""
    matrix.require(charter, signers[0], _needed(charter, command, signers[0], now), now)
    if command.kind in _NEED_QUORUM or _revokes_an_owner(charter, command):
        quorum = charter.in_force(now).mandate.quorum
        if len(signers) < quorum and not _few_may_tighten(charter, command, signers, now):
            lost = f" {_keys_left(charter, quorum)}" if charter.edition >= OWNERS_APART else ""
            raise Refusal(
                "quorum",
                f"{_SHORT} {quorum} owners and has {len(signers)}. Write it to a file, have each"
                f" owner sign that, and deliver it.{lost}",
            )


def authorise(charter: Charter, command: Command, now: datetime) -> tuple[Event, ...]:
    """Every check on a change of the charter, and the events that describe the change."""
    signers = identify(charter, command, now)
    keys = (key for signer in signers for key in charter.id_keys(signer))
    if any((key, command.id) in charter.used_ids for key in keys):
        raise Refusal("duplicate", "This command has taken effect before.")
    check_signers(charter, command, signers, now)
    command = command.under(charter.edition)
    match command.body:
        case Upgrade() as body:
            return (_upgrade(charter, body),)
        case Amend() as body:
            return (_amend(charter, body, now),)
        case Enroll() as body:
            _check_newcomer(charter, body)
            return (Enrolled(name=body.name, role=body.role, key=body.key),)
        case Revoke() as body:
            return (_revoke(charter, body),)
        case Rotate() as body:
            old = charter.gate_key if body.name == GATE else _member(charter, body.name).key
            _check_holder(body.name, body.replaces, old)
            _check_new_key(charter, body.key)
            return (Rotated(name=body.name, key=body.key),)
    raise Refusal("invalid", command.fault or "The account has been founded already.")


def found(account: str, command: Command, now: datetime) -> tuple[Charter, tuple[Event, ...]]:
    """The charter that a first entry makes."""
    body = command.body
    if not isinstance(body, Found) or command.account:
        raise Refusal("invalid", command.fault or "The first command must found the account.")
    _check_known(body.rules or FIRST)
    if fault := command.under(body.rules or FIRST).fault:
        raise Refusal("invalid", fault)
    _check_validity(command, now)
    _check_strong(body.gate)
    charter = Charter.founded(account, body, now)
    for member in body.members:
        _check_newcomer(charter, member)
        charter.enroll(member, 1)
    owners = {member.name: member.key for member in body.members if member.role == "owner"}
    if not owners.keys() >= set(body.absent):
        raise Refusal("invalid", "`absent` must name founding owners.")
    present = {key for name, key in owners.items() if name not in body.absent}
    if not present or present != set(command.keys):
        raise Refusal("signature", "Every founding owner, and no one else, signs the first entry.")
    _check_enough_owners(len(owners), body.mandate.quorum)
    enrolled = (Enrolled(name=m.name, role=m.role, key=m.key) for m in body.members)
    events: tuple[Event, ...] = (*enrolled, Amended(version=1, digest=body.mandate.digest))
    return charter, events


def warnings(charter: Charter, entry: Entry) -> tuple[str, ...]:
    """What an answer says besides its entry. Under edition 1 no stored message may change."""
    quorum = charter.permanent.mandate.quorum
    if entry.outcome == "accepted":
        return (ONE_KEY_FROM_LOCKED,) if entry.kind in KINDS and charter.owners() <= quorum else ()
    is_short = any(found.message.startswith(_SHORT) for found in entry.violations)
    return (_keys_left(charter, quorum),) if is_short and entry.rules < OWNERS_APART else ()


def _keys_left(charter: Charter, quorum: int) -> str:
    """The gate cannot know that a key is lost, so it says what that would mean."""
    names = [member.name for member in charter.by_name.values() if member.role == "owner"]
    spare = len(names) - quorum
    lost = f"more than {spare} of their keys are" if spare else "one of their keys is"
    return (
        f"The owners are {some(names, 10)}. If {lost} lost, too few owner keys are left, and"
        " nothing can replace a key, amend or resume: halt, sell what is held and found a new"
        " account."
    )


def _check_validity(command: Command, now: datetime) -> None:
    if not now <= command.expires <= now + MAX_VALIDITY:
        raise Refusal(
            "command.expired",
            f"The command is valid in the {MAX_VALIDITY.days} days up to"
            f" {instant_text(command.expires)}, and the gate's time is {instant_text(now)}. Check"
            " the clock and sign it again.",
        )


def _needed(charter: Charter, command: Command, sender: Member, now: datetime) -> Power:
    body = command.body
    if command.kind not in _VETOES or charter.edition < VETO:
        return BODIES[command.kind].needs
    if isinstance(body, Halt) and body.level == "entries" and not body.close:
        return "halt", "entries"
    if command.kind != Close.kind:
        return matrix.VETO
    if isinstance(body, Close) and body.withdraw:
        return "amend", "mandate"
    return matrix.VETO if matrix.allows(charter, sender, matrix.VETO, now) else Close.needs


def _few_may_tighten(
    charter: Charter, command: Command, signers: tuple[Member, ...], now: datetime
) -> bool:
    body, in_force = command.body, charter.in_force(now)
    needed = in_force.mandate.tighten_quorum
    if not isinstance(body, Amend) or needed is None or len(signers) < needed:
        return False
    from mandate.diff import tightens

    # A line that measures something else starts afresh, which would forget a loss.
    return all(
        tightens(old, body.mandate) and _measured(old) <= _measured(body.mandate)
        for old in (charter.permanent.mandate, in_force.mandate)
    )


def _measured(mandate: Mandate) -> set[tuple[object, ...]]:
    watched = Lines(mandate).watched.values()
    return {(x.title, x.window, x.scope, x.each, x.daily_close) for x in watched}


def _upgrade(charter: Charter, body: Upgrade) -> Upgraded:
    if body.rules <= charter.edition:
        raise Refusal("stale", f"The account is at edition {charter.edition} already.")
    _check_known(body.rules)
    return Upgraded(rules=body.rules)


def _check_known(edition: int) -> None:
    if edition > LATEST:
        raise Refusal(
            "invalid",
            f"This release knows the rules up to edition {LATEST}, not {edition}. Install a later"
            " mandate-authority.",
        )


def _revokes_an_owner(charter: Charter, command: Command) -> bool:
    if not isinstance(command.body, Revoke):
        return False
    member = charter.by_name.get(command.body.name)
    return member is not None and member.role == "owner"


def _amend(charter: Charter, body: Amend, now: datetime) -> Amended:
    new, old = body.mandate, charter.permanent.mandate
    _check_enough_owners(charter.owners(), new.quorum)
    if body.base != charter.latest.number:
        raise Refusal(
            "stale",
            f"This amends version {body.base}, but the latest is {charter.latest.number}. Read"
            " that one and sign a new amendment.",
        )
    permanent, latest = charter.permanent.text, charter.latest.text
    lapsed = charter.in_force(now) is charter.permanent
    if body.against not in ((), (permanent, latest), (permanent,) if lapsed else ()):
        raise Refusal(
            "stale", "Its signers saw a diff against another mandate. Draft the amendment again."
        )
    if body.until is not None and body.until <= now:
        raise Refusal("invalid", f"`until` must be after {instant_text(now)}, the gate's time.")
    if new.currency != old.currency:
        raise Refusal(
            "conflict", f"The book is kept in {old.currency}. Keep that as the first currency."
        )
    if body.until is not None:
        for part, name in _PERMANENT_PARTS.items():
            if getattr(new, part) != getattr(old, part):
                raise Refusal(
                    "conflict",
                    f"A temporary amendment cannot change the {name}. Keep what the permanent"
                    " mandate says, or amend it without `until`.",
                )
    return Amended(version=body.base + 1, digest=new.digest, until=body.until)


def _revoke(charter: Charter, body: Revoke) -> Revoked:
    member = _member(charter, body.name)
    if member.role == "owner":
        _check_enough_owners(charter.owners() - 1, charter.permanent.mandate.quorum)
    _check_holder(body.name, body.key, member.key)
    return Revoked(name=member.name, key=member.key)


def _check_holder(name: str, meant: str | None, key: str) -> None:
    if meant not in (None, key):
        raise Refusal("stale", f"{name} has another key by now. Look at the matrix and sign anew.")


def _member(charter: Charter, name: str) -> Member:
    if name not in charter.by_name:
        raise Refusal("unknown", f"Nobody named {name} is enrolled. The matrix lists who is.")
    return charter.by_name[name]


def _check_enough_owners(owners: int, quorum: int) -> None:
    if owners < quorum:
        raise Refusal(
            "quorum",
            f"That leaves {owners} of the {quorum} owners that the mandate needs. Enroll another"
            " owner first.",
        )


def _check_newcomer(charter: Charter, body: Enroll) -> None:
    _check_new_key(charter, body.key)
    if body.name.lower() == GATE or body.name in charter.by_name:
        raise Refusal(
            "conflict", f"The name {body.name} is taken. Choose another, or rotate its key."
        )


def _check_new_key(charter: Charter, key: str) -> None:
    _check_strong(key)
    if key in charter.by_key or key in charter.retired_keys or key in charter.gate_keys:
        raise Refusal("conflict", "This account has used that key before. Make a new key.")


def _check_strong(key: str) -> None:
    # Under a point of small order, one signature is good for many messages.
    if not crypto_core_ed25519_is_valid_point(bytes.fromhex(key)):
        raise Refusal("invalid", "That is a weak or malformed Ed25519 key. Make a new key.")
